/* Parts of a space, or of earlier work, that turn out to do nothing or to prove little. */
#include "source/ptx.h"
#include "space/units.h"
#include "tune/tuning.h"
#include <math.h>

/* True if some trials differ in only this parameter, and all such have the same code and launches. */
static bool changes_nothing(const struct tuning *tuning, size_t parameter)
{
    const struct run *run = tuning->run;
    const struct space *space = tuning->instance->space;
    struct map families = {0};
    bool compared = false, differs = false;
    for (size_t i = 0, first = 0; i < run->trials.count && !differs; i++) {
        const struct trial *trial = &run->trials.items[i];
        struct key family = key_of_number(trial->point - space_digit(space, trial->point, parameter) *
                                                             space->strides[parameter]);
        if (map_find(&families, family, &first)) {
            differs = !key_equal(trial->result.execution, run->trials.items[first].result.execution);
            compared |= trial->result.execution.low != 0;
        } else {
            map_put(&families, family, i);
        }
    }
    map_free(&families);
    return compared && !differs;
}

void warn_of_idle_parameters(struct tuning *tuning)
{
    const struct run *run = tuning->run;
    const struct spec *spec = tuning->session->spec;
    uint64_t compiled = spec_compiled_uses(spec).parameters;
    /* A parameter may matter only in a corner of the space that a partial search has not seen. */
    bool whole = run->trials.count == run->coverage.valid;
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        whole &= spec->parameters[i].chosen.values == spec->parameters[i].listed.values;
    for (size_t i = 0; i < run->trials.parameter_names.count; i++) {
        const char *name = run->trials.parameter_names.items[i];
        if (spec_launch_parameters(spec) >> i & 1) /* it may matter at another size */
            continue;
        if (!(compiled >> i & 1) && changes_nothing(tuning, i))
            tuning_warn(tuning, "nothing reads %s: it changes neither the code nor the launch", name);
        else if (compiled >> i & 1 && whole && changes_nothing(tuning, i))
            tuning_warn(tuning, "%s changes neither the machine code nor the launch", name);
    }
}

void warn_of_lone_reference(struct tuning *tuning)
{
    const struct run *run = tuning->run;
    size_t wrong = 0;
    for (size_t i = 0; tuning->stand_in && i < run->trials.count; i++) {
        const struct result *result = &run->trials.items[i].result;
        if (result->outcome == OUTCOME_OK &&
            !key_equal(result->execution, tuning->stand_in->trial.result.execution))
            return;
        wrong += result->outcome == OUTCOME_WRONG;
    }
    if (wrong > 1 && isfinite(tuning->best_ns))
        tuning_warn(
            tuning,
            "only the variant that serves as the reference matches it. Suspect that variant, the grid "
            "and the counts, or give the space a `verify: reference`");
}

bool warn_of_unused_shards(struct tuning *tuning)
{
    const struct run *run = tuning->run;
    struct arena arena = {0};
    struct map shards = {0};
    struct run *runs = NULL;
    size_t count = 0, unused = 0;
    bool ok = store_list_runs(tuning->session->store, run->task.space, &arena, &runs, &count, tuning->err);
    for (size_t i = 0; ok && i < count; i++) {
        const struct run *other = &runs[i];
        if (other->provenance.is_foreign ||
            !key_equal(task_problem_key(&other->task), task_problem_key(&run->task)))
            continue;
        if (other->finished) /* older shards have had their final round */
            break;
        unused += other->coverage.shard[0] && other->provenance.imported_from[0] &&
                  map_add(&shards, key_of_text(other->coverage.shard)) &&
                  other->method.conditions != run->method.conditions;
    }
    if (unused)
        tuning_warn(tuning,
                    "the results of %zu imported shard%s could not be used: this run has another --seed, "
                    "--l2, driver, compiler, reference or data",
                    unused, plural(unused));
    map_free(&shards);
    arena_free(&arena);
    return ok;
}

static void warn_of_blank_constants(struct tuning *tuning, const struct image *image)
{
    struct texts blank = ptx_blank_constants(tuning->arena, image->ptx);
    for (size_t i = 0; i < blank.count; i++) {
        bool given = false;
        for (size_t k = 0; k < image->symbols.count; k++)
            given |= image->symbols.items[k] && text_equal(image->symbols.items[k], blank.items[i]);
        if (!given)
            tuning_warn(tuning, "the __constant__ variable %s is all zeros: give it data under `symbols`",
                        blank.items[i]);
    }
}

void warn_of_symbols(struct tuning *tuning, const struct candidate *baseline)
{
    const struct texts *symbols = &tuning->session->spec->symbols;
    const struct plan *plan = &baseline->variant.plans[0];
    if (baseline->trial.result.outcome != OUTCOME_OK)
        return;
    for (size_t unit = 0; unit < plan->unit_count; unit++)
        warn_of_blank_constants(tuning, plan->images[unit]);
    for (size_t i = 0; i < symbols->count; i++) {
        bool present = false;
        for (size_t unit = 0; unit < plan->unit_count; unit++)
            present |= plan->images[unit]->symbols.items[i] != NULL;
        if (!present)
            tuning_warn(tuning,
                        "the baseline's code has no variable %s, so that symbol's data does not reach it",
                        symbols->items[i]);
    }
}
