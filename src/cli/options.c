#include "cli/options.h"

#include "export/formats.h"
#include "store/store.h"

static void add_l2_modes(struct texts *words, struct arena *arena)
{
    texts_add(words, arena, "cold");
    texts_add(words, arena, "warm");
}

static void add_all(struct texts *words, struct arena *arena, const char *const *names)
{
    for (; *names; names++)
        texts_add(words, arena, *names);
}

static void add_timings(struct texts *words, struct arena *arena)
{
    add_all(words, arena, timing_names);
}

static void add_objectives(struct texts *words, struct arena *arena)
{
    add_all(words, arena, objective_names);
}

static const struct flag flags[] = {
    [FLAG_DEVICE] = {"device", &device_parser, .letter = 'd', .argument = "N", .fallback = "0",
                     .help = "the GPU to use, as gputune devices numbers them"},
    [FLAG_DEVICES] = {"device", &devices_parser, .letter = 'd', .argument = "N", .fallback = "0",
                      .help = "the GPUs to use, as gputune devices numbers them: N, or N,M, or all"},
    [FLAG_SHARD] = {"shard", &text_parser, .argument = "K/N|auto",
                    .help = "search one share of the variants, into a store of its own; auto asks srun, "
                            "mpirun or the job array"},
    [FLAG_EMBED] =
        {"embed", &switch_parser,
         .help = "put the winners' machine code in the header, with functions that load and launch it"},
    [FLAG_SET] = {"set", &list_parser, .argument = "NAME=VALUE",
                  .help = "a problem size or a parameter's values, with commas between several; repeatable"},
    [FLAG_STORED_SIZE] = {"set", &list_parser, .argument = "NAME=VALUE",
                          .help =
                              "only results at this problem size, with commas between several; repeatable"},
    [FLAG_BUDGET] = {"budget", &duration_parser, .argument = "TIME", .fallback = "60s",
                     .help = "stop searching after this long, at each size"},
    [FLAG_TOTAL_BUDGET] = {"total-budget", &duration_parser, .argument = "TIME",
                           .help = "share this much time among all the sizes"},
    [FLAG_REPLAY_BUDGET] = {"budget", &duration_parser, .argument = "TIME",
                            .help =
                                "stop after this long on a simulated clock; it needs a column compile_ms"},
    [FLAG_MAX_EVALS] = {"max-evals", &count_parser, .argument = "N",
                        .help = "stop searching after this many variants"},
    [FLAG_STRATEGY] =
        {"strategy", &strategy_parser, .argument = "NAME", .fallback = "auto",
         .help = "exhaustive, random or model; auto is exhaustive where that fits, and otherwise model",
         .add_choices = add_strategy_names},
    [FLAG_SEED] = {"seed", &seed_parser, .argument = "N", .fallback = "1",
                   .help = "the seed of the input data and of the search's order"},
    [FLAG_TIMEOUT] = {"timeout", &duration_parser, .argument = "TIME", .fallback = "10s",
                      .help = "the longest that one launch of a variant may run"},
    [FLAG_COMPILE_TIMEOUT] = {"compile-timeout", &duration_parser, .argument = "TIME", .fallback = "120s",
                              .help = "the longest that one compilation may take"},
    [FLAG_JOBS] = {"jobs", &jobs_parser, .letter = 'j', .argument = "N",
                   .help = "compiler processes; one for each available core unless given"},
    [FLAG_L2] = {"l2", &l2_parser, .argument = "cold|warm", .fallback = "cold",
                 .help = "whether the L2 cache is emptied before each timed launch",
                 .add_choices = add_l2_modes},
    [FLAG_STORED_L2] = {"l2", &l2_filter_parser, .argument = "cold|warm",
                        .help =
                            "only results that were timed in this mode; otherwise, whichever was tuned last",
                        .add_choices = add_l2_modes},
    [FLAG_TIMING] = {"timing", &timing_parser, .argument = "MODE", .fallback = "burst",
                     .help = "burst times single launches; graph, many in a CUDA graph; sustained, the "
                             "finalists under steady load",
                     .add_choices = add_timings},
    [FLAG_OBJECTIVE] = {"objective", &objective_parser, .argument = "time|energy", .fallback = "time",
                        .help = "what the winner has least of; energy is measured under steady load",
                        .add_choices = add_objectives},
    [FLAG_STORED_TIMING] = {"timing", &timing_filter_parser, .argument = "MODE",
                            .help = "only results with burst, graph or sustained timing",
                            .add_choices = add_timings},
    [FLAG_STORED_OBJECTIVE] = {"objective", &objective_filter_parser, .argument = "time|energy",
                               .help = "only results that were ranked by this",
                               .add_choices = add_objectives},
    [FLAG_FRESH] = {"fresh", &switch_parser, .help = "ignore stored results"},
    [FLAG_REPLACE] = {"replace", &switch_parser,
                      .help = "export this run's winner, even if an earlier run found a faster variant"},
    [FLAG_SANITIZE] = {"sanitize", &switch_parser,
                       .help = "run the leaders under compute-sanitizer's memcheck, racecheck and initcheck"},
    [FLAG_HEADER] = {"header", &text_parser, .argument = "FILE", .help = "export the header after tuning"},
    [FLAG_WITH_NVCC] =
        {"with-nvcc", &switch_parser,
         .help =
             "also time the winner and the baseline as nvcc builds them, as --header does if it finds nvcc"},
    [FLAG_TOP] = {"top", &count_parser, .argument = "N", .fallback = "10",
                  .help = "how many rows the table shows"},
    [FLAG_MAX_ENTRIES] = {"max-entries", &count_parser, .argument = "K",
                          .help = "keep only the K variants that serve all sizes best, on each GPU"},
    [FLAG_ALL_SHAPES] = {"all-shapes", &switch_parser,
                         .help = "list every shape at which the kernel is launched as a problem"},
    [FLAG_DB] = {"db", &text_parser, .argument = "FILE", .find_fallback = store_default_path,
                 .help = "the store; otherwise $GPUTUNE_DB, or ./gputune.db"},
    [FLAG_OUTPUT] = {"output", &text_parser, .letter = 'o', .argument = "FILE", .help = "where to write"},
    [FLAG_FORMAT] = {"format", &text_parser, .argument = "NAME", .fallback = "header",
                     .help = "header, source, flags, patch, json, csv or t4",
                     .add_choices = export_add_format_names},
    [FLAG_GPU] = {"gpu", &text_parser, .argument = "NAME",
                  .help = "only results from GPUs with this in their name"},
    [FLAG_STEP] = {"step", &text_parser, .argument = "NAME",
                   .help = "the step whose source or flags to write, where steps differ"},
    [FLAG_DUMP] = {"dump", &text_parser, .argument = "FOLDER",
                   .help = "write the winner's PTX and cubin there"},
    [FLAG_ARCH] = {"arch", &list_parser, .argument = "sm_NN",
                   .help = "the architecture to work for, in place of the GPU's"},
    [FLAG_CUDA] = {"cuda", &cuda_version_parser, .argument = "X.Y",
                   .help = "the CUDA version of the driver to judge for, as nvidia-smi shows it"},
    [FLAG_FAIL_ON] = {"fail-on", &list_parser, .argument = "jit,debug",
                      .help = "exit with 1 if one of these is found"},
    [FLAG_MEASURE] = {"measure", &switch_parser,
                      .help = "time the driver's compilation of the file's PTX, on the GPU"},
    [FLAG_BASELINE] = {"baseline", &switch_parser, .help = "take the baseline, even if a winner is stored"},
    [FLAG_SAMPLES] = {"samples", &count_parser, .argument = "N", .fallback = "3",
                      .help = "new processes in which to time each load"},
    [FLAG_COLD] = {"cold", &switch_parser,
                   .help = "give the program an empty JIT cache of its own, as at a first start"},
    [FLAG_COUNT] = {"count", &switch_parser, .help = "only count the points that the constraints allow"},
    [FLAG_KERNEL] = {"kernel", &text_parser, .argument = "NAME",
                     .help = "which kernel, where there are several"},
    [FLAG_NAME] = {"name", &text_parser, .argument = "NAME",
                   .help = "the space under which to keep another tuner's results"},
    [FLAG_PROBE] = {"probe", &switch_parser,
                    .help = "measure the ceilings of each GPU, or of the one given, and store them"},
    [FLAG_SOURCE] = {"source", &text_parser, .argument = "FILE",
                     .help = "the source that defines the kernel"},
    [FLAG_INCLUDE] = {"include", &list_parser, .letter = 'I', .argument = "FOLDER",
                      .help = "a folder of the source's headers; repeatable"},
    [FLAG_DEFINE] = {"define", &list_parser, .letter = 'D', .argument = "NAME=VALUE",
                     .help = "a macro that the program was built with; repeatable"},
    [FLAG_COMPILER] = {"compiler", &text_parser, .argument = "nvrtc|nvcc",
                       .help = "the source's compiler; otherwise nvcc only if NVRTC cannot compile it"},
    [FLAG_COMPILE_COMMANDS] = {"compile-commands", &text_parser, .argument = "FILE",
                               .help = "a compile_commands.json, for the source and its flags"},
    [FLAG_LAUNCH] = {"launch", &count_parser, .argument = "N", .fallback = "1",
                     .help = "which of the kernel's launches to capture"},
    [FLAG_MAX_BYTES] = {"max-bytes", &bytes_parser, .argument = "SIZE", .fallback = "4GiB",
                        .help = "the most device memory to capture"},
    [FLAG_BUILD] = {"build", &text_parser, .argument = "COMMAND",
                    .help = "the shell command that builds the program, to tune its source"},
    [FLAG_CHECK] =
        {"check", &text_parser, .argument = "COMMAND",
         .help =
             "a shell command that judges each run by its exit status, and reads what the program printed"},
    [FLAG_PATCH] = {"output", &text_parser, .letter = 'o', .argument = "FILE", .fallback = "gputune.patch",
                    .help = "the patch; the space file goes beside it, as a .yaml"},
    [FLAG_ALLOW_ROUNDING] = {"allow-rounding", &switch_parser,
                             .help = "also try options that change how results are rounded"},
    [FLAG_RUN_TIMEOUT] = {"timeout", &duration_parser, .argument = "TIME", .fallback = "300s",
                          .help = "the longest that one run of the program may take"},
    [FLAG_BUILD_TIMEOUT] = {"compile-timeout", &duration_parser, .argument = "TIME", .fallback = "600s",
                            .help = "the longest that one build may take"},
    [FLAG_TREE_BYTES] = {"max-bytes", &bytes_parser, .argument = "SIZE", .fallback = "1GiB",
                         .help = "the most of a program's tree to copy"},
    [FLAG_FORCE] = {"force", &switch_parser, .help = "replace files that exist"},
    [FLAG_JSON] = {"json", &switch_parser, .help = "print one JSON document"},
    [FLAG_HELP] = {"help", &switch_parser, .letter = 'h', .help = "print this help"},
};

const struct flag *option_flag(const struct option_row *row)
{
    return &flags[row->flag];
}

const char *option_usage(const struct option_row *row, struct arena *arena)
{
    const struct flag *flag = option_flag(row);
    const char *short_form = flag->letter ? arena_printf(arena, "-%c, ", flag->letter) : "";
    return arena_printf(arena, "%s--%s %s", short_form, flag->name, flag->argument ? flag->argument : "");
}

const char *option_help(const struct option_row *row)
{
    return row->help ? row->help : option_flag(row)->help;
}

const char *option_meaning(const struct option_row *row, struct arena *arena)
{
    const char *fallback = option_flag(row)->fallback;
    return fallback ? arena_printf(arena, "%s (default %s)", option_help(row), fallback) : option_help(row);
}
