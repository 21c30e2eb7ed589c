#include "capture/print_profile.h"

#include "core/value.h"
#include "source/signature.h"

#include <inttypes.h>

static const char *sizes_text(const int64_t sizes[3], struct arena *arena)
{
    if (sizes[2] > 1)
        return arena_printf(arena, "%" PRId64 "x%" PRId64 "x%" PRId64, sizes[0], sizes[1], sizes[2]);
    if (sizes[1] > 1)
        return arena_printf(arena, "%" PRId64 "x%" PRId64, sizes[0], sizes[1]);
    return arena_printf(arena, "%" PRId64, sizes[0]);
}

const char *launch_text(const struct launch *launch, struct arena *arena)
{
    return arena_printf(arena, "grid %s, block %s%s%s", sizes_text(launch->grid, arena),
                        sizes_text(launch->block, arena), launch->shared_bytes ? ", shared " : "",
                        launch->shared_bytes ? format_bytes((uint64_t)launch->shared_bytes).text : "");
}

void profile_print(const struct program_profile *profile, size_t top, const struct style *style,
                   struct buf *out)
{
    struct table table = {0};
    double total_ns = 0;
    if (!profile->count) {
        buf_puts(out, profile->processes ? "The program ran no kernel.\n" : "No process started CUDA.\n");
        return;
    }
    for (size_t i = 0; i < profile->count; i++)
        total_ns += (double)profile->kernels[i].total_ns;
    table_column(&table, "total", true, 0);
    table_column(&table, "share", true, 3);
    table_column(&table, "launches", true, 1);
    table_column(&table, "each", true, 4);
    table_column(&table, "shape", false, 2);
    table_column(&table, "kernel", false, 0);
    for (const struct kernel_profile *kernel = profile->kernels;
         kernel < profile->kernels + MIN(top, profile->count); kernel++) {
        table_cell(&table, "%s", format_duration((double)kernel->total_ns).text);
        table_cell(&table, "%.0f%%", total_ns > 0 ? 100 * (double)kernel->total_ns / total_ns : 0);
        table_cell(&table, "%" PRIu64, kernel->count);
        table_cell(&table, "%s", format_duration((double)kernel->total_ns / (double)kernel->count).text);
        table_cell(&table, kernel->shape_count > 1 ? "%s, and %zu more" : "%s",
                   launch_text(&kernel->shapes->launch, &table.arena), kernel->shape_count - 1);
        table_cell(&table, "%s%s", signature_shorten(kernel->name, &table.arena),
                   kernel->from_graphs == kernel->count ? " (only in graphs)" : "");
    }
    table_print(&table, style, 0, out);
    if (profile->count > top)
        buf_printf(out, "  and %zu more; --top shows them\n", profile->count - top);
}

static json_t *shapes_json(const struct kernel_profile *kernel)
{
    json_t *shapes = json_array();
    for (const struct shape_count *shape = kernel->shapes; shape < kernel->shapes + kernel->shape_count;
         shape++) {
        const int64_t *grid = shape->launch.grid, *block = shape->launch.block;
        json_array_append_new(shapes,
                              json_pack("{s:[III], s:[III], s:I, s:I}", "grid", grid[0], grid[1], grid[2],
                                        "block", block[0], block[1], block[2], "shared",
                                        shape->launch.shared_bytes, "launches", (json_int_t)shape->count));
    }
    return shapes;
}

json_t *profile_json(const struct program_profile *profile)
{
    struct arena arena = {0};
    json_t *kernels = json_array();
    for (size_t i = 0; i < profile->count; i++) {
        const struct kernel_profile *kernel = &profile->kernels[i];
        json_array_append_new(kernels,
                              json_pack("{s:o, s:o, s:I, s:I, s:f, s:o}", "name",
                                        json_text(signature_read(kernel->name, &arena).name), "symbol",
                                        json_text(kernel->symbol), "launches", (json_int_t)kernel->count,
                                        "graph_launches", (json_int_t)kernel->from_graphs, "total_us",
                                        (double)kernel->total_ns / 1e3, "shapes", shapes_json(kernel)));
    }
    arena_free(&arena);
    return json_pack("{s:o, s:i, s:o?}", "kernels", kernels, "exit_status", profile->exit_status, "fault",
                     profile->fault ? json_text(profile->fault) : NULL);
}
