/*
 * One search for several shapes on one GPU. Only one shape's data is on the GPU at a time, so it has three
 * passes:
 *
 * 1. Each shape is searched, with what those before it have shown. Idle compilers work ahead for those after.
 * 2. Each shape tries the other shapes' leaders, so that all can be compared.
 * 3. Each shape has its final round. What holds for a variant at any shape is done only once.
 */
#ifndef TUNE_SHAPE_SEARCH_H
#define TUNE_SHAPE_SEARCH_H

#include "measure/session.h"
#include "tune/final_round.h"
#include "tune/search_request.h"

/* With fewer shapes there is little to learn from, so each gets a whole search and final round. */
enum { MANY_SHAPES = 4 };

/* Zero-initialise it, and give `runs` room for every shape. */
struct shape_search {
    const struct run **runs; /* of the shapes searched so far */
    size_t run_count;
    bool has_many;
    struct companions companions;
    struct proofs proofs;
    const struct run *power_trial; /* may be null */
};

void shape_search_free(struct shape_search *search);

/* The problems' indexes in the order of the first pass. Shapes with the same variants come together, so that
 * the GPU has work while the next ones are compiled. */
size_t *shape_search_order(const struct spec *spec, struct arena *arena);
/* Call it after the first shape. It does nothing unless that tried all its variants, and had to compile. */
void shape_search_compile_ahead(const struct shape_search *search, const struct spec *spec,
                                struct session *session);

/* Only one winner is tried against the power cap. It is the last of those with the longest kernels, as the
 * GPU must rest afterwards. */
void shape_search_choose_power_trial(struct shape_search *search);

/* The part of a total budget that is over when the first pass ends, and when the second does. The rest is for
 * the final rounds. */
#define SEARCH_PASS_SHARE 0.6
#define COMPARING_PASS_SHARE 0.7

/* The budget of the shape at this index, when `left_ns` remain for it and those after it. */
uint64_t shape_search_budget_ns(double left_ns, size_t index, size_t count);

#endif
