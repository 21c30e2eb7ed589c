#include "jit/jit.h"

#include <stdio.h>

struct short_text code_name(enum code_kind kind, struct arch arch)
{
    static const char *const prefixes[] = {"sm", "compute", "lto"};
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s_%d%.1s", prefixes[kind], arch.number, &arch.suffix);
    return name;
}

const char *fate_name(enum fate fate)
{
    static const char *const names[FATE_COUNT] = {"no_gpu_code", "native", "unknown", "jit", "cannot_run"};
    return names[fate];
}

enum fate binary_fate(const struct binary_report *report)
{
    enum fate worst = FATE_NO_GPU_CODE;
    for (size_t i = 0; i < report->judgement_count; i++)
        worst = MAX(worst, report->judgements[i].fate);
    return worst;
}

bool observation_has_jit(const struct observation *observation)
{
    return observation->compiles || observation->cache_hits || observation->nvrtc_compiles ||
           observation->ran_through_jit;
}

void observation_add(struct observation *observation, struct arena *arena, struct finding finding)
{
    for (size_t i = 0; i < observation->finding_count; i++)
        if (text_equal(observation->findings[i].evidence, finding.evidence))
            return;
    *ARENA_PUSH(arena, observation->findings, observation->finding_count) = finding;
}
