/* How gputune and its injected library find each other, and what they agree on. */
#ifndef INJECT_PROTOCOL_H
#define INJECT_PROTOCOL_H

#define INJECTION_LIBRARY "libgputune-inject.so"
#define INJECTION_FOLDER "GPUTUNE_INJECTION_FOLDER"
#define INJECTION_CUPTI "GPUTUNE_INJECTION_CUPTI"
#define INJECTION_LOG_EXTENSION ".log"

/* What the library watches, as a sum of these. */
#define INJECTION_WATCH "GPUTUNE_INJECTION_WATCH"
enum { WATCH_JIT = 1, WATCH_KERNELS = 2, WATCH_COPIES = 4, WATCH_RESULTS = 8 };

/* With WATCH_RESULTS. Each of these may be absent. */
#define INJECTION_KNOWN_COPIES "GPUTUNE_INJECTION_KNOWN_COPIES" /* a file of the keys of data not to save */
#define INJECTION_GUARDS "GPUTUNE_INJECTION_GUARDS" /* if it is set, allocations get guard bands */
#define INJECTION_DELAY "GPUTUNE_INJECTION_DELAY"   /* before each launch, in nanoseconds */
#define INJECTION_SAMPLES                                                                                    \
    "GPUTUNE_INJECTION_SAMPLES" /* if it is set, some launches' arguments are logged                         \
                                 */
#define INJECTION_SKIPPED                                                                                    \
    "GPUTUNE_INJECTION_SKIPPED" /* kernels not to run: linked names, each between spaces */

/*
 * The launches to capture. Each is a job, and has a line: "LAUNCH BY_PART GRID BLOCK NAMES". BY_PART is 1 if
 * the first name is only a part of a kernel's. GRID and BLOCK are three numbers each, and zeros accept any.
 */
#define INJECTION_JOBS "GPUTUNE_INJECTION_JOBS"
#define INJECTION_SHAPES "GPUTUNE_INJECTION_SHAPES" /* if set, their kernels' launches are all logged */
#define INJECTION_BYTE_LIMIT "GPUTUNE_INJECTION_BYTE_LIMIT"
#define INJECTION_TIMEOUT "GPUTUNE_INJECTION_TIMEOUT" /* of a launch, in nanoseconds */
#define INJECTION_DATA "GPUTUNE_INJECTION_DATA"       /* the folder for the files below */

/* By a module's name in the log: its machine code, and what the program gave the driver for it. */
#define MODULE_CUBIN "%s/%s.cubin"
#define MODULE_IMAGE "%s/%s.image"
/* By the numbers of a job and a region. Each leaves room for a header. The second holds only what changed. */
#define JOB_FOLDER "%s/%zu"
#define REGION_BEFORE JOB_FOLDER "/%zu.before"
#define REGION_AFTER JOB_FOLDER "/%zu.after"

enum memory { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_VARIABLE, MEMORY_ARRAY };

enum {
    JOB_LIMIT = 16,
    JOB_STEP_LIMIT = 16,
    REGION_HEADER_BYTES = 128,
    REGION_LIMIT = 65536,
    SAVED_COPIES_LIMIT = 1 << 30, /* bytes in a process; past it, a copy is known only by its key */
    LOGGED_POINTER_LIMIT = 256,   /* of those in memory; past it, only each region's first is logged */
    POOL_GRANULE = 2 << 20,       /* allocators take memory from the driver in multiples of this */
};

#endif
