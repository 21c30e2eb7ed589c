#include "base/file.h"
#include "base/resources.h"
#include "cli/command.h"
#include "cli/exporting.h"
#include "cli/launcher.h"
#include "cli/program.h"
#include "cli/signals.h"
#include "compile/nvcc.h"
#include "report/progress.h"
#include "report/records.h"
#include "report/summary.h"
#include "space/instance.h"
#include "space/units.h"
#include "store/ranking.h"
#include "worker/worker.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

struct tune_options {
    struct tune_settings settings;
    struct device_list devices;
    struct texts sets;
    const char *shard, *header, *db;
    uint64_t top, byte_limit;
    bool embed, json;
};

#define MEMBER(member) OPTION_MEMBER(struct tune_options, member)

static const struct option_row rows[] = {
    {FLAG_DEVICES, MEMBER(devices)},
    {FLAG_SET, MEMBER(sets)},
    {FLAG_BUDGET, MEMBER(settings.search.budget_ns)},
    {FLAG_TOTAL_BUDGET, MEMBER(settings.total_budget_ns)},
    {FLAG_MAX_EVALS, MEMBER(settings.search.max_evals)},
    {FLAG_STRATEGY, MEMBER(settings.search.strategy)},
    {FLAG_SEED, MEMBER(settings.search.seed)},
    {FLAG_TIMEOUT, MEMBER(settings.session.timeout_ns)},
    {FLAG_COMPILE_TIMEOUT, MEMBER(settings.session.compile_timeout_ns)},
    {FLAG_TREE_BYTES, MEMBER(byte_limit)},
    {FLAG_JOBS, MEMBER(settings.session.jobs)},
    {FLAG_L2, MEMBER(settings.session.mode.warm_l2)},
    {FLAG_TIMING, MEMBER(settings.session.mode.timing)},
    {FLAG_OBJECTIVE, MEMBER(settings.session.mode.objective)},
    {FLAG_FRESH, MEMBER(settings.fresh)},
    {FLAG_REPLACE, MEMBER(settings.replaces)},
    {FLAG_SANITIZE, MEMBER(settings.sanitize)},
    {FLAG_SHARD, MEMBER(shard)},
    {FLAG_HEADER, MEMBER(header)},
    {FLAG_EMBED, MEMBER(embed)},
    {FLAG_WITH_NVCC, MEMBER(settings.with_nvcc)},
    {FLAG_TOP, MEMBER(top)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

struct tune_command {
    struct invocation *invocation;
    struct tune_options *options;
    struct gpu_slot slots[GPU_LIMIT];
    const char *db; /* a shard's differs from --db */
    /* What all the shards' stores start with. Null if this is no shard, or --db names its store. */
    const char *db_stem;
    struct meter meter;
    struct runs runs;
    struct map places; /* of each task among the runs */
};

/* The limit that a T1 file sets, as a count or as a fraction of the space; zero if it sets none. */
static bool find_wished_evaluations(struct invocation *invocation, const struct spec *spec,
                                    double *evaluations)
{
    const struct search_wishes *wishes = &spec->wishes;
    *evaluations = wishes->evaluations;
    if (wishes->fraction <= 0)
        return true;
    struct target any = target_typical(0);
    struct space *space = spec_space(spec, spec_problem(spec, 0, &invocation->arena), &any, invocation->err);
    if (!space)
        return false;
    double by_fraction = wishes->fraction * (double)(space->valid ? space->valid : space->total);
    *evaluations = *evaluations > 0 ? fmin(*evaluations, by_fraction) : by_fraction;
    space_free(space);
    return true;
}

/* A T1 file's budget and strategy apply unless a flag says otherwise. */
static bool apply_wishes(struct invocation *invocation, const struct spec *spec,
                         struct search_settings *search)
{
    static const double UNLIMITED_NS = 1e18;
    const struct arguments *typed = &invocation->arguments;
    const struct search_wishes *wishes = &spec->wishes;
    double evaluations = 0;
    if (!find_wished_evaluations(invocation, spec, &evaluations))
        return false;
    if (evaluations > 0 && !arguments_have(typed, "max-evals"))
        search->max_evals = (uint64_t)fmin(ceil(evaluations), INT32_MAX);
    if (wishes->strategy && !arguments_have(typed, "strategy"))
        search->strategy = wishes->strategy;
    if (arguments_have(typed, "budget"))
        return true;
    if (wishes->seconds > 0)
        search->budget_ns = (uint64_t)fmax(1, fmin(wishes->seconds * 1e9, UNLIMITED_NS));
    else if (evaluations > 0)
        search->budget_ns = (uint64_t)UNLIMITED_NS;
    return true;
}

/* Ranks on one machine take its GPUs in turn. Where the scheduler shows each only its own, that is device 0.
 */
static bool choose_devices(struct invocation *invocation, struct device_list *devices, uint64_t local_rank)
{
    bool by_rank = local_rank && !arguments_have(&invocation->arguments, "device");
    struct target *targets = NULL;
    size_t count = 0;
    if (!devices->all && !by_rank)
        return true;
    if (!worker_list_devices(&invocation->context, &invocation->arena, &targets, &count, invocation->err))
        return false;
    if (by_rank) {
        *devices = (struct device_list){.count = 1, .items = {(int)(local_rank % count)}};
        return true;
    }
    devices->count = MIN(count, GPU_LIMIT);
    for (size_t i = 0; i < devices->count; i++)
        devices->items[i] = (int)i;
    return true;
}

static void choose_store(struct tune_command *tune)
{
    const struct tune_options *options = tune->options;
    struct arena *arena = &tune->invocation->arena;
    struct shard shard = options->settings.shard;
    tune->db = options->db;
    if (!options->shard)
        return;
    /* Under a launcher every rank has the same --db, so it can only name the stem. */
    if (arguments_have(&tune->invocation->arguments, "db") && !text_equal(options->shard, "auto"))
        return;
    tune->db_stem = path_join(arena, path_folder(arena, options->db), path_stem(arena, options->db));
    tune->db = arena_printf(arena, "%s.shard-%" PRIu64 "-of-%" PRIu64 ".db", tune->db_stem, shard.index + 1,
                            shard.count);
}

static bool take_place(struct tune_command *tune)
{
    struct tune_options *options = tune->options;
    struct error *err = tune->invocation->err;
    struct placement placement = {0};
    if (options->shard && options->header)
        return error_set(err, ERROR_INPUT,
                         "a shard has no winner to export: use --header when tuning the merged store");
    if (options->embed && !options->header)
        return error_set(err, ERROR_INPUT, "--embed needs --header FILE");
    if (options->shard && !placement_read(options->shard, &placement, err))
        return false;
    options->settings.shard = placement.shard;
    bool is_launched =
        options->shard && text_equal(options->shard, "auto") && !options->settings.session.jobs;
    const char *warning = placement_warning(resources_available().cores, sysconf(_SC_NPROCESSORS_ONLN),
                                            &tune->invocation->arena);
    if (is_launched && warning && !placement.shard.index)
        invocation_note("warning: ", warning);
    choose_store(tune);
    return choose_devices(tune->invocation, &options->devices, placement.local_rank);
}

/* An embedded header brings its own machine code, so nvcc has no say in it. */
static bool decide_on_nvcc(struct tune_command *tune, const struct spec *spec)
{
    struct tune_options *options = tune->options;
    bool has_nvcc = nvcc_find(&tune->invocation->arena) != NULL;
    if (options->settings.with_nvcc && !has_nvcc)
        return error_set(tune->invocation->err, ERROR_MACHINE,
                         "--with-nvcc needs nvcc, which is neither in CUDA_HOME nor on PATH");
    options->settings.with_nvcc |= options->header && !options->embed && has_nvcc;
    options->settings.with_nvcc &= spec_uses_nvrtc(spec);
    return true;
}

static bool open_slot(struct tune_command *tune, size_t index)
{
    struct gpu_slot *slot = &tune->slots[index];
    slot->device = tune->options->devices.items[index];
    if (!slot->spec)
        slot->spec = invocation_spec(tune->invocation, &tune->options->sets, SPEC_TO_TUNE);
    if (slot->spec)
        slot->store = store_open(tune->db, STORE_WRITE, tune->invocation->err);
    return slot->store != NULL;
}

/* All that can be wrong with the command line is found before a store is made. */
static bool open_slots(struct tune_command *tune)
{
    struct invocation *invocation = tune->invocation;
    struct tune_options *options = tune->options;
    const struct spec *spec = tune->slots[0].spec;
    if (spec->wishes.device && !arguments_have(&invocation->arguments, "device"))
        options->devices.items[0] = spec->wishes.device;
    if (!mode_complete(&options->settings.session.mode, arguments_have(&invocation->arguments, "l2"),
                       arguments_have(&invocation->arguments, "timing"), invocation->err) ||
        !apply_wishes(invocation, spec, &options->settings.search) || !take_place(tune) ||
        !decide_on_nvcc(tune, spec))
        return false;
    if (options->settings.total_budget_ns && !arguments_have(&invocation->arguments, "budget"))
        options->settings.search.budget_ns = options->settings.total_budget_ns;
    if (options->header && !file_check_writable(options->header, invocation->err))
        return false;
    signals_watch(&invocation->context);
    for (size_t i = 0; i < options->devices.count; i++)
        if (!open_slot(tune, i))
            return false;
    return true;
}

static bool take_run(void *listener, const struct run *run, struct error *err)
{
    struct tune_command *tune = listener;
    struct invocation *invocation = tune->invocation;
    size_t place = tune->runs.count;
    if (!map_find(&tune->places, task_key(&run->task), &place)) {
        map_put(&tune->places, task_key(&run->task), place);
        (void)ARENA_PUSH(&invocation->arena, tune->runs.items, tune->runs.count);
    }
    tune->runs.items[place] = *run;
    meter_clear(&tune->meter);
    if (tune->options->json) {
        invocation_warn(&run->warnings);
        return true;
    }
    buf_puts(&invocation->out, tune->runs.count > 1 ? "\n" : "");
    summary_print(run, tune->options->top, false, &invocation->style, &invocation->out);
    if (invocation_flush(invocation))
        return true;
    *err = *invocation->err;
    return false;
}

static bool tune_all(struct tune_command *tune)
{
    const struct tune_observer observer = {{meter_update, &tune->meter}, take_run, tune};
    struct error *err = tune->invocation->err;
    tune->meter = meter_new();
    bool ok = tune_on_gpus(&tune->invocation->context, tune->slots, tune->options->devices.count,
                           &tune->options->settings, observer, err);
    meter_clear(&tune->meter);
    if (!ok && err->kind == ERROR_INTERRUPTED)
        error_write_hint(err, RESUME_HINT);
    return ok;
}

static bool check_winners(struct runs runs, struct arena *arena, struct error *err)
{
    for (const struct run *run = runs.items; run < runs.items + runs.count; run++) {
        if (ranking_of(&run->trials, arena).best)
            continue;
        if (runs.count == 1)
            return error_set(err, ERROR_ANSWER, "no variant passed");
        return error_set(err, ERROR_ANSWER, "no variant passed at %s on %s",
                         task_problem_text(&run->task, arena), run->task.target.name);
    }
    return true;
}

static bool conclude(struct tune_command *tune)
{
    struct invocation *invocation = tune->invocation;
    const struct tune_options *options = tune->options;
    struct arena *arena = &invocation->arena;
    const char *space = invocation_operand(invocation);
    if (options->json)
        records_print(records_runs(tune->runs.items, tune->runs.count), &invocation->out);
    if (options->shard) {
        if (tune->db_stem && !options->json)
            invocation_suggest(invocation, "import", arena_printf(arena, "%s.shard-", tune->db_stem), "*.db");
        return true;
    }
    if (!check_winners(tune->runs, arena, invocation->err))
        return false;
    if (options->header) {
        const struct export_request request = {.selection.space = space,
                                               .format = "header",
                                               .settings.embed = options->embed,
                                               .path = options->header};
        return export_from(invocation, tune->slots[0].store, &request);
    }
    if (!options->json)
        invocation_suggest(
            invocation, "export", space,
            arena_printf(arena,
                         tune->slots[0].spec->constant_count ? "--format patch -o %s.patch" : "-o %s_tuned.h",
                         text_to_name(arena, tune->slots[0].spec->name)));
    return true;
}

/* A whole run and a whole build get longer than a launch and a compilation do. */
static bool adapt_to_program(struct invocation *invocation, struct tune_options *options)
{
    static const char *const for_kernels[] = {"l2",     "timing", "objective", "sanitize",    "shard",
                                              "header", "embed",  "with-nvcc", "total-budget"};
    struct session_settings *session = &options->settings.session;
    for (size_t i = 0; i < COUNT_OF(for_kernels); i++)
        if (arguments_have(&invocation->arguments, for_kernels[i]))
            return error_set(invocation->err, ERROR_INPUT,
                             "--%s is for a kernel's space, and this is a whole program's", for_kernels[i]);
    if (options->devices.all || options->devices.count > 1)
        return error_set(invocation->err, ERROR_INPUT, "a whole program is tuned on one --device at a time");
    session->device = options->devices.items[0];
    return arguments_default_to(&invocation->arguments, FLAG_RUN_TIMEOUT, &session->timeout_ns,
                                &invocation->arena, invocation->err) &&
           arguments_default_to(&invocation->arguments, FLAG_BUILD_TIMEOUT, &session->compile_timeout_ns,
                                &invocation->arena, invocation->err);
}

static bool tune_program(struct invocation *invocation, struct tune_options *options, const struct spec *spec)
{
    struct program_command command = {invocation,   &options->settings, options->byte_limit,
                                      options->top, options->db,        .json = options->json};
    bool ok = adapt_to_program(invocation, options) &&
              program_command_open(&command, bundle_locate(&spec->bundle, spec->program->root), spec->program,
                                   (struct texts){0}) &&
              program_command_tune(&command, spec);
    program_close(&command.tuning);
    if (ok && options->json)
        records_print(optimized_json(&command.optimized), &invocation->out);
    ok = ok && program_command_conclude(&command);
    if (ok && !options->json && !command.optimized.reason)
        invocation_suggest(invocation, "export", invocation_operand(invocation),
                           "--format patch -o gputune.patch");
    return ok;
}

static bool run(struct invocation *invocation, void *options)
{
    struct tune_command tune = {.invocation = invocation, .options = options};
    const struct spec *spec = tune.slots[0].spec =
        invocation_spec(invocation, &tune.options->sets, SPEC_TO_TUNE);
    bool ok = spec && (spec->program ? tune_program(invocation, options, spec)
                                     : open_slots(&tune) && tune_all(&tune) && conclude(&tune));
    map_free(&tune.places);
    for (size_t i = 0; i < GPU_LIMIT; i++) {
        store_close(tune.slots[i].store);
        spec_free(tune.slots[i].spec);
        arena_free(&tune.slots[i].arena);
    }
    return ok;
}

const struct command command_tune = {
    .name = "tune",
    .operands = "SPACE",
    .summary = "compile, check and time a space's variants, and store the winner",
    .details = "Compiles each variant for the GPU, checks its output, and times it. The leaders are then "
               "checked again on "
               "new data of several kinds, and timed side by side. Results are stored as they arrive, so a "
               "rerun measures only "
               "what is "
               "missing. A space's kernel is code that runs on your GPU, and a program's space runs its "
               "commands: tune only what you trust.\n\n"
               "gputune repack --device 0\ngputune blur.yaml --set width=1024,4096 --header blur_tuned.h",
    .options = {rows, COUNT_OF(rows), sizeof(struct tune_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
