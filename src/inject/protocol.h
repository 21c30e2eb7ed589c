/* How gputune and its injected library find each other, and what they agree on. */
#ifndef INJECT_PROTOCOL_H
#define INJECT_PROTOCOL_H

#define INJECTION_LIBRARY "libgputune-inject.so"
#define INJECTION_FOLDER "GPUTUNE_INJECTION_FOLDER"
#define INJECTION_CUPTI "GPUTUNE_INJECTION_CUPTI"
#define INJECTION_LOG_EXTENSION ".log"

/* If this is set, the library watches kernels in place of JIT work. Unless it is empty, it names one to
 * capture. */
#define INJECTION_KERNEL "GPUTUNE_INJECTION_KERNEL"
#define INJECTION_LAUNCH "GPUTUNE_INJECTION_LAUNCH"
#define INJECTION_BYTE_LIMIT "GPUTUNE_INJECTION_BYTE_LIMIT"
#define INJECTION_SYMBOLS "GPUTUNE_INJECTION_SYMBOLS" /* linked names to look for, with spaces between */
#define INJECTION_DATA "GPUTUNE_INJECTION_DATA"       /* the folder for the files below */

/* By a region's number. Each leaves room for a header, and the second exists only if the launch changed the
 * region. */
#define REGION_BEFORE "%zu.before"
#define REGION_AFTER "%zu.after"

enum {
    REGION_HEADER_BYTES = 128,
    REGION_LIMIT = 256,
    /* Pointers are followed only in regions up to this size. Of a larger one, this much is searched for them.
     */
    REGION_TABLE_BYTES = 32768,
};

#endif
