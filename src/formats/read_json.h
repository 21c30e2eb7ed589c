/* A recording in JSON: a T4 file, or a Kernel Tuner cache. */
#ifndef FORMATS_READ_JSON_H
#define FORMATS_READ_JSON_H

#include "core/recording.h"

/* Adds to a zeroed recording. Errors start with a line number and a colon. */
bool recording_parse_json(const char *text, struct arena *arena, struct recording *recording,
                          struct error *err);
/* Makes Python's NaN and Infinity valid JSON, in place. */
void replace_json_non_numbers(char *text);

#endif
