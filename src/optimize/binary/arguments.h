/* What a kernel's arguments are in most of a program's launches, from samples of those. */
#ifndef OPTIMIZE_BINARY_ARGUMENTS_H
#define OPTIMIZE_BINARY_ARGUMENTS_H

#include "capture/launches.h"
#include "core/rewriting.h"

/* Set the arena, and zero the rest. */
struct samples {
    struct arena *arena;
    struct sample {
        const char *symbol;
        struct launch launch;
        uint64_t number, weight; /* its place among the launches of its shape, and how many it stands for */
        const unsigned char *bytes; /* all the arguments, end to end */
        size_t size;
    } * items;
    size_t count;
};

/* For a run with INJECTION_SAMPLES. */
struct log_reader samples_reader(struct samples *samples);

struct usual_launch {
    uint64_t number; /* the earliest launch of the shape that has the most of the usual values */
    /* As in a sample. The size is zero if there was none, as for the launches in a graph. */
    const unsigned char *bytes;
    const bool *is_usual; /* for each byte: whether most launches have it */
    size_t size;
};
struct usual_launch samples_find_usual(const struct samples *samples, const char *symbol,
                                       const struct launch *shape);

/* What may be assumed of a captured launch's arguments. */
struct known_argument *arguments_know(const struct job *job, const struct usual_launch *usual,
                                      struct arena *arena) NEVER_NULL;

#endif
