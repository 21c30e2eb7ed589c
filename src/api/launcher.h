/* Chooses the winner for a call, and keeps its prepared launches for the next such call. Any thread may use
 * it. */
#ifndef API_LAUNCHER_H
#define API_LAUNCHER_H

#include "api/interface.h"
#include "core/mode.h"

/* All of it must outlive the launcher. */
struct launcher_setup {
    const struct interface *interface;
    const char *db;
    struct mode mode;
    uint64_t key_entries;  /* a bit for each problem entry whose change calls for tuning */
    const char *reference; /* the fingerprint of the caller's function; may be null */
};

struct launcher;

struct launcher *launcher_new(const struct launcher_setup *setup) NEVER_NULL;
void launcher_free(struct launcher *launcher);

/* With `needs_tuning`, only a winner that was tuned for the call's key will do. If there is none, that is set
 * and nothing is launched. With null, the nearest valid winner runs, and having none is an error. */
bool launcher_launch(struct launcher *launcher, const struct call *call, bool *needs_tuning,
                     struct error *err);
/* Sets `needs_tuning` likewise, and launches nothing. */
bool launcher_look_up(struct launcher *launcher, const struct call *call, bool *needs_tuning,
                      struct error *err);
/* After the store has changed. */
void launcher_forget(struct launcher *launcher);

#endif
