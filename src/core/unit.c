#include "core/unit.h"

#include <stdlib.h>
#include <string.h>

const char *const c_library_headers[] = {
    "stdint.h", "cstdint", "inttypes.h", "cinttypes", "math.h",    "cmath",   "float.h",  "cfloat",
    "limits.h", "climits", "stdio.h",    "cstdio",    "assert.h",  "cassert", "stddef.h", "cstddef",
    "stdlib.h", "cstdlib", "string.h",   "cstring",   "stdbool.h", NULL,
};

const char *compiler_name(enum compiler compiler)
{
    switch (compiler) {
    case COMPILER_NVRTC:
        return "nvrtc";
    case COMPILER_NVCC:
        return "nvcc";
    case COMPILER_PTX:
        return "ptx";
    case COMPILER_CUBIN:
        return "cubin";
    }
    abort();
}

bool source_is_cuda(const struct source *source)
{
    return source->compiler == COMPILER_NVRTC || source->compiler == COMPILER_NVCC;
}

struct key source_digest(const struct source *source)
{
    struct key content =
        source->cubin_size ? key_of(source->cubin, source->cubin_size) : key_of_text(source->body);
    return key_join(content, key_of_text(compiler_name(source->compiler)));
}

static void define_macros(const struct unit *unit, struct buf *out)
{
    for (size_t i = 0; i < unit->macro_count; i++)
        buf_printf(out, "#define %s %s\n", unit->macros[i].name, unit->macros[i].text);
}

void unit_render_rest(const struct unit *unit, struct buf *out)
{
    if (source_is_cuda(unit->source))
        define_macros(unit, out);
    size_t values_used = 0;
    for (const char *at = unit->source->body + unit->source->prologue_size; *at;) {
        size_t plain = strcspn(at, MARK_HIDE MARK_SHOW MARK_VALUE);
        buf_add(out, at, plain);
        at += plain;
        for (size_t i = 0; *at == *MARK_HIDE && i < unit->macro_count; i++)
            if (!macro_is_constant(unit->macros[i]))
                buf_printf(out, "#undef %s\n", unit->macros[i].name);
        if (*at == *MARK_SHOW)
            define_macros(unit, out);
        if (*at == *MARK_VALUE && values_used < unit->macro_count)
            buf_puts(out, unit->macros[values_used++].text);
        at += *at != '\0';
    }
}

void unit_render(const struct unit *unit, struct buf *out)
{
    buf_add(out, unit->source->body, unit->source->prologue_size);
    unit_render_rest(unit, out);
}

bool unit_needs_linking(const struct unit *unit)
{
    static const char *const relocating[] = {"-rdc=true", "--relocatable-device-code=true", "-dc",
                                             "--device-c"};
    for (size_t i = 0; i < COUNT_OF(relocating); i++)
        if (texts_contain(&unit->options, relocating[i]))
            return true;
    return false;
}

bool option_is_for_assembler(const char *option)
{
    return text_starts(option, "-Xptxas=") || text_starts(option, "--ptxas-options=");
}

struct unit unit_without_assembling(const struct unit *unit, struct arena *arena)
{
    struct unit part = *unit;
    part.options = (struct texts){0};
    for (size_t i = 0; i < unit->options.count; i++)
        if (!option_is_for_assembler(unit->options.items[i]))
            texts_add(&part.options, arena, unit->options.items[i]);
    part.ptx_only = true;
    part.rewriting = NULL;
    part.hints = (struct unit_hints){0};
    return part;
}

bool option_suits_nvcc(const char *option)
{
    static const char *const only_nvrtc[] = {DEFAULT_TO_DEVICE_OPTION,
                                             "--device-as-default-execution-space",
                                             "-device-int128",
                                             "--device-int128",
                                             "-minimal",
                                             "--minimal"};
    return !texts_contain(&(struct texts){(const char **)only_nvrtc, COUNT_OF(only_nvrtc)}, option);
}

