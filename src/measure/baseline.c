#include "measure/baseline.h"

#include "measure/session.h"

static bool run_baseline(struct lab *lab, struct worker *worker, struct result *result)
{
    struct plan plan;
    struct racer racer;
    if (!lab_plan(lab, space_values(lab->instance->space, lab->instance->baseline, lab->arena), &plan))
        return false;
    compilation_add_plan(&lab->order, lab->pool, &plan);
    return lab_compile(lab, plan) && lab_load(lab, worker, false) &&
           lab_enter(lab, worker, &plan, &(struct race_request){.racers = &racer}, result);
}

bool rehearse(const struct spec *spec, struct rehearsal_settings settings, struct arena *arena,
              struct result *result, struct error *err)
{
    struct target target;
    struct lab lab = {.spec = spec, .target = &target, .arena = arena, .err = err};
    struct worker *worker = worker_new(settings.device, settings.timeout_ns, (struct ticker){0});
    bool ok = worker_open(worker, &target, err) && lab_open(&lab, settings.compile_timeout_ns) &&
              run_baseline(&lab, worker, result);
    worker_free(worker);
    lab_close(&lab);
    return ok;
}
