/* Shared by the files of the injected library. It reports as zero-terminated "key=value" records, in a file
 * for each process. */
#ifndef INJECT_LIBRARY_INJECT_H
#define INJECT_LIBRARY_INJECT_H

#include "cuda/cupti.h"

void record(const char *format, ...) PRINTF_LIKE(1);

/* Takes one buffer of CUPTI's activity records. */
void record_kernels(const struct cupti *cupti, uint8_t *buffer, size_t used);

/* Listens for the launch that the environment asks for. */
bool capture_start(struct cupti *cupti, struct error *err);

#endif
