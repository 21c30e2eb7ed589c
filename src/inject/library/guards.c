#include "inject/library/guards.h"

#include "cuda/inspector.h"
#include "inject/library/calls.h"
#include "inject/library/log.h"
#include "inject/protocol.h"

#include <pthread.h>
#include <stdlib.h>

enum { GUARD_LIMIT = 256, LEAST_BAND = 4096, LARGEST_BAND = 256 << 10, POISON = 0xFF };

struct allocation_arguments {
    CUdeviceptr *address;
    size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct guard {
    CUdeviceptr base;
    size_t bytes; /* that the program asked for */
} guards[GUARD_LIMIT];
static size_t guard_count;

static size_t band_bytes(size_t bytes)
{
    return MIN(MAX(bytes, LEAST_BAND), LARGEST_BAND);
}

/* CUPTI does not promise that the driver takes the larger size. */
static void add_guard(struct guard guard)
{
    CUdeviceptr base = 0;
    size_t bytes = 0;
    if (inspector.find_allocation(&base, &bytes, guard.base) ||
        base + bytes < guard.base + guard.bytes + band_bytes(guard.bytes) ||
        inspector.fill(guard.base + guard.bytes, POISON, band_bytes(guard.bytes), NULL))
        return;
    pthread_mutex_lock(&lock);
    if (guard_count < GUARD_LIMIT)
        guards[guard_count++] = guard;
    pthread_mutex_unlock(&lock);
}

void guards_hear_allocation(const struct cupti_call *call)
{
    static _Thread_local size_t asked;
    struct allocation_arguments *arguments = (void *)call->arguments;
    const bool wants_guard = getenv(INJECTION_GUARDS) && arguments->bytes;
    if (!call->is_leaving) {
        asked = arguments->bytes;
        arguments->bytes += wants_guard ? band_bytes(asked) : 0;
    } else if (!*call->status) {
        log_record("allocated=%zu", asked);
        if (wants_guard)
            add_guard((struct guard){*arguments->address, asked});
    }
}

/* With the lock held. */
static void look_at(struct guard guard)
{
    static unsigned char band[LARGEST_BAND];
    const size_t bytes = band_bytes(guard.bytes);
    if (inspector.download(band, guard.base + guard.bytes, bytes, NULL) || inspector.wait(NULL))
        return;
    for (size_t i = 0; i < bytes; i++) {
        if (band[i] != POISON) {
            log_record("overrun=%zu", guard.bytes);
            return;
        }
    }
}

void guards_hear_release(const struct cupti_call *call)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !call->is_leaving && i < guard_count; i++) {
        if (guards[i].base == call_word(call, 0)) {
            look_at(guards[i]);
            guards[i] = guards[--guard_count];
        }
    }
    pthread_mutex_unlock(&lock);
}

void guards_hear_reset(const struct cupti_call *call)
{
    (void)call;
    pthread_mutex_lock(&lock);
    guard_count = 0;
    pthread_mutex_unlock(&lock);
}

void guards_look_now_and_then(void)
{
    enum { FIRST_LOOKS = 8 };
    static uint64_t calls;
    pthread_mutex_lock(&lock);
    calls++;
    for (size_t i = 0; (calls <= FIRST_LOOKS || __builtin_popcountll(calls) == 1) && i < guard_count; i++)
        look_at(guards[i]);
    pthread_mutex_unlock(&lock);
}
