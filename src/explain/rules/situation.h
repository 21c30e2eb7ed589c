/* The evidence on a variant, and what several rules derive from it. */
#ifndef EXPLAIN_RULES_SITUATION_H
#define EXPLAIN_RULES_SITUATION_H

#include "explain/explanation.h"

enum { WARP_THREADS = 32, SECTOR_BYTES = 32 };

/* A share is a fraction of the kernel's time. */
struct situation {
    const struct evidence *evidence;
    struct arena *arena;
    double blocks, block_threads;
    double resident_blocks;                                    /* how many fit on one SM at once */
    double sm_cycles;                                          /* in the kernel's time, summed over the SMs */
    double memory_share, fp32_share, fp64_share, tensor_share; /* what the work would take at each ceiling */
    double issue_share; /* likewise, at four instructions a cycle on each SM; zero with no counters */
    double headroom;    /* the share that no ceiling, launch cost or -G accounts for */
    bool is_tiny;       /* the kernel is shorter than its launch */
};

struct situation situation_of(const struct evidence *evidence, struct arena *arena);
/* The share that moving this many sectors could take, or the headroom if that is less. */
double situation_traffic_share(const struct situation *situation, double sectors);

#endif
