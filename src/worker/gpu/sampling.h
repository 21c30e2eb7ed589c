/* When a variant has been timed enough during the search. */
#ifndef WORKER_GPU_SAMPLING_H
#define WORKER_GPU_SAMPLING_H

#include <stdbool.h>
#include <stddef.h>

enum { SEARCH_SAMPLE_LIMIT = 5 };

/* Whether the verifying launch was so long that its ungated time will do. */
bool sampling_can_skip(double verified_ns, double best_ns);
/* `best_ns` is the best time so far, or infinity. */
bool sampling_is_enough(const double *samples_ns, size_t count, double best_ns);

#endif
