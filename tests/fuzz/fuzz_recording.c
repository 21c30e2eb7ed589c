/* CSV, T4 and Kernel Tuner caches, and a short search of what they hold. */
#include "formats/recordings.h"
#include "fuzz.h"
#include "tune/replay.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct recording recording;
    struct replay_report report;
    struct error err;
    if (recording_parse(arena_copy(&arena, data, size), &arena, &recording, &err))
        replay(&(struct context){0}, &recording,
               &(struct replay_settings){.strategy = "model", .max_evals = 7}, &arena, &report, &err);
    arena_free(&arena);
    return 0;
}
