/* A run's summary as the JSON in its row. A field that is absent reads as zero or empty. */
#include "store/database.h"

#include <stddef.h>

enum field_kind { FIELD_INTEGER, FIELD_REAL, FIELD_BOOL, FIELD_TEXT, FIELD_CHARACTERS, FIELD_TEXTS };

#define FIELD(name, kind, member)                                                                            \
    {                                                                                                        \
        name, kind, offsetof(struct run, member), sizeof(((struct run *)0)->member)                          \
    }

static const struct field {
    const char *name;
    enum field_kind kind;
    size_t offset, size;
} fields[] = {
    FIELD("gpu", FIELD_CHARACTERS, task.target.name),
    FIELD("driver", FIELD_CHARACTERS, task.target.driver),
    FIELD("cuda_version", FIELD_INTEGER, task.target.cuda_version),
    FIELD("arch", FIELD_INTEGER, task.target.arch),
    FIELD("sms", FIELD_INTEGER, task.target.sms),
    FIELD("max_threads", FIELD_INTEGER, task.target.max_threads),
    FIELD("max_shared", FIELD_INTEGER, task.target.max_shared),
    FIELD("l2_bytes", FIELD_INTEGER, task.target.l2_bytes),
    FIELD("max_block_x", FIELD_INTEGER, task.target.max_block[0]),
    FIELD("max_block_y", FIELD_INTEGER, task.target.max_block[1]),
    FIELD("max_block_z", FIELD_INTEGER, task.target.max_block[2]),
    FIELD("max_grid_x", FIELD_INTEGER, task.target.max_grid[0]),
    FIELD("max_grid_y", FIELD_INTEGER, task.target.max_grid[1]),
    FIELD("max_grid_z", FIELD_INTEGER, task.target.max_grid[2]),
    FIELD("max_registers", FIELD_INTEGER, task.target.max_registers),
    FIELD("max_sm_threads", FIELD_INTEGER, task.target.max_sm_threads),
    FIELD("memory_bytes", FIELD_INTEGER, task.target.memory_bytes),
    FIELD("clock_khz", FIELD_INTEGER, task.target.clock_khz),
    FIELD("memory_clock_khz", FIELD_INTEGER, task.target.memory_clock_khz),
    FIELD("bus_bits", FIELD_INTEGER, task.target.bus_bits),
    FIELD("compiler", FIELD_TEXT, method.compiler),
    FIELD("parameters", FIELD_TEXTS, trials.parameter_names),
    FIELD("program", FIELD_BOOL, trials.are_programs),
    FIELD("alignments", FIELD_TEXT, task.alignments),
    FIELD("warm_l2", FIELD_BOOL, task.mode.warm_l2),
    FIELD("seed", FIELD_INTEGER, method.seed),
    FIELD("strategy", FIELD_TEXT, method.strategy),
    FIELD("reference", FIELD_TEXT, method.reference),
    FIELD("checked_on", FIELD_TEXTS, method.checked_on),
    FIELD("started", FIELD_TEXT, provenance.started),
    FIELD("total", FIELD_INTEGER, coverage.total),
    FIELD("valid", FIELD_INTEGER, coverage.valid),
    FIELD("compiled", FIELD_INTEGER, effort.compiled),
    FIELD("measured", FIELD_INTEGER, effort.measured),
    FIELD("wall_ns", FIELD_INTEGER, effort.wall_ns),
    FIELD("start_ns", FIELD_INTEGER, effort.phase_ns[PHASE_START]),
    FIELD("reference_ns", FIELD_INTEGER, effort.phase_ns[PHASE_REFERENCE]),
    FIELD("compiling_ns", FIELD_INTEGER, effort.phase_ns[PHASE_COMPILING]),
    FIELD("measuring_ns", FIELD_INTEGER, effort.phase_ns[PHASE_MEASURING]),
    FIELD("final_ns", FIELD_INTEGER, effort.phase_ns[PHASE_FINAL]),
    FIELD("compiler_ns", FIELD_INTEGER, effort.compiler_ns),
    FIELD("compilers", FIELD_INTEGER, effort.compilers),
    FIELD("work_bytes", FIELD_REAL, task.work_bytes),
    FIELD("work_flops", FIELD_REAL, task.work_flops),
    FIELD("floor_ns", FIELD_REAL, ceilings.floor_ns),
    FIELD("bytes_per_ns", FIELD_REAL, ceilings.bytes_per_ns),
    FIELD("flops_per_ns", FIELD_REAL, ceilings.flops_per_ns),
    FIELD("nvcc_winner_ns", FIELD_REAL, with_nvcc.winner_ns),
    FIELD("nvcc_baseline_ns", FIELD_REAL, with_nvcc.baseline_ns),
    FIELD("warnings", FIELD_TEXTS, warnings),
    FIELD("advice", FIELD_TEXT, advice),
    FIELD("identity", FIELD_INTEGER, provenance.identity),
    FIELD("shard", FIELD_TEXT, coverage.shard),
    FIELD("imported_from", FIELD_TEXT, provenance.imported_from),
    FIELD("foreign", FIELD_BOOL, provenance.is_foreign),
    FIELD("conditions", FIELD_INTEGER, method.conditions),
    FIELD("inputs", FIELD_TEXTS, method.inputs),
    FIELD("inputs_key", FIELD_INTEGER, method.inputs_key),
    FIELD("complete", FIELD_BOOL, coverage.is_complete),
    FIELD("disturbed", FIELD_BOOL, coverage.was_disturbed),
    FIELD("doubts_call", FIELD_BOOL, coverage.doubts_call),
    FIELD("replaces", FIELD_BOOL, coverage.replaces),
};

