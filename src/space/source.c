#include "space/source.h"

#include "base/file.h"
#include "source/computed_includes.h"
#include "source/cubin.h"
#include "source/cursor.h"
#include "source/flatten.h"
#include "source/library_headers.h"
#include "source/ptx.h"

#include <string.h>

enum { NAME_COUNT_LIMIT = 500000, NOTED_USE_LIMIT = 20000 };

/* nvcc provides these with no #include, so sources written for it rely on them. */
static const char *const implicit_names[] = {"uint",    "ushort",  "ulong",    "INFINITY", "NAN",      "M_PI",
                                             "INT_MAX", "INT_MIN", "UINT_MAX", "HUGE_VAL", "HUGE_VALF"};
static const char *const runtime_prefixes[] = {"cuda", "CU", "__CUDAR", "__CUDACC_RTC_M", "tex", "surf"};
static const char *const specific_instructions[] = {"wgmma.", "setmaxnreg.", "tcgen05."};

struct scan {
    struct source_spec *source;
    struct arena *arena;
    const char *file;
    int open_conditions;
    int open_angles; /* within a template's parameter list */
    bool in_test;    /* within an #if or #elif */
};

static bool has_name(const struct map *names, const char *name)
{
    return map_find(names, key_of_text(name), NULL);
}

static bool token_contains(const struct token *token, const char *piece)
{
    return memmem(token->start, token->length, piece, strlen(piece)) != NULL;
}

static struct name_use use_of(struct scan *scan, struct cursor name, struct cursor other)
{
    return (struct name_use){cursor_text(name, scan->arena), cursor_text(other, scan->arena),
                             arena_printf(scan->arena, "%s:%u", scan->file, cursor_token(name)->line)};
}

static void note_directive(struct scan *scan, struct cursor word)
{
    scan->in_test = cursor_is(word, "if") || cursor_is(word, "elif");
    scan->open_conditions += text_starts(cursor_token(word)->start, "if") - cursor_is(word, "endif");
}

static void note_definition(struct scan *scan, struct cursor name, struct key key)
{
    struct source_spec *source = scan->source;
    map_add(&source->defined, key);
    if (!scan->open_conditions && source->definition_count < NOTED_USE_LIMIT)
        *ARENA_PUSH(scan->arena, source->definitions, source->definition_count) = use_of(scan, name, name);
}

/* Notes `left == right` or `left != right`, if that is what `right` ends. */
static void note_comparison(struct scan *scan, struct cursor right)
{
    struct source_spec *source = scan->source;
    struct cursor left = cursor_step(right, -2);
    bool compares = cursor_follows(right, "==") || cursor_follows(right, "!=");
    if (compares && cursor_is_name(left) && source->comparison_count < NOTED_USE_LIMIT)
        *ARENA_PUSH(scan->arena, source->comparisons, source->comparison_count) = use_of(scan, left, right);
}

static void note_name(struct scan *scan, struct cursor at)
{
    struct source_spec *source = scan->source;
    const struct token *name = cursor_token(at);
    struct key key = key_of(name->start, name->length);
    for (size_t i = 0; i < COUNT_OF(runtime_prefixes); i++)
        source->names_runtime |= text_starts(name->start, runtime_prefixes[i]);
    bool is_new = map_add(&source->names, key);
    if (is_new && token_contains(name, "_IS_"))
        texts_add(&source->word_tests, scan->arena, cursor_text(at, scan->arena));
    if (cursor_starts_directive(cursor_step(at, -1)))
        note_directive(scan, at);
    if (cursor_starts_directive(cursor_step(at, -2)) && cursor_follows(at, "define"))
        note_definition(scan, at, key);
    if (scan->in_test)
        note_comparison(scan, at);
    if (scan->open_angles == 1 && cursor_is_name(cursor_step(at, -1))) /* as in `template <int NAME` */
        map_add(&source->template_names, key);
}

static void note_token(struct scan *scan, struct cursor at)
{
    const struct token *token = cursor_token(at);
    scan->in_test &= !token->starts_line;
    if (token->kind == TOKEN_NAME) {
        note_name(scan, at);
    } else if (token->kind == TOKEN_STRING) {
        for (size_t i = 0; i < COUNT_OF(specific_instructions); i++)
            scan->source->needs_specific_arch |= token_contains(token, specific_instructions[i]);
    } else if (cursor_is(at, "##")) {
        scan->source->pastes = true;
    } else if (cursor_is_any(at, "{;")) {
        scan->open_angles = 0;
    } else if (scan->open_angles || cursor_follows(at, "template")) {
        scan->open_angles += cursor_is(at, "<") - cursor_is(at, ">");
    }
}

static bool scan_file(struct scan *scan, const char *text, struct error *err)
{
    struct token_stream stream;
    token_stream_start(&stream, text);
    for (struct cursor at; token_stream_next(&stream, &at);) {
        note_token(scan, at);
        if (scan->source->names.count > NAME_COUNT_LIMIT)
            return error_set(err, ERROR_INPUT, "%s: more distinct names than the limit of %d", scan->file,
                             NAME_COUNT_LIMIT);
    }
    return true;
}

/* With a host program in sight, the option would only hide the plain message that NVRTC has for one. */
static bool needs_device_default(const struct source_spec *source, const struct texts *outside)
{
    bool needs = false;
    for (size_t i = 0; i < outside->count; i++)
        needs |= text_equal(outside->items[i], "cuda.h") || header_is_cutlass(outside->items[i]);
    return needs && (!has_name(&source->names, "main") || has_name(&source->names, "__CUDACC_RTC__"));
}

