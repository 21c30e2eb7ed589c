/* How the injected library reports: zero-terminated "key=value" records, in one file for each process. */
#ifndef INJECT_LIBRARY_LOG_H
#define INJECT_LIBRARY_LOG_H

#include "base/error.h"

/* Call it once, before any record. */
void log_start(const char *folder);
/* Any thread may call it. A record that cannot be written is dropped. */
void log_record(const char *format, ...) PRINTF_LIKE(1);

#endif
