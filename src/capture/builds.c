#include "capture/builds.h"

#include "base/file.h"
#include "source/flatten.h"
#include "space/draft/draft.h"
#include "space/draft/guess.h"
#include "space/spec.h"

#include <glob.h>
#include <string.h>

enum { BUILD_LIMIT = 3, SEARCHED_FILE_LIMIT = 2000 };

/* The command line's own come last, and so win. */
static struct build_flags flags_for(const struct builds *builds, const char *path, struct arena *arena)
{
    struct build_flags flags = {0};
    const char *absolute = path_absolute(arena, path);
    for (size_t i = 0; i < builds->request.folders.count; i++)
        texts_add(&flags.folders, arena, path_absolute(arena, builds->request.folders.items[i]));
    for (const struct compile_command *command = builds->commands.items;
         command && command < builds->commands.items + builds->commands.count; command++) {
        if (text_equal(command->path, absolute)) {
            texts_merge(&flags.folders, arena, &command->flags.folders);
            texts_merge(&flags.macros, arena, &command->flags.macros);
            flags.options = command->flags.options;
            break;
        }
    }
    texts_merge(&flags.macros, arena, &builds->request.macros);
    return flags;
}

/* `header` may be null. Otherwise the text is given only if the file includes that. */
static bool read_text(const struct build *build, const char *header, struct buf *text, struct error *err)
{
    struct arena scratch = {0};
    struct bundle bundle = {
        .arena = &scratch, .origin = ORIGIN_DISK, .folder = path_folder(&scratch, build->path)};
    struct flattened flat = {0};
    bool ok = flatten(&bundle, path_name(build->path), &build->flags.folders, &flat, err) &&
              (flat.rest.size <= DRAFT_SOURCE_LIMIT ||
               error_set(err, ERROR_INPUT, "%s is, with its headers, larger than capture's limit of %s",
                         build->path, format_bytes(DRAFT_SOURCE_LIMIT).text));
    bool has_header = !header;
    for (size_t i = 1; ok && header && i < flat.paths.count; i++)
        has_header |= path_is_same(bundle_locate(&bundle, flat.paths.items[i]), header);
    if (ok && has_header)
        buf_puts(text, buf_text(&flat.rest));
    buf_free(&flat.prologue);
    buf_free(&flat.rest);
    arena_free(&scratch);
    return ok;
}

static bool read_named(struct build *build, struct arena *arena, struct error *err)
{
    struct buf text = {0};
    bool ok = read_text(build, NULL, &text, err);
    build->code = host_code_read(buf_finish(&text, arena), arena);
    return ok;
}

static bool check_request(const struct source_request *request, struct error *err)
{
    if (request->compiler && strcasecmp(request->compiler, "nvcc") != 0 &&
        strcasecmp(request->compiler, "nvrtc") != 0)
        return error_set(err, ERROR_INPUT, "--compiler is nvrtc or nvcc, and not %s", request->compiler);
    for (size_t i = 0; i < request->folders.count; i++)
        if (!file_exists(request->folders.items[i]))
            return error_set(err, ERROR_INPUT, "-I %s: no such folder", request->folders.items[i]);
    for (size_t i = 0; i < request->macros.count; i++) {
        const char *macro = request->macros.items[i];
        if (!text_name_length(macro) || text_name_length(macro) != strcspn(macro, "="))
            return error_set(err, ERROR_INPUT, "-D takes NAME or NAME=VALUE, and this is %s", macro);
    }
    return true;
}

bool builds_open(struct builds *builds, const struct source_request *request, struct arena *arena,
                 struct error *err)
{
    *builds = (struct builds){.request = *request};
    if (!check_request(request, err) ||
        (request->compile_commands &&
         !compile_commands_read(request->compile_commands, arena, &builds->commands, err)))
        return false;
    if (!request->path)
        return true;
    struct build *build = ARENA_PUSH(arena, builds->items, builds->count);
    *build = (struct build){.path = request->path, .flags = flags_for(builds, request->path, arena)};
    return read_named(build, arena, err);
}

/* Those of the compile commands; or else those beside the named file, above it, and in the working folder. */
static struct texts files_to_search(const struct builds *builds, struct arena *arena)
{
    struct texts paths = {0};
    for (size_t i = 0; i < MIN(builds->commands.count, SEARCHED_FILE_LIMIT); i++)
        texts_add(&paths, arena, builds->commands.items[i].path);
    if (paths.count)
        return paths;
    const char *own = path_folder(arena, path_absolute(arena, builds->request.path));
    const char *folders[] = {own, path_folder(arena, own), "."};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        glob_t found = {0};
        glob(arena_printf(arena, "%s/*.cu", folders[i]), GLOB_NOESCAPE, NULL, &found);
        for (size_t k = 0; k < found.gl_pathc && paths.count < SEARCHED_FILE_LIMIT; k++)
            texts_add_once(&paths, arena, path_absolute(arena, found.gl_pathv[k]));
        globfree(&found);
    }
    return paths;
}

