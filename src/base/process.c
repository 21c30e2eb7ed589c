#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct frame {
    uint64_t kind, size;
};

char **environment_with(struct arena *arena, const struct texts *overrides)
{
    struct texts all = {0};
    size_t override_count = overrides ? overrides->count : 0;
    for (char **entry = environ; *entry; entry++) {
        bool overridden = false;
        for (size_t i = 0; i < override_count; i++)
            overridden |= strncmp(*entry, overrides->items[i], strcspn(*entry, "=") + 1) == 0;
        if (!overridden)
            texts_add(&all, arena, *entry);
    }
    for (size_t i = 0; i < override_count; i++)
        texts_add(&all, arena, overrides->items[i]);
    texts_add(&all, arena, NULL);
    return (char **)all.items;
}

static int wait_for(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool child_start(struct child *child, const char *helper_path, const char *role,
                 const struct texts *environment, struct error *err)
{
    return child_start_under(child, &(struct texts){0}, helper_path, role, environment, err);
}

bool child_start_under(struct child *child, const struct texts *launcher, const char *helper_path,
                       const char *role, const struct texts *environment, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot start a helper process");

    /* A kernel's printf and assert output must not mix with ours. */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], PARENT_CHANNEL);
    if (!getenv("GPUTUNE_DEBUG"))
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    /* In a group of its own it misses the terminal's Ctrl-C, which would look like a variant's crash. */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none); /* a library's caller may have blocked SIGHUP */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    struct arena arena = {0};
    struct texts arguments = {0};
    for (size_t i = 0; i < launcher->count; i++)
        texts_add(&arguments, &arena, launcher->items[i]);
    /* The helper's path may be a link that means another program in the launcher's process. */
    texts_add(&arguments, &arena, launcher->count ? path_absolute(&arena, helper_path) : "gputune");
    texts_add(&arguments, &arena, role);
    texts_add(&arguments, &arena, NULL);
    int failure = posix_spawn(&child->pid, launcher->count ? launcher->items[0] : helper_path, &actions,
                              &attributes, (char **)arguments.items, environment_with(&arena, environment));
    arena_free(&arena);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    child->channel = ends[0];
    if (!failure)
        return true;
    close(ends[0]);
    child->pid = 0;
    return error_set(err, ERROR_MACHINE, "cannot start a helper process: %s", strerror(failure));
}

void child_dismiss(struct child *child, uint64_t time_ns)
{
    if (!child->pid)
        return;
    shutdown(child->channel, SHUT_WR);
    siginfo_t ended = {0};
    for (uint64_t start = clock_ns(); !ended.si_pid && clock_ns() - start < time_ns; poll(NULL, 0, 5))
        waitid(P_PID, (id_t)child->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
}

struct short_text child_stop(struct child *child)
{
    struct short_text ending = {""};
    if (!child->pid)
        return ending;
    kill(-child->pid, SIGKILL);
    int status = wait_for(child->pid);
    close(child->channel);
    child->pid = 0;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->was_killed = number == SIGKILL || number == SIGTERM || number == SIGINT;
    if (WIFSIGNALED(status))
        snprintf(ending.text, sizeof ending.text, "signal %d", WTERMSIG(status));
    else
        snprintf(ending.text, sizeof ending.text, "exit status %d", WEXITSTATUS(status));
    return ending;
}

/* Set only in a helper, for its signal handler. */
static pid_t parent_process;

/* Linux also sends the parent-death signal when just the thread that started this process ends. Another
 * thread of the parent then adopts it, so its parent's id stays the same. */
static void end_if_orphaned(int number)
{
    (void)number;
    if (getppid() == parent_process)
        return;
    kill(-getpid(), SIGKILL);
    _exit(EXIT_FAILURE);
}

void child_follow_parent(void)
{
    /* A signal that can be caught, so that a running nvcc ends too. */
    parent_process = getppid();
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = end_if_orphaned, .sa_flags = SA_RESTART}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    prctl(PR_SET_NAME, "gputune");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct pollfd parent = {.fd = PARENT_CHANNEL};
    if (poll(&parent, 1, 0) != 0) /* it died before the signal was armed */
        _exit(EXIT_FAILURE);
}

