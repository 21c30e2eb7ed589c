/* What a limit on the entries costs, for people and as JSON. */
#ifndef EXPORT_LOSSES_H
#define EXPORT_LOSSES_H

#include "export/dispatch.h"
#include "report/style.h"

void losses_print(const struct dispatch *dispatch, const struct style *style, struct buf *out);
json_t *losses_json(const struct dispatch *dispatch);

#endif
