#include "worker/gpu/race.h"

#include "base/clock.h"
#include "worker/gpu/peaks.h"
#include "worker/gpu/steady.h"
#include "worker/gpu/trial.h"

#include <math.h>

enum { PEAK_INTERVAL = 8, STEADY_CEILING_ROUNDS = 5 };

/* The first window also brings the GPU from rest to its steady state. */
static const struct window_plan FIRST_WINDOW = {.settling_ns = 1400 * MILLISECOND_NS,
                                                .measuring_ns = 450 * MILLISECOND_NS},
                                LATER_WINDOW = {.settling_ns = 150 * MILLISECOND_NS,
                                                .measuring_ns = 450 * MILLISECOND_NS};

/* A racer, an empty kernel or a copy. */
struct entrant {
    struct subject subject;
    struct batch batch; /* recorded at its first sample, unless the timing is in bursts */
    struct series *series;
};

struct race {
    struct gpu *gpu;
    void *nvml_device;
    const struct race_request *request;
    struct race_reply *reply;
    struct entrant *racers, empty, copy;
    struct peak_work peaks[MATH_UNIT_COUNT];
};

static bool load_racers(struct race *race, struct dataset *dataset)
{
    struct gpu *gpu = race->gpu;
    const size_t count = race->reply->count = race->request->count;
    struct program *programs = arena_new(&gpu->arena, count, sizeof *programs);
    race->racers = arena_new(&gpu->arena, count, sizeof *race->racers);
    race->reply->racers = arena_new(&gpu->arena, count, sizeof *race->reply->racers);
    for (gpu->subject = 0; gpu->subject < count; gpu->subject++) {
        const uint32_t i = gpu->subject;
        const struct plan *plan = &race->request->racers[i].plan;
        race->racers[i] =
            (struct entrant){{SUBJECT_PROGRAM, .program = &programs[i]}, .series = &race->reply->racers[i]};
        /* The scratch grows to its largest now, before any batch holds its address. */
        if (!program_load(gpu, dataset, plan, &programs[i]) || !dataset_fit_scratch(gpu, dataset, plan))
            return false;
    }
    return true;
}

static bool load_ceilings(struct race *race, const struct workload *workload)
{
    struct gpu *gpu = race->gpu;
    struct race_reply *reply = race->reply;
    const uint64_t copy_bytes =
        timing_reserve_copy(gpu, (uint64_t)fmin(fmax(workload->work_bytes / 2, 0), COPY_BYTES_LIMIT));
    race->empty = (struct entrant){{.kind = SUBJECT_ARITHMETIC}, .series = &reply->empty};
    race->copy = (struct entrant){{SUBJECT_COPY, .bytes = copy_bytes}, .series = &reply->copy};
    reply->copy_bytes = 2 * (double)copy_bytes;
    for (size_t i = 0; i < race->request->count; i++) {
        const enum math_unit unit = race->request->racers[i].unit;
        gpu->is_paced |= math_unit_is_tensor(unit);
        if (unit && workload->work_flops > 0 &&
            !peak_work_load(gpu, unit, &race->request->tensor_kernels, &race->peaks[unit]))
            return false;
    }
    return true;
}

static double *new_sample(struct gpu *gpu, struct series *series)
{
    return ARENA_PUSH(&gpu->arena, series->samples_ns, series->count);
}

static bool have_batch(struct gpu *gpu, struct entrant *entrant)
{
    return entrant->batch.subject.graph || batch_record(gpu, &entrant->subject, &entrant->batch);
}

static bool add_sample(struct gpu *gpu, struct entrant *entrant)
{
    if (gpu->timing == TIMING_BURST)
        return timing_sample(gpu, &entrant->subject, new_sample(gpu, entrant->series));
    return have_batch(gpu, entrant) && batch_sample(gpu, &entrant->batch, new_sample(gpu, entrant->series));
}

static bool add_window(struct race *race, struct entrant *racer)
{
    struct gpu *gpu = race->gpu;
    struct race_reply *reply = race->reply;
    const struct window_plan plan = reply->window_count ? LATER_WINDOW : FIRST_WINDOW;
    struct window *window = ARENA_PUSH(&gpu->arena, reply->windows, reply->window_count);
    if (!steady_run(gpu, &racer->batch, race->nvml_device, plan, window))
        return false;
    window->racer = gpu->subject;
    *new_sample(gpu, racer->series) = window->time_ns;
    return true;
}

