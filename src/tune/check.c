#include "tune/check.h"

#include "base/clock.h"

const struct run *check_space(const struct context *context, const struct spec *spec,
                              const struct target *target, const struct tune_settings *settings,
                              struct observer observer, struct arena *arena, struct error *err)
{
    const struct tuning_request request = {
        .context = context,
        .settings = settings,
        .spec = spec,
        .session = session_new(context, &settings->session),
        .observer = observer,
        .started_ns = clock_ns(),
        .arena = arena,
    };
    struct tuning *tuning = NULL;
    session_assume_gpu(request.session, target);
    if (session_open_compilers(request.session, spec, NULL, 0, err))
        tuning = tuning_new(&request, spec_problem(spec, 0, arena), err);
    bool ok = tuning && tuning_search(tuning, err) && tuning_conclude(tuning, (struct shard){0}, err);
    const struct run *run = ok ? tuning_run(tuning) : NULL;
    tuning_stop(tuning);
    session_close(request.session);
    tuning_free(tuning);
    return run;
}
