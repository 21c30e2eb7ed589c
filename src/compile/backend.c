#include "compile/backend.h"

const char *compiling_arch_option(const struct compiling *compiling, bool virtual)
{
    const struct unit *unit = compiling->unit;
    const char suffix[] = {unit->arch_suffix, '\0'};
    return arena_printf(compiling->arena, "-arch=%s_%d%s", virtual ? "compute" : "sm", unit->arch, suffix);
}

bool kernel_name_is_mangled(const char *name)
{
    return text_starts(name, "_Z") && text_is_name(name);
}
