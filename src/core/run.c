#include "core/run.h"

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {"start", "reference", "compiling", "measuring", "final"};
    return names[phase];
}

bool run_has_weak_check(const struct run *run)
{
    return !run->provenance.is_foreign && !run->method.checked_on.count;
}

struct key run_files_key(const struct run *run)
{
    const uint64_t files[] = {(uint64_t)run->row.space_id, run->method.inputs_key};
    return key_of(files, sizeof files);
}

const char *run_space_text(const struct run *run, struct arena *arena)
{
    return run->row.file ? arena_printf(arena, "%s (%s)", run->task.space, run->row.file) : run->task.space;
}
