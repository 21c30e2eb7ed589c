/* A captured launch's machine code, and its PTX where the program has some. */
#include "capture/case.h"
#include "jit/compatibility.h"
#include "source/ptx.h"

#include <string.h>

struct ptx_search {
    int32_t arch;
    struct buf ptx;
};

static void take_ptx(void *context, const struct container *container)
{
    struct ptx_search *search = context;
    const struct code *code = search->ptx.size ? NULL : container_ptx_for(container, search->arch);
    if (code && !code_unpack(code, &search->ptx, &(struct error){0}))
        buf_truncate(&search->ptx, 0);
}

static void take_arch(void *context, const struct container *container)
{
    ((struct ptx_search *)context)->arch = container->code->arch.number;
}

const char *job_read_ptx(const struct job *job, const struct seen_step *step, struct arena *arena,
                         struct key *image_key, uint64_t *image_bytes)
{
    struct ptx_search search = {0};
    struct mapping code = {0}, image = {0};
    struct error ignored;
    if (file_map(arena_printf(arena, MODULE_IMAGE, job->folder, step->module), &image, &ignored) &&
        file_map(arena_printf(arena, MODULE_CUBIN, job->folder, step->module), &code, &ignored) &&
        fatbin_scan(code, (struct visitor){take_arch, &search}, &ignored))
        fatbin_scan(image, (struct visitor){take_ptx, &search}, &ignored);
    if (image_key) {
        *image_key = key_of(image.bytes, image.size);
        *image_bytes = image.size;
    }
    file_unmap(&code);
    file_unmap(&image);
    return buf_finish(&search.ptx, arena);
}

static bool write_ptx(const struct captured_case *captured, struct case_step *step)
{
    struct arena *arena = captured->arena;
    const char *ptx =
        captured->ptx ? captured->ptx : job_read_ptx(captured->job, step->seen, arena, NULL, NULL);
    step->has_ptx = ptx_read_kernel(arena, ptx, step->seen->symbol, &(struct kernel){0});
    step->has_no_textures =
        step->has_ptx &&
        !text_contains_any(
            ptx, "tex.1 tex.2 tex.3 tex.a tex.base tex.level tex.grad tld4. txq. suld. sust. sured. suq.");
    return !step->has_ptx ||
           file_replace_unsynced(arena_printf(arena, "%s/%s.ptx", captured->folder, step->stem), ptx,
                                 strlen(ptx), captured->err);
}

/* Steps of one module share its files. */
static bool take_module(struct captured_case *captured, size_t index)
{
    enum { STEM_LIMIT = 100 };
    struct arena *arena = captured->arena;
    struct case_step *step = &captured->steps[index];
    struct mapping code = {0};
    if (!file_map(arena_printf(arena, MODULE_CUBIN, captured->job->folder, step->seen->module), &code,
                  captured->err))
        return false;
    bool ok = cubin_open(&step->cubin, code, arena, captured->err);
    step->cubin.elf.file = code;
    for (const struct case_step *earlier = captured->steps; ok && earlier < step; earlier++) {
        if (text_equal(earlier->seen->module, step->seen->module)) {
            step->stem = earlier->stem;
            step->has_ptx = earlier->has_ptx;
            step->has_no_textures = earlier->has_no_textures;
            return true;
        }
    }
    step->stem = arena_printf(arena, index ? "%.*s_%zu" : "%.*s", STEM_LIMIT,
                              text_to_name(arena, step->signature.bare), index + 1);
    return ok &&
           file_replace_unsynced(arena_printf(arena, "%s/%s.cubin", captured->folder, step->stem), code.bytes,
                                 code.size, captured->err) &&
           write_ptx(captured, step);
}

bool case_take_code(struct captured_case *captured)
{
    const struct job *job = captured->job;
    captured->steps = arena_new(captured->arena, job->step_count, sizeof *captured->steps);
    for (size_t i = 0; i < job->step_count; i++) {
        captured->steps[i].seen = &job->steps[i];
        captured->steps[i].signature = signature_read(job->steps[i].name, captured->arena);
        if (!take_module(captured, i))
            return false;
    }
    return true;
}

void case_release_code(struct captured_case *captured)
{
    for (size_t i = 0; captured->steps && i < captured->job->step_count; i++)
        file_unmap(&captured->steps[i].cubin.elf.file);
}
