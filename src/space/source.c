#include "space/source.h"

#include "base/clock.h"
#include "base/file.h"
#include "source/flatten.h"
#include "source/lexer.h"

#include <string.h>
#include <unistd.h>

enum { NAME_COUNT_LIMIT = 500000, NOTED_USE_LIMIT = 20000 };

/* nvcc provides these with no #include, so sources written for it lean on them. */
static const char *const implicit_names[] = {"uint",    "ushort",  "ulong",    "INFINITY", "NAN",      "M_PI",
                                             "INT_MAX", "INT_MIN", "UINT_MAX", "HUGE_VAL", "HUGE_VALF"};
static const char *const runtime_prefixes[] = {"cuda", "CU", "__CUDAR", "__CUDACC_RTC_M", "tex", "surf"};
static const char *const specific_instructions[] = {"wgmma.", "setmaxnreg.", "tcgen05."};

struct scan {
    struct source_spec *source;
    struct arena *arena;
    const char *file;
    struct lexeme previous[2];
    int open_conditions;
    int open_angles; /* within a template's parameter list */
    bool in_test;    /* within an #if or #elif */
};

static bool has_name(const struct map *names, const char *name)
{
    return map_find(names, key_of_text(name), NULL);
}

static struct name_use use_of(struct scan *scan, struct lexeme name, struct lexeme other)
{
    return (struct name_use){lexeme_text(scan->arena, name), lexeme_text(scan->arena, other),
                             arena_printf(scan->arena, "%s:%u", scan->file, name.line)};
}

static void note_directive(struct scan *scan, struct lexeme word)
{
    scan->in_test = lexeme_is(word, "if") || lexeme_is(word, "elif");
    scan->open_conditions += text_starts(word.start, "if") - lexeme_is(word, "endif");
}

static void note_name(struct scan *scan, struct lexeme name)
{
    struct source_spec *source = scan->source;
    struct lexeme before = scan->previous[0], earlier = scan->previous[1];
    struct key key = key_of(name.start, name.length);
    for (size_t i = 0; i < COUNT_OF(runtime_prefixes); i++)
        source->names_runtime |= text_starts(name.start, runtime_prefixes[i]);
    if (map_add(&source->names, key) && memmem(name.start, name.length, "_IS_", 4))
        texts_add(&source->word_tests, scan->arena, lexeme_text(scan->arena, name));
    if (before.starts_line && lexeme_is(before, "#"))
        note_directive(scan, name);
    if (earlier.starts_line && lexeme_is(earlier, "#") && lexeme_is(before, "define")) {
        map_add(&source->defined, key);
        if (!scan->open_conditions && source->definition_count < NOTED_USE_LIMIT)
            *ARENA_PUSH(scan->arena, source->definitions, source->definition_count) =
                use_of(scan, name, name);
    }
    if (scan->in_test && earlier.kind == LEXEME_NAME &&
        (lexeme_is(before, "==") || lexeme_is(before, "!=")) && source->comparison_count < NOTED_USE_LIMIT)
        *ARENA_PUSH(scan->arena, source->comparisons, source->comparison_count) = use_of(scan, earlier, name);
    if (scan->open_angles == 1 && before.kind == LEXEME_NAME)
        map_add(&source->template_names, key);
}

static bool scan_file(struct scan *scan, const char *text, struct error *err)
{
    struct lexer lexer = {.at = text};
    for (struct lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        scan->in_test &= !lexeme.starts_line;
        scan->source->pastes |= lexeme_is(lexeme, "##");
        if (scan->open_angles || lexeme_is(scan->previous[0], "template"))
            scan->open_angles += lexeme_is(lexeme, "<") - lexeme_is(lexeme, ">");
        scan->open_angles = lexeme_is(lexeme, "{") || lexeme_is(lexeme, ";") ? 0 : scan->open_angles;
        if (lexeme.kind == LEXEME_NAME)
            note_name(scan, lexeme);
        for (size_t i = 0; lexeme.kind == LEXEME_STRING && i < COUNT_OF(specific_instructions); i++)
            scan->source->needs_specific_arch |= memmem(lexeme.start, lexeme.length, specific_instructions[i],
                                                        strlen(specific_instructions[i])) != NULL;
        if (scan->source->names.count > NAME_COUNT_LIMIT)
            return error_set(err, ERROR_INPUT, "%s: more distinct names than the limit of %d", scan->file,
                             NAME_COUNT_LIMIT);
        scan->previous[1] = scan->previous[0];
        scan->previous[0] = lexeme;
    }
    return true;
}

static void assemble(struct source_spec *source, struct flattened *flat, struct arena *arena)
{
    bool leans_on_nvcc = false;
    for (size_t i = 0; i < COUNT_OF(implicit_names); i++)
        leans_on_nvcc |=
            has_name(&source->names, implicit_names[i]) && !has_name(&source->defined, implicit_names[i]);
    if (leans_on_nvcc)
        flatten_add_c_library(&flat->prologue);
    source->source.prologue_size = flat->prologue.size;
    source->source.body = arena_printf(arena, "%s%s", buf_text(&flat->prologue), buf_text(&flat->rest));
    source->source.computed_include = flat->computed_include;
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
        ok = bundle_read(bundle, flat.paths.items[i], &file, err) && scan_file(&scan, file.text, err);
    }
    if (ok)
        assemble(source, &flat, bundle->arena);
    buf_free(&flat.prologue);
    buf_free(&flat.rest);
    return ok;
}

static bool read_ptx(struct source_spec *source, struct bundle *bundle, const struct scope *scope,
                     struct error *err)
{
    struct bundle_file file;
    if (!bundle_read(bundle, source->path, &file, err) ||
        !template_parse(scope, file.text, source->source.name, true, &source->ptx, err))
        return false;
    source->source.body = source->ptx.body;
    for (size_t i = 0; i < COUNT_OF(specific_instructions); i++)
        source->needs_specific_arch |= strstr(file.text, specific_instructions[i]) != NULL;
    return true;
}

bool source_read(struct source_spec *source, struct bundle *bundle, const char *path,
                 const struct texts *folders, enum compiler compiler, const struct scope *scope,
                 struct error *err)
{
    struct source *plain = &source->source;
    source->path = path;
    plain->name = bundle_locate(bundle, path);
    plain->compiler = path_has_extension(path, ".ptx") ? COMPILER_PTX : compiler;
    if (!(plain->compiler == COMPILER_PTX ? read_ptx(source, bundle, scope, err)
                                          : read_cuda(source, bundle, folders, err)))
        return false;
    texts_add(&plain->folders, bundle->arena, path_folder(bundle->arena, plain->name));
    for (size_t i = 0; i < folders->count; i++)
        texts_add(&plain->folders, bundle->arena, bundle_locate(bundle, folders->items[i]));
    plain->digest = key_join(key_of_text(plain->body), key_of_text(compiler_name(plain->compiler)));
    if (plain->computed_include) /* what it reaches is unknown, so nothing stored may match it */
        plain->digest = key_join(key_of_number(clock_ns()), key_of_number((uint64_t)getpid()));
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

void source_free(struct source_spec *source)
{
    map_free(&source->names);
    map_free(&source->template_names);
    map_free(&source->defined);
}