static bool transfer(int channel, char *bytes, size_t size, bool sending)
{
    while (size) {
        ssize_t moved = sending ? send(channel, bytes, size, MSG_NOSIGNAL) : recv(channel, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool channel_send(int channel, uint32_t kind, const struct buf *payload)
{
    struct frame frame = {kind, payload->size};
    return transfer(channel, (char *)&frame, sizeof frame, true) &&
           transfer(channel, payload->data, payload->size, true);
}

bool channel_wait(int channel, int milliseconds)
{
    struct pollfd peer = {.fd = channel, .events = POLLIN};
    return poll(&peer, 1, milliseconds) > 0;
}

bool channel_receive(int channel, uint32_t *kind, struct buf *payload)
{
    struct frame frame = {0};
    buf_truncate(payload, 0);
    if (!transfer(channel, (char *)&frame, sizeof frame, false))
        return false;
    *kind = (uint32_t)frame.kind;
    return transfer(channel, buf_extend(payload, frame.size), frame.size, false);
}

/* The descriptor travels with one byte of data. */
static bool transfer_descriptor(int channel, int *descriptor, bool sending)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), descriptor, sizeof *descriptor);
    ssize_t moved = TEMP_FAILURE_RETRY(sending ? sendmsg(channel, &message, MSG_NOSIGNAL)
                                               : recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
    memcpy(descriptor, CMSG_DATA(&control.header), sizeof *descriptor);
    return moved == 1;
}

bool channel_send_descriptor(int channel, int descriptor)
{
    return transfer_descriptor(channel, &descriptor, true);
}

int channel_receive_descriptor(int channel)
{
    int descriptor = -1;
    transfer_descriptor(channel, &descriptor, false);
    return descriptor;
}

static void drain(int descriptor, struct buf *output)
{
    char chunk[4096];
    for (ssize_t got; (got = read(descriptor, chunk, sizeof chunk)) > 0;)
        buf_add(output, chunk, (size_t)got);
}

static bool run_program(const char *folder, const struct texts *arguments, const struct texts *environment,
                        struct buf *output, bool is_aside, int *status, struct error *err)
{
    int ends[2] = {-1, -1};
    if (output && pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(err, "cannot run %s", arguments->items[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    if (is_aside)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (output) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    }
    struct arena arena = {0};
    char **list = arena_new(&arena, arguments->count + 1, sizeof *list);
    memcpy(list, arguments->items, arguments->count * sizeof *list);
    /* We ignore this signal, and the program must not inherit that. */
    posix_spawnattr_t attributes;
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t pid = 0;
    int failure =
        posix_spawnp(&pid, list[0], &actions, &attributes, list, environment_with(&arena, environment));
    arena_free(&arena);
    posix_spawn_file_actions_destroy(&actions);
    if (output) {
        close(ends[1]);
        drain(ends[0], output);
        close(ends[0]);
    }
    errno = failure;
    if (failure)
        return error_errno(err, "cannot run %s", arguments->items[0]);
    int ending = wait_for(pid);
    *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    return true;
}

bool program_run(const struct texts *arguments, const struct texts *environment, struct buf *output,
                 int *status, struct error *err)
{
    return run_program(NULL, arguments, environment, output, false, status, err);
}

bool program_run_in(const char *folder, const struct texts *arguments, const struct texts *environment,
                    struct buf *output, int *status, struct error *err)
{
    return run_program(folder, arguments, environment, output, false, status, err);
}

bool program_run_aside(const struct texts *arguments, const struct texts *environment, int *status,
                       struct error *err)
{
    return run_program(NULL, arguments, environment, NULL, true, status, err);
}

const char *program_find(struct arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return name;
    const char *variable = getenv("PATH");
    char *folders = arena_text(arena, variable ? variable : ""), *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest)) {
        const char *path = arena_printf(arena, "%s/%s", folder, name);
        if (file_is_regular(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}