static void wire_unit_settings(struct wire *wire, struct unit *unit)
{
    WIRE_ITEMS(wire, unit->macros, unit->macro_count);
    for (size_t i = 0; i < unit->macro_count; i++) {
        wire_text(wire, &unit->macros[i].name);
        wire_text(wire, &unit->macros[i].text);
    }
    wire_texts(wire, &unit->options);
    wire_texts(wire, &unit->kernels);
    wire_texts(wire, &unit->symbols);
    WIRE(wire, unit->arch);
    WIRE(wire, unit->arch_suffix);
    WIRE(wire, unit->ptx_only);
}

struct key unit_key(const struct unit *unit, struct key toolchain)
{
    struct wire wire = {0};
    wire_unit_settings(&wire, (struct unit *)unit);
    if (unit->rewriting) { /* other units keep the keys that stores have for them */
        wire_bytes(&wire, &(int){REWRITING_METHOD}, sizeof(int));
        wire_rewriting(&wire, &((struct unit *)unit)->rewriting);
    }
    return key_join(key_join(wire_key(&wire), unit->source->digest), toolchain);
}

struct unit unit_copy(const struct unit *unit, struct arena *arena)
{
    struct unit copy = {.source = unit->source};
    struct wire out = {0};
    wire_unit_settings(&out, (struct unit *)unit);
    wire_rewriting(&out, &((struct unit *)unit)->rewriting);
    struct wire in = wire_reader(out.out.data, out.out.size, arena);
    wire_unit_settings(&in, &copy);
    wire_rewriting(&in, &copy.rewriting);
    buf_free(&out.out);
    return copy;
}

void wire_unit(struct wire *wire, struct unit *unit)
{
    if (wire->arena)
        unit->source = arena_new(wire->arena, 1, sizeof *unit->source);
    struct source *source = (struct source *)unit->source;
    wire_text(wire, &source->name);
    wire_text(wire, &source->body);
    wire_blob(wire, &source->cubin, &source->cubin_size);
    WIRE(wire, source->prologue_size);
    WIRE(wire, source->compiler);
    wire_texts(wire, &source->folders);
    wire_texts(wire, &source->searched);
    WIRE(wire, source->defaults_to_device);
    WIRE(wire, source->computed_include);
    WIRE(wire, source->self_contained);
    WIRE(wire, source->digest);
    wire_unit_settings(wire, unit);
    wire_rewriting(wire, &unit->rewriting);
    WIRE(wire, unit->hints);
}

static void wire_kernel(struct wire *wire, struct kernel *kernel)
{
    wire_text(wire, &kernel->symbol);
    WIRE_ITEMS(wire, kernel->parameters, kernel->parameter_count);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        WIRE(wire, kernel->parameters[i]);
    WIRE(wire, kernel->registers);
    WIRE(wire, kernel->static_shared_bytes);
    WIRE(wire, kernel->local_bytes);
    WIRE(wire, kernel->max_threads);
}

bool image_has_symbol(const struct image *image, const char *variable)
{
    for (size_t i = 0; i < image->symbols.count; i++)
        if (image->symbols.items[i] && text_equal(image->symbols.items[i], variable))
            return true;
    return false;
}

void wire_image_code(struct wire *wire, struct image *image)
{
    wire_blob(wire, &image->code, &image->code_size);
    WIRE(wire, image->code_key);
    WIRE_ITEMS(wire, image->kernels, image->kernel_count);
    for (size_t i = 0; i < image->kernel_count; i++)
        wire_kernel(wire, &image->kernels[i]);
    wire_texts(wire, &image->symbols);
    wire_texts(wire, &image->variables);
}

void wire_image(struct wire *wire, struct image *image)
{
    WIRE(wire, image->built);
    WIRE(wire, image->source_at_fault);
    WIRE(wire, image->does_not_apply);
    wire_text(wire, &image->reason);
    wire_text(wire, &image->hint);
    wire_image_code(wire, image);
    wire_text(wire, &image->ptx);
    wire_text(wire, &image->log);
    WIRE(wire, image->compile_ns);
}
