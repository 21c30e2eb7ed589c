#include "formats/write_t4.h"

#include "base/version.h"

static const char *const invalidities[OUTCOME_COUNT] = {
    [OUTCOME_OK] = "correct",
    [OUTCOME_SKIPPED] = "constraints",
    [OUTCOME_COMPILE_FAILED] = "compile",
    [OUTCOME_LAUNCH_FAILED] = "runtime",
    [OUTCOME_WRONG] = "correctness",
    [OUTCOME_CRASHED] = "runtime",
    [OUTCOME_TIMED_OUT] = "timeout",
};

static void add_measurement(json_t *measurements, const char *name, double value, const char *unit)
{
    json_array_append_new(measurements,
                          json_pack("{s:s, s:f, s:s}", "name", name, "value", value, "unit", unit));
}

/* The store keeps only the median of the samples, so `runtimes` lists just that. */
static json_t *result_json(const struct run *run, const struct trial *trial)
{
    bool passed = trial->result.outcome == OUTCOME_OK;
    double milliseconds = trial_common_time_ns(trial) / 1e6;
    json_t *measurements = json_array();
    if (passed)
        add_measurement(measurements, "time", milliseconds, "ms");
    if (trial_is_steady(trial))
        add_measurement(measurements, "sustained_time", trial_time_ns(trial) / 1e6, "ms");
    if (trial_energy_nj(trial) > 0)
        add_measurement(measurements, "energy", trial_energy_nj(trial) / 1e6, "mJ");
    return json_pack("{s:o, s:{s:o}, s:s, s:i, s:o, s:[s]}", "configuration",
                     values_to_json(&run->trials.parameter_names, trial->values), "times", "runtimes",
                     passed ? json_pack("[f]", milliseconds) : json_array(), "invalidity",
                     invalidities[trial->result.outcome], "correctness", passed, "measurements", measurements,
                     "objectives", "time");
}

json_t *t4_json(const struct run *run)
{
    json_t *results = json_array();
    for (size_t i = 0; i < run->trials.count; i++)
        json_array_append_new(results, result_json(run, &run->trials.items[i]));
    json_t *metadata = json_pack("{s:s, s:o, s:o, s:o}", "timeunit", "milliseconds", "device",
                                 json_text(run->task.target.name), "kernel_name", json_text(run->task.space),
                                 "problem", values_to_json(&run->task.problem_names, run->task.problem));
    json_object_update_new(metadata,
                           run->provenance.is_foreign
                               ? json_pack("{s:o}", "imported_from", json_text(run->provenance.imported_from))
                               : json_pack("{s:s, s:s, s:s, s:o}", "autotuner", "gputune",
                                           "autotuner_version", VERSION, "compute_api", "CUDA", "timestamp",
                                           json_text(run->provenance.started)));
    return json_pack("{s:s, s:o, s:o}", "schema_version", "1.0.0", "metadata", metadata, "results", results);
}
