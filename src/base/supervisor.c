#include "base/supervisor.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/wire.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_INTERVAL_MS = 20, BACKGROUND_NICENESS = 10, CANNOT_START = 126, KILLED_BY_SIGNAL = 128 };

int ending_signal(struct ending ending)
{
    const int number = ending.status - KILLED_BY_SIGNAL;
    return number > 0 && number < NSIG ? number : 0;
}

static void wire_command(struct wire *wire, struct shell_command *command)
{
    const char **texts[] = {&command->text, &command->folder, &command->input, &command->output,
                            &command->errors};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_text(wire, texts[i]);
    wire_texts(wire, &command->environment);
    WIRE(wire, command->limit_ns);
    WIRE(wire, command->is_background);
}

bool supervisor_start(struct child *supervisor, const struct context *context,
                      const struct shell_command *command, struct error *err)
{
    if (!child_start(supervisor, context->helper_path, SUPERVISOR_ROLE, NULL, err))
        return false;
    struct wire wire = {0};
    wire_command(&wire, (struct shell_command *)command);
    channel_send(supervisor->channel, 0, &wire.out); /* a failure shows when it is finished */
    buf_free(&wire.out);
    return true;
}

bool supervisor_has_ended(const struct child *supervisor, int wait_milliseconds)
{
    return channel_wait(supervisor->channel, wait_milliseconds);
}

bool supervisor_finish(struct child *supervisor, struct ending *ending, struct error *err)
{
    struct buf reply = {0};
    bool ok = channel_receive(supervisor->channel, &(uint32_t){0}, &reply) && reply.size == sizeof *ending;
    if (ok)
        memcpy(ending, reply.data, sizeof *ending);
    buf_free(&reply);
    struct short_text how = child_stop(supervisor);
    return ok || error_set(err, ERROR_MACHINE, "a helper process ended with %s", how.text);
}

void supervisor_stop(struct child *supervisor)
{
    child_dismiss(supervisor, 5 * SECOND_NS);
    child_stop(supervisor);
}

static bool redirect(int descriptor, const char *path, int flags)
{
    int opened = open(path, flags | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, descriptor) >= 0;
}

/* In a group of its own, so that a script's `kill 0` spares the helper. */
static void become(const struct shell_command *command, const sigset_t *mask)
{
    const int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (command->is_background)
        setpriority(PRIO_PROCESS, 0, BACKGROUND_NICENESS);
    for (size_t i = 0; i < command->environment.count; i++)
        putenv((char *)command->environment.items[i]);
    setenv("PWD", command->folder, 1);
    if (redirect(STDIN_FILENO, command->input, O_RDONLY) &&
        redirect(STDOUT_FILENO, command->output, writing) &&
        redirect(STDERR_FILENO, command->errors, writing) && chdir(command->folder) == 0)
        execl("/bin/sh", "sh", "-c", command->text, (char *)NULL);
    _exit(CANNOT_START);
}

static bool is_too_long(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > COMMAND_OUTPUT_LIMIT;
}

/* Returns when the shell ends, passes a limit, or is no longer wanted. */
static struct ending watch(const struct shell_command *command, pid_t shell, int child_signals)
{
    struct pollfd events[] = {{PARENT_CHANNEL, POLLIN, 0}, {child_signals, POLLIN, 0}};
    struct ending ending = {.status = CANNOT_START};
    struct signalfd_siginfo signal_taken;
    int status = 0;
    for (uint64_t start = clock_ns(); !ending.cause && !events[0].revents;) {
        poll(events, COUNT_OF(events), LOOK_INTERVAL_MS);
        while (read(child_signals, &signal_taken, sizeof signal_taken) > 0)
            continue;
        ending.wall_ns = clock_ns() - start;
        if (is_too_long(command->output) || is_too_long(command->errors)) {
            ending.cause = ENDED_BY_OUTPUT_LIMIT;
        } else if (waitpid(shell, &status, WNOHANG) == shell) {
            ending.status = WIFSIGNALED(status) ? KILLED_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
            break;
        } else if (ending.wall_ns > command->limit_ns) {
            ending.cause = ENDED_BY_TIME_LIMIT;
        }
    }
    return ending;
}

static bool is_our_child(const char *process, struct arena *arena)
{
    struct buf facts = {0};
    file_read(arena_printf(arena, "/proc/%s/stat", process), 4096, &facts, &(struct error){0});
    const char *name_end = strrchr(buf_text(&facts), ')'); /* the state and the parent follow */
    bool is_ours = name_end && strlen(name_end) > 4 && strtol(name_end + 4, NULL, 10) == getpid();
    buf_free(&facts);
    return is_ours;
}

static void kill_children(void)
{
    struct arena arena = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *item; processes && (item = readdir(processes));) {
        pid_t pid = (pid_t)strtol(item->d_name, NULL, 10);
        if (pid > 0 && is_our_child(item->d_name, &arena))
            kill(pid, SIGKILL);
    }
    if (processes)
        closedir(processes);
    arena_free(&arena);
}

/* Orphans come to this process, so killing its children until it has none ends all descendants. */
static void kill_descendants(pid_t shell)
{
    kill(-shell, SIGKILL);
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended)
            continue;
        kill_children();
        poll(NULL, 0, 1);
    }
}

void supervisor_serve(void)
{
    struct arena arena = {0};
    struct buf request = {0};
    struct shell_command command = {0};
    if (!channel_receive(PARENT_CHANNEL, &(uint32_t){0}, &request))
        return;
    struct wire wire = wire_reader(request.data, request.size, &arena);
    wire_command(&wire, &command);

    sigset_t child_ended, before;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t shell = fork();
    if (shell == 0)
        become(&command, &before);
    if (shell < 0)
        return;
    struct ending ending = watch(&command, shell, signalfd(-1, &child_ended, SFD_NONBLOCK));
    kill_descendants(shell);
    channel_send(PARENT_CHANNEL, 0, &(struct buf){(char *)&ending, sizeof ending, 0});
}
