#include "cuda/cupti.h"

#include "cuda/library.h"

static const struct symbol_row rows[] = {
    {"cuptiActivityRegisterCallbacks", offsetof(struct cupti, set_callbacks)},
    {"cuptiActivityEnable", offsetof(struct cupti, enable)},
    {"cuptiActivityGetNextRecord", offsetof(struct cupti, next_record)},
    {"cuptiActivityFlushAll", offsetof(struct cupti, flush)},
    {"cuptiGetResultString", offsetof(struct cupti, explain)},
};

void *cupti_open(struct cupti *cupti, const char *path, struct error *err)
{
    return library_open(path, rows, COUNT_OF(rows), cupti, err);
}

bool cupti_start(struct cupti *cupti, const char *path, cupti_give *give, cupti_take *take, struct error *err)
{
    if (!cupti_open(cupti, path, err))
        return false;
    int status = cupti->set_callbacks(give, take);
    status = status ? status : cupti->enable(CUPTI_KIND_JIT);
    const char *text = "an unknown error";
    if (status)
        cupti->explain(status, &text);
    return !status || error_set(err, ERROR_MACHINE, "CUPTI at %s gave %s", path, text);
}
