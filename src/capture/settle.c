/*
 * The program's own code is replayed first, on all that was saved. That shows whether its output varies, and
 * then what it reads and writes. The space file that is kept, with the source if there is one, is checked
 * last.
 */
#include "capture/settle.h"

#include "base/clock.h"
#include "capture/case_files.h"
#include "capture/case_shapes.h"
#include "capture/footprint.h"
#include "capture/variation.h"

#include <inttypes.h>
#include <unistd.h>

enum { STEADY_LAUNCHES = 8, COMPILERS = 3 /* there is little to compile, and each takes 90 MB */ };
static const uint64_t STEADY_NS = 500000000;
static const struct case_form as_captured = {.is_literal = true};

struct settling {
    const struct case_request *request;
    struct case_report *report;
    struct captured_case captured;
    struct replay replay;
    struct case_form form; /* of the last replay */
};

static bool passes(const struct settling *settling)
{
    return settling->replay.result.outcome == OUTCOME_OK;
}

/* A few launches, as an output may vary only now and then. */
static bool replay_as_captured(struct settling *settling)
{
    struct replay *replay = &settling->replay;
    const struct segment *any = settling->captured.segments;
    if (!replay_load(replay, as_captured))
        return false;
    const uint64_t deadline = clock_ns() + STEADY_NS;
    for (int done = 0; passes(settling) && done < STEADY_LAUNCHES && (done < 2 || clock_ns() < deadline);
         done++)
        if (!replay_trace(replay, any, (struct trace_request){.offset = any->bytes}, &(struct trace){0},
                          &replay->result))
            return false;
    return true;
}

static bool allow_for_variation(struct settling *settling)
{
    struct result *result = &settling->replay.result;
    struct variation variation;
    if (result->outcome != OUTCOME_WRONG)
        return true;
    if (!variation_measure(&settling->replay, &variation) ||
        (variation.has_guess && !variation.unexplained && !replay_as_captured(settling)))
        return false;
    if (!passes(settling) && (variation.has_guess || variation.unexplained))
        result->reason = arena_printf(
            settling->captured.arena, "%s varies from run to run, by more than a check could allow: %s",
            variation.unexplained ? variation.unexplained : "its output", result->reason);
    return true;
}

/* False where no edit of the space file would help. */
static bool may_be_mended(const struct settling *settling)
{
    const struct captured_case *captured = &settling->captured;
    const struct result *result = &settling->replay.result;
    if (captured->job->is_partial)
        return error_set(captured->err, ERROR_ANSWER,
                         "its allocations hold more than --max-bytes, %s, and it does not replay on a "
                         "part of them: %s",
                         format_bytes(settling->request->byte_limit).text, result->reason);
    if (captured->host_pointers.count && result->outcome == OUTCOME_CRASHED)
        return error_set(
            captured->err, ERROR_ANSWER,
            "%s points to no device memory; it may be a host pointer, or freed. The replay crashed: %s",
            texts_join(&captured->host_pointers, captured->arena, " or "), result->reason);
    if (result->outcome == OUTCOME_WRONG)
        return true;
    error_write(captured->err,
                result->outcome == OUTCOME_SKIPPED && captured->err->kind == ERROR_MACHINE ? ERROR_MACHINE
                                                                                           : ERROR_ANSWER,
                "its replay failed: %s", result->reason);
    if (result->outcome == OUTCOME_TIMED_OUT)
        return error_hint(
            captured->err,
            "a kernel that waits for the host or for another kernel cannot be replayed; if it is "
            "only slow, raise --timeout");
    return result->outcome == OUTCOME_CRASHED &&
           error_hint(
               captured->err,
               "it may use what a capture cannot hold: function pointers, virtual calls, memory from the "
               "device heap, or a texture whose handle is in memory");
}

static bool try_form(struct settling *settling, struct case_form form)
{
    settling->form = form;
    return replay_load(&settling->replay, form) && (!passes(settling) || replay_check(&settling->replay));
}

static bool did_not_build(const struct settling *settling)
{
    enum outcome outcome = settling->replay.result.outcome;
    return outcome == OUTCOME_COMPILE_FAILED || outcome == OUTCOME_SKIPPED;
}

/* NVRTC, which is much the faster; then nvcc; then nvcc with names that no source can spell, such as a
 * lambda's. */
