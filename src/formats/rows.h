/* Adds parameters and rows to a recording, with the checks that every format shares. */
#ifndef FORMATS_ROWS_H
#define FORMATS_ROWS_H

#include "core/recording.h"

enum { RECORDING_ROW_LIMIT = 2000000 };

/* Accepts the status words of all the formats, in any letter case. */
bool recorded_outcome(const char *word, enum outcome *outcome, struct error *err);
bool recording_add_name(struct recording *recording, const char *name, struct arena *arena,
                        struct error *err);
bool recording_add_row(struct recording *recording, struct recorded row, struct arena *arena,
                       struct error *err);
/* Prefixes the error with the number of the line of `text` that holds `at`. Returns false. */
bool recording_locate(const char *text, const char *at, struct error *err);

#endif
