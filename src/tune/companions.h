/*
 * A header may need variants that won nowhere: fallbacks, and those that serve many shapes well. Each such
 * companion joins the final round of the first run in which it has passed, so that it is checked as a leader
 * is, and that run keeps its code.
 */
#ifndef TUNE_COMPANIONS_H
#define TUNE_COMPANIONS_H

#include "space/spec.h"
#include "tune/final_policy.h"
#include "tune/warm_start.h"

/* Set the first three members. The runs are of one GPU, and their searches have ended. */
struct companions {
    const struct spec *spec;
    const struct run *const *runs;
    size_t run_count;

    bool are_chosen;
    struct map wanted, kept; /* by their names in the standings */
};

void companions_free(struct companions *companions);

/* Those for this run's final round. If one has failed there, they are chosen anew. */
struct finalist_choice companions_of(struct companions *companions, const struct run *run,
                                     struct arena *arena);
/* Call it once the run has their code. */
void companions_note_kept(struct companions *companions, const struct run *run);

/* What is worth a time at every shape, so that the shapes can be compared: each one's leader, and the
 * companions as things stand. */
struct points companions_contenders(const struct spec *spec, const struct run *const *runs, size_t count,
                                    struct arena *arena);

#endif
