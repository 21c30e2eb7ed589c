/* Saves one chosen launch: its code, settings, arguments and memory. It changes nothing in the program. */
#ifndef INJECT_LIBRARY_STEPS_H
#define INJECT_LIBRARY_STEPS_H

#include "inject/library/jobs.h"

enum { NO_CARVEOUT = -1 };

struct step_launch {
    CUfunction function; /* or a CUkernel */
    const char *symbol;
    unsigned grid[3], block[3], cluster[3], shared_bytes;
    bool cooperative;
    int carveout;
    struct parameter {
        const void *bytes;
        size_t size;
    } * parameters;
    size_t parameter_count;
};

/* Copies the arguments, from either of the forms that the driver takes. */
void step_keep_parameters(struct step_launch *launch, void **parameters, void **extra, struct arena *arena);
void step_take_attribute(struct step_launch *launch, CUlaunchAttributeID id,
                         const CUlaunchAttributeValue *value);

/* Both of these wait for the stream. They give up in time, as its work may itself be waiting for the program.
 */
bool step_save(struct job *job, const struct step_launch *launch, CUstream stream, struct error *err);

/* Call it once the launch is made. It saves what the job has changed, if this is its last step. */
bool step_finish(struct choice choice, CUstream stream, struct error *err);

#endif
