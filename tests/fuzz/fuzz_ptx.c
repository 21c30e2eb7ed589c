/* PTX templates, signatures, variables and ptxas's report. */
#include "expr/template.h"
#include "fuzz.h"
#include "source/ptx.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    uint64_t cost = 0;
    struct error err;
    struct kernel kernel;
    struct text_template template;
    const char *text = arena_copy(&arena, data, size);
    if (template_parse(&(struct scope){.arena = &arena, .cost = &cost}, text, "k.ptx", true, &template, &err))
        template_fill(&template, &(struct bindings){0}, &arena, &err);
    if (ptx_read_kernel(&arena, text, "k", &kernel))
        ptxas_read_resources(text, &kernel);
    ptx_kernel_symbols(&arena, text);
    ptx_blank_constants(&arena, text);
    ptx_find_variable(&arena, text, "ns::w");
    ptx_initializer(&arena, text, "address");
    arena_free(&arena);
    return 0;
}
