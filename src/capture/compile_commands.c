#include "capture/compile_commands.h"

#include "base/file.h"
#include "core/value.h"

#include <string.h>

enum { FILE_LIMIT = 256 << 20, OPTIONS_FILE_LIMIT = 1 << 20 };

/* As a shell would, and with nothing expanded. */
static struct texts split_words(const char *line, struct arena *arena)
{
    struct texts words = {0};
    for (line += strspn(line, " \t\r\n"); *line; line += strspn(line, " \t\r\n")) {
        struct buf word = {0};
        for (char quote = 0; *line && (quote || !strchr(" \t\r\n", *line)); line++) {
            if (*line == '\\' && line[1] && quote != '\'')
                buf_add(&word, ++line, 1);
            else if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                buf_add(&word, line, 1);
        }
        texts_add(&words, arena, buf_finish(&word, arena));
    }
    return words;
}

/* The value of the option at `*index`, in any of the forms -Ivalue, -I=value and -I value; or null. */
static const char *take_value(const struct texts *words, size_t *index, const char *option)
{
    const char *word = words->items[*index];
    if (!word || !text_starts(word, option))
        return NULL;
    word += strlen(option);
    if (!*word)
        return *index + 1 < words->count ? words->items[++*index] : NULL;
    if (*word == '=')
        return word + 1;
    return strlen(option) == 2 || text_equal(option, "-isystem") ? word : NULL;
}

/* The options end with null. */
static const char *take_any(const struct texts *words, size_t *index, const char *const *options)
{
    const char *value = NULL;
    for (; *options && !value; options++)
        value = take_value(words, index, *options);
    return value;
}

static void take_option(const struct texts *words, size_t *index, struct arena *arena, struct texts *options)
{
    static const char *const switches[] = {
        "use_fast_math",        "G",       "device-debug", "expt-relaxed-constexpr", "extended-lambda",
        "expt-extended-lambda", "restrict"};
    static const char *const valued[] = {"std", "fmad", "ftz", "prec-div", "prec-sqrt", "maxrregcount"};
    const char *word = words->items[*index], *name = word + strspn(word, "-");
    if (name != word && texts_contain(&(struct texts){(const char **)switches, COUNT_OF(switches)}, name))
        texts_add_once(options, arena, word);
    for (size_t i = 0; name != word && i < COUNT_OF(valued); i++) {
        const char *value =
            take_value(words, index, arena_printf(arena, "%.*s%s", (int)(name - word), word, valued[i]));
        if (value) {
            texts_add_once(options, arena, arena_printf(arena, "--%s=%s", valued[i], value));
            return;
        }
    }
}

/* The compiler has the toolkit's own headers anyway. */
static void add_folder(struct build_flags *flags, const char *folder, struct arena *arena)
{
    if (!file_exists(path_join(arena, folder, "cuda_runtime.h")) &&
        !file_exists(path_join(arena, folder, "thrust/version.h")))
        texts_add_once(&flags->folders, arena, path_absolute(arena, folder));
}

/* CMake puts the folders in a file of options. */
static void take_words(struct texts words, const char *folder, bool is_nested, struct arena *arena,
                       struct build_flags *flags)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *header_folder = take_any(
            &words, &i, (const char *const[]){"-I", "-isystem", "--include-path", "--system-include", NULL});
        const char *macro =
            header_folder ? NULL : take_any(&words, &i, (const char *const[]){"-D", "--define-macro", NULL});
        const char *more = header_folder || macro
                               ? NULL
                               : take_any(&words, &i, (const char *const[]){"--options-file", "-optf", NULL});
        struct buf text = {0};
        if (header_folder)
            add_folder(flags, path_join(arena, folder, header_folder), arena);
        else if (macro)
            texts_add(&flags->macros, arena, macro);
        else if (!more)
            take_option(&words, &i, arena, &flags->options);
        else if (!is_nested &&
                 file_read(path_join(arena, folder, more), OPTIONS_FILE_LIMIT, &text, &(struct error){0}))
            take_words(split_words(buf_text(&text), arena), folder, true, arena, flags);
        buf_free(&text);
    }
}

static bool read_entry(const json_t *entry, const char *base, struct arena *arena,
                       struct compile_command *command)
{
    const char *file = json_string_value(json_object_get(entry, "file")),
               *directory = json_string_value(json_object_get(entry, "directory")),
               *line = json_string_value(json_object_get(entry, "command"));
    const json_t *arguments = json_object_get(entry, "arguments");
    if (!file || (!line && !json_is_array(arguments)))
        return false;
    const char *folder = path_join(arena, base, directory ? directory : ".");
    command->path = path_absolute(arena, path_join(arena, folder, file));
    take_words(line ? split_words(line, arena) : texts_from_json(arena, arguments), folder, false, arena,
               &command->flags);
    return true;
}

bool compile_commands_read(const char *path, struct arena *arena, struct compile_commands *commands,
                           struct error *err)
{
    const char *inside = path_join(arena, path, "compile_commands.json");
    struct buf text = {0};
    json_error_t failure = {0};
    path = file_exists(inside) ? inside : path;
    bool ok = file_read(path, FILE_LIMIT, &text, err);
    size_t mark = text_bom_length(buf_text(&text));
    json_t *json = ok ? json_loadb(buf_text(&text) + mark, text.size - mark, 0, &failure) : NULL;
    if (ok && !json)
        ok = error_set(err, ERROR_INPUT, "%s:%d: it is not JSON in UTF-8: %s", path, failure.line,
                       failure.text);
    if (ok && !json_array_size(json))
        ok = error_set(err, ERROR_INPUT, "%s: it is not a list of compile commands", path);
    for (size_t i = 0; ok && i < json_array_size(json); i++)
        ok = read_entry(json_array_get(json, i), path_folder(arena, path), arena,
                        ARENA_PUSH(arena, commands->items, commands->count)) ||
             error_set(err, ERROR_INPUT, "%s: entry %zu needs `file`, and `command` or `arguments`", path,
                       i + 1);
    json_decref(json);
    buf_free(&text);
    return ok;
}