static json_t *field_to_json(const struct field *field, const void *member)
{
    switch (field->kind) {
    case FIELD_INTEGER:
        return json_integer(*(const int64_t *)member);
    case FIELD_REAL:
        return json_real(*(const double *)member);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_TEXT:
        return json_text(*(const char *const *)member ? *(const char *const *)member : "");
    case FIELD_CHARACTERS:
        return json_text(member);
    default:
        return texts_to_json(member);
    }
}

json_t *run_details_to_json(const struct run *run)
{
    json_t *details =
        json_pack("{s:o}", "problem", values_to_json(&run->task.problem_names, run->task.problem));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(details, fields[i].name,
                            field_to_json(&fields[i], (const char *)run + fields[i].offset));
    json_object_update_new(details,
                           json_pack("{s:s, s:s, s:s}", "timing", timing_names[run->task.mode.timing],
                                     "objective", objective_names[run->task.mode.objective], "unit",
                                     math_unit_names[run->ceilings.unit]));
    return details;
}

static void field_from_json(const struct field *field, void *member, const json_t *json, struct arena *arena)
{
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    switch (field->kind) {
    case FIELD_INTEGER:
        *(int64_t *)member = json_integer_value(json);
        break;
    case FIELD_REAL:
        *(double *)member = json_number_value(json);
        break;
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        break;
    case FIELD_TEXT:
        *(const char **)member = arena_text(arena, text);
        break;
    case FIELD_CHARACTERS:
        text_copy(member, field->size, text);
        break;
    default:
        *(struct texts *)member = texts_from_json(arena, json);
    }
}

/* The name's place among the choices, which end with null. */
static unsigned choice_from_json(const json_t *details, const char *key, const char *const *choices)
{
    const char *name = json_string_value(json_object_get(details, key));
    for (unsigned i = 0; name && choices[i]; i++)
        if (text_equal(name, choices[i]))
            return i;
    return 0;
}

bool run_details_from_json(struct run *run, json_t *details, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        field_from_json(&fields[i], (char *)run + fields[i].offset, json_object_get(details, fields[i].name),
                        arena);
    run->task.mode.timing = choice_from_json(details, "timing", timing_names);
    run->task.mode.objective = choice_from_json(details, "objective", objective_names);
    run->trials.rank_by_energy = run->task.mode.objective == OBJECTIVE_ENERGY;
    run->ceilings.unit = choice_from_json(details, "unit", math_unit_names);
    json_t *problem = json_object_get(details, "problem"), *value = NULL;
    struct value *values = arena_new(arena, json_object_size(problem), sizeof *values);
    const char *name = NULL;
    json_object_foreach (problem, name, value) {
        values[run->task.problem_names.count] = value_from_json(arena, value);
        texts_add(&run->task.problem_names, arena, arena_text(arena, name));
    }
    run->task.problem = values;
    return json_is_object(problem);
}
