#include "base/handover.h"

#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static sighandler_t inherited_handler;

void handover_ignore_size_signal(void)
{
    inherited_handler = signal(SIGXFSZ, SIG_IGN);
}

bool handover_become(const struct texts *command, const struct texts *environment, struct error *err)
{
    struct arena arena = {0};
    char **words = memcpy(arena_new(&arena, command->count + 1, sizeof *words), command->items,
                          command->count * sizeof *words);
    signal(SIGXFSZ, inherited_handler);
    execvpe(words[0], words, environment_with(&arena, environment));
    error_write_errno(err, "cannot run %s", words[0]);
    arena_free(&arena);
    return false;
}

/* The terminal's signals reach the program by themselves, and so do those that it sends its own group. */
static int relay_signals(pid_t program, const sigset_t *relayed)
{
    int status = 0;
    siginfo_t heard;
    while (waitpid(program, &status, WNOHANG) == 0)
        if (sigwaitinfo(relayed, &heard) > 0 && heard.si_code <= SI_USER && heard.si_pid != program)
            kill(program, heard.si_signo);
    return status;
}

bool handover_wait(const struct texts *command, const struct texts *environment, int *status,
                   struct error *err)
{
    static const int stopping[] = {SIGTSTP, SIGTTIN, SIGTTOU}; /* a shell must see this process stop too */
    sigset_t relayed, before;
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_errno(err, "cannot run %s", command->items[0]);
    sigfillset(&relayed);
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        sigdelset(&relayed, stopping[i]);
    sigprocmask(SIG_BLOCK, &relayed, &before);
    const sighandler_t child_handler = signal(SIGCHLD, SIG_DFL);
    const pid_t program = fork();
    if (program == 0) {
        signal(SIGCHLD, child_handler);
        sigprocmask(SIG_SETMASK, &before, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        handover_become(command, environment, err);
        _exit(write(report[1], err, sizeof *err) > 0);
    }
    if (program < 0)
        error_write_errno(err, "cannot run %s", command->items[0]);
    close(report[1]);
    const bool has_started = program > 0 && read(report[0], err, sizeof *err) == 0;
    close(report[0]);
    if (program > 0)
        *status = relay_signals(program, &relayed);
    return has_started;
}

void handover_end_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* the program's is the core to keep */
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    _exit(WEXITSTATUS(status));
}
