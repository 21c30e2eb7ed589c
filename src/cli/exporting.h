/* Writes an export and says so, for `export` and for `tune --header`. */
#ifndef CLI_EXPORTING_H
#define CLI_EXPORTING_H

#include "cli/invocation.h"
#include "export/formats.h"

struct export_request {
    struct selection selection;
    const char *format;
    struct export_settings settings;
    const char *path; /* null or "-" for standard output */
};

bool export_from(struct invocation *invocation, struct store *store, const struct export_request *request);

#endif
