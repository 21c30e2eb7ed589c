#include "report/records.h"

#include "store/ranking.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *positive_or_null(double number)
{
    return number > 0 && isfinite(number) ? json_real(number) : json_null();
}

const char *records_l2(const struct run *run)
{
    if (run->provenance.is_foreign || run->trials.are_programs)
        return NULL;
    return run->task.mode.warm_l2 ? "warm" : "cold";
}

const char *records_mode(const struct run *run)
{
    return records_l2(run) ? mode_name(run->task.mode) : NULL;
}

static double time_us(const struct trial *trial)
{
    return trial->result.outcome == OUTCOME_OK ? trial_time_ns(trial) / 1e3 : 0;
}

static json_t *count_or_null(uint64_t count)
{
    return count ? json_integer((json_int_t)count) : json_null();
}

json_t *records_device(const struct target *target)
{
    return json_pack("{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:I}", "name", json_text(target->name), "arch",
                     target->arch, "sms", target->sms, "memory_bytes", target->memory_bytes, "l2_bytes",
                     target->l2_bytes, "max_threads", target->max_threads, "max_shared", target->max_shared,
                     "driver", json_text(target->driver), "cuda_version", target->cuda_version);
}

json_t *records_error(const struct result *result)
{
    return result->metrics[METRIC_DATA_KINDS] > 0 ? json_real(result->metrics[METRIC_ERROR]) : json_null();
}

json_t *records_variant(const struct trials *trials, const struct trial *trial)
{
    if (!trial)
        return json_null();
    const struct result *result = &trial->result;
    const int64_t *block = trial->launch.block, *grid = trial->launch.grid;
    json_t *variant =
        json_pack("{s:o, s:s, s:o, s:o, s:[III], s:[III], s:I, s:i, s:i, s:i, s:o, s:i}", "parameters",
                  values_to_json(&trials->parameter_names, trial->values), "outcome",
                  outcome_name(result->outcome), "reason", json_text(result->reason ? result->reason : ""),
                  "time_us", positive_or_null(time_us(trial)), "block", block[0], block[1], block[2], "grid",
                  grid[0], grid[1], grid[2], "shared", trial->launch.shared_bytes, "registers",
                  (int)result->registers, "static_shared", (int)result->static_shared_bytes, "local_bytes",
                  (int)result->local_bytes, "occupancy", positive_or_null(result->occupancy), "samples",
                  (int)(trial->final.samples ? trial->final.samples : result->samples));
    json_object_set_new(variant, "disturbed", json_boolean(result->disturbed));
    json_object_set_new(variant, "error", records_error(result));
    json_object_set_new(variant, "data_kinds", count_or_null((uint64_t)result->metrics[METRIC_DATA_KINDS]));
    if (trials->are_programs)
        json_object_set_new(variant, "wall_time_us", positive_or_null(result->metrics[METRIC_WALL_NS] / 1e3));
    if (trial_is_steady(trial))
        json_object_update_new(
            variant, json_pack("{s:o, s:o, s:o}", "energy_mj", positive_or_null(trial_energy_nj(trial) / 1e6),
                               "watts", positive_or_null(result->metrics[METRIC_WATTS]), "clock_mhz",
                               positive_or_null(result->metrics[METRIC_CLOCK_MHZ])));
    if (trial->final.samples) {
        const bool is_energy = trials->rank_by_energy;
        const double scale = is_energy ? 1e6 : 1e3;
        json_object_set_new(variant, is_energy ? "interval_mj" : "interval_us",
                            json_pack("[ff]", trial->final.low / scale, trial->final.high / scale));
        json_object_set_new(variant, "search_time_us", json_real(result->metrics[METRIC_TIME_NS] / 1e3));
    }
    return variant;
}

json_t *records_variants(const struct trials *trials)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < trials->count; i++)
        json_array_append_new(variants, records_variant(trials, &trials->items[i]));
    return variants;
}

static json_t *phases(const struct run *run)
{
    json_t *seconds = json_object();
    for (enum phase phase = PHASE_START; phase < PHASE_COUNT; phase++)
        json_object_set_new(seconds, phase_name(phase),
                            json_real(1e-9 * (double)run->effort.phase_ns[phase]));
    return seconds;
}

static json_t *nvcc_json(struct nvcc_times times)
{
    if (times.winner_ns <= 0)
        return json_null();
    return json_pack("{s:f, s:o, s:o}", "best_us", times.winner_ns / 1e3, "baseline_us",
                     positive_or_null(times.baseline_ns / 1e3), "speedup",
                     positive_or_null(times.baseline_ns / times.winner_ns));
}

