#include "optimize/binary/proof.h"

#include "inject/replacing.h"

#include <math.h>
#include <string.h>

enum { FIRST_RUN, DELAYED_RUN, LAST_RUN };
enum { TIMED_RUNS = 2 };
static const double LEAST_SPEEDUP = 1.02;

static const char *own_file(const struct proof *proof, const char *name)
{
    return path_join(proof->arena, proof->place.scratch, name);
}

static struct observation *run_with(struct proof *proof, struct run_request request, struct texts environment,
                                    struct error *err)
{
    texts_merge(&environment, proof->arena, &request.environment);
    texts_add(&environment, proof->arena,
              arena_printf(proof->arena, INJECTION_KNOWN_COPIES "=%s", own_file(proof, "known")));
    request.environment = environment;
    struct observation *run = observe_in_place(&proof->place, &request, err);
    proof->program->program_ns += run ? run->ending.wall_ns : 0;
    return run;
}

/* `setting` is one more for the environment, and may be null. */
static bool add_baseline_run(struct proof *proof, size_t index, struct run_request request,
                             const char *setting, struct error *err)
{
    struct texts environment = {0};
    if (setting)
        texts_add(&environment, proof->arena, setting);
    const struct observation *run = proof->runs.items[index] = run_with(proof, request, environment, err);
    return run && baseline_runs_check(&proof->runs, run, request.limit_ns, &(bool){0}, err) &&
           baseline_runs_write_known(&proof->runs, own_file(proof, "known"), err);
}

bool proof_run_first(struct proof *proof, struct samples *samples, struct error *err)
{
    struct run_request request = proof->request;
    request.reader = samples_reader(samples);
    proof->runs = (struct baseline_runs){.outputs = &proof->outputs, .has_check = request.check != NULL};
    return add_baseline_run(proof, FIRST_RUN, request, INJECTION_SAMPLES "=1", err);
}

/* The files that both runs wrote, less any that the second only added to, as to a log. */
static void choose_outputs(struct proof *proof)
{
    const struct observation *first = proof->runs.items[FIRST_RUN];
    for (size_t i = 0; i < first->file_count; i++) {
        const struct mapping earlier = first->files[i].content,
                             later = observation_file(proof->runs.items[DELAYED_RUN], first->files[i].path);
        if (earlier.bytes && later.bytes &&
            (later.size <= earlier.size || memcmp(earlier.bytes, later.bytes, earlier.size) != 0))
            texts_add(&proof->outputs, proof->arena, first->files[i].path);
    }
    proof->request.outputs = &proof->outputs;
}

/* Null on an error. */
static struct observation *run_replaced(struct proof *proof, const struct rewritten_kernel *only,
                                        struct error *err)
{
    const struct replacements replacements = program_replacements(proof->program, only, proof->arena);
    struct run_request request = proof->request;
    struct texts environment = {0};
    struct launch_counts counts;
    request.limit_ns = baseline_runs_limit_ns(&proof->runs, request.limit_ns);
    if (!replacing_prepare(proof->place.context, &replacements, own_file(proof, "replacements"), &environment,
                           proof->arena, err) ||
        !replacing_count(own_file(proof, "counts"), &environment, proof->arena, err))
        return NULL;
    struct observation *run = run_with(proof, request, environment, err);
    replacing_read_counts(own_file(proof, "counts"), &counts);
    proof->program->swapped = counts.swapped;
    proof->program->passed_over = counts.passed_over;
    return run;
}

/* Null if it has none. */
static const char *fault_of(const struct proof *proof, const struct observation *run)
{
    struct result result = {0};
    verdict_judge(&proof->runs, run, proof->allowance, proof->arena, &result);
    return result.reason
               ? arena_printf(proof->arena, "its rewrite passed alone, and in the whole program it %s",
                              result.reason)
               : NULL;
}

static size_t count_replaced(const struct rewritten_program *program)
{
    size_t count = 0;
    for (size_t i = 0; i < program->kernel_count; i++)
        count += !program->kernels[i].reason;
    return count;
}

static void give_up_all(struct rewritten_program *program, const char *reason)
{
    for (size_t i = 0; i < program->kernel_count; i++)
        if (!program->kernels[i].reason)
            kernel_give_up(&program->kernels[i], reason);
}

static void reject(struct rewritten_kernel *kernel, const char *fault)
{
    kernel->wrong = kernel->replacements.items;
    kernel_give_up(kernel, fault);
}

