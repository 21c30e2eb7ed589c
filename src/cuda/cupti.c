#include "cuda/cupti.h"

#include "cuda/library.h"

static const struct symbol_row rows[] = {
    {"cuptiActivityRegisterCallbacks", offsetof(struct cupti, set_callbacks)},
    {"cuptiActivityEnable", offsetof(struct cupti, enable)},
    {"cuptiActivityGetNextRecord", offsetof(struct cupti, next_record)},
    {"cuptiActivityFlushAll", offsetof(struct cupti, flush)},
    {"cuptiGetResultString", offsetof(struct cupti, explain)},
    {"cuptiSubscribe", offsetof(struct cupti, subscribe)},
    {"cuptiEnableCallback", offsetof(struct cupti, listen)},
    {"cuptiGetTimestamp", offsetof(struct cupti, timestamp)},
    {"cuptiGetCallbackName", offsetof(struct cupti, name_of)},
};

void *cupti_open(struct cupti *cupti, const char *path, struct error *err)
{
    return library_open(path, rows, COUNT_OF(rows), cupti, err);
}

static bool check(const struct cupti *cupti, int status, struct error *err)
{
    const char *text = "an unknown error";
    if (status)
        cupti->explain(status, &text);
    return !status || error_set(err, ERROR_MACHINE, "CUPTI failed: %s", text);
}

bool cupti_start(struct cupti *cupti, const char *path, int kind, cupti_give *give, cupti_take *take,
                 struct error *err)
{
    return cupti_open(cupti, path, err) && check(cupti, cupti->set_callbacks(give, take), err) &&
           check(cupti, cupti->enable(kind), err);
}

bool cupti_listen(struct cupti *cupti, bool (*is_wanted)(int domain, uint32_t function, const char *name),
                  cupti_hear *hear, struct error *err)
{
    void *subscriber = NULL;
    int status = cupti->subscribe(&subscriber, hear, NULL);
    for (int domain = CUPTI_DRIVER_CALLS; domain <= CUPTI_RUNTIME_CALLS; domain++) {
        for (uint32_t function = 1; !status && function < CUPTI_CALL_LIMIT; function++) {
            const char *name = NULL;
            if (cupti->name_of(domain, function, &name) == 0 && name && is_wanted(domain, function, name))
                status = cupti->listen(1, subscriber, domain, function);
        }
    }
    return check(cupti, status, err) &&
           check(cupti, cupti->listen(1, subscriber, CUPTI_RESOURCES, CUPTI_MODULE_LOADED), err);
}
