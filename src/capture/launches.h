/* Has the injected library capture some of a program's launches, and reads what it recorded of them. */
#ifndef CAPTURE_LAUNCHES_H
#define CAPTURE_LAUNCHES_H

#include "capture/profile.h"
#include "core/workload.h"

struct seen_parameter {
    const unsigned char *bytes;
    size_t size;
};

struct seen_step {
    const char *symbol, *name; /* as linked, and demangled */
    const char *module;        /* the name of its files */
    const char *origin;        /* the program's file that holds the module; may be null */
    struct launch launch;
    int64_t carveout; /* negative for none */
    struct limits limits;
    struct seen_parameter *parameters;
    size_t parameter_count;
    uint64_t launched_at;        /* its activity record is the first with its name after this time */
    uint64_t time_ns, registers; /* in the program; zero if that record is missing */
};

/* Bytes of a region, from `first` to before `end`. */
struct extent {
    uint64_t first, end;
};

struct seen_region {
    size_t number;
    uint64_t base, bytes; /* the base of a CUDA array is its handle */
    enum memory memory;
    bool is_cut;        /* from a pool that is too large to save */
    const char *symbol; /* a variable's linked name; or empty */
    bool holds_pointers;
    struct extent *changes; /* in order; each starts and ends with a byte that changed */
    size_t change_count;
};

struct seen_pointer {
    size_t region; /* that holds it */
    uint64_t address;
};

struct seen_texture {
    uint64_t handle, data; /* the second is the address of its memory; or zero if it is of an unknown kind */
    struct type type;
    struct texture texture;
};

struct seen_tensor_map {
    uint64_t shape_key;
    struct tensor_map map; /* with no buffer and no offsets */
};

/* What to capture, and what was. */
struct job {
    const char *kernels; /* as --kernel takes them */
    bool is_by_part;
    uint64_t launch;
    const struct launch *shape; /* null for any */

    const char *folder; /* of every job's files */
    size_t number;
    struct seen_step *steps; /* none if no launch was chosen */
    size_t step_count;
    struct seen_region *regions;
    size_t region_count;
    struct seen_pointer *pointers; /* in memory, in the order in which they were followed */
    size_t pointer_count;
    struct seen_texture *textures;
    size_t texture_count;
    struct seen_tensor_map *tensor_maps;
    size_t tensor_map_count;
    bool is_complete;
    bool is_partial;      /* some memory that it may reach was past the limit */
    struct error refusal; /* its kind is zero if there was none */
};

struct jobs {
    struct job items[JOB_LIMIT];
    size_t count;
    const char *folder; /* an empty one, for the library's files */
    uint64_t byte_limit, timeout_ns;
};

/* Of all its steps, in the program. */
uint64_t job_time_ns(const struct job *job);

/* For a job that an earlier run of the program suggested. */
bool job_check_launched(const struct job *job, struct error *err);

/* Runs the program. There may be no jobs. The profile is filled in even if this fails. */
bool launches_watch(struct injection *injection, struct jobs *jobs, struct arena *arena,
                    struct program_profile *profile, struct error *err);

#endif
