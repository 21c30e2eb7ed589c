/* The program's texture and surface objects. */
#ifndef INJECT_LIBRARY_TEXTURES_H
#define INJECT_LIBRARY_TEXTURES_H

#include "cuda/cupti.h"
#include "inject/library/regions.h"

void textures_hear_creation(const struct cupti_call *call);
void textures_hear_destruction(const struct cupti_call *call);
void textures_hear_array_destruction(const struct cupti_call *call);
void textures_hear_reset(const struct cupti_call *call);

/* If the word is the handle of one, logs it and adds its memory. */
bool textures_add(struct regions *regions, uint64_t word, struct error *err);

#endif
