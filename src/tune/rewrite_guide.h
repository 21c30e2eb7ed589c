/*
 * The search of a space with rewrites. Most rewrites do nothing for a given kernel, and those that help
 * mostly add up, so a few dozen variants find what millions of combinations hold.
 *
 * The space's own parameters are searched first, by the usual strategies, with the rewrites off and half the
 * budget. The rewrites that seldom hurt are then switched on. From there each sweep tries every single change
 * to the rewrites, and then the best of those together. Sweeps go on while they gain.
 */
#ifndef TUNE_REWRITE_GUIDE_H
#define TUNE_REWRITE_GUIDE_H

#include "space/instance.h"
#include "tune/search_request.h"

/* The instance and the request's members must outlive it. Its `self` is null on an error. */
struct guide rewrite_guide_new(const struct instance *instance, const struct search_request *request,
                               struct error *err);
void rewrite_guide_free(struct guide guide);

#endif
