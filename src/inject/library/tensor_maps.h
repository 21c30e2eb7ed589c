/* What the program's tensor maps were encoded from. */
#ifndef INJECT_LIBRARY_TENSOR_MAPS_H
#define INJECT_LIBRARY_TENSOR_MAPS_H

#include "cuda/cupti.h"

void tensor_maps_hear_encoding(const struct cupti_call *call);
/* Logs each of them that a kernel's parameter holds. */
void tensor_maps_log(size_t job, const char *parameter, size_t size);

#endif
