#include "explain/print_program.h"

#include "explain/print.h"
#include "jit/print.h"
#include "report/records.h"
#include "source/signature.h"

#include <inttypes.h>
#include <math.h>

/* Of the run's whole time. */
struct shares {
    double kernels, copies, idle;
    double outside; /* the part of the idle time that is before the GPU's first work or after its last */
};

static struct shares shares_of(const struct program_explanation *explanation)
{
    const struct program_profile *profile = &explanation->profile;
    double wall_ns = (double)MAX(explanation->observation.wall_ns, MAX(profile->working_ns, 1));
    struct shares shares = {(double)profile->kernel_ns / wall_ns, (double)profile->copy_ns / wall_ns, 0,
                            1 - (double)profile->working_ns / wall_ns};
    shares.idle = fmax(0, 1 - shares.kernels - shares.copies);
    return shares;
}

static const char *verdict_text(const struct program_explanation *explanation)
{
    const struct observation *observation = &explanation->observation;
    const struct shares shares = shares_of(explanation);
    double jit_share = (double)(observation->compile_ns + observation->cache_ns + observation->nvrtc_ns) /
                       (double)MAX(observation->wall_ns, 1);
    double between = shares.idle - shares.outside;
    if (!explanation->profile.count)
        return observation->processes ? "the program ran no kernel" : "no process started CUDA";
    if (shares.kernels >= fmax(shares.idle, shares.copies))
        return "kernels take most of the run, so faster kernels would shorten it";
    if (shares.copies >= shares.idle)
        return "copies take most of the run: keep data on the GPU, use pinned memory, or overlap copies with "
               "kernels";
    if (jit_share >= shares.idle / 2)
        return "compiling at run time takes much of the run, and the GPU waits for it";
    if (between > shares.outside)
        return "the GPU mostly waits for the host between one piece of work and the next, so faster kernels "
               "would help little";
    return "most of the run is before the GPU's first work or after its last, so faster kernels would help "
           "little";
}

static const char *jit_text(const struct observation *observation, struct arena *arena)
{
    if (!observation_has_jit(observation) && !observation->nvrtc_compiles)
        return "nothing was compiled at run time";
    return arena_printf(
        arena, "%s in the driver, for %" PRIu64 " compilation%s and %" PRIu64 " cache hit%s; %s in NVRTC",
        format_duration((double)(observation->compile_ns + observation->cache_ns)).text,
        observation->compiles, plural(observation->compiles), observation->cache_hits,
        plural(observation->cache_hits), format_duration((double)observation->nvrtc_ns).text);
}

static void print_run(const struct program_explanation *explanation, const struct style *style,
                      struct arena *arena, struct buf *out)
{
    const struct observation *observation = &explanation->observation;
    const struct shares shares = shares_of(explanation);
    style_paragraph(style, out, "", "",
                    arena_printf(arena, "%s on %s (sm_%" PRId64 ")", explanation->command,
                                 explanation->target.name, explanation->target.arch));
    buf_puts(out, "\n");
    style_paragraph(style, out, style->bold, "Verdict   ", verdict_text(explanation));
    style_paragraph(
        style, out, style->bold, "Run       ",
        arena_printf(
            arena,
            "%s. The GPU runs kernels for %.1f%% of it, only copies for %.1f%%, and is idle for %.1f%%; "
            "%.1f%% is before its first work or after its last",
            format_duration((double)observation->wall_ns).text, 100 * shares.kernels, 100 * shares.copies,
            100 * shares.idle, 100 * shares.outside));
    style_paragraph(style, out, style->bold, "JIT       ", jit_text(observation, arena));
    for (size_t i = 0; i < observation->finding_count; i++) {
        style_paragraph(style, out, style->caution, "Found     ", observation->findings[i].evidence);
        style_paragraph(style, out, style->dim, "          fix: ", observation->findings[i].advice);
    }
}

static const char *standing_text(const struct explained_kernel *kernel, struct arena *arena)
{
    if (kernel->failure)
        return arena_printf(arena, "not replayed: %s", kernel->failure);
    const struct explained *variant = kernel->explanation.variants;
    return arena_printf(arena,
                        "at %.0f%% of its nearest ceiling, the GPU's %s; occupancy %.0f%%. One launch took "
                        "%s in the program, "
                        "and %s replayed with a %s L2 cache%s",
                        100 * variant->ceiling_fraction, variant->ceiling, 100 * variant->evidence.occupancy,
                        format_duration(kernel->program_ns).text,
                        format_duration(variant->evidence.time_ns).text, kernel->is_warm ? "warm" : "cold",
                        kernel->has_other_output ? ". The replay's output differs from the program's" : "");
}

