#include "inject/library/faults.h"

#include "base/text.h"
#include "inject/library/log.h"

#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SUSPECT_LIMIT = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char
    *suspects[SUSPECT_LIMIT]; /* the latest kernels that are not known to have ended well, newest first */
static bool is_logged;

const char *fault_text(int status)
{
    switch (status) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
        return "made an illegal memory access";
    case CUDA_ERROR_MISALIGNED_ADDRESS:
        return "made a misaligned memory access";
    case CUDA_ERROR_ASSERT:
        return "failed an assertion";
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
        return "overran its stack";
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return "trapped or ran an illegal instruction";
    default:
        return NULL;
    }
}

static void suspect(const char *symbol)
{
    size_t place = 0;
    while (place + 1 < SUSPECT_LIMIT && suspects[place] && !text_equal(suspects[place], symbol))
        place++;
    char *name = suspects[place];
    if (!name || !text_equal(name, symbol)) {
        free(name);
        name = strdup(symbol);
    }
    memmove(suspects + 1, suspects, place * sizeof *suspects);
    suspects[0] = name;
}

static void acquit_all(void)
{
    for (size_t i = 0; i < SUSPECT_LIMIT; i++) {
        free(suspects[i]);
        suspects[i] = NULL;
    }
}

void faults_hear(const struct cupti_call *call)
{
    if (!call->is_leaving)
        return;
    const char *fault = fault_text(*call->status);
    pthread_mutex_lock(&lock);
    if (fault && !is_logged) {
        log_record("fault=%s", fault);
        for (size_t i = 0; i < SUSPECT_LIMIT && suspects[i]; i++)
            log_record("suspect=%s", suspects[i]);
        is_logged = true;
    } else if (!*call->status && text_starts(call->function, "cuLaunch") && call->symbol) {
        suspect(call->symbol);
    } else if (!*call->status && text_starts(call->function, "cuCtxSynchronize")) {
        acquit_all();
    } else if (!*call->status && text_starts(call->function, "cuGraphLaunch")) {
        suspect("a CUDA graph");
    }
    pthread_mutex_unlock(&lock);
}
