/* How variants are timed and ranked. Results of different modes cannot be compared. */
#ifndef CORE_MODE_H
#define CORE_MODE_H

#include "base/error.h"
#include "base/memory.h"

enum timing {
    TIMING_BURST,     /* single launches, with pauses between */
    TIMING_GRAPH,     /* many launches back to back, in a CUDA graph */
    TIMING_SUSTAINED, /* the search is as for a graph, and the finalists run under steady load */
};

enum objective { OBJECTIVE_TIME, OBJECTIVE_ENERGY };

/* In the order of the enums, and ending with null. The store keeps these names. */
extern const char *const timing_names[], *const objective_names[];

/* In any letter case. */
bool timing_parse(const char *name, enum timing *timing, struct error *err);
bool objective_parse(const char *name, enum objective *objective, struct error *err);

/* Zero-initialised, it is the default. */
struct mode {
    bool warm_l2;
    enum timing timing;
    enum objective objective;
};

/* Sets what the other settings imply. It is an error if that contradicts one that the user chose. */
bool mode_complete(struct mode *mode, bool chose_l2, bool chose_timing, struct error *err);

/* Counts from zero, in the order in which modes are shown. */
unsigned mode_rank(struct mode mode);
enum { MODE_COUNT = 5 };

static inline bool mode_equal(struct mode a, struct mode b)
{
    return mode_rank(a) == mode_rank(b);
}

/* One word: cold, warm, graph, sustained or energy. */
const char *mode_name(struct mode mode) NEVER_NULL;
/* As in "cold L2" or "graph timing". */
const char *mode_text(struct mode mode) NEVER_NULL;
/* The option that chooses it, as in "--l2 warm". */
const char *mode_option(struct mode mode) NEVER_NULL;

#endif
