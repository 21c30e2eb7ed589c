/* Compares a replay that gives the right output with the launch in the program. */
#ifndef CAPTURE_FIDELITY_H
#define CAPTURE_FIDELITY_H

#include "capture/replay.h"

struct fidelity {
    struct replay_times times;
    double program_ns; /* zero if it is not known */
    bool is_warm;      /* the replay with a warm L2 cache is the nearer in time */
    double replay_ns;  /* that one, timed as the program's launch was */
    uint64_t registers, program_registers;
};

/* Adds a warning to the replay for each way in which they differ. */
bool fidelity_measure(struct replay *replay, struct fidelity *fidelity);

#endif
