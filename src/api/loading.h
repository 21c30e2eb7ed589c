/* Loads a winner's code into the caller's context. */
#ifndef API_LOADING_H
#define API_LOADING_H

#include "cuda/driver.h"
#include "store/store.h"

/* Gives the function of this step, ready for its launch; or null if the code is for another kind of GPU. The
 * code is never unloaded, since a graph may still hold it. */
bool loading_find_function(const struct stored_image *image, const struct step *step,
                           const struct target *target, CUfunction *function, struct error *err);

#endif
