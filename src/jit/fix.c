#include "jit/fix.h"

#include <string.h>

enum { ARCH_LIMIT = 1000, WANTS_CUBIN = 1, WANTS_PTX = 2 };

static const char suffixes[] = {'\0', 'a', 'f'};

/* What to build, by architecture and suffix. */
struct wants {
    unsigned char items[ARCH_LIMIT][sizeof suffixes];
};

/* Returns whether any GPU lacks machine code. */
static bool gather(const struct binary_report *report, struct wants *wants)
{
    bool lacking = false;
    for (size_t i = 0; i < report->judgement_count; i++) {
        if (report->judgements[i].fate >= FATE_JIT) {
            wants->items[report->judgements[i].arch][0] |= WANTS_CUBIN;
            lacking = true;
        }
    }
    for (const struct code_count *code = report->code; lacking && code < report->code + report->code_count;
         code++)
        if (code->kind != CODE_LTO_IR)
            wants->items[code->arch.number]
                        [(const char *)memchr(suffixes, code->arch.suffix, sizeof suffixes) - suffixes] |=
                code->kind == CODE_PTX ? WANTS_PTX : WANTS_CUBIN;
    return lacking;
}

struct fix fix_for(const struct binary_report *reports, size_t count, struct arena *arena)
{
    struct wants wants = {{{0}}};
    struct texts gencode = {0}, cmake = {0};
    bool lacking = false;
    for (size_t i = 0; i < count; i++)
        lacking |= gather(&reports[i], &wants);
    /* The newest target also gets PTX, for GPUs yet to come. */
    int32_t newest = ARCH_LIMIT - 1;
    while (newest && !wants.items[newest][0])
        newest--;
    wants.items[newest][0] |= lacking ? WANTS_PTX : 0;
    for (size_t i = 0; i < sizeof wants.items; i++) {
        struct arch arch = {(int32_t)(i / sizeof suffixes), suffixes[i % sizeof suffixes]};
        unsigned wanted = wants.items[arch.number][i % sizeof suffixes];
        struct short_text ptx = code_name(CODE_PTX, arch), cubin = code_name(CODE_CUBIN, arch);
        if (wanted & WANTS_CUBIN)
            texts_add(&gencode, arena, arena_printf(arena, "-gencode arch=%s,code=%s", ptx.text, cubin.text));
        if (wanted & WANTS_PTX)
            texts_add(&gencode, arena, arena_printf(arena, "-gencode arch=%s,code=%s", ptx.text, ptx.text));
        if (wanted)
            texts_add(&cmake, arena,
                      arena_printf(arena, "%s%s", cubin.text + strlen("sm_"),
                                   wanted == WANTS_CUBIN ? "-real"
                                   : wanted == WANTS_PTX ? "-virtual"
                                                         : ""));
    }
    return (struct fix){texts_join(&gencode, arena, " "), texts_join(&cmake, arena, ";")};
}
