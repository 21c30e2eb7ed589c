/* A captured launch, on its way to a folder with a space file in it. Shared by the files that make that. */
#ifndef CAPTURE_CASE_H
#define CAPTURE_CASE_H

#include "capture/launches.h"
#include "core/type.h"
#include "source/host_code.h"
#include "source/signature.h"

enum member_kind { MEMBER_VALUES, MEMBER_POINTER, MEMBER_STRUCT };

/* A parameter, or a field of one. */
struct member {
    enum member_kind kind;
    const char *name;
    const unsigned char *bytes;
    struct type type;
    size_t count; /* of scalars */
    struct link link;
    struct member *fields;
    size_t field_count;
    bool is_size; /* the grid is worked out from it, so it is a problem entry */
};

/* What is known of a region's use. */
struct usage {
    const char *name; /* null if nothing reaches it */
    enum scalar scalar;
    size_t references;
    bool is_inline;     /* a parameter points to its start, and nothing else points to it */
    bool is_table;      /* it holds pointers */
    bool is_write_only; /* so far as the source shows */
    const char *note;
    struct view { /* one for each pointer into it */
        uint64_t into;
        enum scalar scalar;
        bool is_known;
    } * views;
    size_t view_count;
};

struct captured_case {
    struct arena *arena;
    const struct host_code *code;
    const struct seen_launch *seen;
    struct signature signature;
    const struct kernel_outline *kernel; /* null if the source hides it, as in a macro */
    const char *folder;
    struct member *members;
    struct usage *usages;
    struct texts warnings;
    struct error *err;
};

/* Fills the members and usages. Fails on what a space file cannot describe. */
bool case_describe(struct captured_case *captured);
/* Turns the library's files into .npy files under their buffers' names, and removes the rest. */
bool case_settle_files(struct captured_case *captured);
const char *case_file(const struct captured_case *captured, size_t region, bool is_after) NEVER_NULL;

/* These give the lines of a space file. With `trusting`, what the source only writes is an output, and is
 * poisoned. */
void case_write_launch(struct captured_case *captured, struct buf *out);
bool case_write_data(struct captured_case *captured, bool trusting, struct buf *out);

#endif
