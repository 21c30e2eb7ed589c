#include "measure/python_reference.h"

#include "base/clock.h"
#include "base/embedded.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>

/* -c puts the working folder on Python's path, where a user's json.py would hide the real one. */
#define WITHOUT_WORKING_FOLDER "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))"

enum { POLL_MILLISECONDS = 50 };
/* Importing a framework, and its first call, can take far longer than a launch. */
static const uint64_t START_LIMIT_NS = 180 * SECOND_NS;

struct python_reference {
    struct python_setup setup;
    struct shared_memory memory;
    struct child child;
    bool has_answered; /* a call, in its present process */
};

struct python_reference *python_reference_new(const struct python_setup *setup, struct shared_memory *memory,
                                              struct error *err)
{
    struct python_reference *python = memory_new(1, sizeof *python);
    uint64_t bytes = 0;
    python->setup = *setup;
    for (const struct workload *workload = setup->workloads; workload < setup->workloads + setup->count;
         workload++)
        bytes = MAX(bytes, workload_reference_offset(workload, workload->buffer_count));
    if (!shared_memory_create(&python->memory, bytes, err)) {
        python_reference_free(python);
        return NULL;
    }
    *memory = python->memory;
    return python;
}

void python_reference_free(struct python_reference *python)
{
    if (!python)
        return;
    child_stop(&python->child);
    shared_memory_close(&python->memory);
    free(python);
}

/* Each answer is empty, or says what went wrong. */
static bool await_answer(struct python_reference *python, uint64_t limit_ns, struct arena *arena,
                         struct result *failure, struct error *err)
{
    const struct python_setup *setup = &python->setup;
    for (uint64_t start = clock_ns(); !channel_wait(python->child.channel, POLL_MILLISECONDS);) {
        setup->ticker.tick(setup->ticker.listener);
        if (!context_check(setup->context, err))
            return false;
        if (clock_ns() - start < limit_ns)
            continue;
        child_stop(&python->child);
        result_write_failure(failure, arena, OUTCOME_TIMED_OUT, "still running after %s",
                             format_duration((double)limit_ns).text);
        return true;
    }
    struct buf answer = {0};
    if (!channel_receive(python->child.channel, &(uint32_t){0}, &answer))
        result_write_failure(failure, arena, OUTCOME_CRASHED, "Python died (%s)",
                             child_stop(&python->child).text);
    else if (answer.size)
        result_write_failure(failure, arena, OUTCOME_LAUNCH_FAILED, "%s", answer.data);
    buf_free(&answer);
    return true;
}

static const char *find_python(const struct context *context, struct arena *arena, struct error *err)
{
    const char *name = getenv("GPUTUNE_PYTHON");
    if (!name || !*name)
        name = context->python_path ? context->python_path : "python3";
    const char *path = program_find(arena, name);
    if (!path) {
        error_write(err, ERROR_MACHINE, "the reference needs %s, which is not on PATH", name);
        error_write_hint(err, "GPUTUNE_PYTHON may name another Python");
    }
    return path;
}

static bool start(struct python_reference *python, struct python_function call, struct arena *arena,
                  struct error *err)
{
    const char *words[] = {find_python(python->setup.context, arena, err), "-c", WITHOUT_WORKING_FOLDER,
                           embedded_text("src/measure/reference_server.py"),
                           embedded_text("src/python/gputune/_reference.py")};
    struct result failure = {0};
    python->has_answered = false;
    if (!words[0] || !child_start_under(&python->child, &(struct texts){words, COUNT_OF(words)}, call.path,
                                        call.function, NULL, err))
        return false;
    channel_send_descriptor(python->child.channel, python->memory.descriptor);
    if (!await_answer(python, START_LIMIT_NS, arena, &failure, err))
        return false;
    if (failure.outcome == OUTCOME_OK)
        return true;
    error_write(err, ERROR_INPUT, "cannot load %s from %s: %s", call.function, call.path, failure.reason);
    return error_hint(err, "it runs in %s; GPUTUNE_PYTHON may name another Python", words[0]);
}

bool python_reference_call(void *self, size_t size, struct arena *arena, struct result *failure,
                           struct error *err)
{
    struct python_reference *python = self;
    const struct python_function call = python->setup.workloads[size].python;
    if (!python->child.pid && !start(python, call, arena, err))
        return false;
    const uint64_t limit_ns = MAX(python->setup.timeout_ns, python->has_answered ? 0 : START_LIMIT_NS);
    python->has_answered = true;
    channel_send(python->child.channel, 0,
                 &(struct buf){.data = (char *)call.arguments, .size = strlen(call.arguments)});
    return await_answer(python, limit_ns, arena, failure, err);
}
