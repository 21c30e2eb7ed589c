/* Reads other tuners' results: CSV, T4, and Kernel Tuner's caches. */
#ifndef FORMATS_RECORDINGS_H
#define FORMATS_RECORDINGS_H

#include "core/recording.h"

enum { RECORDING_SIZE_LIMIT = 512 << 20 };

/* The file may be gzipped. On success, the recording has at least one row. */
bool recording_read(const char *path, struct arena *arena, struct recording *recording, struct error *err);
/* Errors start with a line number and a colon. */
bool recording_parse(const char *text, struct arena *arena, struct recording *recording, struct error *err);

#endif
