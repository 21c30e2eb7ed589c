#include "core/run.h"

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {"start", "reference", "compiling", "measuring", "final"};
    return names[phase];
}

double trial_time_ns(const struct trial *trial)
{
    return trial->final.samples ? trial->final.median : trial->result.time_ns;
}
