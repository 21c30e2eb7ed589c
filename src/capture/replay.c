#include "capture/replay.h"

#include "capture/case_files.h"

enum { SEED = 1 }; /* as in a tuning with no --seed */

const char *case_space_name(const struct captured_case *captured)
{
    return arena_printf(captured->arena, "%s.yaml", captured->steps->stem);
}

bool case_write_space(struct captured_case *captured, struct case_form form, const char *verdict,
                      struct texts *warnings)
{
    struct buf text = {0};
    buf_printf(&text, "# Captured by gputune. %s\n", verdict);
    case_write_launch(captured, form, warnings, &text);
    case_write_data(captured, &text);
    buf_puts(&text, captured->keys ? captured->keys : "");
    bool ok = case_write_headers(captured) &&
              file_replace_unsynced(path_join(captured->arena, captured->folder, case_space_name(captured)),
                                    text.data, text.size, captured->err);
    buf_free(&text);
    return ok;
}

void replay_close(struct replay *replay)
{
    if (replay->shortlist.session)
        shortlist_close(&replay->shortlist);
    else
        session_close_compilers(replay->session);
    spec_free(replay->spec);
    replay->shortlist = (struct shortlist){0};
    replay->spec = NULL;
    replay->baseline = NULL;
}

/* Gives the baseline, which has failed if it does not compile; or null. */
static struct candidate *load(struct replay *replay, struct arena *arena, struct error *err)
{
    struct shortlist *shortlist = &replay->shortlist;
    shortlist->borrows_session = true;
    replay->spec =
        spec_open(path_join(arena, replay->captured->folder, case_space_name(replay->captured)), err);
    if (!replay->spec || !session_open_compilers(replay->session, replay->spec, NULL, 0, err) ||
        !shortlist_open(shortlist, replay->session, replay->spec, arena, err))
        return NULL;
    const struct value *values =
        space_values(shortlist->instance->space, shortlist->instance->baseline, arena);
    struct candidate *baseline =
        shortlist_set_reference(shortlist, values, SEED, err) ? shortlist_add(shortlist, values, err) : NULL;
    if (!baseline || !shortlist_compile(shortlist, err))
        return NULL;
    return baseline->trial.result.outcome != OUTCOME_OK || shortlist_load(shortlist, err) ? baseline : NULL;
}

static bool fail_with_error(struct replay *replay)
{
    struct error *err = replay->captured->err;
    result_write_failure(&replay->result, replay->captured->arena, OUTCOME_SKIPPED, "%s", err->message);
    return err->kind != ERROR_INTERRUPTED;
}

bool replay_load(struct replay *replay, struct case_form form)
{
    struct captured_case *captured = replay->captured;
    replay_close(replay);
    replay->warnings = (struct texts){0};
    if (!case_write_space(captured, form, "", &replay->warnings))
        return false;
    struct candidate *baseline = load(replay, captured->arena, captured->err);
    if (!baseline)
        return fail_with_error(replay);
    replay->result = baseline->trial.result;
    if (replay->result.outcome == OUTCOME_COMPILE_FAILED)
        replay->result.reason =
            arena_printf(captured->arena, "it does not compile: %s", replay->result.reason);
    replay->baseline = replay->result.outcome == OUTCOME_OK ? baseline : NULL;
    return true;
}

bool replay_check(struct replay *replay)
{
    if (!shortlist_enter(&replay->shortlist, replay->baseline, replay->captured->err))
        return fail_with_error(replay);
    replay->result = replay->baseline->trial.result;
    texts_merge(&replay->warnings, replay->captured->arena, &replay->shortlist.warnings);
    return true;
}

/* Events add a few microseconds, which matters only to a short kernel. If CUPTI fails, their time stands. */
static double time_without_floor(const struct replay *replay, bool is_warm, double time_ns, double floor_ns)
{
    enum { FLOORS_IN_A_LONG_KERNEL = 100 };
    const struct count_request request = {replay->baseline->variant.plans[0], replay->cupti, is_warm};
    double kernel_ns = 0;
    if (time_ns < FLOORS_IN_A_LONG_KERNEL * floor_ns)
        session_time_kernels(replay->session, &request, &kernel_ns, &(struct error){0});
    return kernel_ns > 0 ? kernel_ns : time_ns;
}

bool replay_time(struct replay *replay, struct replay_times *times)
{
    struct shortlist *shortlist = &replay->shortlist;
    struct race_reply reply = {0};
    for (int is_warm = 0; is_warm <= 1; is_warm++) {
        shortlist->races_warm = is_warm;
        reply = (struct race_reply){0};
        if (!shortlist_race(shortlist, &reply, replay->captured->err))
            return fail_with_error(replay);
        *(is_warm ? &times->warm_ns : &times->cold_ns) = shortlist_time_ns(shortlist, replay->baseline);
    }
    times->cold_kernel_ns = time_without_floor(replay, false, times->cold_ns, series_median(reply.empty));
    times->warm_kernel_ns = time_without_floor(replay, true, times->warm_ns, series_median(reply.empty));
    return true;
}

bool replay_trace(struct replay *replay, const struct segment *segment, struct trace_request request,
                  struct trace *trace, struct result *result)
{
    const struct workload *workload = replay->shortlist.instance->workloads;
    while (request.buffer + 1 < workload->buffer_count &&
           !text_equal(workload->buffers[request.buffer].name, segment->name))
        request.buffer++;
    request.plan = replay->baseline->variant.plans[0];
    *trace = (struct trace){.first_unwritten = segment->bytes};
    return shortlist_trace(&replay->shortlist, &request, trace, result, replay->captured->err);
}
