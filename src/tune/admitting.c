#include "tune/admitting.h"

#include <inttypes.h>

/* `size % (first * second) == 0`. The second parameter equals the first if there is only one. */
struct divisibility {
    size_t size, first, second;
};

static bool is_positive_integer(struct value value)
{
    return value.kind == VALUE_INTEGER && value.integer > 0 && value.integer <= INT32_MAX;
}

/* Whether it holds for the variant at this run's problem is `wanted`. */
static bool rule_gives(struct divisibility rule, const struct run *run, const struct trial *trial,
                       bool wanted)
{
    struct value size = run->task.problem[rule.size], first = trial->values[rule.first];
    struct value second = rule.second == rule.first ? value_integer(1) : trial->values[rule.second];
    return size.kind == VALUE_INTEGER && is_positive_integer(first) && is_positive_integer(second) &&
           (size.integer % (first.integer * second.integer) == 0) == wanted;
}

static bool rule_fits(struct divisibility rule, const struct trials *disqualified, const struct run *here,
                      const struct run *there)
{
    for (const struct trial *trial = disqualified->items; trial < disqualified->items + disqualified->count;
         trial++)
        if (!rule_gives(rule, here, trial, true) || !rule_gives(rule, there, trial, false))
            return false;
    for (const struct trial *trial = there->trials.items; trial < there->trials.items + there->trials.count;
         trial++)
        if (trial->result.outcome == OUTCOME_OK && !rule_gives(rule, there, trial, true))
            return false;
    return true;
}

static const char *rule_text(struct divisibility rule, const struct run *run, struct arena *arena)
{
    const char *size = run->task.problem_names.items[rule.size];
    const char *const *names = run->trials.parameter_names.items;
    if (rule.first == rule.second)
        return arena_printf(arena, "%s %% %s == 0", size, names[rule.first]);
    return arena_printf(arena, "%s %% (%s * %s) == 0", size, names[rule.first], names[rule.second]);
}

/* The commonest cause: a kernel with no code for a last, partial tile. */
static const char *find_divisibility(const struct trials *disqualified, const struct run *here,
                                     const struct run *there, struct arena *arena)
{
    size_t count = disqualified->parameter_names.count;
    for (size_t gap = 0; gap < count; gap++)
        for (size_t first = 0; first + gap < count; first++)
            for (size_t size = 0; size < here->task.problem_names.count; size++)
                if (rule_fits((struct divisibility){size, first, first + gap}, disqualified, here, there))
                    return rule_text((struct divisibility){size, first, first + gap}, here, arena);
    return NULL;
}

static const char *comparison(const char *name, const char *sign, struct value value, struct arena *arena)
{
    const char *quote = value.kind == VALUE_WORD ? "'" : "";
    return arena_printf(arena, "%s %s %s%s%s", name, sign, quote, value_format(arena, value), quote);
}

static bool any_has(const struct trials *trials, size_t parameter, struct value value)
{
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial->result.outcome == OUTCOME_OK && value_equal(trial->values[parameter], value))
            return true;
    return false;
}

/* One value of the first variant that never passed there, or else all of its values. */
static const char *other_variants(const struct trials *disqualified, const struct run *there,
                                  struct arena *arena)
{
    const struct texts *names = &disqualified->parameter_names;
    const struct value *values = disqualified->items->values;
    struct texts others = {0};
    for (size_t i = 0; i < names->count; i++) {
        texts_add(&others, arena, comparison(names->items[i], "!=", values[i], arena));
        if (!any_has(&there->trials, i, values[i]))
            return others.items[i];
    }
    return others.count ? texts_join(&others, arena, " or ") : "false";
}

const char *admitting_constraint(const struct trials *disqualified, const struct run *here,
                                 const struct run *there, struct arena *arena)
{
    const char *divisibility = find_divisibility(disqualified, here, there, arena);
    if (divisibility)
        return divisibility;
    const struct task *task = &here->task;
    struct texts only_here = {0};
    for (size_t i = 0; i < task->problem_names.count; i++)
        if (!value_equal(task->problem[i], there->task.problem[i]))
            texts_add(&only_here, arena,
                      comparison(task->problem_names.items[i], "==", task->problem[i], arena));
    if (task->target.arch != there->task.target.arch)
        texts_add(&only_here, arena, arena_printf(arena, "device.arch == %" PRId64, task->target.arch));
    if (!only_here.count)
        return NULL;
    return arena_printf(arena, "%s or %s", texts_join(&only_here, arena, " and "),
                        other_variants(disqualified, there, arena));
}
