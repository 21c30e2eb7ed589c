/* The problems of a space: its listed shapes, each with every combination of the other entries' values. */
#ifndef SPACE_SHAPES_H
#define SPACE_SHAPES_H

#include "space/spec.h"

enum { PROBLEM_LIMIT = 1000 };

/* The listed shapes that differ in these entries, each with the weight of all those like it. */
struct shapes shapes_narrow(const struct shapes *shapes, uint64_t entries, struct arena *arena);
/* What the space file gives for this problem, or for those that --set turned into it. Otherwise 1. */
double spec_weight(const struct spec *spec, const struct value *problem);
/* A bit for each entry that an exported entry can vary: not a word, not compiled in, and allowed by `export`.
 */
uint64_t spec_size_entries(const struct spec *spec, const struct value *problem);
/* Of the values of the entries whose bits are set. */
struct key problem_key(const struct value *problem, uint64_t entries);

#endif
