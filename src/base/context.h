/*
 * What gputune's code needs from the program around it. The command line makes one, and a library can make
 * one for each caller, so nothing below cli/ asks where the running binary is or keeps a global flag.
 */
#ifndef BASE_CONTEXT_H
#define BASE_CONTEXT_H

#include "base/memory.h"

#include <stdatomic.h>
#include <stdint.h>

/* It must outlive all that it is given to. Any thread may use it. */
struct context {
    const char *helper_path;   /* the program that is started as a compiler or a GPU worker */
    const char *helper_folder; /* where that is installed */
    const char *python_path;   /* runs a space's Python reference; null for the usual one */
    const char *cache_folder;  /* for compiled images; null for no cache */
    uint64_t cache_bytes;      /* the most that the cache may hold */
    atomic_int cancellation;   /* why a stop was asked for; zero if none was */
};

/* Sets the cache to $XDG_CACHE_HOME/gputune, capped at GPUTUNE_CACHE_MIB. */
bool context_use_default_cache(struct context *context, struct arena *arena, struct error *err);
/* Where `make install` puts a file that the helper needs: in lib/gputune, beside the helper's own folder. */
char *context_installed_path(const struct context *context, const char *name, struct arena *arena) NEVER_NULL;

/* Asks all work to stop soon. The reason is not zero, and is the signal's number if a signal caused it. A
 * signal handler may call this. */
void context_cancel(struct context *context, int reason);
/* Withdraws a cancellation that had this reason, and says whether there was one. */
bool context_resume(struct context *context, int reason);
/* False, with the error set, once it is cancelled. */
bool context_check(const struct context *context, struct error *err);

#endif
