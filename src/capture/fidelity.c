#include "capture/fidelity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double TIME_TOLERANCE = 0.1, LEAST_NOTABLE_NS = 1000;

static bool has_same_code(const struct replay *replay, size_t index)
{
    const struct case_step *step = &replay->captured->steps[index];
    const struct plan *plan = replay->baseline->variant.plans;
    const struct image *image = plan->images[plan->steps[index].unit];
    struct cubin built;
    if (!cubin_open(&built, (struct mapping){(const unsigned char *)image->code, image->code_size},
                    replay->captured->arena, &(struct error){0}))
        return false;
    struct mapping ours = cubin_kernel_code(&built, step_kernel(plan, &plan->steps[index])->symbol),
                   theirs = cubin_kernel_code(&step->cubin, step->seen->symbol);
    return ours.size == theirs.size && (!ours.size || !memcmp(ours.bytes, theirs.bytes, ours.size));
}

static bool warn_of_other_code(struct replay *replay, const struct fidelity *fidelity)
{
    struct arena *arena = replay->captured->arena;
    bool is_same = true;
    for (size_t i = 0; i < replay->captured->job->step_count; i++)
        is_same &= has_same_code(replay, i);
    if (is_same)
        return false;
    bool registers_differ = fidelity->program_registers && fidelity->registers != fidelity->program_registers;
    texts_add(&replay->warnings, arena,
              arena_printf(
                  arena,
                  "the source compiles to other machine code than the program's%s. Give the space file the "
                  "options that the program was built with, such as --use_fast_math, or its compiler",
                  registers_differ ? arena_printf(arena, ", with %" PRIu64 " registers in place of %" PRIu64,
                                                  fidelity->registers, fidelity->program_registers)
                                   : ""));
    return true;
}

static const char *likely_cause(const struct captured_case *captured, bool has_other_code)
{
    if (has_other_code)
        return "That is likely to be the other code";
    for (size_t i = 0; i < captured->segment_count; i++)
        if (captured->segments[i].memory == MEMORY_MANAGED)
            return "That is likely to be the paging of managed memory";
    return "The code is the same, so the cause is outside it: a first launch, other work on the GPU, or its "
           "clock. "
           "--launch can choose a later launch";
}

static void warn_of_time(struct replay *replay, const struct fidelity *fidelity, bool has_other_code)
{
    double time_ns = fidelity->replay_ns, program_ns = fidelity->program_ns;
    if (program_ns <= 0 || fabs(time_ns - program_ns) <= fmax(TIME_TOLERANCE * program_ns, LEAST_NOTABLE_NS))
        return;
    texts_add(
        &replay->warnings, replay->captured->arena,
        arena_printf(replay->captured->arena,
                     "the replay takes %.2f times as long as the launch in the program: %s against %s. %s",
                     time_ns / program_ns, format_duration(time_ns).text, format_duration(program_ns).text,
                     likely_cause(replay->captured, has_other_code)));
}

bool fidelity_measure(struct replay *replay, struct fidelity *fidelity)
{
    const struct job *job = replay->captured->job;
    const struct replay_times *times = &fidelity->times;
    fidelity->registers = replay->result.registers;
    fidelity->program_ns = (double)job_time_ns(job);
    for (size_t i = 0; i < job->step_count; i++)
        fidelity->program_registers = MAX(fidelity->program_registers, job->steps[i].registers);
    if (replay->result.outcome != OUTCOME_OK)
        return true;
    if (!replay_time(replay, &fidelity->times))
        return false;
    if (replay->result.outcome != OUTCOME_OK)
        return true;
    /* Where the cache makes little difference, the default mode is the one to name. */
    fidelity->is_warm = fidelity->program_ns > 0 &&
                        fabs(times->warm_kernel_ns - fidelity->program_ns) + 0.02 * times->cold_kernel_ns <
                            fabs(times->cold_kernel_ns - fidelity->program_ns);
    fidelity->replay_ns = fidelity->is_warm ? times->warm_kernel_ns : times->cold_kernel_ns;
    warn_of_time(replay, fidelity, warn_of_other_code(replay, fidelity));
    return true;
}
