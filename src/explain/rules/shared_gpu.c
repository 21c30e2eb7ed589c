/* Other processes compute on the GPU. That puts every other figure in doubt, so it weighs the most. */
#include "explain/rules/rule.h"

double rule_shared_gpu(const struct situation *situation, struct finding *finding)
{
    uint32_t others = situation->evidence->other_processes;
    finding->evidence =
        arena_printf(situation->arena, "%u other process%s this GPU, so these times may be off", others,
                     others == 1 ? " uses" : "es use");
    finding->advice = "measure on an idle GPU; nvidia-smi lists the processes";
    return others > 0;
}
