#include "store/select.h"

#include <string.h>

/* Best first. */
enum standing { STANDING_WHOLE, STANDING_SHARD, STANDING_FOREIGN };

static enum standing standing_of(const struct run *run)
{
    if (run->provenance.is_foreign)
        return STANDING_FOREIGN;
    return run->coverage.shard[0] ? STANDING_SHARD : STANDING_WHOLE;
}

static bool is_wanted(const char *wanted, const char *name)
{
    return !wanted || !strcasecmp(wanted, name);
}

/* Only burst timing has a choice of L2 mode, and only sustained timing one of objective. So that each option
 * names one mode, as it does when tuning, --l2 alone means bursts, and --timing alone means by time. */
static bool admits_mode(struct mode_filter filter, struct mode mode)
{
    if (filter.l2 && !filter.timing && is_wanted(filter.objective, objective_names[OBJECTIVE_TIME]))
        filter.timing = timing_names[TIMING_BURST];
    if (filter.timing && !filter.objective)
        filter.objective = objective_names[OBJECTIVE_TIME];
    return is_wanted(filter.l2, mode.warm_l2 ? "warm" : "cold") &&
           is_wanted(filter.timing, timing_names[mode.timing]) &&
           is_wanted(filter.objective, objective_names[mode.objective]);
}

bool select_admits(const struct run_filter *filter, const struct run *run)
{
    if (filter->finished && (!run->finished || run->provenance.is_foreign))
        return false;
    if (filter->space_id && run->row.space_id != filter->space_id)
        return false;
    if (!admits_mode(filter->mode, run->task.mode))
        return false;
    return !filter->except || run->row.id != filter->except;
}

static struct key group_of(const struct run_filter *filter, const struct run *run)
{
    struct key task = filter->is_for_one_mode ? task_problem_key(&run->task) : task_key(&run->task);
    return key_join(task, key_of_text(run->row.file ? run->row.file : ""));
}

struct runs select_runs(struct runs stored, const struct run_filter *filter, struct arena *arena)
{
    bool *counts = arena_new(arena, stored.count, sizeof *counts);
    struct map groups = {0};
    for (enum standing standing = STANDING_WHOLE; standing <= STANDING_FOREIGN; standing++) {
        for (size_t i = 0; i < stored.count; i++) {
            const struct run *run = &stored.items[i];
            if (standing_of(run) == standing && !run->row.is_outranked && select_admits(filter, run))
                counts[i] = map_add(&groups, group_of(filter, run));
        }
    }
    struct runs selected = {arena_new(arena, groups.count, sizeof(struct run)), 0};
    for (size_t i = 0; i < stored.count; i++)
        if (counts[i])
            selected.items[selected.count++] = stored.items[i];
    map_free(&groups);
    return selected;
}

struct run *select_nearest(struct runs selected, const struct task *task)
{
    struct key problem = task_problem_key(task);
    struct run *other_mode = NULL;
    for (size_t i = 0; i < selected.count; i++) {
        struct run *run = &selected.items[i];
        if (!key_equal(task_problem_key(&run->task), problem))
            continue;
        if (mode_equal(run->task.mode, task->mode))
            return run;
        other_mode = other_mode ? other_mode : run;
    }
    return other_mode;
}

struct key select_rivals_key(const struct run *run)
{
    if (!run->finished || standing_of(run) != STANDING_WHOLE)
        return (struct key){0};
    return key_join(task_key(&run->task), run_files_key(run));
}

bool select_outranks(const struct trial *earlier_winner, const struct trial *later_winner, bool was_tried)
{
    if (!earlier_winner)
        return false;
    if (!later_winner)
        return !was_tried;
    bool is_in_doubt = later_winner->result.disturbed && !earlier_winner->result.disturbed;
    return (!was_tried || is_in_doubt) && trial_cost(earlier_winner) < trial_cost(later_winner);
}

static bool does_all_work_of(const struct run *run, const struct run *other)
{
    if (run->finished)
        return true;
    return !other->finished && text_equal(run->coverage.shard, other->coverage.shard);
}

bool select_is_superseded(struct runs stored, const struct run *imported)
{
    struct key task = task_key(&imported->task);
    for (size_t i = 0; i < stored.count; i++) {
        const struct run *run = &stored.items[i];
        bool is_later = strcmp(run->provenance.started, imported->provenance.started) > 0;
        if (is_later && does_all_work_of(run, imported) && key_equal(task_key(&run->task), task))
            return true;
    }
    return false;
}

bool select_is_usable_shard(const struct run *shard, const struct run *run)
{
    return standing_of(shard) == STANDING_SHARD && shard->method.conditions == run->method.conditions;
}

size_t select_count_unusable_shards(struct runs stored, const struct run *run)
{
    /* A shard in another mode is one of these, so the mode is left out of the match. */
    struct key problem = task_problem_key(&run->task);
    struct map shards = {0};
    size_t unusable = 0;
    for (size_t i = 0; i < stored.count; i++) {
        const struct run *other = &stored.items[i];
        if (other->provenance.is_foreign || !key_equal(task_problem_key(&other->task), problem))
            continue;
        if (other->finished) /* older shards have had their final round */
            break;
        bool is_imported_shard = standing_of(other) == STANDING_SHARD && other->provenance.imported_from[0];
        if (is_imported_shard && map_add(&shards, key_of_text(other->coverage.shard)))
            unusable += !select_is_usable_shard(other, run);
    }
    map_free(&shards);
    return unusable;
}
