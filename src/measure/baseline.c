#include "measure/baseline.h"

#include "measure/race.h"

enum { SEED = 1 }; /* as in a tuning with no --seed */

static bool check_baseline(struct race *race, struct arena *arena, struct result *result, struct error *err)
{
    const struct value *values = space_values(race->instance->space, race->instance->baseline, arena);
    if (!race_set_reference(race, values, SEED, err))
        return false;
    struct candidate *baseline = race_add(race, values, err);
    if (!baseline || !race_compile(race, err) || !race_load(race, err) || !race_enter(race, baseline, err))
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
    struct race race = {0};
    struct session *session = session_open(context, settings, spec->compiler == COMPILER_NVCC, err);
    bool ok =
        session && race_open(&race, session, spec, arena, err) && check_baseline(&race, arena, result, err);
    *warnings = race.warnings;
    race_close(&race);
    return ok;
}
