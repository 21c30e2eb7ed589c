/*
 * libgputune tunes a CUDA kernel on your own data, and launches the winner. docs/library.md is the manual.
 *
 *     gputune_kernel *blur;
 *     gputune_error error;
 *     gputune_open(&blur, "blur.yaml", NULL, &error);
 *     gputune_tune(blur, sizes, arguments, NULL, &error);
 *     gputune_launch(blur, sizes, arguments, stream, &error);
 *     gputune_close(blur);
 *
 * Any thread may call these functions, on the same kernel too. They use the thread's current CUDA context.
 * They never print, exit or handle a signal, except that they abort if the host's memory runs out.
 */
#ifndef GPUTUNE_H
#define GPUTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The first four are also the exit codes of the gputune command. */
typedef enum gputune_status {
    GPUTUNE_OK = 0,
    GPUTUNE_NO_WINNER = 1,   /* no variant passed, or no stored winner is valid for this call */
    GPUTUNE_BAD_INPUT = 2,   /* the space, the options or the arguments are wrong */
    GPUTUNE_MACHINE = 3,     /* the machine lacks something, or CUDA failed */
    GPUTUNE_INTERRUPTED = 4, /* the progress function asked to stop */
} gputune_status;

/* A function that fails fills this in. You may pass null in its place. */
typedef struct gputune_error {
    gputune_status status;
    char message[1536];
    char hint[1024]; /* what to try next; may be empty */
} gputune_error;

/* Called on the tuning thread, several times a second. `text` is as in "12/64 variants, ETA 2 s, best 31 us".
 * A result other than zero stops the tuning. */
typedef int gputune_progress_function(void *user, double fraction, const char *text);

/* Writes the right outputs, on the tuning thread. `arguments` is like your own, but its buffers are copies on
 * the GPU that hold one kind of check data. If it cannot, it returns other than zero and may write
 * `error->message`; GPUTUNE_INTERRUPTED also stops the tuning. */
typedef int gputune_reference_function(void *user, void *const *arguments, gputune_error *error);

/* Zero it first: a member that is zero or null has its default. gputune_open copies what it points to. */
typedef struct gputune_options {
    const char *db;         /* the store; otherwise $GPUTUNE_DB, or gputune.db in the current folder */
    const char *const *set; /* each as for --set, such as "real=float64"; ends with null */
    const char *strategy;   /* as for --strategy */
    double budget_s;        /* for the search; 60 */
    double timeout_s;       /* for one launch of a variant; 10 */
    uint32_t max_evals;     /* the most variants to try; no limit */
    uint32_t jobs;          /* compiler processes; one for each core */
    int warm_l2;            /* as --l2 warm */
    int replace;            /* as --replace */
    const char *program;    /* the gputune command, which tuning starts as its helper */
    gputune_progress_function *progress;
    gputune_reference_function *reference; /* takes the place of the space's own */
    const char *reference_name; /* is stored with the results; change it when the function changes */
    void *user;                 /* is passed to those two functions */
    const char *timing;         /* as for --timing */
    const char *objective;      /* as for --objective */
    void *reserved[14];
} gputune_options;

/* Later releases may add members at the end. */
typedef struct gputune_result {
    const char *parameters; /* the winner's, as in "BLOCK=256 ITEMS=4"; null if no variant passed */
    double time_us;
    double speedup; /* over the baseline; zero if that failed */
    const char *const *warnings;
    size_t warning_count;
    const char *summary; /* the text that gputune tune prints */
    const char *json;    /* the run, as gputune tune --json gives it */
} gputune_result;

typedef struct gputune_kernel gputune_kernel;

/* As in "0.2.0". */
const char *gputune_version(void);

/* Reads a space file, or a built-in by its name, with its sources. It needs no GPU. `options` may be null. On
 * failure, `*kernel` is null. */
gputune_status gputune_open(gputune_kernel **kernel, const char *space, const gputune_options *options,
                            gputune_error *error);

/* Takes null. No other call on the kernel may be in progress. Queued launches and captured graphs stay valid.
 */
void gputune_close(gputune_kernel *kernel);

/*
 * The next two take a call:
 *
 *   sizes      A value for each problem entry that is an integer, in the space file's order; or null for the
 *              file's own.
 *   arguments  As for cuLaunchKernel: the address of each of the space file's `arguments`, in order.
 *              Give null for scratch, and for a value that the space file should supply.
 */

/*
 * Waits for the context's work, tunes on a copy of the data, and saves the run in the store. Your data is
 * only read. Variants run in another process, so none can harm your context. One tuning runs at a time, and
 * others wait for it.
 *
 * `result` may be null. Otherwise it gets a result to free, even if no variant passed; or null after an
 * error.
 */
gputune_status gputune_tune(gputune_kernel *kernel, const int64_t *sizes, void *const *arguments,
                            gputune_result **result, gputune_error *error);

/* Takes null. */
void gputune_result_free(gputune_result *result);

/* Queues the stored winner for these sizes, or else the nearest that is valid. It never tunes or compiles.
 * `stream` is a CUstream or a cudaStream_t, and may be recording a graph. */
gputune_status gputune_launch(gputune_kernel *kernel, const int64_t *sizes, void *const *arguments,
                              void *stream, gputune_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
