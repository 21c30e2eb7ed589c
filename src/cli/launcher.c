#include "cli/launcher.h"

#include <ctype.h>
#include <stdlib.h>

enum { SHARD_LIMIT = 4096 };

/* Slurm comes last, as the others may run under it. A batch script has a SLURM_PROCID, and no step. */
static const struct launcher {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

/* Several launchers set PMI_RANK, and each has its own name for this. */
static const char *const local_ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                          "MV2_COMM_WORLD_LOCAL_RANK",
                                          "MPI_LOCALRANKID",
                                          "PALS_LOCAL_RANKID",
                                          "PMI_LOCAL_RANK",
                                          "FLUX_TASK_LOCAL_ID",
                                          "SLURM_LOCALID"};

static uint64_t number_in(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    return text && isdigit((unsigned char)*text) ? MIN(strtoull(text, NULL, 10), UINT32_MAX) : fallback;
}

static uint64_t local_rank(void)
{
    for (size_t i = 0; i < COUNT_OF(local_ranks); i++)
        if (getenv(local_ranks[i]))
            return number_in(local_ranks[i], 0);
    return 0;
}

/* Each task of a job array may start several processes. */
static bool add_job_array(struct shard *shard, struct error *err)
{
    uint64_t count = number_in("SLURM_ARRAY_TASK_COUNT", 0), first = number_in("SLURM_ARRAY_TASK_MIN", 0);
    uint64_t step = MAX(number_in("SLURM_ARRAY_TASK_STEP", 1), 1), size = MAX(shard->count, 1);
    if (!count)
        return true;
    if ((number_in("SLURM_ARRAY_TASK_MAX", 0) - first) / step + 1 != count) {
        error_write(err, ERROR_INPUT, "--shard auto: the job array's indexes are not evenly spaced");
        return error_hint(err, "give a range, as in --array=1-8, or pass --shard K/N");
    }
    *shard = (struct shard){(number_in("SLURM_ARRAY_TASK_ID", 0) - first) / step * size + shard->index,
                            count * size};
    return true;
}

static bool ask_launcher(struct placement *placement, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(launchers) && !placement->shard.count; i++)
        if (getenv(launchers[i].rank) && getenv(launchers[i].size))
            *placement = (struct placement){
                {number_in(launchers[i].rank, 0), number_in(launchers[i].size, 0)}, local_rank()};
    if (!add_job_array(&placement->shard, err))
        return false;
    if (placement->shard.index < placement->shard.count)
        return true;
    error_write(err, ERROR_INPUT, "--shard auto: no launcher has given this process a rank");
    return error_hint(err, "run it under srun, mpirun or a Slurm job array, or pass --shard K/N");
}

/* 0/8 is 8/8, so shards may be counted from 0 or from 1. */
static bool read_fraction(const char *text, struct shard *shard, struct error *err)
{
    char *end = NULL;
    uint64_t number = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0;
    uint64_t count = end && *end == '/' && isdigit((unsigned char)end[1]) ? strtoull(end + 1, &end, 10) : 0;
    if (!count || *end || number > count)
        return error_set(err, ERROR_INPUT, "--shard %s: expected auto, or a share such as 2/8", text);
    *shard = (struct shard){number ? number - 1 : count - 1, count};
    return true;
}

const char *placement_warning(uint32_t cores, long online, struct arena *arena)
{
    enum { FEW_CORES = 2, SPARE_CORES = 8 };
    if (cores > FEW_CORES || online < SPARE_CORES)
        return NULL;
    return arena_printf(arena,
                        "this rank may use %u of the machine's %ld cores, so compiling will be slow. Give it "
                        "more: --cpus-per-task for srun, or --bind-to none for mpirun",
                        cores, online);
}

bool placement_read(const char *text, struct placement *placement, struct error *err)
{
    *placement = (struct placement){0};
    return (text_equal(text, "auto") ? ask_launcher(placement, err)
                                     : read_fraction(text, &placement->shard, err)) &&
           (placement->shard.count <= SHARD_LIMIT ||
            error_set(err, ERROR_INPUT, "--shard %s: more shards than the limit of %d", text, SHARD_LIMIT));
}