static bool try_build(struct settling *settling, const struct build *build)
{
    const char *asked = settling->request->builds->request.compiler;
    struct case_form form = {.build = build,
                             .compiler = asked || !build->code.outline.needs_nvcc ? asked : "nvcc"};
    if (!try_form(settling, form))
        return false;
    const struct case_form first_form = form;
    const struct result first = settling->replay.result;
    form.compiler = asked ? asked : "nvcc";
    if (did_not_build(settling) && !first_form.compiler && !try_form(settling, form))
        return false;
    form.by_symbol = true;
    if (did_not_build(settling) && settling->captured.steps->signature.template_arguments.count &&
        !try_form(settling, form))
        return false;
    if (did_not_build(settling)) {
        settling->form = first_form;
        settling->replay.result = first;
    }
    return true;
}

/* If none passes, it is left with the first that compiled, or else with the first. */
static bool try_builds(struct settling *settling)
{
    const struct builds *builds = settling->request->builds;
    struct case_form best_form = {0};
    struct result best = {0};
    bool best_was_built = false;
    const bool rewrites = settling->request->ptx != NULL;
    if (!builds->count)
        return try_form(settling, (struct case_form){.is_automatic = rewrites, .is_literal = rewrites});
    for (size_t i = 0; i < builds->count; i++) {
        if (!try_build(settling, &builds->items[i]))
            return false;
        if (passes(settling))
            return true;
        if (!i || (!best_was_built && !did_not_build(settling))) {
            best_form = settling->form;
            best = settling->replay.result;
            best_was_built = !did_not_build(settling);
        }
    }
    settling->form = best_form;
    settling->replay.result = best;
    return true;
}

static bool refuse_unchanged(const struct captured_case *captured)
{
    error_write(captured->err, ERROR_ANSWER, "the launch changed no memory, so no variant could be checked");
    return error_hint(captured->err, "capture another launch with --launch");
}

static bool has_output(const struct captured_case *captured)
{
    for (size_t i = 0; i < captured->segment_count; i++)
        if (captured->segments[i].use.role != ROLE_IN)
            return true;
    return refuse_unchanged(captured);
}

static bool changed_memory(const struct captured_case *captured)
{
    for (size_t i = 0; i < captured->segment_count; i++)
        if (captured->segments[i].end_of_changes)
            return true;
    return false;
}

/* Poison can miss a read that leaves the output the same. If the program's own code then fails, all is kept.
 */
static bool find_final_form(struct settling *settling)
{
    if (!footprint_find(&settling->replay) || !has_output(&settling->captured) || !try_builds(settling))
        return false;
    const struct case_form form = settling->form;
    const struct result result = settling->replay.result;
    if (passes(settling))
        return true;
    if ((form.build || form.is_automatic) && !try_form(settling, as_captured))
        return false;
    if (passes(settling)) {
        settling->form = form;
        settling->replay.result = result;
        return true;
    }
    if (!changed_memory(&settling->captured)) /* with no poison, a variant that writes nothing would pass */
        return refuse_unchanged(&settling->captured);
    case_reset_uses(&settling->captured);
    texts_add(&settling->captured.warnings, settling->captured.arena,
              "the replay failed on only the memory that it seemed to use, so all that was saved is kept, "
              "and no output is poisoned");
    return try_builds(settling);
}

static void remove_code(const struct captured_case *captured)
{
    for (size_t i = 0; i < captured->job->step_count; i++) {
        unlink(arena_printf(captured->arena, "%s/%s.cubin", captured->folder, captured->steps[i].stem));
        unlink(arena_printf(captured->arena, "%s/%s.ptx", captured->folder, captured->steps[i].stem));
    }
}

static void describe_buffers(const struct captured_case *captured, struct case_report *report)
{
    struct texts managed = {0}, varying = {0};
    for (const struct segment *segment = captured->segments;
         segment < captured->segments + captured->segment_count; segment++) {
        report->buffers += segment->use.bytes > 0;
        report->bytes += segment->use.bytes;
        if (segment->use.bytes && segment->memory == MEMORY_MANAGED)
            texts_add(&managed, captured->arena, segment->name);
        if (segment->comparison)
            texts_add(&varying, captured->arena,
                      arena_printf(captured->arena, "%s got `%s`", segment->name, segment->comparison + 2));
    }
    if (managed.count)
        texts_add(&report->warnings, captured->arena,
                  arena_printf(captured->arena,
                               "%s was managed memory. It is re-run as device memory, so no paging is timed",
                               texts_join(&managed, captured->arena, ", ")));
    if (varying.count)
        texts_add(&report->warnings, captured->arena,
                  arena_printf(captured->arena,
                               "the output varies from run to run, so %s. That is a guess: check it",
                               texts_join(&varying, captured->arena, ", ")));
}

