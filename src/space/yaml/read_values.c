/* Names, values and expressions in a space file. */
#include "space/yaml/read.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { WORD_LENGTH_LIMIT = 200 };

bool read_text(const struct node *map, const char *key, const char **text, struct error *err)
{
    const struct node *node = node_find(map, key);
    if (node && !node_require(node, NODE_TEXT, key, err))
        return false;
    *text = node ? node->text : *text;
    return true;
}

bool read_texts(struct spec *spec, const struct node *map, const char *key, struct texts *texts,
                struct error *err)
{
    size_t count = 0;
    const struct node *items = node_items(node_find(map, key), &count);
    for (size_t i = 0; i < count; i++) {
        if (!node_require(&items[i], NODE_TEXT, key, err))
            return false;
        texts_add(texts, &spec->arena, items[i].text);
    }
    return true;
}

bool find_name(const struct texts *names, const struct node *key, const char *what, size_t *index,
               struct error *err)
{
    *index = texts_find(names, key->text);
    if (*index < names->count)
        return true;
    struct spelling spelling = {.typed = key->text};
    for (size_t i = 0; i < names->count; i++)
        spelling_offer(&spelling, names->items[i]);
    (void)node_fail(key, err, "no %s %s", what, key->text);
    return spelling_suggest(&spelling, err);
}

bool require_name(const struct node *node, struct error *err)
{
    if (text_is_name(node->text) && strlen(node->text) <= WORD_LENGTH_LIMIT)
        return true;
    error_write(err, ERROR_INPUT, "%s: `%.200s` cannot be a name", node->place, node->text);
    return error_hint(err, strchr(node->text, ':')
                               ? "YAML needs a space after a colon"
                               : "a name has letters, digits and underscores, and no digit first");
}

bool declare_name(struct spec *spec, struct texts *names, const struct node *key, struct error *err)
{
    if (!require_name(key, err))
        return false;
    if (!expr_name_is_free(key->text))
        return node_fail(key, err, "%s is reserved in expressions, so it cannot be a name", key->text);
    if (texts_contain(&spec->scope.problem, key->text))
        return node_fail(key, err, "%s is both a problem entry and a parameter", key->text);
    if (names->count == NAME_LIMIT)
        return node_fail(key, err, "more names here than the limit of %d", NAME_LIMIT);
    texts_add(names, &spec->arena, key->text);
    return true;
}

bool read_name(const struct node *map, const char *key, const char **name, struct error *err)
{
    return read_text(map, key, name, err) && (!node_find(map, key) || require_name(node_find(map, key), err));
}

bool require_keys(const struct node *map, const char *what, const char *first, const char *second,
                  struct error *err)
{
    if (!node_find(map, first))
        return node_fail(map, err, "%s needs `%s`", what, first);
    if (second && !node_find(map, second))
        return node_fail(map, err, "%s needs `%s`", what, second);
    return true;
}

const struct expr *parse_node(struct spec *spec, const struct node *node, const char *what, enum reach reach,
                              struct error *err)
{
    struct scope scope = spec->scope;
    scope.has_index = reach == REACH_FILL;
    if (!node_require(node, NODE_TEXT, what, err))
        return NULL;
    const struct expr *expr = expr_parse(&scope, node->text, node->place, err);
    if (!expr || reach == REACH_VARIANT || !expr->uses.parameters)
        return expr;
    error_write(err, ERROR_INPUT, "%s: this %s cannot depend on the parameter %s", node->place, what,
                scope.parameters.items[__builtin_ctzll(expr->uses.parameters)]);
    error_write_hint(
        err, "every variant gets the same data and must give the same answer. Make it a problem entry, "
             "or give a working buffer `role: scratch`");
    return NULL;
}

const struct expr **parse_node_items(struct spec *spec, const struct node *node, const char *what,
                                     enum reach reach, size_t *count, struct error *err)
{
    if (node->kind != NODE_LIST) {
        const struct expr *whole = parse_node(spec, node, what, reach, err);
        return whole ? expr_items(&spec->arena, whole, count) : NULL;
    }
    const struct expr **items = arena_new(&spec->arena, node->count, sizeof(void *));
    *count = node->count;
    for (size_t i = 0; i < node->count; i++) {
        items[i] = parse_node(spec, &node->items[i], what, reach, err);
        if (!items[i])
            return NULL;
    }
    return items;
}

bool is_live(const struct spec *spec, const struct node *node)
{
    return node && text_equal(node->text, LIVE) && !texts_contain(&spec->scope.problem, LIVE) &&
           !texts_contain(&spec->scope.parameters, LIVE);
}

bool read_expr(struct spec *spec, const struct node *map, const char *key, enum reach reach,
               const struct expr **expr, struct error *err)
{
    const struct node *node = node_find(map, key);
    if (!node)
        return true;
    *expr = parse_node(spec, node, key, reach, err);
    return *expr != NULL;
}

/* A word becomes the body of a macro, here and in the exported header, so it must stay on its line. */
bool word_is_plain(const char *word)
{
    bool plain = word[0] && strlen(word) <= WORD_LENGTH_LIMIT && !strstr(word, "/*") && !strstr(word, "*/") &&
                 !strstr(word, "//") && !strstr(word, "%:") && !strstr(word, "_Pragma");
    for (const char *at = word; *at; at++)
        plain &= text_is_name_character(*at) || strchr(" :<>,.+-*/%&|^~!=()", *at);
    return plain;
}

static bool check_word(const char *word, const char *place, struct error *err)
{
    if (word_is_plain(word))
        return true;
    error_write(err, ERROR_INPUT, "%s: `%.200s` cannot be a value", place, word);
    return error_hint(
        err, "a word becomes a macro: it may hold names, numbers and operators, and no quotes, braces, "
             "semicolons, comments or line breaks");
}