/* Only a computed #include needs the source's own folder. */
static void choose_searched(struct source *source, const struct flattened *flat, const struct bundle *bundle)
{
    const struct texts *folders = &source->folders;
    if (!flat->computed_include && !flat->needs_folders)
        return;
    for (size_t i = flat->computed_include ? 0 : 1; i < folders->count; i++)
        texts_add(&source->searched, bundle->arena, path_absolute(bundle->arena, folders->items[i]));
}

static void assemble(struct source_spec *source, struct flattened *flat, struct arena *arena)
{
    bool relies_on_nvcc = false;
    for (size_t i = 0; i < COUNT_OF(implicit_names); i++)
        relies_on_nvcc |=
            has_name(&source->names, implicit_names[i]) && !has_name(&source->defined, implicit_names[i]);
    if (relies_on_nvcc)
        flatten_add_c_library(&flat->prologue);
    source->source.prologue_size = flat->prologue.size;
    source->source.body = arena_printf(arena, "%s%s", buf_text(&flat->prologue), buf_text(&flat->rest));
    source->source.computed_include = flat->computed_include;
    source->source.outside = flat->outside;
    source->source.defaults_to_device = needs_device_default(source, &flat->outside);
    source->unrolled = flat->unrolled;
    for (size_t i = 0; i < flat->outside.count; i++) /* CUTLASS has such instructions */
        source->needs_specific_arch |= header_is_cutlass(flat->outside.items[i]);
    source->source.self_contained =
        !flat->computed_include && !flat->includes_toolkit && !source->names_runtime;
}

static bool read_cuda(struct source_spec *source, struct bundle *bundle, const struct texts *folders,
                      struct error *err)
{
    struct flattened flat = {0};
    bool ok = flatten(bundle, source->path, folders, &flat, err);
    for (size_t i = 0; ok && i < flat.paths.count; i++) {
        struct bundle_file file;
        struct scan scan = {
            .source = source, .arena = bundle->arena, .file = bundle_locate(bundle, flat.paths.items[i])};
        ok = bundle_read_edited(bundle, flat.paths.items[i], &file, err) && scan_file(&scan, file.text, err);
    }
    if (ok) {
        assemble(source, &flat, bundle->arena);
        choose_searched(&source->source, &flat, bundle);
    }
    buf_free(&flat.prologue);
    buf_free(&flat.rest);
    return ok;
}

static bool read_ptx(struct source_spec *source, struct bundle *bundle, const struct scope *scope,
                     struct error *err)
{
    struct bundle_file file;
    struct ptx_head head;
    if (!bundle_read(bundle, source->path, &file, err) || !bundle_check_text(bundle, file, err) ||
        !template_parse(scope, file.text, source->source.name, true, &source->ptx, err))
        return false;
    source->source.body = source->ptx.body;
    if (ptx_read_head(file.text, &head))
        source->ptx_target = (struct arch){head.arch, head.suffix};
    for (size_t i = 0; i < COUNT_OF(specific_instructions); i++)
        source->needs_specific_arch |= strstr(file.text, specific_instructions[i]) != NULL;
    return true;
}

static bool read_cubin(struct source *source, struct bundle *bundle, const char *path, struct error *err)
{
    struct bundle_file file;
    if (!bundle_read(bundle, path, &file, err))
        return false;
    source->compiler = COMPILER_CUBIN;
    source->body = "";
    source->cubin = file.text;
    source->cubin_size = file.size;
    source->self_contained = true;
    source->digest = source_digest(source);
    const struct mapping code = {(const unsigned char *)file.text, file.size};
    return cubin_open(&(struct cubin){0}, code, bundle->arena, err) ||
           error_prefix(err, "%s: ", source->name);
}

bool source_read(struct source_spec *source, struct bundle *bundle, const char *path,
                 const struct texts *folders, enum compiler compiler, const struct scope *scope,
                 struct error *err)
{
    struct source *plain = &source->source;
    source->path = path;
    plain->name = bundle_locate(bundle, path);
    if (path_is_cubin(path))
        return read_cubin(plain, bundle, path, err);
    plain->compiler = path_has_extension(path, ".ptx") ? COMPILER_PTX : compiler;
    texts_add(&plain->folders, bundle->arena, path_folder(bundle->arena, plain->name));
    for (size_t i = 0; i < folders->count; i++)
        texts_add(&plain->folders, bundle->arena, bundle_locate(bundle, folders->items[i]));
    bool ok = plain->compiler == COMPILER_PTX ? read_ptx(source, bundle, scope, err)
                                              : read_cuda(source, bundle, folders, err);
    if (!ok)
        return false;
    plain->has_unknown_include =
        plain->computed_include &&
        !computed_includes_resolve(plain->body, &scope->parameters, bundle->arena, &plain->outside);
    plain->digest = source_digest(plain);
    return true;
}

bool source_may_read(const struct source_spec *source, const char *name)
{
    if (source->source.computed_include || has_name(&source->names, name))
        return true;
    /* A pasted name starts with some identifier that is in the source. */
    for (size_t length = 1; source->pastes && name[length]; length++)
        if (map_find(&source->names, key_of(name, length), NULL))
            return true;
    return false;
}

bool source_tests_word(const struct source_spec *source, const char *name)
{
    for (size_t i = 0; i < source->word_tests.count; i++)
        if (text_starts(source->word_tests.items[i], name) &&
            text_starts(source->word_tests.items[i] + strlen(name), "_IS_"))
            return true;
    return false;
}

void source_free(struct source_spec *source)
{
    map_free(&source->names);
    map_free(&source->template_names);
    map_free(&source->defined);
}
