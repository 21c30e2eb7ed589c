#include "core/run.h"

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {"start", "reference", "compiling", "measuring", "final"};
    return names[phase];
}

struct key run_task_key(const struct run *run)
{
    return key_join(key_join(key_of_text(run->space), key_of_text(run->target.name)),
                    values_key(run->problem, run->problem_names.count));
}

double trial_time_ns(const struct trial *trial)
{
    return trial->final.samples ? trial->final.median : trial->result.time_ns;
}