static bool finish(struct settling *settling)
{
    struct captured_case *captured = &settling->captured;
    struct case_report *report = settling->report;
    if (!fidelity_measure(&settling->replay, &report->fidelity))
        return false;
    const struct seen_shapes *shapes = settling->request->shapes;
    if (shapes && passes(settling) && !case_take_shapes(captured, shapes, settling->request->byte_limit))
        return false;
    report->rerun = settling->replay.result;
    report->warnings = captured->warnings;
    describe_buffers(captured, report);
    if (settling->form.build)
        remove_code(captured);
    const char *verdict =
        passes(settling) ? "Its baseline reproduced the program's output. Check each line marked GUESS."
                         : "Its baseline DID NOT REPRODUCE the program's output, and tuning will say why.";
    bool ok =
        case_write_space(captured, settling->form, verdict, &report->warnings) && case_trim_files(captured);
    if (passes(settling))
        texts_merge(&report->warnings, captured->arena, &settling->replay.warnings);
    report->space_name = case_space_name(captured);
    return ok;
}

static bool ignore_outputs(struct settling *settling)
{
    struct captured_case *captured = &settling->captured;
    for (struct segment *segment = captured->segments; segment < captured->segments + captured->segment_count;
         segment++)
        segment->comparison = arena_printf(captured->arena, ", max_mismatches: %" PRIu64, segment->bytes);
    return try_form(settling, as_captured);
}

static bool settle(struct settling *settling)
{
    const struct builds *builds = settling->request->builds;
    if (!replay_as_captured(settling) || !allow_for_variation(settling))
        return false;
    settling->report->binary_reproduces = passes(settling);
    if (passes(settling))
        return find_final_form(settling) && finish(settling);
    if (builds->count)
        settling->form = (struct case_form){
            .build = builds->items,
            .compiler = builds->items->code.outline.needs_nvcc ? "nvcc" : builds->request.compiler};
    return may_be_mended(settling) && (!settling->request->is_for_timing || ignore_outputs(settling)) &&
           finish(settling);
}

static bool prepare(struct settling *settling)
{
    struct captured_case *captured = &settling->captured;
    struct builds *builds = settling->request->builds;
    if (!case_take_code(captured) ||
        !builds_find(builds, captured->steps->signature.bare, captured->arena, captured->err))
        return false;
    captured->code = builds->count ? &builds->items->code : captured->code;
    return case_describe(captured) && case_divide(captured);
}

bool case_make(const struct case_request *request, struct arena *arena, struct case_report *report,
               struct error *err)
{
    const struct job *job = request->job;
    const struct host_code no_code = {.arena = arena};
    struct settling settling = {.request = request,
                                .report = report,
                                .captured = {.arena = arena,
                                             .job = job,
                                             .code = &no_code,
                                             .folder = request->folder,
                                             .ptx = request->ptx,
                                             .keys = request->keys,
                                             .err = err}};
    *report = (struct case_report){.kernel = signature_read(job->steps->name, arena).name,
                                   .launch = job->steps->launch};
    if (job->refusal.kind) {
        *err = job->refusal;
        return false;
    }
    if (!job->is_complete)
        return error_set(err, ERROR_ANSWER, "the program ended before its last launch did");
    struct session_settings settings = request->session;
    settings.jobs = COMPILERS;
    settling.replay = (struct replay){.captured = &settling.captured,
                                      .cupti = request->cupti,
                                      .session = session_new(request->context, &settings)};
    /* The worker makes its context while the files are prepared. */
    bool ok = session_open_gpu(settling.replay.session, (struct texts){0}, err) && prepare(&settling) &&
              settle(&settling);
    replay_close(&settling.replay);
    session_close(settling.replay.session);
    case_release_code(&settling.captured);
    return ok;
}
