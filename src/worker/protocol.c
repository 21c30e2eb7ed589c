#include "worker/protocol.h"

void wire_verdict(struct wire *wire, struct verdict *verdict)
{
    WIRE(wire, verdict->failed);
    WIRE(wire, verdict->broken);
    WIRE(wire, verdict->subject);
    if (verdict->failed)
        WIRE(wire, verdict->err);
    wire_result(wire, &verdict->result);
}

void wire_targets(struct wire *wire, struct target **targets, size_t *count)
{
    WIRE_ITEMS(wire, *targets, *count);
    for (size_t i = 0; i < *count; i++)
        WIRE(wire, (*targets)[i]);
}

void wire_load_request(struct wire *wire, struct load_request *request)
{
    WIRE_ITEMS(wire, request->workloads, request->count);
    for (size_t i = 0; i < request->count; i++)
        wire_workload(wire, &request->workloads[i]);
    WIRE(wire, request->seed);
    WIRE(wire, request->mode);
    WIRE(wire, request->live_data.bytes);
    WIRE(wire, request->live_data.is_on_gpu);
    WIRE(wire, request->reference_data.bytes);
    WIRE(wire, request->reference_data.is_on_gpu);
    WIRE(wire, request->calibrated);
    WIRE(wire, request->has_partner);
}

void wire_load_reply(struct wire *wire, struct load_reply *reply)
{
    WIRE_ITEMS(wire, reply->ranges, reply->range_count);
    for (size_t i = 0; i < reply->range_count; i++)
        WIRE(wire, reply->ranges[i]);
    wire_texts(wire, &reply->warnings);
    WIRE(wire, reply->keeps_all_kinds);
}

void wire_data_request(struct wire *wire, struct data_request *request)
{
    WIRE(wire, request->kind);
    WIRE(wire, request->seed);
    WIRE(wire, request->calibrated);
}

void wire_doubts(struct wire *wire, struct doubt *doubts, size_t count)
{
    wire_bytes(wire, doubts, count * sizeof *doubts);
}

void wire_bare_request(struct wire *wire, struct bare_request *request)
{
    wire_load_request(wire, &request->data);
    wire_variant(wire, &request->variant);
}

void wire_trial_request(struct wire *wire, struct trial_request *request)
{
    wire_variant(wire, &request->variant);
    WIRE(wire, request->repeats);
    WIRE(wire, request->repeat_time_ns);
    WIRE(wire, request->relaunched);
    WIRE(wire, request->stays_aligned);
    WIRE(wire, request->timed);
    WIRE(wire, request->best_ns);
}

static void wire_tensor_kernels(struct wire *wire, struct tensor_kernels *kernels)
{
    for (enum math_unit unit = FIRST_TENSOR_UNIT; unit < MATH_UNIT_COUNT; unit++) {
        bool is_present = kernels->images[unit] != NULL;
        WIRE(wire, is_present);
        if (is_present && wire->arena)
            kernels->images[unit] = arena_new(wire->arena, 1, sizeof(struct image));
        if (is_present)
            wire_image_code(wire, (struct image *)kernels->images[unit]);
    }
}

void wire_probe_request(struct wire *wire, struct probe_request *request)
{
    WIRE(wire, request->whole);
    wire_tensor_kernels(wire, &request->tensor_kernels);
}

void wire_race_request(struct wire *wire, struct race_request *request)
{
    WIRE_ITEMS(wire, request->racers, request->count);
    for (size_t i = 0; i < request->count; i++) {
        wire_plan(wire, &request->racers[i].plan);
        WIRE(wire, request->racers[i].samples);
        WIRE(wire, request->racers[i].unit);
    }
    WIRE(wire, request->rounds);
    wire_tensor_kernels(wire, &request->tensor_kernels);
    WIRE(wire, request->warm_l2);
}

static void wire_series(struct wire *wire, struct series *series)
{
    WIRE_ITEMS(wire, series->samples_ns, series->count);
    for (size_t i = 0; i < series->count; i++)
        WIRE(wire, series->samples_ns[i]);
}

static void wire_disturbance(struct wire *wire, struct disturbance *disturbance)
{
    wire_text(wire, &disturbance->throttle);
    WIRE(wire, disturbance->is_power_capped);
    WIRE(wire, disturbance->other_processes);
    WIRE(wire, disturbance->is_time_sliced);
    WIRE(wire, disturbance->gate_gave_up);
}

void wire_watch_reply(struct wire *wire, struct watch_reply *reply)
{
    wire_disturbance(wire, &reply->disturbance);
    WIRE(wire, reply->known_ns);
}

void wire_race_reply(struct wire *wire, struct race_reply *reply)
{
    WIRE_ITEMS(wire, reply->racers, reply->count);
    for (size_t i = 0; i < reply->count; i++)
        wire_series(wire, &reply->racers[i]);
    wire_series(wire, &reply->empty);
    wire_series(wire, &reply->copy);
    WIRE_ITEMS(wire, reply->windows, reply->window_count);
    for (size_t i = 0; i < reply->window_count; i++)
        WIRE(wire, reply->windows[i]);
    WIRE(wire, reply->copy_bytes);
    WIRE(wire, reply->peaks);
    wire_disturbance(wire, &reply->disturbance);
}

void wire_count_request(struct wire *wire, struct count_request *request)
{
    wire_plan(wire, &request->plan);
    wire_text(wire, &request->cupti);
    WIRE(wire, request->warm_l2);
}

void wire_trace_request(struct wire *wire, struct trace_request *request)
{
    wire_plan(wire, &request->plan);
    WIRE(wire, request->buffer);
    WIRE(wire, request->offset);
    WIRE(wire, request->poison);
    WIRE(wire, request->is_fenced);
    WIRE(wire, request->patience_ns);
    wire_text(wire, &request->copy_path);
}
