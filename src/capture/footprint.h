/*
 * Finds what a launch really reads and writes, by replaying it with poison. If the output is still right with
 * the end of a buffer poisoned, that end is not read; and what is no longer poison afterwards was written. A
 * read may leave the output the same, so an end is cut off only if the launch also survives with that end
 * unmapped.
 */
#ifndef CAPTURE_FOOTPRINT_H
#define CAPTURE_FOOTPRINT_H

#include "capture/replay.h"

/* Sets each segment's use. The replay must be loaded with every segment whole, and must pass. */
bool footprint_find(struct replay *replay);

#endif
