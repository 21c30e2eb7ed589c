#include "measure/sanitizer.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 16 << 20, LAUNCH_LIMIT_S = 120 };

static const struct tool {
    const char *name;
    const char *finding; /* how its first line about a fault starts */
} tools[SANITIZER_TOOL_COUNT] = {
    {"memcheck", "========= Invalid "},
    {"racecheck", "========= Error: Race "},
    {"initcheck", "========= Uninitialized __global__ "},
};

/* What one process under one tool showed. Both are null if all went well. */
struct tool_report {
    const char *fault, *trouble;
};

static const char *find_program(struct arena *arena)
{
    const char *found = program_find(arena, SANITIZER_NAME);
    const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (size_t i = 0; !found && i < COUNT_OF(toolkits); i++) {
        const char *path = toolkits[i] ? arena_printf(arena, "%s/bin/compute-sanitizer", toolkits[i]) : "";
        found = file_is_regular(path) ? path : NULL;
    }
    return found;
}

/* A finding's first two lines say what happened, and where. */
static const char *read_finding(const char *log, const struct tool *tool, struct arena *arena)
{
    const char *line = strstr(log, tool->finding);
    struct texts lines = {0};
    while (line && *line && lines.count < 2) {
        line += strspn(line, "= ");
        size_t length = strcspn(line, "\n");
        texts_add(&lines, arena, text_trim(arena, line, length));
        line += length + (line[length] != '\0');
    }
    return lines.count ? texts_join(&lines, arena, " ") : NULL;
}

/* The tool's own error, such as that it does not support the device, says more than the worker's end does. */
static const char *read_complaint(const char *log, const char *otherwise, struct arena *arena)
{
    static const char mark[] = "========= Error: ";
    const char *line = strstr(log, mark);
    return line ? text_trim(arena, line + strlen(mark), strcspn(line + strlen(mark), "\n"))
                : arena_text(arena, otherwise);
}

static struct texts command_for(const char *program, const struct tool *tool, const char *log_path,
                                struct arena *arena)
{
    /* The padding keeps an overrun from landing in the next buffer. */
    const char *words[] = {
        program, "--tool",           tool->name, "--log-file",          log_path, "--print-limit",
        "4",     "--show-backtrace", "no",       "--report-api-errors", "no",     "--padding",
        "256"};
    size_t count = COUNT_OF(words) - (tool == &tools[0] ? 0 : 2);
    return (struct texts){arena_copy(arena, words, sizeof words), count};
}

static bool run_tool(const struct checker_setup *setup, const struct tool *tool,
                     const struct bare_request *requests, size_t count, struct tool_report *report,
                     struct error *err)
{
    struct arena *arena = setup->arena;
    const char *program = find_program(arena);
    struct scratch scratch = {0};
    struct result result = {0};
    struct buf log = {0};
    *report = (struct tool_report){
        .trouble = "compute-sanitizer is not installed. It comes with the CUDA toolkit; put it on PATH"};
    if (!program)
        return true;
    if (!scratch_open(&scratch, arena, err))
        return false;
    const char *log_path = path_join(arena, scratch.path, "log");
    bool ran = session_launch_under(setup->session, command_for(program, tool, log_path, arena),
                                    LAUNCH_LIMIT_S * SECOND_NS, requests, count, arena, &result, err);
    file_read(log_path, LOG_LIMIT, &log, &(struct error){0});
    *report = (struct tool_report){.fault = read_finding(buf_text(&log), tool, arena)};
    if (!ran || result.outcome != OUTCOME_OK)
        report->trouble = read_complaint(buf_text(&log), ran ? result.reason : err->message, arena);
    else if (!strstr(buf_text(&log), " SUMMARY: "))
        report->trouble = "compute-sanitizer wrote no report";
    buf_free(&log);
    scratch_close(&scratch);
    return ran || err->kind != ERROR_INTERRUPTED;
}

/* A process takes seconds to start, so all share one. Only if that finds a fault does each get its own. */
static bool judge(struct sanitizer *sanitizer, const struct checker_setup *setup, size_t tool,
                  const struct bare_request *requests, struct result *const *results, size_t count,
                  struct error *err)
{
    struct tool_report report;
    if (!run_tool(setup, &tools[tool], requests, count, &report, err))
        return false;
    if (!report.fault) {
        sanitizer->troubles[tool] = report.trouble;
        return true;
    }
    if (count == 1)
        result_write_failure(results[0], setup->arena, OUTCOME_WRONG, SANITIZER_NAME "'s %s: %s",
                             tools[tool].name, report.fault);
    for (size_t i = 0; count > 1 && i < count; i++)
        if (!judge(sanitizer, setup, tool, &requests[i], &results[i], 1, err))
            return false;
    return true;
}

bool sanitizer_check(struct sanitizer *sanitizer, const struct checker_setup *setup,
                     struct candidate *const *candidates, struct result *results, size_t count,
                     struct error *err)
{
    const struct load_request data = {setup->workloads, setup->instance->size_count, .seed = setup->seed};
    struct bare_request *requests = arena_new(setup->arena, count, sizeof *requests);
    struct result **pending = arena_new(setup->arena, count, sizeof(void *));
    if (!session_load_helpers(setup->session, err))
        return false;
    sanitizer->has_run = true;
    for (size_t tool = 0; tool < SANITIZER_TOOL_COUNT; tool++) {
        size_t pending_count = 0;
        for (size_t i = 0; i < count; i++) {
            if (results[i].outcome != OUTCOME_OK ||
                map_find(&sanitizer->passed, candidates[i]->trial.result.execution, NULL))
                continue;
            requests[pending_count] = (struct bare_request){data, candidates[i]->variant};
            pending[pending_count++] = &results[i];
        }
        if (pending_count && !sanitizer->troubles[tool] &&
            !judge(sanitizer, setup, tool, requests, pending, pending_count, err))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (results[i].outcome == OUTCOME_OK)
            map_add(&sanitizer->passed, candidates[i]->trial.result.execution);
    return true;
}

void sanitizer_report(const struct sanitizer *sanitizer, struct arena *arena, struct texts *checked_on,
                      struct texts *warnings)
{
    struct texts failed = {0}, troubles = {0};
    for (size_t tool = 0; sanitizer->has_run && tool < SANITIZER_TOOL_COUNT; tool++) {
        texts_add_once(sanitizer->troubles[tool] ? &failed : checked_on, arena, tools[tool].name);
        if (sanitizer->troubles[tool])
            texts_add_once(&troubles, arena, sanitizer->troubles[tool]);
    }
    if (failed.count)
        texts_add_once(warnings, arena,
                       arena_printf(arena, "--sanitize could not run %s: %s",
                                    texts_join(&failed, arena, ", "), texts_join(&troubles, arena, "; ")));
}

bool sanitizer_had_trouble(const struct sanitizer *sanitizer)
{
    for (size_t tool = 0; tool < SANITIZER_TOOL_COUNT; tool++)
        if (sanitizer->troubles[tool])
            return true;
    return false;
}

void sanitizer_free(struct sanitizer *sanitizer)
{
    map_free(&sanitizer->passed);
}
