#include "jit/fix.h"
#include "jit/print.h"

#include <math.h>

/* How many native launches take as long as the route's extra loading. */
static double extra_load_in_launches(const struct route_report *report, const struct route *route)
{
    return fmax(0, route->load_ns - report->routes->load_ns) / report->routes->time_ns;
}

static void print_table(const struct route_report *report, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "route", false, 0);
    table_column(&table, "load", true, 0);
    table_column(&table, "kernel", true, 0);
    table_column(&table, "vs cubin", true, 1);
    table_column(&table, "extra load time", true, 2);
    table_column(&table, "", false, 3);
    for (const struct route *route = report->routes; route < report->routes + ROUTE_COUNT; route++) {
        table_cell(&table, "%s", route->name);
        table_cell(&table, "%s", route->failure ? "-" : format_duration(route->load_ns).text);
        table_cell(&table, "%s", route->failure ? "-" : format_duration(route->time_ns).text);
        table_cell(&table, route->failure ? "-" : "%.2fx", route->time_ns / report->routes->time_ns);
        table_cell(&table, route->failure ? "-" : "%.0f launches", extra_load_in_launches(report, route));
        table_cell(&table, "%s", route->description);
    }
    table_print(&table, style, 0, out);
}

static struct fix native_fix(const struct route_report *report, struct arena *arena)
{
    struct judgement lacking = {.arch = (int32_t)report->target.arch, .fate = FATE_JIT};
    return fix_for(&(struct binary_report){.judgements = &lacking, .judgement_count = 1}, 1, arena);
}

static const char *verdict_text(const struct route_report *report, struct arena *arena)
{
    const struct route *cubin = &report->routes[0], *cold = &report->routes[1];
    if (cold->failure)
        return "this kernel does not work from PTX";
    return arena_printf(arena,
                        "from PTX, the first run spends %s compiling this kernel, as long as %.0f launches "
                        "take; a cubin loads in %s",
                        format_duration(cold->load_ns).text, extra_load_in_launches(report, cold),
                        format_duration(cubin->load_ns).text);
}

void routes_print(const struct route_report *report, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    style_paragraph(style, out, "", "",
                    arena_printf(&arena, "%s on %s (sm_%d)%s%s\n%s %s", report->space, report->target.name,
                                 (int)report->target.arch, report->problem[0] ? ", " : "", report->problem,
                                 report->is_winner ? "the stored winner," : "the baseline,",
                                 report->variant));
    buf_puts(out, "\n");
    style_paragraph(style, out, style->bold, "Verdict   ", verdict_text(report, &arena));
    buf_puts(out, "\n");
    print_table(report, style, out);
    buf_puts(out, "\n");
    for (const struct route *route = report->routes; route < report->routes + ROUTE_COUNT; route++)
        if (route->failure)
            style_paragraph(style, out, style->caution, arena_printf(&arena, "%-10s", route->name),
                            route->failure);
    style_paragraph(style, out, style->bold, "Context   ",
                    arena_printf(&arena,
                                 "starting the driver and a context takes another %s on every route. Each "
                                 "load is the median of %u new processes",
                                 format_duration(report->context_ns).text, report->routes->load_samples));
    struct fix fix = native_fix(report, &arena);
    buf_printf(out, "%sFix%s       nvcc %s\n          cmake -DCMAKE_CUDA_ARCHITECTURES=\"%s\"\n", style->bold,
               style->plain, fix.gencode, fix.cmake);
    arena_free(&arena);
}

json_t *routes_json(const struct route_report *report)
{
    struct arena arena = {0};
    json_t *routes = json_array();
    for (const struct route *route = report->routes; route < report->routes + ROUTE_COUNT; route++) {
        const char *failure = route->failure;
        json_array_append_new(
            routes, json_pack("{s:s, s:o?, s:o?, s:o?, s:i, s:o}", "route", route->name, "load_us",
                              failure ? NULL : json_real(route->load_ns / 1e3), "time_us",
                              failure ? NULL : json_real(route->time_ns / 1e3), "launches",
                              failure ? NULL : json_real(extra_load_in_launches(report, route)), "samples",
                              (int)route->load_samples, "reason", json_text(failure ? failure : "")));
    }
    json_t *json = json_pack(
        "{s:o, s:o, s:{s:o, s:i}, s:o, s:b, s:f, s:s, s:o}", "space", json_text(report->space), "problem",
        json_text(report->problem), "device", "name", json_text(report->target.name), "arch",
        (int)report->target.arch, "variant", json_text(report->variant), "is_winner", report->is_winner,
        "context_us", report->context_ns / 1e3, "fix", native_fix(report, &arena).gencode, "routes", routes);
    arena_free(&arena);
    return json;
}
