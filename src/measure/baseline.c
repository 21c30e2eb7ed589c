#include "measure/baseline.h"

#include "measure/shortlist.h"

enum { SEED = 1 }; /* as in a tuning with no --seed */

static bool check_baseline(struct shortlist *shortlist, struct arena *arena, struct result *result,
                           struct error *err)
{
    const struct value *values =
        space_values(shortlist->instance->space, shortlist->instance->baseline, arena);
    if (!shortlist_set_reference(shortlist, values, SEED, err))
        return false;
    struct candidate *baseline = shortlist_add(shortlist, values, err);
    if (!baseline || !shortlist_compile(shortlist, err) || !shortlist_load(shortlist, err) ||
        !shortlist_enter(shortlist, baseline, err))
        return false;
    *result = baseline->trial.result;
    if (result->outcome == OUTCOME_COMPILE_FAILED)
        result->reason = arena_printf(arena, "it does not compile: %s", result->reason);
    return true;
}

bool baseline_measure(const struct context *context, const struct session_settings *settings,
                      const struct spec *spec, struct arena *arena, struct result *result,
                      struct texts *warnings, struct error *err)
{
    struct shortlist shortlist = {0};
    struct session *session = session_open(context, settings, spec, err);
    bool ok = session && shortlist_open(&shortlist, session, spec, arena, err) &&
              check_baseline(&shortlist, arena, result, err);
    *warnings = shortlist.warnings;
    shortlist_close(&shortlist);
    return ok;
}
