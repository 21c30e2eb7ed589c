#include "inject/library/handles.h"

#include "base/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct known {
    uint64_t handle;
    void *value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *left, const void *right)
{
    const struct known *a = left, *b = right;
    return (a->handle > b->handle) - (a->handle < b->handle);
}

void handles_put(struct handles *handles, uint64_t handle, void *value)
{
    struct known *known = memory_new(1, sizeof *known);
    known->handle = handle;
    pthread_mutex_lock(&lock);
    struct known **kept = tsearch(known, &handles->tree, compare);
    if (kept)
        (*kept)->value = value;
    if (!kept || *kept != known)
        free(known);
    pthread_mutex_unlock(&lock);
}

void *handles_find(struct handles *handles, uint64_t handle)
{
    pthread_mutex_lock(&lock);
    struct known **kept = tfind(&(struct known){.handle = handle}, &handles->tree, compare);
    void *value = kept ? (*kept)->value : NULL;
    pthread_mutex_unlock(&lock);
    return value;
}

void handles_forget_all(struct handles *handles)
{
    pthread_mutex_lock(&lock);
    tdestroy(handles->tree, free);
    handles->tree = NULL;
    pthread_mutex_unlock(&lock);
}
