/* How near a search came to a recording's optimum. */
#ifndef REPORT_REPLAY_H
#define REPORT_REPLAY_H

#include "report/style.h"
#include "tune/replay.h"

void replay_print(const struct replay_report *report, const struct style *style, struct buf *out);
json_t *replay_json(const struct replay_report *report);

#endif
