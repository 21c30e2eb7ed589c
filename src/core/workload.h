/* A workload is the data of one problem size, and the means to know the right answer for it. */
#ifndef CORE_WORKLOAD_H
#define CORE_WORKLOAD_H

#include "core/math_unit.h"
#include "core/plan.h"
#include "core/texture.h"
#include "core/type.h"

/* Of every buffer, as of any allocation. */
enum { BUFFER_ALIGNMENT = 256 };

enum role { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH };
enum fill_kind { FILL_RANDOM, FILL_CONSTANT, FILL_BYTES, FILL_FILE, FILL_PLAN, FILL_COPY, FILL_LIVE };

/* How an output is matched with the reference's. */
enum matching { MATCH_IN_PLACE, MATCH_UNORDERED, MATCH_SUM };

struct data_file {
    const char *path; /* null for none */
    const char *name; /* as the space file has it */
    uint64_t offset, bytes;
    struct key digest;
    uint64_t wider_bytes; /* 4 or 8 if it holds wider floats than its buffer does; otherwise zero */
};

struct fill {
    enum fill_kind kind;
    struct argument data; /* of FILL_BYTES */
    struct data_file file;
    struct plan plan;
    uint32_t original; /* the buffer that FILL_COPY copies */
};

/* The values that a random or a constant fill gives. Keys hold its bytes, so it has no padding. */
struct range {
    uint64_t bits;          /* a constant's; or the lowest random integer's */
    uint64_t span;          /* how many random integers there are; zero for 2^64 */
    double low, high;       /* of random floats; NaN until live data has given them */
    double lowest;          /* that they may be in a check, which is below `low` if no `min` was given */
    double mean, deviation; /* of normal floats; the deviation is zero for uniform ones */
};

/* As the space file gives it. Each is negative where it does not. */
struct tolerance {
    double rtol, atol;
    int64_t ulps;
};

/* A member of a buffer's struct elements. Any other buffer has one, which is its whole element. */
struct field {
    const char *name; /* null for a whole element */
    struct type type; /* an array's lanes are all its scalars */
    uint32_t offset;
    struct range range;
    struct tolerance tolerance;
};

struct buffer {
    const char *name;
    struct type type; /* for a struct, uint8 with a lane for each byte */
    struct field *fields;
    size_t field_count;
    uint64_t count;  /* elements in each plane; for scratch, each plan gives its own */
    uint32_t planes; /* zero unless it is passed as an array of pointers */
    uint32_t align;  /* the least alignment that callers may pass; zero if not given */
    int32_t symbol;  /* its place among a unit's symbols, or -1 for an argument */
    enum role role;
    struct fill fill;
    struct data_file expect;
    uint32_t expect_like; /* one more than the input that it should end like; or zero */
    enum matching matching;
    uint64_t max_mismatches;
    uint64_t address; /* at which kernels must find it; zero for anywhere */
    bool is_pinned;   /* kernels find it in the host's memory */
    bool is_live;     /* its timing data is a caller's; with FILL_RANDOM, other kinds are drawn */
};

/* Of the context, in bytes. Zero leaves the driver's own. */
struct limits {
    uint64_t heap, stack;
};

struct workload {
    const char *label; /* as in "n=1000"; empty for the tuned size */
    struct buffer *buffers;
    size_t buffer_count;
    struct texture *textures;
    size_t texture_count;
    struct limits limits;
    struct plan setup, reference;
    double work_bytes, work_flops; /* zero if not given */
    enum math_unit work_unit;
    struct python_function {
        const char *path, *function;
        const char *arguments; /* as JSON */
    } python;                  /* of a reference in a Python file; nulls without one, and in a worker */
};

/* As a space file writes them. Stored keys hold them, so they never change. */
const char *role_name(enum role role) NEVER_NULL;
const char *matching_name(enum matching matching) NEVER_NULL;

bool buffer_is_input(const struct buffer *buffer);
bool buffer_is_output(const struct buffer *buffer);
/* Whether it has an address, or is pinned. */
bool buffer_is_placed(const struct buffer *buffer);
/* Whether gputune draws its values, and so may draw others. It never alters any other data. */
bool buffer_is_random(const struct buffer *buffer);
/* How many numbers this field has in the whole buffer. */
uint64_t field_numbers(const struct buffer *buffer, const struct field *field);
/* Of all its planes. */
uint64_t buffer_bytes(const struct buffer *buffer);
/* Where a buffer starts in the memory that holds the live inputs, and in that which a reference function
 * works on. With the count of buffers as `index`, they give that memory's size. */
uint64_t workload_live_offset(const struct workload *workload, size_t index);
uint64_t workload_reference_offset(const struct workload *workload, size_t index);
/* True if some output has no file to be compared with. */
bool workload_needs_reference(const struct workload *workload);

/* Whether the right output can be made for other inputs, and there is an input to vary. */
bool workload_can_vary(const struct workload *workload);

/* The set-up, each fill's plan, then the reference; null past the last. */
struct plan *workload_plan(struct workload *workload, size_t index);

/* Covers data, set-up, reference and tolerances. */
struct key workload_key(const struct workload *workload, struct key toolchain);
void wire_workload(struct wire *wire, struct workload *workload);

bool workload_has_double_output(const struct workload *workload);
/* Whether some `inout` buffer has integers. */
bool workload_changes_integers(const struct workload *workload);

#endif
