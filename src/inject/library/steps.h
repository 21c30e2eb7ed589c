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
    /* Its activity record is, of those with this correlation and symbol, the one at this place in time. */
    uint32_t correlation, occurrence;
};

/* Copies the arguments, from either of the forms that the driver takes. */
void step_keep_parameters(struct step_launch *launch, void **parameters, void **extra, struct arena *arena);
void step_take_attribute(struct step_launch *launch, CUlaunchAttributeID id,
                         const CUlaunchAttributeValue *value);

/* Call it when nothing is running that could change the launch's memory. */
bool step_save(struct job *job, const struct step_launch *launch, CUstream stream, struct error *err);

/* Zero-initialised, it never holds. */
struct condition {
    bool (*holds)(const void *context);
    const void *context;
};

/* Waits until the condition holds or the stream has no work left. It gives up in time, as the work may itself
 * be waiting for the program. */
bool step_wait(CUstream stream, struct condition done, bool for_the_launch, struct error *err);

#endif
