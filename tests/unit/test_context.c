/* Helper processes and cancellation, as a library would use them. This program is its own helper. */
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"
#include "compile/compiler.h"
#include "compile/pool.h"
#include "unit.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ECHO_ROLE "--echo"
#define STARTED_MARK "TEST_STARTED_MARK"

static const char SELF[] = "/proc/self/exe";

static int echo(void)
{
    struct buf message = {0};
    child_follow_parent();
    for (uint32_t kind = 0; channel_receive(PARENT_CHANNEL, &kind, &message);)
        channel_send(PARENT_CHANNEL, kind, &message);
    buf_free(&message);
    return EXIT_SUCCESS;
}

/* A compiler that says that it has started, and then never answers. */
static int hang(void)
{
    child_follow_parent();
    file_replace_unsynced(getenv(STARTED_MARK), "", 0, &(struct error){0});
    sleep(120);
    return EXIT_FAILURE;
}

static bool answers(const struct child *child)
{
    struct buf reply = {0};
    uint32_t kind = 0;
    bool ok =
        channel_send(child->channel, 7, &(struct buf){0}) && channel_receive(child->channel, &kind, &reply);
    buf_free(&reply);
    return ok && kind == 7;
}

/* It waits for an answer, so the helper is following its parent before this thread ends. */
static void *start_echo(void *child)
{
    bool ok = child_start(child, SELF, ECHO_ROLE, NULL, &(struct error){0}) && answers(child);
    return ok ? child : NULL;
}

static void a_helper_outlives_the_thread_that_started_it(void **state)
{
    (void)state;
    struct child child = {0};
    pthread_t thread;
    void *started = NULL;
    assert_int_equal(pthread_create(&thread, NULL, start_echo, &child), 0);
    pthread_join(thread, &started);
    assert_non_null(started);
    /* A join returns a little before the thread's children are told. */
    assert_false(channel_wait(child.channel, 200));
    assert_true(answers(&child));
    child_stop(&child);
}

static bool has_children(void)
{
    return waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD;
}

static void a_cancelled_pool_is_quiet_only_once_its_compilers_are_gone(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct scratch folder = {0};
    struct error err = {0};
    struct context context = {.helper_path = SELF}, bystander = {.helper_path = SELF};
    assert_true(scratch_open(&folder, &arena, &err));
    const char *mark = path_join(&arena, folder.path, "started");
    setenv(STARTED_MARK, mark, 1);
    struct pool *pool = pool_new(&context, &(struct toolchain){0}, 1, 100 * SECOND_NS);
    const struct source source = {.name = "k.cu", .body = ""};
    struct job *running = pool_submit(pool, &(struct unit){.source = &source, .arch = 80});
    struct job *queued = pool_submit(pool, &(struct unit){.source = &source, .arch = 90});
    uint64_t seen = 0;
    while (!file_exists(mark))
        assert_true(pool_wait(pool, &seen, &err));
    assert_true(has_children());

    context_cancel(&context, 1);
    pool_quieten(pool);
    assert_false(has_children());
    assert_false(pool_wait(pool, &seen, &err));
    assert_int_equal(err.kind, ERROR_INTERRUPTED);
    assert_true(context_check(&bystander, &err));

    pool_release(pool, running);
    pool_release(pool, queued);
    pool_free(pool);
    scratch_close(&folder);
    arena_free(&arena);
}

static void only_the_same_reason_resumes(void **state)
{
    (void)state;
    struct context context = {0};
    struct error err;
    context_cancel(&context, 15);
    assert_false(context_resume(&context, 2) || context_check(&context, &err));
    assert_true(context_resume(&context, 15) && context_check(&context, &err));
}

int main(int count, char **arguments)
{
    if (count == 2 && text_equal(arguments[1], ECHO_ROLE))
        return echo();
    if (count == 2 && text_equal(arguments[1], COMPILER_ROLE))
        return hang();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_helper_outlives_the_thread_that_started_it),
        cmocka_unit_test(a_cancelled_pool_is_quiet_only_once_its_compilers_are_gone),
        cmocka_unit_test(only_the_same_reason_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
