#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/launcher.h"
#include "report/progress.h"
#include "report/records.h"
#include "report/summary.h"
#include "space/instance.h"
#include "store/ranking.h"
#include "worker/worker.h"

#include <inttypes.h>
#include <math.h>

static const char *const options[] = {
    "device", "set",  "budget", "max-evals", "strategy", "seed",  "timeout", "compile-timeout",
    "jobs",   "l2",   "fresh",  "shard",     "header",   "embed", "top",     "db",
    "json",   "help", NULL};

struct job {
    struct invocation *invocation;
    struct berth berths[FLEET_LIMIT];
    const char *db; /* a shard's differs from --db */
    const char
        *db_stem; /* what all the shards' start with; null if this is no shard, or --db names its store */
    struct meter meter;
    struct run *runs;
    size_t run_count;
};

/* A T1 file's budget and search hold unless a flag says otherwise. */
static bool apply_wishes(struct invocation *invocation, const struct spec *spec)
{
    struct options *given = &invocation->options;
    struct search_wishes wishes = spec->wishes;
    if (wishes.fraction > 0) {
        struct target any = target_typical(0);
        struct space *space =
            spec_space(spec, spec_problem(spec, 0, &invocation->arena), &any, invocation->err);
        if (!space)
            return false;
        wishes.evaluations = fmin(wishes.evaluations > 0 ? wishes.evaluations : INFINITY,
                                  wishes.fraction * (double)(space->valid ? space->valid : space->total));
        space_free(space);
    }
    if (wishes.evaluations > 0 && !texts_contain(&given->given, "max-evals"))
        given->tune.max_evals = (uint64_t)fmin(ceil(wishes.evaluations), INT32_MAX);
    if ((wishes.seconds > 0 || wishes.evaluations > 0) && !texts_contain(&given->given, "budget"))
        given->tune.budget_ns =
            (uint64_t)fmax(1, fmin(wishes.seconds > 0 ? wishes.seconds * 1e9 : INFINITY, 1e18));
    if (wishes.strategy && !texts_contain(&given->given, "strategy"))
        given->tune.strategy = wishes.strategy;
    return true;
}

/* Ranks on one machine take its GPUs in turn. Where the scheduler shows each only its own, that is device 0.
 */
static bool choose_devices(struct invocation *invocation, uint64_t local_rank)
{
    struct device_list *devices = &invocation->options.devices;
    bool by_rank = local_rank && !texts_contain(&invocation->options.given, "device");
    struct target *targets = NULL;
    size_t count = 0;
    if (!devices->all && !by_rank)
        return true;
    if (!worker_list_devices(&invocation->arena, &targets, &count, invocation->err))
        return false;
    for (devices->count = 0; devices->count < (by_rank ? 1 : MIN(count, FLEET_LIMIT)); devices->count++)
        devices->items[devices->count] = (int)(by_rank ? local_rank % count : devices->count);
    return true;
}

static bool take_place(struct job *job)
{
    struct invocation *invocation = job->invocation;
    struct options *given = &invocation->options;
    struct placement placement = {0};
    if (given->shard && given->header)
        return error_set(invocation->err, ERROR_INPUT,
                         "a shard has no winner to export: use --header when tuning the merged store");
    if (given->embed && !given->header)
        return error_set(invocation->err, ERROR_INPUT, "--embed needs --header FILE");
    if (given->shard && !placement_read(given->shard, &placement, invocation->err))
        return false;
    given->tune.shard = placement.shard;
    job->db = given->db;
    if (given->shard && (text_equal(given->shard, "auto") || !texts_contain(&given->given, "db"))) {
        job->db_stem = path_join(&invocation->arena, path_folder(&invocation->arena, given->db),
                                 path_stem(&invocation->arena, given->db));
        job->db = arena_printf(&invocation->arena, "%s.shard-%" PRIu64 "-of-%" PRIu64 ".db", job->db_stem,
                               placement.shard.index + 1, placement.shard.count);
    }
    return choose_devices(invocation, placement.local_rank);
}

