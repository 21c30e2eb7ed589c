#include "api/result.h"

#include "report/records.h"
#include "report/summary.h"
#include "store/ranking.h"

#include <stdlib.h>

enum { SUMMARY_ROWS = 10, SUMMARY_WIDTH = 120 };

struct owned_result {
    gputune_result result;
    struct arena arena;
};

static const char *json_of(const struct run *run, struct arena *arena)
{
    struct buf text = {0};
    records_print(records_run(run), &text);
    return buf_finish(&text, arena);
}

static const char *summary_of(const struct run *run, struct arena *arena)
{
    struct buf text = {0};
    struct style style = style_for(-1);
    style.width = SUMMARY_WIDTH;
    summary_print(run, SUMMARY_ROWS, false, &style, &text);
    return buf_finish(&text, arena);
}

gputune_result *result_of_run(const struct run *run)
{
    struct owned_result *owned = memory_new(1, sizeof *owned);
    struct arena *arena = &owned->arena;
    const struct ranking ranking = ranking_of(&run->trials, arena);
    struct texts warnings = {0};
    for (size_t i = 0; i < run->warnings.count; i++)
        texts_add(&warnings, arena, arena_text(arena, run->warnings.items[i]));
    owned->result = (gputune_result){
        .parameters = ranking.best
                          ? values_format(arena, &run->trials.parameter_names, ranking.best->values, " ")
                          : NULL,
        .time_us = ranking.best ? trial_time_ns(ranking.best) / 1e3 : 0,
        .speedup = ranking.speedup,
        .warnings = warnings.items,
        .warning_count = warnings.count,
        .summary = summary_of(run, arena),
        .json = json_of(run, arena),
    };
    return &owned->result;
}

void gputune_result_free(gputune_result *result)
{
    struct owned_result *owned = (struct owned_result *)result;
    if (owned)
        arena_free(&owned->arena);
    free(owned);
}
