#include "optimize/binary/print.h"

#include "report/records.h"

#include <inttypes.h>

#define NO_GAIN "no rewrite makes this program faster, so nothing is stored for it"

static bool has_gain(const struct rewritten_program *program)
{
    for (size_t i = 0; i < program->kernel_count; i++)
        if (!program->kernels[i].reason)
            return true;
    return false;
}

static void print_table(const struct rewritten_program *program, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "kernel", false, 0);
    table_column(&table, "share", true, 1);
    table_column(&table, "before", true, 0);
    table_column(&table, "after", true, 0);
    table_column(&table, "speed-up", true, 0);
    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct rewritten_kernel *kernel = &program->kernels[i];
        table_cell(&table, "%s", kernel->name);
        table_cell(&table, "%.0f%%", 100 * kernel->share);
        table_cell(&table, "%s", format_duration(kernel->before_ns).text);
        table_cell(&table, "%s", kernel->reason ? "" : format_duration(kernel->after_ns).text);
        table_cell(&table, "%s",
                   kernel->reason
                       ? "none"
                       : arena_printf(&table.arena, "%.2fx", kernel->before_ns / kernel->after_ns));
    }
    table_print(&table, style, 0, out);
}

static void print_kernel(const struct rewritten_kernel *kernel, const struct style *style,
                         struct arena *arena, struct buf *out)
{
    buf_printf(out, "\n%s", style->bold);
    style_paragraph(style, out, "", "", kernel->name);
    buf_puts(out, style->plain);
    if (kernel->reason) {
        style_paragraph(style, out, "", "  Left as it is: ", kernel->reason);
        return;
    }
    style_paragraph(style, out, "", "  Rewritten with ", texts_join(&kernel->changes, arena, ", "));
    style_paragraph(style, out, "", "  ", "To keep the gain for good, in the source:");
    for (size_t i = 0; i < kernel->advice.count; i++)
        style_paragraph(style, out, "", "  - ", kernel->advice.items[i]);
}

void rewritten_program_print(const struct rewritten_program *program, const struct style *style,
                             struct buf *out)
{
    struct arena arena = {0};
    buf_puts(out, style->bold);
    style_paragraph(style, out, "", "",
                    arena_printf(&arena, "%s on %s", program->command, program->target.name));
    buf_printf(out, "%s\n", style->plain);
    print_table(program, style, out);
    for (size_t i = 0; i < program->kernel_count; i++)
        print_kernel(&program->kernels[i], style, &arena, out);
    buf_puts(out, "\n");
    if (has_gain(program)) {
        style_paragraph(style, out, style->bold, "Kernels   ",
                        arena_printf(&arena,
                                     "%s in all, from %s: %.2fx. Rewrites ran in %" PRIu64
                                     " of their kernels' %" PRIu64 " launches",
                                     format_duration(program->after_ns).text,
                                     format_duration(program->before_ns).text,
                                     program->before_ns / program->after_ns, program->swapped,
                                     program->swapped + program->passed_over));
        style_paragraph(style, out, style->bold, "Output    ",
                        arena_printf(&arena, "the same: %s", texts_join(&program->checked_on, &arena, ", ")));
    } else {
        style_paragraph(style, out, style->bold, "Result    ", NO_GAIN);
    }
    arena_free(&arena);
}

static json_t *kernel_json(const struct rewritten_kernel *kernel)
{
    return json_pack(
        "{s:o, s:o, s:f, s:f, s:f, s:o, s:o, s:o, s:o, s:I}", "name", json_text(kernel->name), "symbol",
        json_text(kernel->symbol), "share", kernel->share, "before_us", kernel->before_ns / 1e3, "after_us",
        kernel->after_ns / 1e3, "speedup", positive_or_null(kernel->before_ns / kernel->after_ns), "changes",
        texts_to_json(&kernel->changes), "advice", texts_to_json(&kernel->advice), "reason",
        json_text(kernel->reason ? kernel->reason : ""), "variants", (json_int_t)kernel->variant_count);
}

/* A rewrite that changed the output is not kept, so the output always matches. */
json_t *rewritten_program_json(const struct rewritten_program *program)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < program->kernel_count; i++)
        json_array_append_new(kernels, kernel_json(&program->kernels[i]));
    return json_pack(
        "{s:o, s:o, s:o, s:{s:f, s:f}, s:o, s:b, s:o, s:I, s:I, s:f, s:s, s:o}", "command",
        json_text(program->command), "device", records_device(&program->target), "kernels", kernels,
        "gpu_time_us", "before", program->before_ns / 1e3, "after", program->after_ns / 1e3, "speedup",
        positive_or_null(program->before_ns / program->after_ns), "output_matches", true, "checked_on",
        texts_to_json(&program->checked_on), "swapped", (json_int_t)program->swapped, "passed_over",
        (json_int_t)program->passed_over, "program_seconds", (double)program->program_ns / 1e9, "reason",
        has_gain(program) ? "" : NO_GAIN, "warnings", texts_to_json(&program->warnings));
}
