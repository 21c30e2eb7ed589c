#include "space/compiler_options.h"

#include "core/arch.h"

#include <stdlib.h>
#include <string.h>

static const char *const arch_options[] = {"-arch=", "--gpu-architecture=", "-gencode=", "--generate-code="};
/* These take a value, and people write it after a space as they do for nvcc. */
static const char *const spaced_options[] = {
    "-Xptxas",  "-Xcompiler", "-maxrregcount", "--maxrregcount",     "-arch",
    "-gencode", "-std",       "--std",         "--ptxas-options",    "-I",
    "-isystem", "-ccbin",     "-rdc",          "--gpu-architecture", "--generate-code"};

static const struct refused_option {
    const char *prefix, *reason;
} refused_options[] = {
    {"-Ofc", "it changes the code of later compilations too"},
    {"--Ofast-compile", "it changes the code of later compilations too"},
    {"-I", "list header folders under `include`"},
    {"--include-path", "list header folders under `include`"},
    {"-include", "write an #include in the source, so that a change to the header is seen"},
    {"--pre-include", "write an #include in the source, so that a change to the header is seen"},
};

bool option_names_arch(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(arch_options); i++)
        if (text_starts(flag, arch_options[i]))
            return true;
    return false;
}

/* The architecture is the device's. An option may only ask for its specific features, as sm_90a does. */
static bool take_arch(struct unit *unit, const char *flag, const char *place, struct error *err)
{
    const char *digits = strrchr(flag, '_');
    char *suffix = NULL;
    long arch = digits ? strtol(digits + 1, &suffix, 10) : 0;
    if (arch < FIRST_SPECIFIC_ARCH || arch > INT16_MAX ||
        (!text_equal(suffix, "a") && !text_equal(suffix, "f"))) {
        error_write(err, ERROR_INPUT,
                    "%s: the option %s is not needed: variants are built for the GPU in use", place, flag);
        return error_hint(
            err, "remove it. Only an architecture-specific target, such as -arch=sm_90a, can be asked for");
    }
    if (!arch_is_same(unit->arch, (int32_t)arch)) /* the compiler may know only the GPU's present name */
        unit->arch = (int32_t)arch;
    unit->arch_suffix = *suffix;
    return true;
}

static bool add_option(struct unit *unit, const char *flag, const char *place, struct arena *arena,
                       struct error *err)
{
    /* nvcc hands its options to a shell, and `export --format flags` prints them for one. */
    for (const char *at = flag; *at; at++)
        if (!text_is_name_character(*at) && !strchr("-+=,.:/", *at))
            return error_set(err, ERROR_INPUT,
                             "%s: an option may hold only letters, digits and _-+=,.:/ and this is %.200s",
                             place, flag);
    if (flag[0] != '-')
        return error_set(err, ERROR_INPUT, "%s: an option starts with a dash, and this is %.200s", place,
                         flag);
    for (size_t i = 0; i < COUNT_OF(refused_options); i++)
        if (text_starts(flag, refused_options[i].prefix))
            return error_set(err, ERROR_INPUT, "%s: %s cannot be used: %s", place, flag,
                             refused_options[i].reason);
    if (text_starts(flag, "-isystem") && !text_starts(flag, "-isystem=/"))
        return error_set(err, ERROR_INPUT,
                         "%s: %s cannot be used: give -isystem an absolute path, or list the folder under "
                         "`include`",
                         place, flag);
    if (option_names_arch(flag))
        return take_arch(unit, flag, place, err);
    texts_add(&unit->options, arena, flag);
    return true;
}

struct texts options_split(const char *line, struct arena *arena)
{
    struct texts options = {0};
    char *rest = NULL;
    for (const char *word = strtok_r(arena_text(arena, line), " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        for (size_t i = 0; i < COUNT_OF(spaced_options); i++) {
            const char *value = text_equal(word, spaced_options[i]) ? strtok_r(NULL, " \t", &rest) : NULL;
            if (value)
                word = arena_printf(arena, "%s=%s", word, value);
        }
        texts_add(&options, arena, word);
    }
    return options;
}

bool unit_add_options(struct unit *unit, const char *line, const char *place, struct arena *arena,
                      struct error *err)
{
    struct texts options = options_split(line, arena);
    for (size_t i = 0; i < options.count; i++)
        if (!add_option(unit, options.items[i], place, arena, err))
            return false;
    return true;
}
