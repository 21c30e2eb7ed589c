/* Stored runs of one space and problem on several GPUs, side by side. Every ratio is to the first GPU. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "core/run.h"
#include "report/style.h"

enum resource { RESOURCE_BANDWIDTH, RESOURCE_ARITHMETIC, RESOURCE_SMS, RESOURCE_CLOCK, RESOURCE_COUNT };
enum compared { COMPARED_WINNER, COMPARED_BASELINE, COMPARED_COUNT };

/* One GPU's part in a comparison. */
struct side {
    const struct run *run;
    const struct trial *trials[COMPARED_COUNT]; /* the baseline's is null unless it passed */
    const struct trial **winners;               /* each side's winner, as measured here; null if not tried */
    double ratios[RESOURCE_COUNT];              /* zero where unknown */
    const char *sources[RESOURCE_COUNT];        /* what each ratio comes from */
    double speeds[COMPARED_COUNT];              /* zero where unknown */
    const char *verdicts[COMPARED_COUNT];       /* null on the first side */
};

struct comparison {
    struct side *sides; /* the slowest first */
    size_t count;
    bool split_by_mode; /* some GPU has a winner in several modes, and this compares only one mode */
    struct texts warnings;
};

struct comparisons {
    struct comparison *items;
    size_t count;
};

extern const char *const resource_names[RESOURCE_COUNT];

/* One for each space and problem that has winners on several GPUs. If any of those GPUs has winners in
 * several modes, there is one for each mode instead, the cold one first. `probes` is the store's
 * SNAPSHOT_PROBE snapshots. */
struct comparisons comparisons_of(const struct run *runs, size_t count, const json_t *probes,
                                  struct arena *arena);

void comparisons_print(struct comparisons comparisons, const struct style *style, struct buf *out);
json_t *comparisons_json(struct comparisons comparisons);

#endif
