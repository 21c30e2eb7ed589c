/* The host cannot launch the kernel as fast as the GPU runs it. */
#include "explain/rules/rule.h"

#include <math.h>

double rule_launch_bound(const struct situation *situation, struct finding *finding)
{
    const struct probe *probe = situation->evidence->probe;
    finding->evidence =
        arena_printf(situation->arena,
                     "the kernel is shorter than its launch: it takes %s more than an empty kernel, and each "
                     "launch costs %s",
                     format_duration(fmax(0, situation->evidence->time_ns - probe->floor_ns)).text,
                     format_duration(probe->queueing_ns).text);
    finding->advice = "do more in each launch: batch the work, fuse kernels, or launch them as a CUDA graph";
    return situation->is_tiny;
}