/* Each is tried alone. If none then fails, they all go. */
static bool remove_culprits(struct proof *proof, const char *fault, struct error *err)
{
    struct rewritten_program *program = proof->program;
    const size_t count = count_replaced(program);
    for (size_t i = 0; count > 1 && i < program->kernel_count; i++) {
        if (program->kernels[i].reason)
            continue;
        struct observation *run = run_replaced(proof, &program->kernels[i], err);
        if (!run)
            return false;
        const char *own_fault = fault_of(proof, run);
        if (own_fault)
            reject(&program->kernels[i], own_fault);
        observation_free(run);
    }
    const bool has_culprit = count_replaced(program) < count;
    for (size_t i = 0; !has_culprit && i < program->kernel_count; i++)
        if (!program->kernels[i].reason)
            reject(&program->kernels[i], fault);
    return true;
}

/* Of the kernel; or of all, if the symbol is null. */
static double time_in(const struct observation *run, const char *symbol)
{
    for (size_t i = 0; symbol && i < run->profile.count; i++)
        if (text_equal(run->profile.kernels[i].symbol, symbol))
            return (double)run->profile.kernels[i].total_ns;
    return symbol ? 0 : (double)profile_total_ns(&run->profile);
}

struct times {
    double least, most, mean;
};

static struct times times_of(const struct observation *a, const struct observation *b, const char *symbol)
{
    const double first = time_in(a, symbol), second = time_in(b, symbol);
    return (struct times){fmin(first, second), fmax(first, second), (first + second) / 2};
}

static struct times times_before(const struct proof *proof, const char *symbol)
{
    return times_of(proof->runs.items[FIRST_RUN], proof->runs.items[LAST_RUN], symbol);
}

static void remove_losers(struct proof *proof, struct observation *const runs[TIMED_RUNS])
{
    struct rewritten_program *program = proof->program;
    const size_t count = count_replaced(program);
    if (!program->swapped)
        give_up_all(program, "its rewrite is faster alone, and no launch in the program could take it");
    for (size_t i = 0; i < program->kernel_count; i++) {
        struct rewritten_kernel *kernel = &program->kernels[i];
        const struct times before = times_before(proof, kernel->symbol),
                           after = times_of(runs[0], runs[1], kernel->symbol);
        kernel->before_ns = before.mean;
        kernel->after_ns = kernel->reason ? before.mean : after.mean;
        if (!kernel->reason && (after.most >= before.least || before.mean < LEAST_SPEEDUP * after.mean))
            kernel_give_up(kernel, "its rewrite is faster alone, and not clearly faster in the program");
    }
    const struct times before = times_before(proof, NULL), after = times_of(runs[0], runs[1], NULL);
    if (count_replaced(program) == count && after.least > before.most)
        give_up_all(program, "its rewrite is faster, and the program's kernels together are then slower");
    program->after_ns = after.mean;
}

/* The last run as it is comes between the first two with replacements, so that drift touches both alike. */
static bool try_replacements(struct proof *proof, struct error *err)
{
    struct observation *runs[TIMED_RUNS] = {run_replaced(proof, NULL, err)};
    const char *fault = NULL;
    bool ok = runs[0] &&
              (proof->runs.items[LAST_RUN] || add_baseline_run(proof, LAST_RUN, proof->request, NULL, err));
    if (ok && !(fault = fault_of(proof, runs[0]))) {
        ok = (runs[1] = run_replaced(proof, NULL, err)) != NULL;
        fault = ok ? fault_of(proof, runs[1]) : NULL;
    }
    if (ok && fault)
        ok = remove_culprits(proof, fault, err);
    else if (ok)
        remove_losers(proof, runs);
    for (size_t i = 0; i < TIMED_RUNS; i++)
        observation_free(runs[i]);
    return ok;
}

bool proof_conclude(struct proof *proof, struct error *err)
{
    struct rewritten_program *program = proof->program;
    if (!count_replaced(program))
        return true;
    if (!add_baseline_run(proof, DELAYED_RUN, proof->request, baseline_runs_delay(&proof->runs, proof->arena),
                          err))
        return false;
    choose_outputs(proof);
    /* What is kept has been run just as it is kept. */
    for (size_t tried = 0; count_replaced(program) && count_replaced(program) != tried;) {
        tried = count_replaced(program);
        if (!try_replacements(proof, err))
            return false;
    }
    program->before_ns = times_before(proof, NULL).mean;
    if (!count_replaced(program)) {
        program->after_ns = program->before_ns;
        program->swapped = program->passed_over = 0;
    }
    texts_add(&program->checked_on, proof->arena, "exit status");
    verdict_describe(&proof->runs, &proof->allowance, proof->arena, &program->checked_on, &program->warnings);
    return true;
}