static const char *why_no_counters(const struct program_explanation *explanation)
{
    for (size_t i = 0; i < explanation->kernel_count; i++)
        if (!explanation->kernels[i].failure && explanation->kernels[i].explanation.no_counters)
            return explanation->kernels[i].explanation.no_counters;
    return NULL;
}

void program_explanation_print(const struct program_explanation *explanation, const struct style *style,
                               struct buf *out)
{
    struct arena arena = {0};
    size_t others = explanation->profile.count - explanation->kernel_count;
    double rest = 1;
    print_run(explanation, style, &arena, out);
    for (size_t i = 0; i < explanation->kernel_count; i++) {
        const struct explained_kernel *kernel = &explanation->kernels[i];
        const struct kernel_profile *profile = kernel->profile;
        buf_puts(out, "\n");
        style_paragraph(style, out, style->bold, "Kernel    ",
                        arena_printf(&arena, "%s: %.0f%% of kernel time, %s in %" PRIu64 " launch%s",
                                     signature_shorten(profile->name, &arena), 100 * kernel->share,
                                     format_duration((double)profile->total_ns).text, profile->count,
                                     profile->count == 1 ? "" : "es"));
        style_paragraph(style, out, "", "          ", standing_text(kernel, &arena));
        if (!kernel->failure)
            findings_print(kernel->explanation.variants, style, &arena, out);
        rest -= kernel->share;
    }
    if (others && explanation->kernel_count)
        buf_printf(out, "\nThe other %zu kernel%s: %.0f%% of kernel time.\n", others, plural(others),
                   100 * fmax(rest, 0));
    missing_counters_print(why_no_counters(explanation), style, &arena, out);
    arena_free(&arena);
}

static json_t *kernel_json(const struct explained_kernel *kernel, struct arena *arena)
{
    const struct kernel_profile *profile = kernel->profile;
    const struct explained *variant = kernel->failure ? &(struct explained){0} : kernel->explanation.variants;
    json_t *json = json_pack("{s:o, s:o, s:o, s:f, s:I, s:f}", "name",
                             json_text(signature_read(profile->name, arena).name), "short_name",
                             json_text(signature_shorten(profile->name, arena)), "symbol",
                             json_text(profile->symbol), "share", kernel->share, "launches",
                             (json_int_t)profile->count, "total_us", (double)profile->total_ns / 1e3);
    json_object_update_new(
        json, json_pack("{s:o, s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "reason",
                        json_text(kernel->failure ? kernel->failure : ""), "time_us",
                        positive_or_null(variant->evidence.time_ns / 1e3), "program_time_us",
                        positive_or_null(kernel->program_ns / 1e3), "l2", kernel->is_warm ? "warm" : "cold",
                        "fraction_of_copy", positive_or_null(variant->memory_fraction), "fraction_of_ceiling",
                        positive_or_null(variant->ceiling_fraction), "standing",
                        json_text(standing_text(kernel, arena)), "findings", findings_json(variant)));
    return json;
}

json_t *program_explanation_json(const struct program_explanation *explanation)
{
    struct arena arena = {0};
    const struct shares shares = shares_of(explanation);
    const char *no_counters = why_no_counters(explanation), *fault = explanation->profile.fault;
    json_t *kernels = json_array();
    for (size_t i = 0; i < explanation->kernel_count; i++)
        json_array_append_new(kernels, kernel_json(&explanation->kernels[i], &arena));
    json_t *json = json_pack(
        "{s:o, s:o, s:s, s:f, s:f, s:f, s:f, s:i}", "command", json_text(explanation->command), "device",
        records_device(&explanation->target), "verdict", verdict_text(explanation), "wall_us",
        (double)explanation->observation.wall_ns / 1e3, "kernel_share", shares.kernels, "copy_share",
        shares.copies, "idle_share", shares.idle, "exit_status", explanation->profile.exit_status);
    json_object_update_new(
        json, json_pack("{s:o, s:o, s:o, s:o?, s:o?}", "jit", observation_json(&explanation->observation),
                        "jit_summary", json_text(jit_text(&explanation->observation, &arena)), "kernels",
                        kernels, "no_counters", no_counters ? json_text(no_counters) : NULL, "fault",
                        fault ? json_text(fault) : NULL));
    arena_free(&arena);
    return json;
}