/* Its inputs are restored first, so that it bears no other's blame. */
static bool check_racer(struct gpu *gpu, const struct entrant *racer, double *time_ns)
{
    racer->subject.program->dataset->holds_inputs = false;
    gpu->stage = "in a timed launch";
    bool ok = trial_checked_sample(gpu, racer->subject.program, time_ns);
    gpu->stage = ok ? "" : gpu->stage;
    return ok;
}

/* In bursts, a racer's first sample is its check. Batches are all made first, so that no pause cools the GPU.
 */
static bool prepare_batches(struct race *race)
{
    struct gpu *gpu = race->gpu;
    for (gpu->subject = 0; gpu->timing != TIMING_BURST && gpu->subject < race->request->count;
         gpu->subject++) {
        struct entrant *racer = &race->racers[gpu->subject];
        if (race->request->racers[gpu->subject].samples &&
            !(check_racer(gpu, racer, &(double){0}) && have_batch(gpu, racer)))
            return false;
    }
    return true;
}

static bool add_racers_sample(struct race *race, struct entrant *racer)
{
    struct gpu *gpu = race->gpu;
    if (gpu->timing == TIMING_SUSTAINED)
        return add_window(race, racer);
    if (gpu->timing == TIMING_BURST && !racer->series->count)
        return check_racer(gpu, racer, new_sample(gpu, racer->series));
    return add_sample(gpu, racer);
}

/* The order rotates, and runs backwards in every other round, so that none always follows the same one. */
static size_t racer_at_turn(size_t count, uint32_t round, size_t turn)
{
    size_t position = round % 2 ? count - 1 - turn : turn;
    return (position + round) % count;
}

/* Each racer's samples are spread evenly over the rounds, so that a drifting clock affects all alike. */
static bool sample_racers(struct race *race, uint32_t round)
{
    const struct race_request *request = race->request;
    for (size_t turn = 0; turn < request->count; turn++) {
        size_t index = racer_at_turn(request->count, round, turn);
        struct entrant *racer = &race->racers[index];
        race->gpu->subject = (uint32_t)index;
        bool is_due =
            racer->series->count * request->rounds < (uint64_t)request->racers[index].samples * (round + 1);
        if (is_due && !add_racers_sample(race, racer))
            return false;
    }
    return true;
}

/* Nothing makes a peak's kernel faster than the GPU can go, so the fastest sample counts. */
static bool sample_peaks(struct race *race)
{
    const struct subject empty = {.kind = SUBJECT_ARITHMETIC};
    for (enum math_unit unit = 0; unit < MATH_UNIT_COUNT; unit++) {
        double floor_ns = 0, time_ns = 0, *peak = &race->reply->peaks[unit];
        if (race->peaks[unit].flops <= 0)
            continue;
        if (!timing_sample(race->gpu, &empty, &floor_ns) ||
            !timing_sample(race->gpu, &race->peaks[unit].subject, &time_ns))
            return false;
        if (time_ns > floor_ns)
            *peak = fmax(*peak, race->peaks[unit].flops / (time_ns - fmin(floor_ns, time_ns / 20)));
    }
    return true;
}

static bool sample_ceilings(struct race *race, uint32_t round)
{
    return add_sample(race->gpu, &race->empty) &&
           (!race->copy.subject.bytes || add_sample(race->gpu, &race->copy)) &&
           (round % PEAK_INTERVAL || sample_peaks(race));
}

/* The ceilings share the racers' rounds. Under steady load they come first, while the clock is at its
 * highest. */
static bool run_rounds(struct race *race)
{
    const bool is_steady = race->gpu->timing == TIMING_SUSTAINED;
    for (uint32_t round = 0; is_steady && round < STEADY_CEILING_ROUNDS; round++)
        if (!sample_ceilings(race, round))
            return false;
    for (uint32_t round = 0; round < race->request->rounds; round++)
        if (!sample_racers(race, round) || (!is_steady && !sample_ceilings(race, round)))
            return false;
    return true;
}

bool race_run(struct gpu *gpu, struct dataset *dataset, void *nvml_device, const struct race_request *request,
              struct race_reply *reply)
{
    struct race race = {.gpu = gpu, .nvml_device = nvml_device, .request = request, .reply = reply};
    const bool was_warm = gpu->warm_l2;
    bool ok = load_racers(&race, dataset) && load_ceilings(&race, dataset->workload);
    gpu->warm_l2 |= request->warm_l2;
    ok = ok && timing_warm_up(gpu) && prepare_batches(&race) && run_rounds(&race);
    gpu->warm_l2 = was_warm;
    for (size_t i = 0; i < request->count; i++)
        batch_free(gpu, &race.racers[i].batch);
    batch_free(gpu, &race.empty.batch);
    batch_free(gpu, &race.copy.batch);
    return ok;
}
