#include "tune/warnings.h"

#include "source/ptx.h"
#include "space/units.h"
#include "store/select.h"

/* True if some trials differ in only this parameter, and all such have the same code and launches. */
static bool changes_nothing(const struct space *space, const struct trials *trials, size_t parameter)
{
    struct map families = {0}; /* from a point, less this parameter, to its first trial */
    bool compared = false, differs = false;
    for (size_t i = 0, first = 0; i < trials->count && !differs; i++) {
        const struct trial *trial = &trials->items[i];
        struct key family = key_of_number(trial->point - space_digit(space, trial->point, parameter) *
                                                             space->strides[parameter]);
        if (map_find(&families, family, &first)) {
            differs = !key_equal(trial->result.execution, trials->items[first].result.execution);
            compared |= trial->result.execution.low != 0;
        } else {
            map_put(&families, family, i);
        }
    }
    map_free(&families);
    return compared && !differs;
}

static bool covers_whole_file(const struct spec *spec, const struct run *run)
{
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        if (spec->parameters[i].chosen.values != spec->parameters[i].listed.values)
            return false;
    return run->trials.count == run->coverage.valid;
}

void warn_of_idle_parameters(const struct instance *instance, struct run *run, struct arena *arena)
{
    const struct spec *spec = instance->spec;
    uint64_t compiled = spec_compiled_uses(spec).parameters;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        bool is_compiled = compiled >> i & 1;
        if (spec_launch_parameters(spec) >> i & 1) /* it may matter at another size */
            continue;
        /* A macro may matter only in a corner of the space that a partial search has not seen. */
        if (is_compiled && !covers_whole_file(spec, run))
            continue;
        if (!changes_nothing(instance->space, &run->trials, i))
            continue;
        texts_add_once(
            &run->warnings, arena,
            is_compiled
                ? arena_printf(arena, "%s changes neither the machine code nor the launch", name)
                : arena_printf(arena, "nothing reads %s: it changes neither the code nor the launch", name));
    }
}

void warn_of_lone_reference(const struct trial *reference, struct run *run, struct arena *arena)
{
    size_t wrong = 0;
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct result *result = &run->trials.items[i].result;
        if (result->outcome == OUTCOME_OK && !key_equal(result->execution, reference->result.execution))
            return;
        wrong += result->outcome == OUTCOME_WRONG;
    }
    if (wrong > 1 && trials_count_passed(&run->trials))
        texts_add_once(
            &run->warnings, arena,
            "only the variant that serves as the reference matches it. Suspect that variant, the grid "
            "and the counts, or give the space a `verify: reference`");
}

bool warn_of_unused_shards(struct store *store, struct run *run, struct arena *arena, struct error *err)
{
    struct arena scratch = {0};
    struct runs stored;
    bool ok = store_list_runs(store, run->task.space, &scratch, &stored, err);
    size_t unused = ok ? select_count_unusable_shards(stored, run) : 0;
    arena_free(&scratch);
    if (unused)
        texts_add_once(
            &run->warnings, arena,
            arena_printf(
                arena,
                "the results of %zu imported shard%s could not be used: this run has another --seed, "
                "--l2, driver, compiler, reference, data or version of gputune",
                unused, plural(unused)));
    return ok;
}

static bool is_given(const struct image *image, const char *variable)
{
    for (size_t i = 0; i < image->symbols.count; i++)
        if (image->symbols.items[i] && text_equal(image->symbols.items[i], variable))
            return true;
    return false;
}

static void warn_of_blank_constants(const struct image *image, struct texts *warnings, struct arena *arena)
{
    struct texts blank = ptx_blank_constants(arena, image->ptx);
    for (size_t i = 0; i < blank.count; i++)
        if (!is_given(image, blank.items[i]))
            texts_add_once(
                warnings, arena,
                arena_printf(arena, "the __constant__ variable %s is all zeros: give it data under `symbols`",
                             blank.items[i]));
}

void warn_of_symbols(const struct spec *spec, const struct plan *baseline, struct texts *warnings,
                     struct arena *arena)
{
    for (size_t unit = 0; unit < baseline->unit_count; unit++)
        warn_of_blank_constants(baseline->images[unit], warnings, arena);
    for (size_t i = 0; i < spec->symbols.count; i++) {
        bool present = false;
        for (size_t unit = 0; unit < baseline->unit_count; unit++)
            present |= baseline->images[unit]->symbols.items[i] != NULL;
        if (!present)
            texts_add_once(
                warnings, arena,
                arena_printf(
                    arena, "the baseline's code has no variable %s, so that symbol's data does not reach it",
                    spec->symbols.items[i]));
    }
}
