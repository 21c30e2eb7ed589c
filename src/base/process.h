/* Helper processes, which answer messages, and other programs. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/text.h"

#include <sys/types.h>

/* Where a helper finds the channel to its parent: its standard input, which a launcher passes on too. */
enum { PARENT_CHANNEL = 0 };

/* Zero-initialised, it is not running. */
struct child {
    pid_t pid;
    int channel;
    bool was_killed; /* after child_stop: a signal ended it that no fault of its own raises */
};

/* Runs the helper as `gputune ROLE`, with `environment` ("NAME=value", may be null) overriding ours. */
bool child_start(struct child *child, const char *helper_path, const char *role,
                 const struct texts *environment, struct error *err);
/* The same under another program, such as a debugger. `launcher` has its path and its options. */
bool child_start_under(struct child *child, const struct texts *launcher, const char *helper_path,
                       const char *role, const struct texts *environment, struct error *err);
/* Tells it that no more will come, and gives it this long to end by itself. Stop it afterwards. */
void child_dismiss(struct child *child, uint64_t time_ns);
/* Kills it and all that it started, and waits. Says how it had ended, as in "signal 11". */
struct short_text child_stop(struct child *child);
/* A helper's first call. It then ends with its parent process, whichever thread started it. */
void child_follow_parent(void);

bool channel_send(int channel, uint32_t kind, const struct buf *payload);
/* True once a message, or the peer's end, is waiting. */
bool channel_wait(int channel, int milliseconds);
/* Replaces `payload`. False when the peer is gone. */
bool channel_receive(int channel, uint32_t *kind, struct buf *payload);
/* A file descriptor goes between two messages. The receiver gets its own, or -1 if the peer is gone. */
bool channel_send_descriptor(int channel, int descriptor);
int channel_receive_descriptor(int channel);

/*
 * Runs a program from PATH, with no shell, and gives its exit status, or 128 plus its signal. Its output
 * and errors are appended to `output`, and it gets no input; if that is null, it shares our standard streams.
 */
bool program_run(const struct texts *arguments, const struct texts *environment, struct buf *output,
                 int *status, struct error *err);
/* The same, with this as its working folder. */
bool program_run_in(const char *folder, const struct texts *arguments, const struct texts *environment,
                    struct buf *output, int *status, struct error *err);
/* It shares our input and standard error, and its output goes there too. */
bool program_run_aside(const struct texts *arguments, const struct texts *environment, int *status,
                       struct error *err);
/* Ours, with these overriding it; they may be null. It ends with null. */
char **environment_with(struct arena *arena, const struct texts *overrides) NEVER_NULL;
/* Null if it is not on PATH. */
const char *program_find(struct arena *arena, const char *name);

#endif
