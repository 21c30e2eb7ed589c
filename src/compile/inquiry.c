#include "compile/inquiry.h"

#include "base/clock.h"
#include "compile/compilation.h"
#include "cuda/demangle.h"
#include "source/cursor.h"
#include "source/ptx.h"
#include "source/signature.h"

static const uint64_t PATIENCE_NS = 60 * SECOND_NS;

/* The linked names of all the kernels in the unit, once it has this body. None if it does not compile. */
static struct texts kernels_with(const struct inquiry *inquiry, struct unit unit, struct buf *body)
{
    struct source source = *unit.source;
    source.body = buf_finish(body, inquiry->arena);
    source.prologue_size = 0;
    source.self_contained = false;
    source.digest = source_digest(&source);
    unit.source = &source;
    unit.ptx_only = true;
    const struct image *image = NULL;
    struct plan plan = {.units = &unit, .images = &image, .unit_count = 1};
    struct pool *pool = pool_new(inquiry->context, inquiry->toolchain, 1, PATIENCE_NS);
    struct compilation compilation = {0};
    struct texts symbols = {0};
    pool_bypass_cache(pool);
    compilation_add_plan(&compilation, pool, &plan);
    if (compilation_wait(&compilation, pool, &(struct error){0}) && image && image->built)
        symbols = ptx_kernel_symbols(inquiry->arena, image->ptx);
    compilation_release(&compilation, pool);
    pool_free(pool);
    return symbols;
}

static void add_conditions_and_macros(const char *text, struct buf *out)
{
    struct token_stream stream;
    token_stream_start(&stream, text);
    for (struct cursor at; token_stream_next(&stream, &at);) {
        if (!cursor_starts_directive(at))
            continue;
        const char *start = cursor_token(at)->start, *word = cursor_token(cursor_next_on_line(at))->start;
        bool is_wanted = text_starts(word, "if") || text_starts(word, "el") || text_starts(word, "endif") ||
                         text_starts(word, "define") || text_starts(word, "undef");
        const char *end = token_stream_skip_line(&stream).start;
        if (is_wanted)
            buf_printf(out, "%.*s\n", (int)(end - start), start);
    }
}

const bool *inquire_defined(const struct inquiry *inquiry, const struct source *source,
                            const struct texts *macros)
{
    struct arena *arena = inquiry->arena;
    struct source plain = {.name = source->name, .compiler = COMPILER_NVRTC};
    struct buf whole = {0}, body = {0};
    unit_render(&(struct unit){.source = source}, &whole);
    /* The toolkit's headers are left out, and these are what conditions ask of them. */
    int version = 1000 * inquiry->toolchain->major + 10 * inquiry->toolchain->minor;
    buf_printf(&body, "#undef CUDART_VERSION\n#define CUDART_VERSION %d\n#define CUDA_VERSION %d\n", version,
               version);
    add_conditions_and_macros(buf_finish(&whole, arena), &body);
    buf_puts(&body, "extern \"C\" __global__ void gputune_compiled() {}\n");
    for (size_t i = 0; i < macros->count; i++)
        buf_printf(&body, "#ifdef %s\nextern \"C\" __global__ void gputune_defined_%zu() {}\n#endif\n",
                   macros->items[i], i);
    struct texts kernels =
        kernels_with(inquiry, (struct unit){.source = &plain, .arch = inquiry->arch}, &body);
    bool *defined = arena_new(arena, macros->count, sizeof *defined);
    for (size_t i = 0; i < macros->count; i++)
        defined[i] = texts_contain(&kernels, arena_printf(arena, "gputune_defined_%zu", i));
    return kernels.count ? defined : NULL;
}

/* A template's linked name spells out its arguments. */
struct texts inquire_types(const struct inquiry *inquiry, const struct unit *unit, const struct texts *types)
{
    struct arena *arena = inquiry->arena;
    struct buf body = {0};
    buf_printf(&body,
               "%s\ntemplate <class... Gputune> __global__ void gputune_types() {}\n"
               "template __global__ void gputune_types<%s>();\n",
               unit->source->body, texts_join(types, arena, ", "));
    struct texts kernels = kernels_with(inquiry, *unit, &body);
    for (size_t i = 0; i < kernels.count; i++) {
        struct signature signature = signature_read(demangle(arena, kernels.items[i]), arena);
        if (text_equal(signature.bare, "gputune_types") && signature.template_arguments.count == types->count)
            return signature.template_arguments;
    }
    return (struct texts){0};
}
