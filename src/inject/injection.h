/* Runs a user's program with the injected library, and reads back its records. */
#ifndef INJECT_INJECTION_H
#define INJECT_INJECTION_H

#include "base/context.h"
#include "base/text.h"
#include "inject/protocol.h"

struct log_reader {
    void (*take)(void *context, const char *key, const char *value); /* both last only for the call */
    void (*end_process)(void *context);                              /* may be null */
    void *context;
};

enum streams { STREAMS_SHARED, STREAMS_OUTPUT_ASIDE /* it goes to standard error */, STREAMS_NONE };

struct injection {
    const struct context *context;
    const struct texts *command;
    enum streams streams;
    unsigned watched; /* as in INJECTION_WATCH */
    const char *cupti;
    struct texts environment;
    bool cold; /* the program gets an empty JIT cache of its own */

    /* Each gets every record. */
    struct log_reader readers[3];
    size_t reader_count;

    int exit_status;
    uint64_t wall_ns;
};

void injection_add_reader(struct injection *injection, struct log_reader reader);
bool injection_run(struct injection *injection, struct arena *arena, struct error *err);

/* For a caller that runs the program itself. The first adds to the environment, and the second reads the
 * records, a process at a time in the order of their ids. The folder starts empty. */
bool injection_prepare(struct injection *injection, const char *folder, struct arena *arena,
                       struct error *err);
bool injection_gather(const struct injection *injection, const char *folder, struct arena *arena,
                      struct error *err);

/* The path of one of the libraries that come with gputune; or null. */
const char *injection_find_library(const struct context *context, const char *name, struct arena *arena,
                                   struct error *err);

/* These take the next word of a record's value. */
uint64_t record_number(const char **rest);
const char *record_word(const char **rest, struct arena *arena) NEVER_NULL;

#endif
