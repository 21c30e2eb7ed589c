/*
 * A fallback is a checked variant that is valid at sizes where no entry is. Sizes are endless, so validity is
 * tried at the tuned shapes, and at the sizes that space/validity.h finds telling.
 */
#ifndef STORE_FALLBACKS_H
#define STORE_FALLBACKS_H

#include "store/standings.h"

/* Whether there is a size at which no entry is valid. */
bool fallbacks_may_be_needed(const struct standings *standings, struct lineup entries);
/* A few of the candidates that are valid wherever any is, and no entry. Of equals it takes the earliest. */
struct lineup fallbacks_for(const struct standings *standings, struct lineup entries,
                            struct lineup candidates, struct arena *arena);
/* The same for no entries, so that any entries will find their fallbacks among these. */
struct lineup fallbacks_for_any(const struct standings *standings, struct lineup candidates,
                                struct arena *arena);

bool standing_is_valid_at(const struct standings *standings, const struct standing *standing,
                          const struct value *problem);

#endif
