/* Runs, for other programs. Times are microseconds. */
#ifndef REPORT_RECORDS_H
#define REPORT_RECORDS_H

#include "core/run.h"

json_t *records_device(const struct target *target);
json_t *positive_or_null(double number);
/* "cold" or "warm"; null for another tuner's run, and for a program's. */
const char *records_l2(const struct run *run);
/* Its mode's name; null where that is. */
const char *records_mode(const struct run *run);
/* All but its variants. */
json_t *records_run_summary(const struct run *run);
json_t *records_run(const struct run *run);
/* {"runs": [...]} */
json_t *records_runs(const struct run *runs, size_t count);
json_t *records_check(const struct run *run);
/* JSON's null if no output of the variant was compared. */
json_t *records_error(const struct result *result);
json_t *records_variant(const struct trials *trials, const struct trial *trial);
json_t *records_variants(const struct trials *trials);
/* Releases the JSON. */
void records_print(json_t *json, struct buf *out);

#endif
