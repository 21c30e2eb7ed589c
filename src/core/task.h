/* A task is what one run measures: one space, on one GPU, at one problem, in one mode. */
#ifndef CORE_TASK_H
#define CORE_TASK_H

#include "core/mode.h"
#include "core/target.h"
#include "core/value.h"

struct task {
    const char *space; /* its name */
    struct target target;
    struct texts problem_names;
    const struct value *problem;
    const char *alignments; /* of a caller's buffers at odd offsets, as in "x@4 y@2"; or null or empty */
    struct mode mode;
    double work_bytes, work_flops; /* of one launch; zero unless the space states them */
};

/* Equal for one space, model of GPU and problem, whatever the mode. */
struct key task_problem_key(const struct task *task);
/* Equal for tasks whose times can be compared. */
struct key task_key(const struct task *task);

static inline bool task_is_misaligned(const struct task *task)
{
    return task->alignments && task->alignments[0];
}

/* As in "n=4096 op=sum", with any alignments after it. */
const char *task_problem_text(const struct task *task, struct arena *arena) NEVER_NULL;

#endif
