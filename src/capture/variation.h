/* Recognises an output that differs from one launch to the next, and guesses how to compare it. */
#ifndef CAPTURE_VARIATION_H
#define CAPTURE_VARIATION_H

#include "capture/replay.h"

struct variation {
    bool has_guess;          /* some segment got a comparison, so load the replay again */
    const char *unexplained; /* the name of an output that varies too much to be checked; or null */
};

/* The replay must be loaded with every segment whole. */
bool variation_measure(struct replay *replay, struct variation *variation);

#endif
