/* A captured launch, on its way to a folder with a space file in it. Shared by the files that make that. */
#ifndef CAPTURE_CASE_H
#define CAPTURE_CASE_H

#include "capture/builds.h"
#include "capture/launches.h"
#include "capture/seen_shapes.h"
#include "source/cubin.h"
#include "source/signature.h"

enum member_kind { MEMBER_VALUES, MEMBER_POINTER, MEMBER_TEXTURE, MEMBER_TENSOR_MAP, MEMBER_STRUCT };

/* A parameter, or a field of one. */
struct member {
    enum member_kind kind;
    const char *name;
    const unsigned char *bytes;
    struct type type;
    size_t count;     /* of scalars */
    uint64_t address; /* of a pointer or a tensor map */
    const struct seen_texture *texture;
    const struct tensor_map *map;
    struct member *fields;
    size_t field_count;
    const char
        *size_name; /* of the problem entry that it is, if the grid follows from it or it varies; or null */
};

struct case_step {
    const struct seen_step *seen;
    struct signature signature;
    const struct kernel_outline
        *kernel; /* null if there is no source, or it hides the kernel, as in a macro */
    struct member *members;
    struct cubin cubin;
    const char *stem; /* of its .cubin and .ptx files */
    bool has_ptx;
    bool has_no_textures; /* by its PTX, so a small number that equals a handle is only a number */
};

/* What a buffer holds. */
struct element {
    struct type type; /* uint8 if that is not known, or if it is a struct of several types */
    bool is_known;
    const char *fields; /* such a struct's, as the key `element` takes them; or null */
    uint32_t bytes;
};

extern const struct element unknown_element;
struct element known_element(struct type type);

/* An address that the launch is given or can find, and what is known of its use. */
struct reference_to {
    uint64_t address;
    const char *name;
    struct element element;
    struct element inner; /* what its elements point to, if they are pointers */
    bool is_const, is_argument, is_texture;
};

/* What is found out about a buffer by replaying the launch. */
struct use {
    uint64_t bytes; /* from its start, to keep; zero if the buffer is not needed at all */
    enum role role;
    bool starts_poisoned; /* it is partly written and never read, and has poison where it is written */
};

/* One buffer of the space: a region, or the part of one from a pointer up to the next. */
struct segment {
    const char *name, *stem; /* in the space file, and of its data files */
    uint64_t address, bytes;
    enum memory memory;
    struct element element;
    uint64_t end_of_changes; /* that the program's launch made; zero for none */
    size_t references;       /* from arguments */
    bool is_const, may_be_pool;
    bool is_untraceable; /* poison in it would make pointers wild, or not reach the kernel */
    struct use use;
    const char *comparison, *note; /* further keys, and a comment on them; each may be null */
};

struct captured_case {
    struct arena *arena;
    const struct job *job;
    const struct host_code *code; /* empty if there is no source */
    const char *folder;
    const char *ptx;  /* as in a case_request */
    const char *keys; /* likewise */
    struct case_step *steps;
    struct reference_to *references;
    size_t reference_count;
    struct segment *segments; /* by address */
    size_t segment_count;
    struct seen_shape *shapes; /* none unless the space is for all the kernel's shapes */
    size_t shape_count;
    bool has_moved;             /* some buffer has outgrown its place in the program */
    struct texts host_pointers; /* the names of the arguments that point to nothing of the GPU's */
    struct texts warnings;
    struct error *err;
};

/* The PTX that the program has for the step's module; or empty. The last two, which may be null, get the key
 * and the size of all that it gave the driver for that module. */
const char *job_read_ptx(const struct job *job, const struct seen_step *step, struct arena *arena,
                         struct key *image_key, uint64_t *image_bytes) NEVER_NULL;

/* Call these three in order. The first writes each step's .cubin, and its .ptx if the program has some. */
bool case_take_code(struct captured_case *captured);
/* Fills the steps' members, and the references. Fails on what a space file cannot describe. */
bool case_describe(struct captured_case *captured);
/* Fills the segments, and writes their data files. Each starts as an input that is kept whole. */
bool case_divide(struct captured_case *captured);
/* The segment that holds the address, or else that ends there; or null. */
struct segment *case_segment_at(const struct captured_case *captured, uint64_t address);
/* As before anything was found out. */
void case_reset_uses(struct captured_case *captured);
void case_release_code(struct captured_case *captured);

/* As a space file writes it. */
const char *case_type_name(struct type type, struct arena *arena) NEVER_NULL;

/* How a space file gets its kernels, and how much it proposes. */
struct case_form {
    const struct build *build; /* null for the program's own machine code */
    const char *compiler;      /* of a build; null for the default */
    bool by_symbol;            /* a build's kernels are named as they are linked */
    bool is_automatic;         /* its source is the program's PTX, and the rewrites are its parameters */
    bool is_literal;           /* it has the captured launches alone, with no parameters */
};

/* These give the lines of a space file. The first and the last make a whole one, in that order. */
void case_write_launch(struct captured_case *captured, struct case_form form, struct texts *warnings,
                       struct buf *out);
void case_write_arguments(const struct captured_case *captured, const struct case_step *step, int indent,
                          struct buf *out);
void case_write_data(const struct captured_case *captured, struct buf *out);

#endif
