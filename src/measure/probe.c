#include "measure/probe.h"

#include "base/clock.h"
#include "compile/compilation.h"
#include "worker/worker.h"

static const uint64_t PATIENCE_NS = 120 * SECOND_NS;

static bool equip(struct worker *worker, const struct target *target, struct arena *arena, struct error *err)
{
    struct toolchain toolchain;
    if (!toolchain_choose(&toolchain, target, false, arena, err))
        return false;
    struct pool *pool = pool_new(&toolchain, 0, PATIENCE_NS);
    struct plan helpers = helpers_plan(target->arch, arena);
    struct compilation order = {0};
    compilation_add_plan(&order, pool, &helpers);
    bool ok = compilation_wait(&order, pool, err) &&
              (!compilation_failure(&order) ||
               error_set(err, ERROR_MACHINE, "%s cannot compile gputune's own kernels: %s",
                         toolchain.description, compilation_failure(&order)->reason)) &&
              worker_equip(worker, &helpers, err);
    compilation_release(&order, pool);
    pool_free(pool);
    return ok;
}

bool ceilings_measure(int device, struct probe *probe, struct error *err)
{
    struct arena arena = {0};
    struct target target;
    struct worker *worker = worker_new(device, PATIENCE_NS, (struct ticker){0});
    bool ok = worker_open(worker, &target, err) && equip(worker, &target, &arena, err) &&
              worker_probe(worker, true, probe, err);
    worker_free(worker);
    arena_free(&arena);
    return ok;
}