static bool defines_kernel(const struct host_code *code, const char *kernel)
{
    for (size_t i = 0; i < code->outline.kernel_count; i++) {
        const char *name = code->outline.kernels[i].name;
        if (text_equal(text_without_namespaces(name), kernel))
            return true;
    }
    return false;
}

static void add_if_it_has(struct builds *builds, const char *path, const char *kernel, struct arena *arena)
{
    struct build build = {.path = path, .flags = flags_for(builds, path, arena)};
    struct buf text = {0};
    if (read_text(&build, builds->request.path, &text, &(struct error){0}) &&
        strstr(buf_text(&text), kernel)) {
        build.code = host_code_read(arena_text(arena, buf_text(&text)), arena);
        if (builds->request.path || defines_kernel(&build.code, kernel))
            *ARENA_PUSH(arena, builds->items, builds->count) = build;
    }
    buf_free(&text);
}

bool builds_find(struct builds *builds, const char *kernel, struct arena *arena, struct error *err)
{
    const struct source_request *request = &builds->request;
    if (!request->path && !request->compile_commands)
        return true;
    const struct texts paths = files_to_search(builds, arena);
    for (size_t i = 0; i < paths.count && builds->count < BUILD_LIMIT; i++)
        add_if_it_has(builds, paths.items[i], kernel, arena);
    if (!request->path)
        return builds->count || error_set(err, ERROR_INPUT, "no file of %s defines the kernel %s",
                                          request->compile_commands, kernel);
    /* A header has no compile command of its own. */
    if (builds->count > 1 && request->compile_commands) {
        builds->items[0].flags = builds->items[1].flags;
        if (!read_named(&builds->items[0], arena, err))
            return false;
    }
    if (host_code_names(&builds->items[0].code, kernel))
        return true;
    error_write(err, ERROR_INPUT, "%s, with its headers, does not name the kernel %s", request->path, kernel);
    return error_hint(err, "give the headers' folders with -I, or leave out --source");
}

static const char *macro_text(const char *macro)
{
    return strchr(macro, '=') ? strchr(macro, '=') + 1 : "1";
}

const char *build_macro_text(const struct build *build, const char *name)
{
    const char *text = NULL;
    for (size_t i = 0; build && i < build->flags.macros.count; i++) {
        const char *macro = build->flags.macros.items[i];
        if (strcspn(macro, "=") == strlen(name) && text_starts(macro, name))
            text = macro_text(macro);
    }
    return text;
}

static bool fits_an_option(const char *text)
{
    for (; *text; text++)
        if (!text_is_name_character(*text) && !strchr("-+.:/", *text))
            return false;
    return true;
}

static void write_list(struct buf *out, const char *key, const struct texts *items, struct arena *arena)
{
    for (size_t i = 0; i < items->count; i++)
        buf_printf(out, "%s%s%s%s", i ? "" : key, i ? ", " : ": [", guess_quote(arena, items->items[i]),
                   i + 1 == items->count ? "]\n" : "");
}

/* A macro whose text no option can carry goes under `defines`, as a word in quotes. */
static void write_macros(const struct build *build, const struct texts *parameters, struct arena *arena,
                         struct texts *options, struct buf *out)
{
    const char *heading = "defines:\n";
    struct texts written = {0};
    for (size_t i = 0; i < build->flags.macros.count; i++) {
        const char *macro = build->flags.macros.items[i],
                   *name = arena_copy(arena, macro, strcspn(macro, "="));
        if (!text_is_name(name) || texts_contain(parameters, name) || texts_contain(&written, name))
            continue;
        const char *text = build_macro_text(build, name);
        texts_add(&written, arena, name);
        if (fits_an_option(text)) {
            texts_add(options, arena, arena_printf(arena, "-D%s=%s", name, text));
        } else if (!word_is_plain(text)) {
            guess_write_line(
                out, "",
                arena_printf(arena, "the macro %s is left out, as no space file can give its text", name));
        } else {
            buf_printf(out, "%s  %s: %s\n", heading, name,
                       guess_quote(arena, arena_printf(arena, "'%s'", text)));
            heading = "";
        }
    }
}

void build_write(const struct build *build, const char *compiler, const struct texts *parameters,
                 const char *folder, struct arena *arena, struct buf *out)
{
    bool is_nvcc = compiler && !strcasecmp(compiler, "nvcc");
    struct texts folders = {0}, options = {0};
    buf_printf(out, "source: %s\n", guess_quote(arena, path_relative(arena, folder, build->path)));
    if (is_nvcc)
        guess_write_nvcc(out);
    for (size_t i = 0; i < build->flags.folders.count; i++)
        if (file_exists(build->flags.folders.items[i]))
            texts_add(&folders, arena, path_relative(arena, folder, build->flags.folders.items[i]));
    for (size_t i = 0; i < build->flags.options.count; i++)
        if (is_nvcc ||
            !text_contains_any(build->flags.options.items[i], "expt lambda")) /* NVRTC has no need of those */
            texts_add(&options, arena, build->flags.options.items[i]);
    write_list(out, "include", &folders, arena);
    write_macros(build, parameters, arena, &options, out);
    write_list(out, "options", &options, arena);
}
