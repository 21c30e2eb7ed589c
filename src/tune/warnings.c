/* Parts of a space that turn out to do nothing. */
#include "spec/units.h"
#include "tune/tuning.h"

/* True if some trials differ in only this parameter, and all such have the same code and launches. */
static bool changes_nothing(const struct tuning *tuning, size_t parameter)
{
    const struct run *run = tuning->run;
    const struct space *space = tuning->instance->space;
    struct map families = {0};
    bool compared = false, differs = false;
    for (size_t i = 0, first = 0; i < run->trial_count && !differs; i++) {
        const struct trial *trial = &run->trials[i];
        struct key family = key_of_number(trial->point - space_digit(space, trial->point, parameter) *
                                                             space->strides[parameter]);
        if (map_find(&families, family, &first)) {
            differs = !key_equal(trial->result.execution, run->trials[first].result.execution);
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
    bool whole = run->trial_count == run->valid;
    for (size_t i = 0; i < run->parameter_names.count; i++)
        whole &= spec->parameters[i].chosen.values == spec->parameters[i].listed.values;
    for (size_t i = 0; i < run->parameter_names.count; i++) {
        const char *name = run->parameter_names.items[i];
        if (!(compiled >> i & 1) && changes_nothing(tuning, i))
            tuning_warn(tuning, "nothing reads %s: it changes neither the code nor the launch", name);
        else if (compiled >> i & 1 && whole && changes_nothing(tuning, i))
            tuning_warn(tuning, "%s changes neither the machine code nor the launch", name);
    }
}

void warn_of_absent_symbols(struct tuning *tuning, const struct candidate *baseline)
{
    const struct texts *symbols = &tuning->session->spec->symbols;
    const struct plan *plan = &baseline->variant.plans[0];
    for (size_t i = 0; i < symbols->count && baseline->trial.result.outcome == OUTCOME_OK; i++) {
        bool present = false;
        for (size_t unit = 0; unit < plan->unit_count; unit++)
            present |= plan->images[unit]->symbols.items[i] != NULL;
        if (!present)
            tuning_warn(tuning,
                        "the baseline's code has no variable %s, so that symbol's data does not reach it",
                        symbols->items[i]);
    }
}
