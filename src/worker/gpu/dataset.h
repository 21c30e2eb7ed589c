/* A workload's buffers on the GPU, with the copies that restoring and comparing need. */
#ifndef WORKER_GPU_DATASET_H
#define WORKER_GPU_DATASET_H

#include "worker/gpu/gpu.h"
#include "worker/gpu/tolerance.h"

struct kept_field {
    struct field_tolerance tolerance;
    CUdeviceptr noise; /* by tile; zero unless it is a float output */
};

/* What is kept of one buffer. Both copies have guard bands, and each is zero where the role needs none. */
struct kept {
    CUdeviceptr pristine; /* an input as it starts */
    CUdeviceptr expected; /* an output as it should end */
    uint64_t pristine_checksum, expected_checksum;
    struct kept_field *fields;
    struct output_facts *facts; /* by field */
    uint64_t not_finite;        /* numbers in the expected copy */
};

/* One kind of data at one size: the inputs, and the right outputs for them. */
struct example {
    enum data_kind kind;
    uint64_t seed;
    bool is_made, is_calibrated;
    double noise_margin; /* zero unless calibration has measured its noise */
    bool is_usable;      /* the reference has a meaning for it */
    struct allocation memory;
    struct kept *kept; /* by buffer */
    struct input_facts inputs;
};

struct dataset {
    const struct workload *workload;
    size_t size;          /* its place among the workloads */
    struct array *arrays; /* unused for scratch, which all datasets share */
    struct site *sites;   /* the memory of the arrays' homes */
    size_t site_count;
    bool is_relocated; /* some home is not at its buffer's address */
    struct texture_object *textures;
    struct example examples[DATA_KIND_COUNT];
    struct example *data; /* the one in use */
    struct extremes {
        double least, greatest;
    } * live_extremes;   /* by buffer, of the finite values of each live input that varies */
    double reference_ns; /* on the timing data */
    bool holds_inputs;   /* the `in` buffers need no restoring */
    bool is_misaligned;
    bool is_bare; /* it has no guard bands, no poison and no copies, so that a sanitizer sees every stray
                     access */
};

struct layout layout_of(const struct buffer *buffer, uint64_t count);
struct array *dataset_array(struct gpu *gpu, const struct dataset *dataset, size_t index);
/* As in "at n=1000", or empty for the tuned size. */
const char *dataset_stage(struct gpu *gpu, const struct dataset *dataset) NEVER_NULL;

uint64_t arrays_bytes(const struct workload *workload);
uint64_t noise_bytes(const struct buffer *buffer, const struct field *field);
uint64_t example_bytes(const struct workload *workload);
/* Its records live in the arena. It has nothing on the GPU yet. */
void dataset_init(struct dataset *dataset, const struct workload *workload, struct arena *arena);
/* Sets the limits, and allocates the arrays, their homes and the textures. False, with nothing set, if memory
 * has run out. */
bool dataset_open(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);
/* Likewise. It takes the memory of another example if it must, or if `keeps_others` is false. */
bool dataset_allocate_example(struct gpu *gpu, struct dataset *dataset, bool keeps_others);
void dataset_free(struct dataset *dataset);
/* Puts this kind in use. Its example is no longer made if it had another seed. */
void dataset_select(struct dataset *dataset, enum data_kind kind, uint64_t seed);
/* Moves the buffers that have `align` to addresses with no more alignment than that, or back. */
bool dataset_misalign(struct gpu *gpu, struct dataset *dataset, bool is_misaligned);
/* Sizes the scratch buffers for this plan. If they do not fit, the result is a skip. */
bool dataset_fit_scratch(struct gpu *gpu, struct dataset *dataset, const struct plan *plan);

bool array_queue_poison(struct gpu *gpu, const struct array *array);
bool array_queue_fill(struct gpu *gpu, const struct array *array, struct view view, struct pattern pattern);

/* Together these put the buffers as a launch must find them. */
bool dataset_queue_inputs(struct gpu *gpu, struct dataset *dataset);
bool dataset_queue_poison(struct gpu *gpu, const struct dataset *dataset, enum role role);

/* Writes what only the worker knows, the addresses and the textures' handles, into its own copy of the
 * argument's bytes. */
void dataset_bind_argument(struct gpu *gpu, const struct dataset *dataset, const struct argument *argument);

#endif
