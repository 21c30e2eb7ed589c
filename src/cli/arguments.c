#include "cli/arguments.h"

#include <assert.h>
#include <string.h>

static bool set_option(const struct option_row *row, const char *text, void *options, struct arena *arena,
                       struct error *err)
{
    const struct parser *parser = option_flag(row)->parser;
    return !row->size || parser->parse(text, (char *)options + row->offset, arena, err);
}

static void set_defaults(const struct option_table *table, void *options, struct arena *arena)
{
    for (const struct option_row *row = table->rows; row < table->rows + table->count; row++) {
        const struct flag *flag = option_flag(row);
        const char *text = flag->find_fallback ? flag->find_fallback() : flag->fallback;
        assert(!row->size || row->size == flag->parser->field_size);
        if (text)
            set_option(row, text, options, arena, &(struct error){0});
    }
}

static bool is_long(const char *typed)
{
    return typed[1] == '-';
}

/* `-json` is a slip for `--json`, and is not taken for `-j son`. */
static bool matches_letter(const struct flag *flag, const char *typed)
{
    return flag->letter == typed[1] && !text_equal(typed + 1, flag->name);
}

static const struct option_row *find_row(const struct option_table *table, const char *typed,
                                         struct arena *arena, struct error *err)
{
    const char *name = is_long(typed) ? arena_copy(arena, typed, strcspn(typed, "=")) : typed;
    struct spelling spelling = {.typed = is_long(typed) ? name : arena_printf(arena, "-%s", typed)};
    for (const struct option_row *row = table->rows; row < table->rows + table->count; row++) {
        const struct flag *flag = option_flag(row);
        if (is_long(typed) ? text_equal(name + 2, flag->name) : matches_letter(flag, typed))
            return row;
        spelling_offer(&spelling, arena_printf(arena, "--%s", flag->name));
    }
    error_write(err, ERROR_INPUT, "this command has no option %s", name);
    if (spelling.distance <= 2)
        spelling_suggest(&spelling, err);
    return NULL;
}

/* The value in `--jobs=4` or `-j4`, or null. */
static const char *attached_value(const char *typed)
{
    if (!is_long(typed))
        return typed[2] ? typed + 2 : NULL;
    const char *equals = strchr(typed, '=');
    return equals ? equals + 1 : NULL;
}

/* Moves `next` past the flag and its value. */
static bool parse_flag(struct arguments *arguments, const struct option_table *table, void *options,
                       char ***next, struct arena *arena, struct error *err)
{
    const char *typed = *(*next)++;
    const struct option_row *row = find_row(table, typed, arena, err);
    if (!row)
        return false;
    const struct flag *flag = option_flag(row);
    const char *value = attached_value(typed);
    if (!flag->argument && value)
        return error_set(err, ERROR_INPUT, "--%s takes no value", flag->name);
    if (flag->argument && !value) {
        if (!**next || text_starts(**next, "--"))
            return error_set(err, ERROR_INPUT, "--%s needs a value: --%s %s", flag->name, flag->name,
                             flag->argument);
        value = *(*next)++;
    }
    texts_add(&arguments->flags, arena, flag->name);
    texts_add(&arguments->values, arena, value);
    return set_option(row, value, options, arena, err) || error_prefix(err, "--%s %s: ", flag->name, value);
}

bool arguments_parse(struct arguments *arguments, const struct option_table *table, void *options,
                     char **words, struct arena *arena, struct error *err)
{
    *arguments = (struct arguments){0};
    set_defaults(table, options, arena);
    while (*words && !text_equal(*words, "--")) {
        bool is_flag = words[0][0] == '-' && words[0][1];
        if (!is_flag)
            texts_add(&arguments->operands, arena, *words++);
        else if (!parse_flag(arguments, table, options, &words, arena, err))
            return false;
    }
    arguments->has_command = *words != NULL;
    while (*words && *++words)
        texts_add(&arguments->command, arena, *words);
    return true;
}

bool arguments_have(const struct arguments *arguments, const char *flag)
{
    return texts_contain(&arguments->flags, flag);
}

const char *arguments_value(const struct arguments *arguments, const char *flag)
{
    for (size_t i = arguments->flags.count; i-- > 0;)
        if (text_equal(arguments->flags.items[i], flag))
            return arguments->values.items[i];
    return NULL;
}

bool arguments_default_to(const struct arguments *arguments, enum flag_id flag, void *field,
                          struct arena *arena, struct error *err)
{
    const struct flag *other = option_flag(&(struct option_row){.flag = flag});
    return arguments_have(arguments, other->name) || other->parser->parse(other->fallback, field, arena, err);
}
