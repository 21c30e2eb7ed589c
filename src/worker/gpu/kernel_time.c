#include "worker/gpu/kernel_time.h"

#include "base/stats.h"
#include "cuda/cupti.h"
#include "worker/gpu/timing.h"

#include <pthread.h>
#include <stdlib.h>

enum { SAMPLES = 15, BUFFER_BYTES = 1 << 16, RECORD_LIMIT = 1024 };

/* CUPTI's callbacks take no context, and may come on any thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cupti cupti;
static bool is_started;
static struct record {
    uint64_t start, end;
} records[RECORD_LIMIT];
static size_t record_count;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    *buffer = memory_new(BUFFER_BYTES, 1);
    *size = BUFFER_BYTES;
    *record_limit = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    pthread_mutex_lock(&lock);
    for (const uint32_t *kind = NULL; cupti.next_record(buffer, used, &kind) == 0;) {
        const struct cupti_kernel *kernel = (const struct cupti_kernel *)kind;
        if (*kind == CUPTI_KIND_KERNEL && kernel->end > kernel->start && record_count < RECORD_LIMIT)
            records[record_count++] = (struct record){kernel->start, kernel->end};
    }
    pthread_mutex_unlock(&lock);
    free(buffer);
}

static int latest_first(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    return (a->start < b->start) - (a->start > b->start);
}

/* The last kernels of a sample are the program's. Zero if their records are missing. */
static double take_sample(size_t kernels)
{
    double time_ns = 0;
    cupti.flush(CUPTI_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    qsort(records, record_count, sizeof *records, latest_first);
    for (size_t i = 0; record_count >= kernels && i < kernels; i++)
        time_ns += (double)(records[i].end - records[i].start);
    record_count = 0;
    pthread_mutex_unlock(&lock);
    return time_ns;
}

bool kernel_time_measure(struct gpu *gpu, const struct program *program, const char *cupti_path,
                         double *time_ns)
{
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = program};
    double samples[SAMPLES];
    size_t kernels = 0;
    for (size_t i = 0; i < program->plan->step_count; i++)
        kernels += !program->plan->steps[i].is_memset;
    is_started =
        is_started || cupti_start(&cupti, cupti_path, CUPTI_KIND_KERNEL, give_buffer, take_buffer, &gpu->err);
    for (size_t i = 0; is_started && i < SAMPLES; i++) {
        if (!timing_sample(gpu, &subject, &samples[i]))
            return false;
        samples[i] = take_sample(kernels);
    }
    *time_ns = is_started ? estimate_median(samples, SAMPLES).median : 0;
    return is_started;
}
