/* All that reads CUDA source: include scanning, the outline behind `init`, and what `capture` reads. */
#include "fuzz.h"
#include "source/host_code.h"
#include "source/signature.h"
#include "space/draft/draft.h"
#include "space/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    struct bundle_file files[] = {{"k.cu", text, size}, {"own_header.h", text + size / 2, size - size / 2}};
    struct bundle bundle = {&arena, ORIGIN_NOWHERE, ".", files, .file_count = COUNT_OF(files)};
    struct source_spec source = {0};
    struct buf out = {0};
    struct error err;
    if (source_read(&source, &bundle, "k.cu", &(struct texts){0}, COMPILER_NVRTC, &(struct scope){0}, &err))
        unit_render(
            &(struct unit){.source = &source.source, .macros = &(struct macro){"T", "4"}, .macro_count = 1},
            &out);
    struct outline outline = outline_read(text, &arena);
    if (outline.kernel_count)
        draft_write(&outline, outline.kernels, "k.cu", &out);
    const struct host_code code = host_code_read(text, &arena);
    host_code_find_launch(&code, outline.kernel_count ? outline.kernels->name : "k");
    signature_matches(text, signature_read(text + size / 2, &arena).name);
    buf_free(&out);
    source_free(&source);
    arena_free(&arena);
    return 0;
}
