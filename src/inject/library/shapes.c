#include "inject/library/shapes.h"

#include "inject/library/allocations.h"
#include "inject/library/launches.h"
#include "inject/library/log.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted;

void shapes_start(void)
{
    is_wanted = getenv(INJECTION_SHAPES) != NULL;
}

bool shapes_are_wanted(void)
{
    return is_wanted;
}

/* Each pointer becomes the number of bytes from it to the end of its allocation. */
static void add_parameter(struct buf *hex, const struct parameter *parameter, struct arena *scratch)
{
    char *bytes = arena_copy(scratch, parameter->bytes, parameter->size);
    for (size_t at = 0; at + sizeof(uint64_t) <= parameter->size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        struct span span;
        memcpy(&word, bytes + at, sizeof word);
        if (allocations_may_hold(word) && allocations_find(word, &span))
            memcpy(bytes + at, &(uint64_t){span.base + span.bytes - word}, sizeof word);
    }
    buf_add_hex(hex, bytes, parameter->size);
}

static void log_launch(const struct step_launch *launch)
{
    struct arena scratch = {0};
    struct buf hex = {0};
    for (size_t i = 0; i < launch->parameter_count; i++)
        add_parameter(&hex, &launch->parameters[i], &scratch);
    log_record("shape=%u %u %u %u %u %u %u %s %s", launch->grid[0], launch->grid[1], launch->grid[2],
               launch->block[0], launch->block[1], launch->block[2], launch->shared_bytes, launch->symbol,
               buf_text(&hex));
    buf_free(&hex);
    arena_free(&scratch);
}

void shapes_log(const struct step_launch *launch)
{
    if (is_wanted && jobs_may_want(launch->symbol))
        log_launch(launch);
}

void shapes_hear_launch(const struct cupti_call *call)
{
    if (!is_wanted || call->is_leaving || !call->symbol || !jobs_may_want(call->symbol))
        return;
    struct arena scratch = {0};
    struct step_launch launch;
    const struct plain_arguments plain = launch_read_call(call, &launch);
    step_keep_parameters(&launch, plain.parameters, plain.extra, &scratch);
    if (launch_runs_now(plain.stream))
        log_launch(&launch);
    arena_free(&scratch);
}
