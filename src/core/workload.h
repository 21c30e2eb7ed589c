/* A workload is the data of one problem size, and the means to know the right answer for it. */
#ifndef CORE_WORKLOAD_H
#define CORE_WORKLOAD_H

#include "core/plan.h"
#include "core/type.h"

enum role { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH };
enum fill_kind { FILL_RANDOM, FILL_CONSTANT, FILL_BYTES, FILL_FILE, FILL_PLAN, FILL_COPY };

struct data_file {
    const char *path; /* null for none */
    uint64_t offset;
    struct key digest;
};

struct fill {
    enum fill_kind kind;
    uint64_t bits;        /* a constant's; or the lowest random integer's */
    uint64_t span;        /* how many random integers there are; zero for 2^64 */
    double low, high;     /* of random floats */
    struct argument data; /* of FILL_BYTES */
    struct data_file file;
    struct plan plan;
    uint32_t original; /* the buffer that FILL_COPY copies */
};

struct buffer {
    const char *name;
    struct type type;
    uint64_t count;  /* elements in each plane; for scratch, each plan gives its own */
    uint32_t planes; /* zero unless it is passed as an array of pointers */
    int32_t symbol;  /* its place among a unit's symbols, or -1 for an argument */
    enum role role;
    struct fill fill;
    struct data_file expect;
    uint32_t expect_like;       /* one more than the input that it should end like; or zero */
    struct tolerance tolerance; /* negative where the default holds */
    uint64_t max_mismatches;
};

struct workload {
    const char *label; /* as in "n=1000"; empty for the tuned size */
    struct buffer *buffers;
    size_t buffer_count;
    struct plan setup, reference;
    double work_bytes, work_flops; /* zero if not given */
};

/* As a space file writes it. Stored keys hold it, so it never changes. */
const char *role_name(enum role role) NEVER_NULL;

bool buffer_is_input(const struct buffer *buffer);
bool buffer_is_output(const struct buffer *buffer);
/* True if some output has no file to be compared with. */
bool workload_needs_reference(const struct workload *workload);

/* The set-up, each fill's plan, then the reference; null past the last. */
struct plan *workload_plan(struct workload *workload, size_t index);

/* Covers data, set-up, reference and tolerances. */
struct key workload_key(const struct workload *workload, struct key toolchain);
void wire_workload(struct wire *wire, struct workload *workload);

bool workload_has_double_output(const struct workload *workload);

#endif
