#include "core/run.h"

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {"start", "reference", "compiling", "measuring", "final"};
    return names[phase];
}
