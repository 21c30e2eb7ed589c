#include "jit/fix.h"

#include <string.h>

enum { ARCH_LIMIT = 1000, WANTS_CUBIN = 1, WANTS_PTX = 2 };

static const char suffixes[] = {'\0', 'a', 'f'};

/* What to build, by architecture and suffix. */
struct wants {
    unsigned char items[ARCH_LIMIT][sizeof suffixes]; /* WANTS_ bits */
};

static unsigned char *wants_for(struct wants *wants, struct arch arch)
{
    const char *suffix = memchr(suffixes, arch.suffix, sizeof suffixes);
    return &wants->items[arch.number][suffix - suffixes];
}

/* Adds a cubin for each GPU that lacks one, and then all that the file has now. Returns whether any lacks
 * one. */
static bool gather(const struct binary_report *report, struct wants *wants)
{
    bool lacking = false;
    for (size_t i = 0; i < report->judgement_count; i++) {
        if (report->judgements[i].fate >= FATE_JIT) {
            wants->items[report->judgements[i].arch][0] |= WANTS_CUBIN;
            lacking = true;
        }
    }
    if (!lacking)
        return false;
    for (size_t i = 0; i < report->code_count; i++) {
        const struct code_count *code = &report->code[i];
        if (code->kind != CODE_LTO_IR)
            *wants_for(wants, code->arch) |= code->kind == CODE_PTX ? WANTS_PTX : WANTS_CUBIN;
    }
    return true;
}

/* The newest target also gets PTX, for future GPUs. */
static void add_newest_ptx(struct wants *wants)
{
    int32_t newest = ARCH_LIMIT - 1;
    while (newest && !wants->items[newest][0])
        newest--;
    wants->items[newest][0] |= WANTS_PTX;
}

static void add_flags(struct arch arch, unsigned wanted, struct arena *arena, struct texts *gencode,
                      struct texts *cmake)
{
    static const char *const cmake_endings[] = {
        [WANTS_CUBIN] = "-real", [WANTS_PTX] = "-virtual", [WANTS_CUBIN | WANTS_PTX] = ""};
    if (!wanted)
        return;
    struct short_text ptx = code_name(CODE_PTX, arch), cubin = code_name(CODE_CUBIN, arch);
    if (wanted & WANTS_CUBIN)
        texts_add(gencode, arena, arena_printf(arena, "-gencode arch=%s,code=%s", ptx.text, cubin.text));
    if (wanted & WANTS_PTX)
        texts_add(gencode, arena, arena_printf(arena, "-gencode arch=%s,code=%s", ptx.text, ptx.text));
    texts_add(cmake, arena, arena_printf(arena, "%s%s", cubin.text + strlen("sm_"), cmake_endings[wanted]));
}

struct fix fix_for(const struct binary_report *reports, size_t count, struct arena *arena)
{
    struct wants wants = {{{0}}};
    bool lacking = false;
    for (size_t i = 0; i < count; i++)
        lacking |= gather(&reports[i], &wants);
    if (!lacking)
        return (struct fix){"", ""};
    add_newest_ptx(&wants);

    struct texts gencode = {0}, cmake = {0};
    for (int32_t number = 0; number < ARCH_LIMIT; number++)
        for (size_t i = 0; i < sizeof suffixes; i++)
            add_flags((struct arch){number, suffixes[i]}, wants.items[number][i], arena, &gencode, &cmake);
    return (struct fix){texts_join(&gencode, arena, " "), texts_join(&cmake, arena, ";")};
}
