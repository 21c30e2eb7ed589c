/* A winner's launches at one problem in one context, worked out once so that each call only queues them. */
#ifndef API_PREPARED_H
#define API_PREPARED_H

#include "api/current.h"
#include "api/expectations.h"
#include "api/winners.h"

/* Of the arguments of one step that have addresses or tensor maps written into them. */
enum { PATCHED_BYTES_LIMIT = 4096 };

struct prepared_step {
    struct step step; /* with its own arguments only where their slot is NONE or PASS_OWN */
    void *function;
    bool sets_carveout;               /* at each launch, since variants share a function */
    const int32_t *slots;             /* by argument */
    uint64_t fill_bytes, fill_stride; /* of a memset: all of the buffer, and one scalar */
};

/* Zero-initialise it. */
struct prepared {
    struct arena arena;
    const struct expectation *expectations;
    struct prepared_step *steps;
    size_t step_count;
    uint64_t *scratch_offsets; /* by buffer */
    uint64_t scratch_bytes;
    void *pool;
};

/* Whether no variant would launch a thread, as for an empty array. Then no winner is needed. */
bool prepared_is_empty(const struct interface *interface, const struct value *problem,
                       const struct target *target);
/* Works out the launches. False, with the reason in `why_not`, if this variant is not valid at the problem.
 */
bool prepared_plan(struct prepared *prepared, const struct interface *interface,
                   const struct bindings *bindings, struct error *why_not);
/* Loads the code for them. If it lacks a step or does not suit the GPU, that is no error, and sets `why_not`.
 */
bool prepared_load(struct prepared *prepared, const struct spec *spec, const struct bindings *bindings,
                   const struct stored_winner *winner, const struct current *current, struct error *why_not,
                   struct error *err);

#endif
