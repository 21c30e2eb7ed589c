#include "inject/library/jobs.h"

#include "cuda/demangle.h"
#include "inject/library/log.h"
#include "source/signature.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static struct job_settings settings;
static struct job jobs[JOB_LIMIT];
static size_t job_count;

static char *setting(const char *name)
{
    return arena_text(&arena, getenv(name) ? getenv(name) : "");
}

bool jobs_start(void)
{
    settings =
        (struct job_settings){setting(INJECTION_DATA), strtoull(setting(INJECTION_BYTE_LIMIT), NULL, 10),
                              strtoull(setting(INJECTION_TIMEOUT), NULL, 10)};
    for (char *rest = setting(INJECTION_JOBS); rest && *rest && job_count < JOB_LIMIT; job_count++) {
        struct job *job = &jobs[job_count];
        char *line = strsep(&rest, "\n");
        job->regions.job = job_count;
        job->launch = strtoull(line, &line, 10);
        job->is_by_part = strtoul(line, &line, 10);
        for (size_t i = 0; i < COUNT_OF(job->shape); i++)
            job->shape[i] = (unsigned)strtoul(line, &line, 10);
        job->names = signature_split(line, &arena);
    }
    return job_count > 0;
}

const struct job_settings *jobs_settings(void)
{
    return &settings;
}

bool jobs_are_open(void)
{
    bool any = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < job_count; i++)
        any |= !jobs[i].is_over;
    pthread_mutex_unlock(&lock);
    return any;
}

struct name {
    const char *symbol, *demangled;
};

static bool is_named(struct name name, const char *wanted)
{
    return text_equal(name.symbol, wanted) || signature_matches(name.demangled, wanted);
}

static bool fits_step(const struct job *job, size_t step, struct name name)
{
    const char *wanted = job->names.items[step];
    return is_named(name, wanted) ||
           ((step || job->is_by_part) && signature_contains(name.demangled, wanted));
}

bool jobs_may_want(const char *symbol)
{
    struct arena scratch = {0};
    const struct name name = {symbol, demangle(&scratch, symbol)};
    bool wanted = false;
    for (const struct job *job = jobs; job < jobs + job_count; job++)
        for (size_t step = 0; step < job->names.count && !wanted; step++)
            wanted = fits_step(job, step, name);
    arena_free(&scratch);
    return wanted;
}

static void end(struct job *job, const struct error *refusal)
{
    if (job->is_over)
        return;
    job->is_over = true;
    if (refusal)
        log_record("refused=%zu %d %s", job->regions.job, (int)refusal->kind, refusal->message);
    else
        log_record("captured=%zu", job->regions.job);
}

void job_end(struct job *job, const struct error *refusal)
{
    pthread_mutex_lock(&lock);
    end(job, refusal);
    pthread_mutex_unlock(&lock);
}

/* Of several processes, only the first to get here succeeds. */
static bool claim(const struct job *job, struct arena *scratch)
{
    return mkdir(arena_printf(scratch, JOB_FOLDER, settings.folder, job->regions.job), 0700) == 0;
}

static bool starts_job(struct job *job, struct name name, const unsigned shape[6], struct arena *scratch)
{
    if (!fits_step(job, 0, name) || (job->shape[0] && memcmp(job->shape, shape, sizeof job->shape) != 0) ||
        ++job->matches != job->launch)
        return false;
    job->thread = pthread_self();
    job->is_over = !claim(job, scratch);
    return !job->is_over;
}

static bool continues_job(struct job *job, struct name name, struct arena *scratch)
{
    struct error err;
    if (fits_step(job, job->steps_chosen, name))
        return true;
    error_write(&err, ERROR_ANSWER, "the launch after %s is of %s, and not of %s",
                job->names.items[job->steps_chosen - 1], signature_shorten(name.demangled, scratch),
                job->names.items[job->steps_chosen]);
    end(job, &err);
    return false;
}

struct choice jobs_choose(const char *symbol, const unsigned grid[3], const unsigned block[3])
{
    struct arena scratch = {0};
    struct choice choice = {0};
    const struct name name = {symbol, demangle(&scratch, symbol)};
    const unsigned shape[] = {grid[0], grid[1], grid[2], block[0], block[1], block[2]};
    pthread_mutex_lock(&lock);
    for (struct job *job = jobs; job < jobs + job_count; job++) /* a whole name wins over a part */
        job->is_over |= job->is_by_part && !job->steps_chosen && is_named(name, job->names.items[0]);
    for (struct job *job = jobs; job < jobs + job_count && !choice.job; job++) {
        if (job->is_over || job->steps_chosen == job->names.count ||
            (job->steps_chosen && !pthread_equal(job->thread, pthread_self())))
            continue;
        if (job->steps_chosen ? continues_job(job, name, &scratch) : starts_job(job, name, shape, &scratch))
            choice = (struct choice){job, ++job->steps_chosen == job->names.count};
    }
    pthread_mutex_unlock(&lock);
    arena_free(&scratch);
    return choice;
}

bool jobs_may_write(uint64_t bytes, struct error *err)
{
    struct rlimit allowed;
    return getrlimit(RLIMIT_FSIZE, &allowed) != 0 || bytes <= allowed.rlim_cur ||
           error_set(err, ERROR_MACHINE, "a file of %s exceeds the limit on file sizes (ulimit -f)",
                     format_bytes(bytes).text);
}
