/* A point at which threads wait for each other, and learn whether any has failed. */
#ifndef BASE_BARRIER_H
#define BASE_BARRIER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct barrier {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    size_t parties, arrived;
    uint64_t openings;
    bool has_failure, had_failure_at_opening;
};

void barrier_init(struct barrier *barrier, size_t parties);
/* For parties that will never arrive. It counts as a failure. Call it before the caller's own first wait. */
void barrier_abandon(struct barrier *barrier, size_t absent);
/* Waits for every party. True if all have been ok, here and at every earlier wait. */
bool barrier_wait(struct barrier *barrier, bool ok);

#endif
