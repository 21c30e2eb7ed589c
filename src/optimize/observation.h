/* One watched run of a built variant, and all that came out of it. */
#ifndef OPTIMIZE_OBSERVATION_H
#define OPTIMIZE_OBSERVATION_H

#include "base/file.h"
#include "optimize/kernels.h"
#include "optimize/workshop.h"

struct run_request {
    const char *command;
    const char *check;           /* may be null */
    const struct texts *outputs; /* null for the first few files that it writes */
    const char *cupti;
    struct texts environment;
    bool has_guards; /* after its allocations */
    uint64_t limit_ns, check_limit_ns;
    struct log_reader reader; /* gets the library's records too; its `take` may be null */
};

struct host_copy {
    struct key key;
    uint64_t bytes;
};

struct output_file {
    const char *path;
    struct mapping content; /* its bytes are null if the run did not write it */
};

struct observation {
    struct arena arena;
    const char *folder; /* of its files */
    struct ending ending;
    const char *complaint; /* from its standard error; may be empty */
    struct program_profile profile;
    struct kernel_totals kernels;
    struct texts failed_calls; /* each like "cuLaunchKernel failed with ..." */
    struct texts loaded_files; /* its executables and libraries */
    uint64_t finished_processes, allocated_bytes;
    uint64_t overrun_bytes; /* the size of an allocation whose guard band it wrote to; or zero */

    struct host_copy *copies;
    size_t copy_count;
    struct map saved; /* from a copy's key to the address of its data */
    struct mapping output;
    struct output_file *files;
    size_t file_count;
    const char *check_failure; /* null if the check passed, or there is none */

    struct mapping *mappings;
    size_t mapping_count;
};

/* Where a run is made. */
struct run_place {
    const struct context *context;
    const struct tracker *tracker; /* may be null */
    const char *folder;            /* that the commands run in */
    struct texts environment;
    const char *scratch; /* a folder for the observation's own files */
};

/* Runs it in the user's own folder, and leaves there what it writes. Only files directly in that folder are
 * seen. */
struct observation *observe_in_place(const struct run_place *place, const struct run_request *request,
                                     struct error *err);
/* Leaves the workspace as it was. Null on an error; whatever the program does is none. */
struct observation *observe(struct workshop *workshop, struct workspace *workspace,
                            const struct run_request *request, struct error *err);
void observation_free(struct observation *observation);

/* Null if this run did not save it. */
const unsigned char *observation_data(const struct observation *observation, struct key key);
/* Its bytes are null if it is absent. */
struct mapping observation_file(const struct observation *observation, const char *path);

#endif
