/* A recording in CSV: a column for each parameter, one for the time, and perhaps one for the status. */
#ifndef FORMATS_READ_CSV_H
#define FORMATS_READ_CSV_H

#include "core/recording.h"

/* Adds to a zeroed recording. Errors start with a line number and a colon. */
bool recording_parse_csv(const char *text, struct arena *arena, struct recording *recording,
                         struct error *err);

#endif
