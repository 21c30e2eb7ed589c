#include "compile/backend.h"

#include "cuda/demangle.h"
#include "source/signature.h"

#include <string.h>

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

/* `4u` and `4ul` become `4`, as people write a template's arguments. */
static const char *without_suffixes(const char *name, struct arena *arena)
{
    struct buf out = {0};
    while (*name) {
        size_t digits = strspn(name, "0123456789"), length = digits ? digits : MAX(text_name_length(name), 1);
        buf_add(&out, name, length);
        name += length + (digits ? strspn(name + digits, "ulUL") : 0);
    }
    return buf_finish(&out, arena);
}

const char *find_linked_variable(const struct texts *linked, const char *name, struct arena *arena)
{
    for (size_t i = 0; i < linked->count; i++) {
        const char *own = signature_variable(demangle(arena, linked->items[i]), arena);
        if (text_equal(linked->items[i], name) || text_equal(own, name) ||
            (strchr(name, '<') &&
             signature_matches(without_suffixes(own, arena), without_suffixes(name, arena))))
            return linked->items[i];
    }
    return NULL;
}

void compiling_lacks_kernel(struct compiling *compiling, const char *name, struct texts known)
{
    struct image *image = compiling->image;
    image->built = false;
    image->source_at_fault = true;
    image->reason =
        arena_printf(compiling->arena, "%s has no kernel %s", compiling->unit->source->name, name);
    image->hint = arena_printf(compiling->arena, "its kernels: %s",
                               known.count ? texts_join(&known, compiling->arena, ", ") : "none");
}
