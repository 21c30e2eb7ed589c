/* The library that the driver loads into a user's program, by CUDA_INJECTION64_PATH. */
#include "base/memory.h"
#include "inject/library/activity.h"
#include "inject/library/calls.h"
#include "inject/library/jobs.h"
#include "inject/library/log.h"
#include "inject/library/shapes.h"
#include "inject/protocol.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, FLUSH_INTERVAL_US = 100000 };

__attribute__((visibility("default"))) int InitializeInjection(void);

static struct cupti cupti;
static pid_t owner;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool finished;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *record_limit = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    activity_log(buffer, used);
    free(buffer);
}

/* How many objects the dynamic linker has loaded. */
struct load_counts {
    unsigned long long listed, latest;
};

/* Lists the program's files, unless none has been loaded since they were last listed. */
static int log_loaded_file(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct load_counts *loads = context;
    char path[PATH_MAX];
    if (object->dlpi_adds == loads->listed)
        return 1;
    if (realpath(object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe", path))
        log_record("file=%s", path);
    loads->latest = object->dlpi_adds;
    return 0;
}

static void flush(bool last)
{
    static struct load_counts loads;
    if (getpid() != owner) /* a forked child has no CUDA state of its own */
        return;
    pthread_mutex_lock(&flushing);
    if (!finished) {
        cupti.flush(last ? CUPTI_FLUSH_FORCED : 0);
        dl_iterate_phdr(log_loaded_file, &loads);
        loads.listed = loads.latest;
    }
    if (last)
        log_record("finished=1");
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

static void log_environment(void)
{
    static const char *const names[] = {"CUDA_CACHE_DISABLE", "CUDA_CACHE_PATH", "CUDA_CACHE_MAXSIZE",
                                        "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",  "HOME"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            log_record("%s=%s", names[i], getenv(names[i]));
}

static bool start_watching(const char *library, struct error *err)
{
    const char *asked = getenv(INJECTION_WATCH);
    const unsigned watched = asked ? (unsigned)strtoul(asked, NULL, 10) : WATCH_JIT;
    activity_start(&cupti, watched);
    if (!cupti_start(&cupti, library, watched & WATCH_JIT ? CUPTI_KIND_JIT : CUPTI_KIND_KERNEL, give_buffer,
                     take_buffer, err))
        return false;
    if (watched & WATCH_JIT) /* which kernels ran says which files are to blame */
        cupti.enable(CUPTI_KIND_KERNEL);
    if (watched & WATCH_COPIES) {
        cupti.enable(CUPTI_KIND_COPY);
        cupti.enable(CUPTI_KIND_MEMSET);
    }
    shapes_start();
    enum purpose purpose = jobs_start() ? PURPOSE_CAPTURE : PURPOSE_NONE;
    if (watched & WATCH_RESULTS)
        purpose = PURPOSE_CHECK;
    return !(watched & WATCH_KERNELS) ||
           ((purpose == PURPOSE_NONE || inspector_open(err)) && calls_listen(&cupti, purpose, err));
}

/* It always reports success to the driver, so that the program runs even if it cannot be watched. */
int InitializeInjection(void)
{
    const char *folder = getenv(INJECTION_FOLDER), *library = getenv(INJECTION_CUPTI);
    if (!folder || !library || owner)
        return 1;
    owner = getpid();
    log_start(folder);
    log_record("started=1");
    log_environment();
    struct error err;
    if (!start_watching(library, &err)) {
        log_record("failure=%s", err.message);
        return 1;
    }
    atexit(flush_at_exit);
    start_flusher();
    return 1;
}
