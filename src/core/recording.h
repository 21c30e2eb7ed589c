/* Times that some tuner has measured, with the parameters of each. */
#ifndef CORE_RECORDING_H
#define CORE_RECORDING_H

#include "core/run.h"

enum { RECORDED_PARAMETER_LIMIT = 64 };

struct recorded {
    const struct value *values;
    enum outcome outcome;
    double time_ns; /* positive if it is ok */
};

struct recording {
    struct texts names;
    struct recorded *rows;
    size_t count;
    bool interrupted; /* the file stops short, as a tuner that was killed leaves it */
};

struct replay_report {
    struct run run;       /* its parameters, strategy, seed, counts and trials */
    struct trial optimum; /* of the whole recording; it has no values if nothing there is ok */
    size_t repeats;       /* rows left out, as an earlier one has their parameters */
};

#endif
