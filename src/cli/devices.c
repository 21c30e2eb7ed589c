#include "cli/command.h"
#include "cli/signals.h"
#include "compile/toolchain.h"
#include "measure/probe.h"
#include "report/probe.h"
#include "report/records.h"
#include "worker/worker.h"

#include <inttypes.h>

struct devices_options {
    struct device_list devices;
    const char *db;
    bool probe, json;
};

#define MEMBER(member) OPTION_MEMBER(struct devices_options, member)

static const struct option_row rows[] = {
    {FLAG_PROBE, MEMBER(probe)},
    {FLAG_DEVICES, MEMBER(devices),
     .help = "the GPUs to probe, as N or N,M; all are probed unless this is given"},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static void print_devices(struct invocation *invocation, const struct target *targets, size_t count)
{
    static const char *const headings[] = {"device", "name", "arch", "SMs", "memory", "L2", "shared a block"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], i != 1, i > 2 ? (int)i : 0);
    for (size_t i = 0; i < count; i++) {
        table_cell(&table, "%zu", i);
        table_cell(&table, "%s", targets[i].name);
        table_cell(&table, "sm_%" PRId64, targets[i].arch);
        table_cell(&table, "%" PRId64, targets[i].sms);
        table_cell(&table, "%s", format_bytes((uint64_t)targets[i].memory_bytes).text);
        table_cell(&table, "%s", format_bytes((uint64_t)targets[i].l2_bytes).text);
        table_cell(&table, "%s", format_bytes((uint64_t)targets[i].max_shared).text);
    }
    table_print(&table, &invocation->style, 0, &invocation->out);
    buf_printf(&invocation->out, "\nDriver  %s%sfor CUDA %" PRId64 ".%" PRId64 "\n", targets->driver,
               targets->driver[0] ? ", " : "", targets->cuda_version / 1000,
               targets->cuda_version % 1000 / 10);
}

static json_t *devices_json(const struct target *targets, size_t count)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *device = records_device(&targets[i]);
        json_object_set_new(device, "index", json_integer((json_int_t)i));
        json_object_set_new(device, "uuid", json_text(targets[i].uuid));
        json_object_update_new(device,
                               json_pack("{s:I, s:I, s:I, s:b, s:b, s:b}", "clock_khz", targets[i].clock_khz,
                                         "memory_clock_khz", targets[i].memory_clock_khz, "bus_bits",
                                         targets[i].bus_bits, "ecc", targets[i].ecc != 0, "watchdog",
                                         targets[i].watchdog != 0, "wddm", targets[i].through_windows != 0));
        json_array_append_new(devices, device);
    }
    return devices;
}

static bool probe_devices(struct invocation *invocation, const struct devices_options *options,
                          const struct target *targets, size_t count, json_t *devices)
{
    bool listed = arguments_have(&invocation->arguments, "device") && !options->devices.all;
    signals_watch(&invocation->context);
    for (size_t turn = 0; turn < (listed ? options->devices.count : count); turn++) {
        size_t i = listed ? (size_t)options->devices.items[turn] : turn;
        struct probe probe;
        if (!invocation_flush(invocation) ||
            !probe_measure(&invocation->context, (int)i, &probe, invocation->err))
            return false;
        json_t *json = probe_json(&probe, &targets[i]);
        invocation_keep_snapshot(invocation, options->db, SNAPSHOT_PROBE, targets[i].name, json);
        json_object_set_new(json_array_get(devices, i), "probe", json);
        if (!options->json) {
            buf_puts(&invocation->out, "\n");
            style_paragraph(&invocation->style, &invocation->out, invocation->style.bold,
                            arena_printf(&invocation->arena, "Device %zu  ", i), targets[i].name);
            probe_print(&probe, &targets[i], &invocation->style, &invocation->out);
        }
    }
    return true;
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct devices_options *options = parsed;
    struct arena *arena = &invocation->arena;
    struct target *targets = NULL;
    struct toolchain toolchain;
    size_t count = 0;
    if (!worker_list_devices(&invocation->context, arena, &targets, &count, invocation->err))
        return false;
    bool can_compile = toolchain_choose(&invocation->context, &toolchain, targets, arena, invocation->err);
    const char *version = can_compile ? arena_printf(arena, "%d.%d", toolchain.major, toolchain.minor) : NULL;
    if (!options->json)
        print_devices(invocation, targets, count);
    if (!options->json && can_compile)
        style_paragraph(&invocation->style, &invocation->out, "", "NVRTC ",
                        arena_printf(arena, "%s, at %s", version, toolchain.nvrtc));
    const char *mismatch = can_compile ? toolchain_driver_mismatch(&toolchain, targets, arena) : NULL;
    if (mismatch && invocation_flush(invocation))
        invocation_note("warning: ", mismatch);
    json_t *devices = devices_json(targets, count);
    bool ok = can_compile && (!options->probe || probe_devices(invocation, options, targets, count, devices));
    if (options->json) {
        json_t *nvrtc = can_compile
                            ? json_pack("{s:s, s:o}", "version", version, "path", json_text(toolchain.nvrtc))
                            : json_null();
        records_print(json_pack("{s:O, s:o}", "devices", devices, "nvrtc", nvrtc), &invocation->out);
    }
    json_decref(devices);
    return ok;
}

const struct command command_devices = {
    .name = "devices",
    .operands = "",
    .summary = "list the GPUs, the driver and the NVRTC in use, and measure their ceilings",
    .details = "Lists the GPUs by the numbers that --device takes, which follow CUDA_VISIBLE_DEVICES. "
               "--probe measures bandwidths, arithmetic rates and launch costs, and stores them for "
               "compare.\n\ngputune devices --probe",
    .options = {rows, COUNT_OF(rows), sizeof(struct devices_options)},
    .run = run,
};
