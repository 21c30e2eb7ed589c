#include "base/barrier.h"

void barrier_init(struct barrier *barrier, size_t parties)
{
    *barrier = (struct barrier){
        .lock = PTHREAD_MUTEX_INITIALIZER, .opened = PTHREAD_COND_INITIALIZER, .parties = parties};
}

void barrier_abandon(struct barrier *barrier, size_t absent)
{
    pthread_mutex_lock(&barrier->lock);
    barrier->parties -= absent;
    barrier->has_failure = true;
    pthread_mutex_unlock(&barrier->lock);
}

bool barrier_wait(struct barrier *barrier, bool ok)
{
    pthread_mutex_lock(&barrier->lock);
    uint64_t openings = barrier->openings;
    barrier->has_failure |= !ok;
    if (++barrier->arrived == barrier->parties) {
        barrier->arrived = 0;
        barrier->openings++;
        /* A quick thread may fail at the next wait before a slow one has left this one, and all must get the
         * same answer. */
        barrier->had_failure_at_opening = barrier->has_failure;
        pthread_cond_broadcast(&barrier->opened);
    }
    while (barrier->openings == openings)
        pthread_cond_wait(&barrier->opened, &barrier->lock);
    bool all_ok = !barrier->had_failure_at_opening;
    pthread_mutex_unlock(&barrier->lock);
    return all_ok;
}
