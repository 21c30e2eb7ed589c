#include "compile/backend.h"
#include "cuda/nvrtc.h"

#include <string.h>

static struct jit_link jit_link;

static void append_log(struct buf *log, void *link, int (*measure)(void *, size_t *),
                       int (*copy)(void *, char *))
{
    size_t size = 0;
    if (!link || measure(link, &size) != 0 || !size)
        return;
    copy(link, buf_extend(log, size));
    buf_truncate(log, strlen(log->data));
}

static bool link_cubin(struct compiling *compiling, void **link)
{
    const struct unit *unit = compiling->unit;
    struct image *image = compiling->image;
    struct texts options = {0};
    texts_add(&options, compiling->arena, compiling_arch_option(compiling, false));
    texts_add(&options, compiling->arena, "-Xptxas=-v");
    texts_add(&options, compiling->arena, "-no-cache");
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&options, compiling->arena, unit->options.items[i]);
    if (jit_link.create(link, (uint32_t)options.count, options.items) != 0 ||
        jit_link.add_data(*link, JIT_LINK_INPUT_PTX, image->ptx, strlen(image->ptx) + 1, "kernel.ptx") != 0 ||
        jit_link.complete(*link) != 0 || jit_link.cubin_size(*link, &image->code_size) != 0)
        return false;
    char *code = arena_new(compiling->arena, image->code_size, 1);
    image->code = code;
    return jit_link.cubin(*link, code) == 0;
}

bool compile_ptx(struct compiling *compiling, struct error *err)
{
    const struct toolchain *toolchain = compiling->toolchain;
    struct image *image = compiling->image;
    struct buf text = {0}, log = {0};
    unit_render(compiling->unit, &text);
    image->ptx = buf_finish(&text, compiling->arena);
    compiling->symbols = compiling->unit->kernels;
    image->built = compiling->unit->ptx_only;
    if (image->built)
        return true;
    if (!jit_link.info_log && !jit_link_open(&jit_link, toolchain->nvrtc, toolchain->major, err))
        return false;
    void *link = NULL;
    image->built = link_cubin(compiling, &link);
    append_log(&log, link, jit_link.error_log_size, jit_link.error_log);
    append_log(&log, link, jit_link.info_log_size, jit_link.info_log);
    image->log = buf_finish(&log, compiling->arena);
    if (link)
        jit_link.destroy(&link);
    return true;
}
