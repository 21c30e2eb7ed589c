/* Tunes a kernel on the data of one call. */
#ifndef API_LIVE_TUNING_H
#define API_LIVE_TUNING_H

#include "api/kernel.h"

struct live_request {
    const struct call *call;
    bool only_if_needed; /* nothing is done if another thread or process has tuned this key meanwhile */
    gputune_progress_function *progress;   /* may be null */
    gputune_reference_function *reference; /* null unless the kernel was opened with one */
    void *user;
};

/* `*result` is null unless the tuning ran to its end. That no variant passed is then an error with a result.
 */
bool live_tune(gputune_kernel *kernel, const struct live_request *request, gputune_result **result,
               struct error *err);

#endif
