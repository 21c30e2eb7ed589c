#include "inject/library/samples.h"

#include "base/key.h"
#include "inject/library/launches.h"
#include "inject/library/log.h"
#include "inject/library/steps.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/* The gap to the next sample is the launches so far, over this. */
enum { SPACING = 12, SHAPE_LIMIT = 4096 };

struct tally {
    uint64_t launches, last_sampled;
};

static bool is_wanted;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map by_shape;
static struct tally tallies[SHAPE_LIMIT];

void samples_start(void)
{
    is_wanted = getenv(INJECTION_SAMPLES) != NULL;
}

/* Gives how many launches this one stands for; zero if it is no sample. */
static uint64_t count_launch(const struct step_launch *launch, uint64_t *number)
{
    const struct key key =
        key_join(key_join(key_of_text(launch->symbol), key_of(launch->grid, sizeof launch->grid)),
                 key_of(launch->block, sizeof launch->block));
    uint64_t weight = 0;
    pthread_mutex_lock(&lock);
    size_t index = by_shape.count;
    if (map_find(&by_shape, key, &index) || index < SHAPE_LIMIT) {
        struct tally *tally = &tallies[index];
        map_put(&by_shape, key, index);
        *number = ++tally->launches;
        weight = *number - tally->last_sampled > *number / SPACING ? *number - tally->last_sampled : 0;
        tally->last_sampled += weight;
    }
    pthread_mutex_unlock(&lock);
    return weight;
}

void samples_hear_launch(const struct cupti_call *call)
{
    if (!is_wanted || call->is_leaving || !call->symbol)
        return;
    struct step_launch launch;
    const struct plain_arguments plain = launch_read_call(call, &launch);
    uint64_t number = 0;
    const uint64_t weight = launch_runs_now(plain.stream) ? count_launch(&launch, &number) : 0;
    if (!weight)
        return;
    struct arena scratch = {0};
    struct buf hex = {0};
    step_keep_parameters(&launch, plain.parameters, plain.extra, &scratch);
    for (size_t i = 0; i < launch.parameter_count; i++)
        buf_add_hex(&hex, launch.parameters[i].bytes, launch.parameters[i].size);
    log_record("sample=%" PRIu64 " %" PRIu64 " %u %u %u %u %u %u %u %s %s", number, weight, launch.grid[0],
               launch.grid[1], launch.grid[2], launch.block[0], launch.block[1], launch.block[2],
               launch.shared_bytes, launch.symbol, buf_text(&hex));
    buf_free(&hex);
    arena_free(&scratch);
}
