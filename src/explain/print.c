#include "explain/print.h"

#include "report/effects.h"
#include "report/records.h"
#include "report/summary.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

static const double FULL_OCCUPANCY = 0.9, NEAR_CEILING = 0.7;

static const char *const counter_names[COUNTER_COUNT] = {
    "dram_bytes",        "instructions",     "alu_instructions", "fp64_instructions",
    "shared_wavefronts", "shared_conflicts", "global_requests",  "global_sectors",
    "global_bytes",      "local_sectors",    "constant_replays",
};

/* Where it stands against the GPU's ceilings. */
static const char *placement(const struct explained *variant, struct arena *arena)
{
    const struct evidence *evidence = &variant->evidence;
    bool is_slow = variant->memory_fraction < NEAR_CEILING && variant->arithmetic_fraction < NEAR_CEILING;
    struct buf text = {0};
    buf_printf(&text, "%s: %s%.0f%% of a same-size copy's %.0f GB/s", format_duration(evidence->time_ns).text,
               evidence->bytes_are_stated ? "" : "about ", 100 * variant->memory_fraction,
               evidence->copy_bytes_per_ns);
    if (evidence->flops > 0)
        buf_printf(&text, ", %.0f%% of the %s", 100 * variant->arithmetic_fraction,
                   math_unit_peak_text(evidence->unit));
    buf_printf(&text, "; occupancy %.0f%%", 100 * evidence->occupancy);
    if (is_slow && evidence->occupancy >= FULL_OCCUPANCY)
        buf_puts(&text, ", which is not the same as speed");
    return buf_finish(&text, arena);
}

void findings_print(const struct explained *variant, const struct style *style, struct arena *arena,
                    struct buf *out)
{
    for (size_t i = 0; i < variant->finding_count; i++) {
        const struct finding *finding = &variant->findings[i].finding;
        style_paragraph(style, out, style->caution, arena_printf(arena, "  %-15s ", finding->id),
                        finding->evidence);
        style_paragraph(style, out, style->dim, arena_printf(arena, "%18stry: ", ""), finding->advice);
    }
    if (!variant->finding_count && variant->trial.result.outcome == OUTCOME_OK)
        style_paragraph(style, out, "", "  ",
                        "Nothing stands out. It may wait on latency: chains of dependent loads or "
                        "arithmetic, barriers or atomics.");
}

static void print_variant(const struct trials *stored, const struct explained *variant,
                          const struct style *style, struct arena *arena, struct buf *out)
{
    const struct result *result = &variant->trial.result;
    buf_puts(out, "\n");
    style_paragraph(
        style, out, style->bold,
        arena_printf(arena, "%c%-9s", toupper((unsigned char)variant->role[0]), variant->role + 1),
        values_format(arena, &stored->parameter_names, variant->trial.values, " "));
    style_paragraph(style, out, "", "          ",
                    result->outcome == OUTCOME_OK
                        ? placement(variant, arena)
                        : arena_printf(arena, "%s: %s", outcome_name(result->outcome), result->reason));
    findings_print(variant, style, arena, out);
}

static void print_effects(const struct trials *stored, const struct style *style, struct buf *out)
{
    static const char *const headings[] = {"parameter", "alone", "at best", "best value", "worst value"};
    struct table table = {0};
    struct effects effects = effects_of(stored, &table.arena);
    if (!effects.count) {
        arena_free(&table.arena);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], i == 1 || i == 2, i > 2 ? (int)i : 0);
    for (const struct effect *effect = effects.items; effect < effects.items + effects.count; effect++) {
        table_cell(&table, "%s", stored->parameter_names.items[effect->parameter]);
        table_cell(&table, effect->alone > 0 ? "%.2fx" : "-", effect->alone);
        table_cell(&table, "%.2fx", effect->at_best);
        table_cell(&table, "%s", value_format(&table.arena, effect->levels->value));
        table_cell(&table, "%s", value_format(&table.arena, effect->levels[effect->level_count - 1].value));
    }
    buf_puts(out, "\n");
    style_paragraph(style, out, style->bold, "Effects   ",
                    "what a parameter's worst value costs: typically, when only it changes; and with the "
                    "others at their best");
    table_print(&table, style, 0, out);
}

void missing_counters_print(const char *why, const struct style *style, struct arena *arena, struct buf *out)
{
    if (!why)
        return;
    buf_puts(out, "\n");
    style_paragraph(
        style, out, style->caution, "Counters  ",
        arena_printf(arena,
                     "hardware counters cannot be read, so bank conflicts, uncoalesced accesses and "
                     "serialised constants were not looked for: %s",
                     why));
}

void explanation_print(const struct explanation *explanation, const struct style *style, struct buf *out)
{
    const struct task *task = &explanation->task;
    const struct trials *stored = &explanation->stored;
    struct arena arena = {0};
    const char *problem = task_problem_text(task, &arena);
    style_paragraph(style, out, "", "",
                    arena_printf(&arena, "%s on %s (sm_%" PRId64 ")%s%s; %s", task->space, task->target.name,
                                 task->target.arch, problem[0] ? ", " : "", problem, mode_text(task->mode)));
    for (size_t i = 0; i < explanation->variant_count; i++)
        print_variant(stored, &explanation->variants[i], style, &arena, out);
    print_effects(stored, style, out);
    missing_counters_print(explanation->no_counters, style, &arena, out);
    arena_free(&arena);
}

json_t *findings_json(const struct explained *variant)
{
    json_t *json = json_array();
    for (size_t i = 0; i < variant->finding_count; i++) {
        const struct finding *finding = &variant->findings[i].finding;
        json_array_append_new(json,
                              json_pack("{s:s, s:o, s:o, s:f}", "id", finding->id, "evidence",
                                        json_text(finding->evidence), "advice", json_text(finding->advice),
                                        "share", variant->findings[i].share));
    }
    return json;
}

static json_t *variant_json(const struct trials *stored, const struct explained *variant)
{
    json_t *json = records_variant(stored, &variant->trial),
           *counters = variant->evidence.counters ? json_object() : json_null();
    for (size_t i = 0; variant->evidence.counters && i < COUNTER_COUNT; i++)
        json_object_set_new(counters, counter_names[i],
                            isnan(variant->evidence.counters[i]) ? json_null()
                                                                 : json_real(variant->evidence.counters[i]));
    json_object_update_new(json,
                           json_pack("{s:s, s:s?, s:o, s:o, s:o, s:o}", "role", variant->role, "unit",
                                     variant->evidence.unit ? math_unit_names[variant->evidence.unit] : NULL,
                                     "fraction_of_copy", positive_or_null(variant->memory_fraction),
                                     "fraction_of_peak", positive_or_null(variant->arithmetic_fraction),
                                     "counters", counters, "findings", findings_json(variant)));
    return json;
}

json_t *explanation_json(const struct explanation *explanation)
{
    const struct task *task = &explanation->task;
    const struct trials *stored = &explanation->stored;
    json_t *variants = json_array();
    for (size_t i = 0; i < explanation->variant_count; i++)
        json_array_append_new(variants, variant_json(stored, &explanation->variants[i]));
    struct arena arena = {0};
    json_t *effects = effects_json(effects_of(stored, &arena), &stored->parameter_names);
    arena_free(&arena);
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "space", json_text(task->space), "device",
                     records_device(&task->target), "problem",
                     values_to_json(&task->problem_names, task->problem), "findings",
                     findings_json(explanation->variants), "variants", variants, "effects", effects,
                     "no_counters", explanation->no_counters ? json_text(explanation->no_counters) : NULL);
}
