/*
 * The few variants that together serve all shapes best. Each shape takes the best of them, or its fallback if
 * none is valid there, and the losses are weighted.
 *
 * For each count, the best of one fewer gets the variant that helps most, and members are swapped while that
 * helps. A search of all combinations then proves or improves that, up to a limit on its work.
 */
#ifndef STORE_PORTFOLIO_H
#define STORE_PORTFOLIO_H

#include "store/standings.h"

/* For each limit from one. It ends early once no further variant would help. */
struct portfolios {
    struct lineup *items;
    size_t count;
};

struct portfolios portfolios_find(const struct standings *standings, struct lineup candidates,
                                  struct lineup fallbacks, size_t largest, struct arena *arena);

#endif
