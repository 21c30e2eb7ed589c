/* Progress on standard error: a live bar on a terminal, and a line now and then elsewhere. */
#ifndef REPORT_PROGRESS_H
#define REPORT_PROGRESS_H

#include "core/run.h"
#include "report/style.h"

struct meter {
    struct style style;
    uint64_t next_ns;
    bool visible;
};

/* As in "12/64 variants, ETA 2 s, best 31 us". */
void progress_describe(const struct progress *progress, struct buf *text);

struct meter meter_new(void);
/* `meter` is a struct meter. It is cheap to call often. */
void meter_update(void *meter, const struct progress *progress);
/* Erases the bar, so that something else can be printed. */
void meter_clear(struct meter *meter);

#endif
