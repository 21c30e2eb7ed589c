#include "jit/print.h"

#include <inttypes.h>

static double jit_ns(const struct observation *observation)
{
    return (double)(observation->compile_ns + observation->cache_ns);
}

static const char *verdict_text(const struct observation *observation, struct arena *arena)
{
    if (observation->nvrtc_ns > observation->compile_ns)
        return arena_printf(arena, "JIT: the program spent %s compiling source with NVRTC, %.0f%% of the run",
                            format_duration((double)observation->nvrtc_ns).text,
                            100 * (double)observation->nvrtc_ns / (double)observation->wall_ns);
    if (!observation->processes)
        return "no process started CUDA";
    if (observation->compiles)
        return arena_printf(arena, "JIT: the driver spent %s compiling PTX, %.0f%% of the run",
                            format_duration(jit_ns(observation)).text,
                            100 * jit_ns(observation) / (double)observation->wall_ns);
    if (observation->cache_hits)
        return "JIT, from the cache: this run compiled nothing, but a run with an empty cache would. --cold "
               "shows what that costs";
    if (observation->ran_through_jit)
        return "JIT: a kernel ran that has no machine code for this GPU. The driver reported no time for it, "
               "as happens when a launch is the program's first CUDA call";
    return "native: nothing was compiled";
}

void observation_print(const struct observation *observation, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    bool native = !observation_has_jit(observation);
    style_paragraph(style, out, native ? style->good : style->caution, "Verdict   ",
                    verdict_text(observation, &arena));
    style_paragraph(
        style, out, style->bold, "Evidence  ",
        arena_printf(&arena,
                     "%" PRIu64 " compilation%s (%s) and %" PRIu64
                     " cache hit%s (%s in the%s cache), in %" PRIu64
                     " CUDA process%s. The run took %s, and exited with %d",
                     observation->compiles, plural(observation->compiles),
                     format_duration((double)observation->compile_ns).text, observation->cache_hits,
                     plural(observation->cache_hits), format_duration((double)observation->cache_ns).text,
                     observation->cold ? " empty, private" : "", observation->processes,
                     observation->processes == 1 ? "" : "es",
                     format_duration((double)observation->wall_ns).text, observation->exit_status));
    for (size_t i = 0; i < observation->finding_count; i++) {
        style_paragraph(style, out, style->caution, "Found     ", observation->findings[i].evidence);
        buf_puts(out, "          fix: ");
        quote_terminal(out, observation->findings[i].advice);
        buf_puts(out, "\n");
    }
    arena_free(&arena);
}

json_t *observation_json(const struct observation *observation)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < observation->finding_count; i++) {
        const struct finding *finding = &observation->findings[i];
        json_array_append_new(findings,
                              json_pack("{s:s, s:o, s:o}", "id", finding->id, "evidence",
                                        json_text(finding->evidence), "advice", json_text(finding->advice)));
    }
    return json_pack("{s:f, s:I, s:I, s:I, s:f, s:f, s:i, s:I, s:f, s:o}", "jit_us",
                     jit_ns(observation) / 1e3, "compiles", (json_int_t)observation->compiles, "cache_hits",
                     (json_int_t)observation->cache_hits, "processes", (json_int_t)observation->processes,
                     "wall_s", 1e-9 * (double)observation->wall_ns, "fraction_of_run",
                     jit_ns(observation) / (double)observation->wall_ns, "exit_status",
                     observation->exit_status, "nvrtc_compiles", (json_int_t)observation->nvrtc_compiles,
                     "nvrtc_us", (double)observation->nvrtc_ns / 1e3, "findings", findings);
}
