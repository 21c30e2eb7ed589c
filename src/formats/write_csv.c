#include "formats/write_csv.h"

#include "core/recording.h"

#include <string.h>

/* A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. */
static void add_text_cell(struct buf *out, const char *text)
{
    bool quoted = strpbrk(text, ",\"\r\n;\t") != NULL;
    buf_puts(out, quoted ? "\"" : "");
    buf_puts(out, text[0] && strchr("=+-@\t\r", text[0]) ? "'" : "");
    for (; *text; text++)
        buf_printf(out, *text == '"' ? "\"%c" : "%c", *text);
    buf_puts(out, quoted ? "\"," : ",");
}

static void add_value_cells(struct buf *out, const struct value *values, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == VALUE_WORD)
            add_text_cell(out, values[i].word);
        else
            buf_printf(out, "%s,", value_format_c(arena, values[i]));
    }
}

/* A further cell, which is empty for zero. */
static void add_measurement(struct buf *out, double value)
{
    buf_puts(out, ",");
    if (value > 0)
        buf_printf(out, "%.6g", value);
}

void csv_write(const struct run *runs, size_t count, struct buf *out)
{
    bool has_steady = false;
    for (size_t i = 0; i < count; i++)
        has_steady |= runs[i].task.mode.timing == TIMING_SUSTAINED;
    struct arena names = {0};
    add_text_cell(out, "gpu");
    for (size_t i = 0; i < runs->task.problem_names.count; i++)
        add_text_cell(out, arena_printf(&names, SIZE_COLUMN_PREFIX "%s", runs->task.problem_names.items[i]));
    arena_free(&names);
    for (size_t i = 0; i < runs->trials.parameter_names.count; i++)
        add_text_cell(out, runs->trials.parameter_names.items[i]);
    buf_puts(out, "time_us,outcome,reason,registers");
    buf_puts(out, has_steady ? ",sustained_us,energy_mj\n" : "\n");
    for (const struct run *run = runs; run < runs + count; run++) {
        for (size_t i = 0; i < run->trials.count; i++) {
            const struct trial *trial = &run->trials.items[i];
            struct arena arena = {0};
            add_text_cell(out, run->task.target.name);
            add_value_cells(out, run->task.problem, run->task.problem_names.count, &arena);
            add_value_cells(out, trial->values, run->trials.parameter_names.count, &arena);
            if (trial->result.outcome == OUTCOME_OK && trial_common_time_ns(trial) > 0)
                buf_printf(out, "%.3f", trial_common_time_ns(trial) / 1e3);
            buf_puts(out, ",");
            add_text_cell(out, outcome_name(trial->result.outcome));
            add_text_cell(out, trial->result.reason ? trial->result.reason : "");
            buf_printf(out, "%u", trial->result.registers);
            if (has_steady) {
                add_measurement(out, trial_is_steady(trial) ? trial_time_ns(trial) / 1e3 : 0);
                add_measurement(out, trial_energy_nj(trial) / 1e6);
            }
            buf_puts(out, "\n");
            arena_free(&arena);
        }
    }
}
