/* Times that some tuner has measured, with the parameters of each. */
#ifndef CORE_RECORDING_H
#define CORE_RECORDING_H

#include "core/run.h"

enum { RECORDED_PARAMETER_LIMIT = 64 };

/* The problem entries that stand for Kernel Tuner's problem size. */
#define PROBLEM_SIZE_NAMES "problem_size_x", "problem_size_y", "problem_size_z"

/* In CSV, this tells a problem entry's column from a parameter's. */
#define SIZE_COLUMN_PREFIX "problem."

struct recorded {
    const struct value *values;
    enum outcome outcome;
    double time_ns; /* positive if it is ok */
    double compile_ns;
};

struct recording {
    const char *kernel, *device; /* null where the file does not say */
    struct texts problem_names;
    struct value *problem;
    struct texts names;
    struct recorded *rows;
    size_t count;
    bool has_compile_times;
    bool interrupted;       /* the file stops short, as a tuner that was killed leaves it */
    bool ends_in_best_time; /* a CSV file does, with no line end: the mark of a cut, or of typing */
};

#endif
