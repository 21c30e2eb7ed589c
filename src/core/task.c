#include "core/task.h"

struct key task_problem_key(const struct task *task)
{
    struct arena arena = {0};
    struct key problem = key_of_text(task_problem_text(task, &arena));
    arena_free(&arena);
    return key_join(key_join(key_of_text(task->space), key_of_text(task->target.name)), problem);
}

struct key task_key(const struct task *task)
{
    return key_join(task_problem_key(task), key_of_number(mode_rank(task->mode)));
}

const char *task_problem_text(const struct task *task, struct arena *arena)
{
    const char *problem = values_format(arena, &task->problem_names, task->problem, " ");
    return task_is_misaligned(task)
               ? arena_printf(arena, "%s%s%s", problem, problem[0] ? " " : "", task->alignments)
               : problem;
}
