#include "report/probe.h"

#include "report/records.h"

static const char *describe_gpu(const struct target *target, struct arena *arena)
{
    struct buf text = {0};
    buf_printf(&text, "%d SMs at up to %.0f MHz; memory at %.0f MHz on a %d-bit bus; ECC %s",
               (int)target->sms, (double)target->clock_khz / 1e3, (double)target->memory_clock_khz / 1e3,
               (int)target->bus_bits, target->ecc ? "on" : "off");
    if (target->watchdog)
        buf_puts(&text,
                 ". A display watchdog kills long kernels, and the display shares the GPU with short ones");
    if (target->through_windows)
        buf_puts(&text, ". Under WSL, launches go through the WDDM driver model, which slows them");
    return buf_finish(&text, arena);
}

static const char *describe_copy(const struct probe *probe, const struct target *target, struct arena *arena)
{
    const char *rate = arena_printf(arena, "%.0f GB/s, read plus written", probe->copy_bytes_per_ns);
    double nominal = target_nominal_bytes_per_ns(target);
    if (nominal <= 0)
        return rate;
    return arena_printf(arena, "%s; %.0f%% of the theoretical %.0f GB/s", rate,
                        100 * probe->copy_bytes_per_ns / nominal, nominal);
}

static const char *describe_tensor_cores(const struct probe *probe, struct arena *arena)
{
    struct texts rates = {0};
    for (enum math_unit unit = FIRST_TENSOR_UNIT; unit < MATH_UNIT_COUNT; unit++)
        if (probe->flops_per_ns[unit] > 0)
            texts_add(&rates, arena,
                      arena_printf(arena, "%.0f in %s", probe->flops_per_ns[unit] / 1e3,
                                   unit == MATH_FLOAT64_TENSOR ? "FP64" : math_unit_names[unit]));
    return rates.count ? arena_printf(arena, "dense TFLOP/s: %s", texts_join(&rates, arena, ", "))
                       : "none found";
}

void probe_print(const struct probe *probe, const struct target *target, const struct style *style,
                 struct buf *out)
{
    struct arena arena = {0};
    const char *const lines[][2] = {
        {"Hardware", describe_gpu(target, &arena)},
        {"Device copy", describe_copy(probe, target, &arena)},
        {"L2 reads", arena_printf(&arena, "%.0f GB/s", probe->l2_bytes_per_ns)},
        {"To device", arena_printf(&arena, "%.1f GB/s pageable, %.1f GB/s pinned",
                                   probe->upload_bytes_per_ns[0], probe->upload_bytes_per_ns[1])},
        {"To host", arena_printf(&arena, "%.1f GB/s pageable, %.1f GB/s pinned",
                                 probe->download_bytes_per_ns[0], probe->download_bytes_per_ns[1])},
        {"Arithmetic", arena_printf(&arena, "%.0f GFLOP/s in FP32, %.0f in FP64: %.1f to 1",
                                    probe->flops_per_ns[MATH_FLOAT32], probe->flops_per_ns[MATH_FLOAT64],
                                    probe->flops_per_ns[MATH_FLOAT32] / probe->flops_per_ns[MATH_FLOAT64])},
        {"Tensor cores", describe_tensor_cores(probe, &arena)},
        {"Launches", arena_printf(&arena, "%s from launch to result; %.0f launches per second",
                                  format_duration(probe->launch_ns).text, 1e9 / probe->queueing_ns)},
        {"Context", arena_printf(&arena, "%s to start the driver and create a context",
                                 format_duration(probe->context_ns).text)},
        {"Timer floor",
         arena_printf(&arena, "%s for an empty kernel", format_duration(probe->floor_ns).text)},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        style_paragraph(style, out, style->bold, arena_printf(&arena, "  %-13s", lines[i][0]), lines[i][1]);
    arena_free(&arena);
}

json_t *probe_json(const struct probe *probe, const struct target *target)
{
    const struct {
        const char *name;
        double value;
    } fields[] = {
        {"copy_gb_per_s", probe->copy_bytes_per_ns},
        {"nominal_gb_per_s", target_nominal_bytes_per_ns(target)},
        {"l2_gb_per_s", probe->l2_bytes_per_ns},
        {"to_device_pageable_gb_per_s", probe->upload_bytes_per_ns[0]},
        {"to_device_pinned_gb_per_s", probe->upload_bytes_per_ns[1]},
        {"to_host_pageable_gb_per_s", probe->download_bytes_per_ns[0]},
        {"to_host_pinned_gb_per_s", probe->download_bytes_per_ns[1]},
        {"fp32_gflop_per_s", probe->flops_per_ns[MATH_FLOAT32]},
        {"fp64_gflop_per_s", probe->flops_per_ns[MATH_FLOAT64]},
        {"fp32_over_fp64", probe->flops_per_ns[MATH_FLOAT32] / probe->flops_per_ns[MATH_FLOAT64]},
        {"launch_us", probe->launch_ns / 1e3},
        {"launches_per_s", 1e9 / probe->queueing_ns},
        {"context_us", probe->context_ns / 1e3},
        {"timer_floor_us", probe->floor_ns / 1e3},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(json, fields[i].name, positive_or_null(fields[i].value));
    json_t *tensor_rates = json_object();
    for (enum math_unit unit = FIRST_TENSOR_UNIT; unit < MATH_UNIT_COUNT; unit++)
        json_object_set_new(tensor_rates, math_unit_names[unit], positive_or_null(probe->flops_per_ns[unit]));
    json_object_set_new(json, "tensor_gflop_per_s", tensor_rates);
    return json;
}
