/* Runs variants under compute-sanitizer, which sees faults that have not yet spoiled an output. */
#ifndef MEASURE_SANITIZER_H
#define MEASURE_SANITIZER_H

#include "measure/checker.h"

/* Every reason that it gives has this in it. */
#define SANITIZER_NAME "compute-sanitizer"

enum { SANITIZER_TOOL_COUNT = 3 };

/* Zero-initialise it. */
struct sanitizer {
    struct map passed; /* execution keys */
    bool has_run;
    const char *troubles[SANITIZER_TOOL_COUNT]; /* by tool: why it could not judge, or null */
};

/* Makes the result of each in which a tool finds a fault `wrong`. A tool that cannot run is no error. */
bool sanitizer_check(struct sanitizer *sanitizer, const struct checker_setup *setup,
                     struct candidate *const *candidates, struct result *results, size_t count,
                     struct error *err);
/* Adds the names of the tools that ran, and warnings for the others. */
void sanitizer_report(const struct sanitizer *sanitizer, struct arena *arena, struct texts *checked_on,
                      struct texts *warnings);
bool sanitizer_had_trouble(const struct sanitizer *sanitizer);
void sanitizer_free(struct sanitizer *sanitizer);

#endif
