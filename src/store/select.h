/*
 * The one rule for which stored run counts.
 *
 * A store keeps every run, so one task (a space, a GPU model, a problem and a mode) may have many. The
 * one that counts is gputune's own run of the whole space; failing that a shard; failing that another
 * tuner's. Of several such runs, it is the latest that no earlier one outranks. Callers may narrow the field
 * first, and never change the rule.
 *
 * Every function takes runs as store_list_runs gives them, latest first.
 */
#ifndef STORE_SELECT_H
#define STORE_SELECT_H

#include "core/run.h"

/* Each is a name, as its option takes it; or null for any. */
struct mode_filter {
    const char *l2, *timing, *objective;
};

static inline bool mode_filter_is_set(struct mode_filter filter)
{
    return filter.l2 || filter.timing || filter.objective;
}

/* Zero-initialised, it admits every run. */
struct run_filter {
    bool finished;    /* only those that gputune took through to their end */
    int64_t space_id; /* only those of these files, unless it is zero */
    int64_t except;   /* the id of a run to leave out */
    struct mode_filter mode;
    bool is_for_one_mode; /* for a result with room for one run of each GPU and problem, such as a header */
};

bool select_admits(const struct run_filter *filter, const struct run *run);
/* The run that counts for each task, latest first. */
struct runs select_runs(struct runs stored, const struct run_filter *filter, struct arena *arena);
/* Of the runs that select_runs gave, that of this task, or else the latest of the same problem in another
 * mode. Null if there is neither. */
struct run *select_nearest(struct runs selected, const struct task *task);

/* Equal for finished runs of one task with the same files and data. Zero for other runs. */
struct key select_rivals_key(const struct run *run);
/* A narrowed or disturbed run must not displace a faster variant. `was_tried` says whether the later run
 * tried the earlier winner, undisturbed. Either winner may be null. */
bool select_outranks(const struct trial *earlier_winner, const struct trial *later_winner, bool was_tried);

/* Whether a stored run was started after this imported one and did all its work, so that it must stay the
 * latest. */
bool select_is_superseded(struct runs stored, const struct run *imported);

/* Whether the results of this stored shard can be used by the run. */
bool select_is_usable_shard(const struct run *shard, const struct run *run);
/* How many imported shards wait for a final round that this run cannot give them, since its conditions
 * differ. */
size_t select_count_unusable_shards(struct runs stored, const struct run *run);

#endif
