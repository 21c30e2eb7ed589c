/* What can be known of a plan without launching it. */
#include "space/plan_checks.h"

#include "core/arch.h"

#include <inttypes.h>

enum { WARP_THREADS = 32, REGISTER_GRANULE = 8, WARP_GRANULE = 4, FIRST_CLUSTER_ARCH = 90 };

static const char axis_names[] = "xyz";

static bool axis_fits(const char *what, int axis, int64_t size, int64_t limit, struct arena *arena,
                      struct result *result)
{
    return (size >= 1 && size <= limit) ||
           result_fail(result, arena, OUTCOME_SKIPPED,
                       "%s %c is %" PRId64 "; the device allows 1 to %" PRId64, what, axis_names[axis], size,
                       limit);
}

static bool shared_fits(int64_t bytes, const struct target *target, struct arena *arena,
                        struct result *result)
{
    return bytes <= target->max_shared ||
           result_fail(result, arena, OUTCOME_SKIPPED,
                       "%" PRId64 " bytes of shared memory; the device's limit is %" PRId64 " (%s)", bytes,
                       target->max_shared, format_bytes((uint64_t)target->max_shared).text);
}

static bool launch_fits(const struct launch *launch, const struct target *target, struct arena *arena,
                        struct result *result)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!axis_fits("block", axis, launch->block[axis], target->max_block[axis], arena, result) ||
            !axis_fits("grid", axis, launch->grid[axis], target->max_grid[axis], arena, result))
            return false;
        if (launch->cluster[axis] != 1 && target->arch < FIRST_CLUSTER_ARCH)
            return result_fail(result, arena, OUTCOME_SKIPPED, "clusters need sm_90 or later");
        if (launch->cluster[axis] < 1 || launch->grid[axis] % launch->cluster[axis])
            return result_fail(result, arena, OUTCOME_SKIPPED,
                               "grid %c is %" PRId64 ", which is not a multiple of the cluster's %" PRId64,
                               axis_names[axis], launch->grid[axis], launch->cluster[axis]);
    }
    if (dimensions_volume(launch->block) > target->max_threads)
        return result_fail(result, arena, OUTCOME_SKIPPED,
                           "%" PRId64 " threads per block; the device's limit is %" PRId64,
                           dimensions_volume(launch->block), target->max_threads);
    return shared_fits(launch->shared_bytes, target, arena, result);
}

static bool maps_fit(const struct argument *argument, const struct target *target, struct arena *arena,
                     struct result *result)
{
    for (size_t i = 0; i < argument->map_count; i++) {
        const char *broken = target->arch < FIRST_TENSOR_MAP_ARCH
                                 ? "it needs sm_90 or later"
                                 : tensor_map_broken_rule(&argument->maps[i], arena);
        if (broken)
            return result_fail(result, arena, OUTCOME_SKIPPED, "the tensor map %s%s: %s",
                               argument->kind == ARGUMENT_STRUCT ? "in " : "", argument->name, broken);
    }
    return true;
}

static bool step_fits(const struct step *step, const struct target *target, struct arena *arena,
                      struct result *result)
{
    for (size_t i = 0; i < step->argument_count; i++)
        if (!maps_fit(&step->arguments[i], target, arena, result))
            return false;
    return step->is_memset || launch_fits(&step->launch, target, arena, result);
}

bool plan_fits_device(const struct plan *plan, const struct target *target, struct arena *arena,
                      struct result *result)
{
    if (plan->refusal)
        return result_fail(result, arena, OUTCOME_SKIPPED, "%s", plan->refusal);
    for (size_t i = 0; i < plan->step_count; i++)
        if (!step_fits(&plan->steps[i], target, arena, result))
            return false;
    for (const struct unit *unit = plan->units; unit && unit < plan->units + plan->unit_count; unit++)
        if (unit->arch_suffix &&
            !arch_ptx_runs_on((struct arch){unit->arch, unit->arch_suffix}, (int32_t)target->arch))
            return result_fail(result, arena, OUTCOME_SKIPPED,
                               "it is for sm_%d%c, and the device is sm_%" PRId64, unit->arch,
                               unit->arch_suffix, target->arch);
    return true;
}

static bool kernel_fits(const struct kernel *kernel, const struct launch *launch, const struct target *target,
                        struct arena *arena, struct result *result)
{
    int64_t threads = dimensions_volume(launch->block);
    int64_t registers = (int64_t)(round_up(kernel->registers, REGISTER_GRANULE) *
                                  round_up((uint64_t)threads, (uint64_t)WARP_GRANULE * WARP_THREADS));
    if (kernel->max_threads && threads > kernel->max_threads)
        return result_fail(result, arena, OUTCOME_SKIPPED,
                           "%" PRId64 " threads per block; the kernel's launch bound is %u", threads,
                           kernel->max_threads);
    if (registers > target->max_registers)
        return result_fail(result, arena, OUTCOME_SKIPPED,
                           "%" PRId64 " threads of %u registers each; the device's limit is %" PRId64
                           " registers per block",
                           threads, kernel->registers, target->max_registers);
    return shared_fits(launch->shared_bytes + kernel->static_shared_bytes, target, arena, result);
}

bool plan_fits_kernels(const struct plan *plan, const struct target *target, struct arena *arena,
                       struct result *result)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].is_memset)
            continue;
        const struct kernel *kernel = step_kernel(plan, &plan->steps[i]);
        result->registers = MAX(result->registers, kernel->registers);
        result->static_shared_bytes = MAX(result->static_shared_bytes, kernel->static_shared_bytes);
        result->local_bytes = MAX(result->local_bytes, kernel->local_bytes);
        if (!kernel_fits(kernel, &plan->steps[i].launch, target, arena, result))
            return false;
    }
    return true;
}

static bool check_argument(const struct argument *argument, size_t position, struct kernel_parameter wanted,
                           const char *kernel, struct error *err)
{
    static const char *const kinds[] = {
        [PARAMETER_INTEGER] = "an integer or a pointer", [PARAMETER_FLOAT] = "a float"};
    if (argument->size != wanted.bytes)
        return error_set(err, ERROR_INPUT, "%s: argument %zu, %s, is %zu bytes here and %u in the kernel %s",
                         argument->place, position, argument->name, argument->size, wanted.bytes, kernel);
    bool comparable = argument->passed_as != PARAMETER_OPAQUE && wanted.kind != PARAMETER_OPAQUE;
    if (comparable && argument->passed_as != wanted.kind)
        return error_set(err, ERROR_INPUT, "%s: argument %zu, %s, is %s here and %s in the kernel %s",
                         argument->place, position, argument->name, kinds[argument->passed_as],
                         kinds[wanted.kind], kernel);
    return true;
}

bool plan_check_signatures(const struct plan *plan, struct error *err)
{
    for (const struct step *step = plan->steps; step && step < plan->steps + plan->step_count; step++) {
        if (step->is_memset)
            continue;
        const struct kernel *kernel = step_kernel(plan, step);
        const char *name = plan->units[step->unit].kernels.items[step->kernel];
        if (step->argument_count != kernel->parameter_count)
            return error_set(err, ERROR_INPUT, "%s: the kernel %s takes %zu argument%s and is given %zu",
                             step->place, name, kernel->parameter_count, plural(kernel->parameter_count),
                             step->argument_count);
        for (size_t i = 0; i < step->argument_count; i++)
            if (!check_argument(&step->arguments[i], i + 1, kernel->parameters[i], name, err))
                return false;
    }
    return true;
}