static bool check_expr_words(const struct expr *expr, const char *place, struct error *err)
{
    for (size_t i = 0; i < expr->operand_count; i++)
        if (!check_expr_words(expr->operands[i], place, err))
            return false;
    return expr->constant.kind != VALUE_WORD || check_word(expr->constant.word, place, err);
}

bool read_defines(struct spec *spec, const struct node *map, struct defines *defines, struct error *err)
{
    const struct node *node = node_find(map, "defines");
    if (node && !node_require(node, NODE_MAP, "defines", err))
        return false;
    if (node && node->count > ARGUMENT_LIMIT)
        return node_fail(node, err, "more defines than the limit of %d", ARGUMENT_LIMIT);
    for (size_t i = 0; node && i < node->count; i++) {
        const struct node *key = &node->keys[i];
        if (texts_contain(&spec->scope.parameters, key->text))
            return node_fail(key, err, "%s is a parameter, so it is already defined as a macro", key->text);
        const struct expr *value = parse_node(spec, &node->items[i], "a define", REACH_VARIANT, err);
        if (!value || !require_name(key, err) || !check_expr_words(value, value->place, err))
            return false;
        *ARENA_PUSH(&spec->arena, defines->items, defines->count) = (struct define){key->text, value};
    }
    return true;
}

static bool evaluate_constant(struct spec *spec, const struct node *node, struct value *value,
                              struct error *err)
{
    const struct scope constants = {.arena = &spec->arena, .cost = &spec->cost, .warnings = &spec->warnings};
    const struct expr *expr = expr_parse(&constants, node->text, node->place, err);
    return expr && expr_evaluate(expr, &(struct bindings){0}, value, err);
}

/* Whether text that is no valid expression was meant as one. */
static bool looks_computed(const struct node *node)
{
    const char *text = node->text + strspn(node->text, "+-. ");
    bool token = node->quoted && text[strspn(text, "0123456789abcdefghijklmnopqrstuvwxyz"
                                                   "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.")] == '\0';
    bool listed = strchr(text, ',') && !strchr(text, '<');
    return !token && (isdigit((unsigned char)*text) || strpbrk(text, "(['") || listed);
}

/* `1e6` is written for a million of something, and `1.0` for a float. */
static struct value whole_if_exponent(struct value value, const char *text)
{
    bool exponent = false;
    for (const char *at = text; *at && at[1]; at++)
        exponent |= isdigit((unsigned char)*at) && tolower(at[1]) == 'e';
    bool whole = value.kind == VALUE_REAL && fabs(value.real) < 0x1p63 && value.real == floor(value.real);
    return exponent && whole ? value_integer((int64_t)value.real) : value;
}

static bool read_value_or_list(struct spec *spec, const struct node *node, struct value *value,
                               struct error *err)
{
    if (!node_require(node, NODE_TEXT, "a value", err))
        return false;
    if (text_equal(node->text, "pi") || !evaluate_constant(spec, node, value, err)) {
        if (looks_computed(node) || spec->cost > EXPR_COST_LIMIT)
            return false;
        *value = value_word(node->text);
    }
    *value = whole_if_exponent(*value, node->text);
    return value->kind != VALUE_WORD || check_word(value->word, node->place, err);
}

bool read_value(struct spec *spec, const struct node *node, struct value *value, struct error *err)
{
    return read_value_or_list(spec, node, value, err) &&
           (value->kind != VALUE_LIST ||
            node_fail(node, err, "one value is needed here, and this is a list"));
}

static bool add_to_axis(struct spec *spec, const struct node *node, struct axis *axis, struct map *seen,
                        struct error *err)
{
    struct value whole;
    if (!read_value_or_list(spec, node, &whole, err))
        return false;
    for (size_t i = 0; i < (whole.kind == VALUE_LIST ? whole.count : 1); i++) {
        struct value value = whole.kind == VALUE_LIST ? whole_if_exponent(whole.items[i], node->text) : whole;
        if (value.kind == VALUE_WORD && !check_word(value.word, node->place, err))
            return false;
        if (!map_add(seen, value_key(value)))
            continue;
        if (axis->count == LIST_LIMIT)
            return node_fail(node, err, "a list is longer than the limit of %d items", LIST_LIMIT);
        struct value *values = (struct value *)axis->values;
        *ARENA_PUSH(&spec->arena, values, axis->count) = value;
        axis->values = values;
    }
    return true;
}

bool read_axis(struct spec *spec, const struct node *node, struct axis *axis, struct error *err)
{
    size_t count = 0;
    const struct node *items = node_items(node, &count);
    struct map seen = {0};
    bool ok = true;
    *axis = (struct axis){0};
    for (size_t i = 0; ok && i < count; i++)
        ok = add_to_axis(spec, &items[i], axis, &seen, err);
    map_free(&seen);
    return ok && (axis->count || node_fail(node, err, "this gives no values"));
}

bool read_choice(const struct node *node, const char *what, const char *const *choices, uint32_t *choice,
                 struct error *err)
{
    size_t count = 0;
    for (; node && choices[count]; count++) {
        if (!strcasecmp(node->text, choices[count])) {
            *choice = (uint32_t)count;
            return true;
        }
    }
    if (!node)
        return true;
    struct arena arena = {0};
    (void)node_fail(node, err, "`%s` is one of %s, and not `%.100s`", what,
                    texts_join(&(struct texts){(const char **)choices, count}, &arena, ", "), node->text);
    arena_free(&arena);
    return false;
}
