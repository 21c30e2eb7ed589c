/* The library that the driver loads into a user's program, by CUDA_INJECTION64_PATH. */
#include "inject/library/inject.h"
#include "cuda/cupti.h"
#include "inject/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, FLUSH_INTERVAL_US = 100000 };

__attribute__((visibility("default"))) int InitializeInjection(void);

static struct cupti cupti;
static char log_path[PATH_MAX];
static pid_t owner;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool finished;

/* The file is opened each time: the program may close descriptors that it does not know. */
void record(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log >= 0 && write(log, text, (size_t)length + 1) < 0)
        log_path[0] = '\0';
    if (log >= 0)
        close(log);
    free(text);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *record_limit = 0;
}

static void record_jit(uint8_t *buffer, size_t used)
{
    for (const uint32_t *kind = NULL; cupti.next_record(buffer, used, &kind) == 0;) {
        const struct cupti_jit *jit = (const struct cupti_jit *)kind;
        if (*kind == CUPTI_KIND_JIT)
            record("%s=%llu",
                   jit->operation == CUPTI_JIT_COMPILE      ? "compile"
                   : jit->operation == CUPTI_JIT_CACHE_LOAD ? "load"
                                                            : "store",
                   (unsigned long long)(jit->end > jit->start && jit->start ? jit->end - jit->start : 0));
    }
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    record_jit(buffer, used);
    record_kernels(&cupti, buffer, used);
    free(buffer);
}

static int record_object(struct dl_phdr_info *object, size_t size, void *loads_seen)
{
    (void)size;
    char path[PATH_MAX];
    if (object->dlpi_adds == *(unsigned long long *)loads_seen)
        return 1;
    if (realpath(object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe", path))
        record("file=%s", path);
    ((unsigned long long *)loads_seen)[1] = object->dlpi_adds;
    return 0;
}

static void flush(bool last)
{
    static unsigned long long loads[2]; /* as of the last listing, and of this one */
    if (getpid() != owner)              /* a forked child has no CUDA state of its own */
        return;
    pthread_mutex_lock(&flushing);
    if (!finished) {
        cupti.flush(last ? CUPTI_FLUSH_FORCED : 0);
        dl_iterate_phdr(record_object, loads);
        loads[0] = loads[1];
    }
    if (last)
        record("finished=1");
    finished |= last;
    pthread_mutex_unlock(&flushing);
}

static void flush_at_exit(void)
{
    flush(true);
}

/* So that a program that is killed, or leaves by _exit, has still reported nearly all. */
static void *flush_now_and_then(void *unused)
{
    for (;;) {
        usleep(FLUSH_INTERVAL_US);
        flush(false);
    }
    return unused;
}

/* The thread must take none of the program's signals. */
static void start_flusher(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, flush_now_and_then, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int InitializeInjection(void)
{
    static const char *const watched[] = {"CUDA_CACHE_DISABLE", "CUDA_CACHE_PATH", "CUDA_CACHE_MAXSIZE",
                                          "CUDA_FORCE_PTX_JIT", "HOME"};
    const char *folder = getenv(INJECTION_FOLDER), *library = getenv(INJECTION_CUPTI);
    if (!folder || !library || owner)
        return 1;
    owner = getpid();
    snprintf(log_path, sizeof log_path, "%s/%d" INJECTION_LOG_EXTENSION, folder, (int)owner);
    record("started=1");
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        if (getenv(watched[i]))
            record("%s=%s", watched[i], getenv(watched[i]));
    struct error err;
    const char *kernel = getenv(INJECTION_KERNEL);
    if (!cupti_start(&cupti, library, kernel ? CUPTI_KIND_KERNEL : CUPTI_KIND_JIT, give_buffer, take_buffer,
                     &err) ||
        (kernel && *kernel && !capture_start(&cupti, &err))) {
        record("failure=%s", err.message);
        return 1;
    }
    atexit(flush_at_exit);
    start_flusher();
    return 1;
}