static bool open_berths(struct job *job)
{
    struct invocation *invocation = job->invocation;
    const struct options *given = &invocation->options;
    if (!(job->berths->spec = invocation_spec(invocation)) || !apply_wishes(invocation, job->berths->spec) ||
        !take_place(job) || (given->header && !file_check_writable(given->header, invocation->err)))
        return false;
    interrupt_watch();
    for (size_t i = 0; i < given->devices.count; i++) {
        struct berth *berth = &job->berths[i];
        berth->device = given->devices.items[i];
        if ((i && !(berth->spec = invocation_spec(invocation))) ||
            !(berth->store = store_open(job->db, STORE_WRITE, invocation->err)))
            return false;
    }
    return true;
}

static bool take_run(void *context, const struct run *run)
{
    struct job *job = context;
    struct invocation *invocation = job->invocation;
    *ARENA_PUSH(&invocation->arena, job->runs, job->run_count) = *run;
    meter_clear(&job->meter);
    for (size_t i = 0; invocation->options.json && i < run->warnings.count; i++)
        invocation_note("warning: ", run->warnings.items[i]);
    if (invocation->options.json)
        return true;
    buf_puts(&invocation->out, job->run_count > 1 ? "\n" : "");
    summary_print(run, invocation->options.top, false, &invocation->style, &invocation->out);
    return invocation_flush(invocation);
}

static bool tune_all(struct job *job)
{
    const struct options *given = &job->invocation->options;
    struct error *err = job->invocation->err;
    job->meter = meter_new();
    bool ok = fleet_tune(job->berths, given->devices.count, &given->tune,
                         (struct fleet_observer){{meter_update, &job->meter}, take_run, job}, err);
    meter_clear(&job->meter);
    if (!ok && err->kind == ERROR_INTERRUPTED)
        error_write_hint(err, "all finished results are stored, and the same command goes on from them");
    return ok;
}

static bool conclude(struct job *job)
{
    struct invocation *invocation = job->invocation;
    const struct options *given = &invocation->options;
    struct arena *arena = &invocation->arena;
    const char *space = given->operands.items[0];
    if (given->json)
        records_print(records_runs(job->runs, job->run_count), &invocation->out);
    if (given->shard && job->db_stem && !given->json)
        invocation_suggest(invocation, "import", arena_printf(arena, "%s.shard-", job->db_stem), "*.db");
    for (const struct run *run = job->runs; !given->shard && run < job->runs + job->run_count; run++)
        if (!ranking_of(&run->trials, arena).best)
            return error_set(invocation->err, ERROR_ANSWER, "no variant passed%s",
                             job->run_count > 1
                                 ? arena_printf(arena, " at %s on %s", task_problem_text(&run->task, arena),
                                                run->task.target.name)
                                 : "");
    if (given->header)
        return export_to(invocation, job->berths->store, &(struct selection){.space = space}, given->header);
    if (!given->json && !given->shard)
        invocation_suggest(
            invocation, "export", space,
            arena_printf(arena, "-o %s_tuned.h", text_to_name(arena, job->berths->spec->name)));
    return true;
}

static bool run(struct invocation *invocation)
{
    struct job job = {.invocation = invocation};
    bool ok = open_berths(&job) && tune_all(&job) && conclude(&job);
    for (size_t i = 0; i < FLEET_LIMIT; i++) {
        store_close(job.berths[i].store);
        spec_free(job.berths[i].spec);
        arena_free(&job.berths[i].arena);
    }
    return ok;
}

const struct command command_tune = {
    .name = "tune",
    .operands = "SPACE",
    .summary = "compile, check and time a space's variants, and store the winner",
    .details = "Compiles each variant for the GPU, checks its output, and times it. The leaders are then "
               "checked again on "
               "new data and timed side by side. Results are stored as they arrive, so a rerun measures only "
               "what is "
               "missing. A space's kernel is code that runs on your GPU: tune only what you trust.\n\n"
               "gputune repack --device 0\ngputune blur.yaml --set width=1024,4096 --header blur_tuned.h",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .takes_several_devices = true,
    .run = run,
};
