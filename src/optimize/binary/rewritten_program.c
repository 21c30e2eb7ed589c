#include "optimize/binary/rewritten_program.h"

struct replacements program_replacements(const struct rewritten_program *program,
                                         const struct rewritten_kernel *only, struct arena *arena)
{
    struct replacements all = {0};
    for (size_t i = 0; i < program->kernel_count; i++)
        for (size_t k = 0;
             (!only || only == &program->kernels[i]) && k < program->kernels[i].replacements.count; k++)
            *ARENA_PUSH(arena, all.items, all.count) = program->kernels[i].replacements.items[k];
    return all;
}

void kernel_give_up(struct rewritten_kernel *kernel, const char *reason)
{
    kernel->reason = reason;
    kernel->after_ns = kernel->before_ns;
    kernel->replacements = (struct replacements){0};
    kernel->changes = kernel->advice = (struct texts){0};
}
