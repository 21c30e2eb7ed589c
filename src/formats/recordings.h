/* Reads other tuners' results: CSV, T4, and Kernel Tuner's caches. */
#ifndef FORMATS_RECORDINGS_H
#define FORMATS_RECORDINGS_H

#include "core/recording.h"

enum { RECORDING_SIZE_LIMIT = 512 << 20, RECORDING_ROW_LIMIT = 2000000 };

/* The file may be gzipped. It has at least one row. */
bool recording_read(const char *path, struct arena *arena, struct recording *recording, struct error *err);
/* Errors start with a line number and a colon. */
bool recording_parse(const char *text, struct arena *arena, struct recording *recording, struct error *err);

/* For the readers of each format. */
bool recording_parse_csv(const char *text, struct arena *arena, struct recording *recording,
                         struct error *err);
bool recording_parse_json(const char *text, struct arena *arena, struct recording *recording,
                          struct error *err);
/* Takes the words of any of the formats, in any case. */
bool recorded_outcome(const char *word, enum outcome *outcome, struct error *err);
bool recording_add_name(struct recording *recording, const char *name, struct arena *arena,
                        struct error *err);
bool recording_add_row(struct recording *recording, struct recorded row, struct arena *arena,
                       struct error *err);
/* Puts the number of the line that holds `at` before the error. Returns false. */
bool recording_locate(const char *text, const char *at, struct error *err);

#endif
