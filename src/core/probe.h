/* What a GPU can do at best, and what its hardware counters say of a kernel. */
#ifndef CORE_PROBE_H
#define CORE_PROBE_H

#include "core/math_unit.h"

/* Zero where not measured. A copy's rate counts the bytes read and the bytes written. */
struct probe {
    double copy_bytes_per_ns, l2_bytes_per_ns;
    double upload_bytes_per_ns[2], download_bytes_per_ns[2]; /* pageable, then pinned */
    double flops_per_ns[MATH_UNIT_COUNT];
    double launch_ns;   /* to launch an empty kernel and see it finish */
    double queueing_ns; /* for each of many launches in a row */
    double context_ns, floor_ns;
};

/* Totals over all of a plan's steps. Instructions and requests are counted by the warp, and sectors are 32
 * bytes. */
enum counter {
    COUNTER_DRAM_BYTES,
    COUNTER_INSTRUCTIONS,
    COUNTER_ALU_INSTRUCTIONS,
    COUNTER_FP64_INSTRUCTIONS,
    COUNTER_SHARED_WAVEFRONTS,
    COUNTER_SHARED_CONFLICTS,
    COUNTER_GLOBAL_REQUESTS,
    COUNTER_GLOBAL_SECTORS,
    COUNTER_GLOBAL_BYTES,
    COUNTER_LOCAL_SECTORS,
    COUNTER_CONSTANT_REPLAYS, /* of a read of constant memory, once for each further word that its lanes want
                               */
    COUNTER_COUNT
};

#endif