json_t *records_run_summary(const struct run *run)
{
    struct arena arena = {0};
    struct ranking ranking = ranking_of(&run->trials, &arena);
    json_t *ties = json_array();
    for (size_t i = 1; i <= ranking.tie_count; i++)
        json_array_append_new(ties, records_variant(&run->trials, ranking.order[i]));
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"space", json_text(run->task.space)},
        {"space_file", run->row.file ? json_text(run->row.file) : json_null()},
        {"device", records_device(&run->task.target)},
        {"problem", values_to_json(&run->task.problem_names, run->task.problem)},
        {"alignments", task_is_misaligned(&run->task) ? json_text(run->task.alignments) : json_null()},
        {"best", records_variant(&run->trials, ranking.best)},
        {"baseline", records_variant(&run->trials, ranking.baseline)},
        {"speedup", positive_or_null(ranking.speedup)},
        {"energy_ratio", positive_or_null(ranking_energy_ratio(&ranking))},
        {"with_nvcc", nvcc_json(run->with_nvcc)},
        {"ties", ties},
        {"fraction_of_limit", positive_or_null(ranking.best ? fraction_of_limit(run, ranking.best) : 0)},
        {"copy_gb_per_s", positive_or_null(run->ceilings.bytes_per_ns)},
        {"peak_gflop_per_s", positive_or_null(run->ceilings.flops_per_ns)},
        {"unit", run->ceilings.unit ? json_string(math_unit_names[run->ceilings.unit]) : json_null()},
        {"timer_floor_us", positive_or_null(run->ceilings.floor_ns / 1e3)},
        {"l2", records_l2(run) ? json_string(records_l2(run)) : json_null()},
        {"timing", records_l2(run) ? json_string(timing_names[run->task.mode.timing]) : json_null()},
        {"objective", json_string(objective_names[run->task.mode.objective])},
        {"compiler", json_text(run->method.compiler)},
        {"strategy", json_text(run->method.strategy)},
        {"seed", json_integer((json_int_t)run->method.seed)},
        {"reference", json_text(run->method.reference)},
        {"checked_on", texts_to_json(&run->method.checked_on)},
        {"weak_check", json_boolean(run_has_weak_check(run))},
        {"started", json_text(run->provenance.started)},
        {"finished", json_boolean(run->finished)},
        {"shard", run->coverage.shard[0] ? json_text(run->coverage.shard) : json_null()},
        {"imported_from",
         run->provenance.imported_from[0] ? json_text(run->provenance.imported_from) : json_null()},
        {"foreign", json_boolean(run->provenance.is_foreign)},
        {"work_bytes", positive_or_null(run->task.work_bytes)},
        {"work_flops", positive_or_null(run->task.work_flops)},
        {"warnings", texts_to_json(&run->warnings)},
        {"total", count_or_null(run->coverage.total)},
        {"valid", count_or_null(run->coverage.valid)},
        {"compiled", json_integer((json_int_t)run->effort.compiled)},
        {"measured", json_integer((json_int_t)run->effort.measured)},
        {"wall_s", json_real(1e-9 * (double)run->effort.wall_ns)},
        {"phases_s", phases(run)},
        {"compiler_s", json_real(1e-9 * (double)run->effort.compiler_ns)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    arena_free(&arena);
    return object;
}

json_t *records_run(const struct run *run)
{
    json_t *object = records_run_summary(run);
    json_object_set_new(object, "variants", records_variants(&run->trials));
    return object;
}

json_t *records_runs(const struct run *runs, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, records_run(&runs[i]));
    return json_pack("{s:o}", "runs", array);
}

json_t *records_check(const struct run *run)
{
    return json_pack("{s:o, s:I, s:o, s:I, s:o, s:I, s:o, s:o}", "space", json_text(run->task.space), "arch",
                     run->task.target.arch, "problem",
                     values_to_json(&run->task.problem_names, run->task.problem), "total",
                     (json_int_t)run->coverage.total, "valid", count_or_null(run->coverage.valid), "compiled",
                     (json_int_t)run->effort.compiled, "warnings", texts_to_json(&run->warnings), "variants",
                     records_variants(&run->trials));
}

static int append_chunk(const char *chunk, size_t size, void *out)
{
    buf_add(out, chunk, size);
    return 0;
}

void records_print(json_t *json, struct buf *out)
{
    json_dump_callback(json, append_chunk, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    buf_puts(out, "\n");
    json_decref(json);
}
