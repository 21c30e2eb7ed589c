/* Python's grammar for expressions, by recursive descent. */
#include "core/type.h"
#include "expr/build.h"
#include "expr/tokens.h"

#include <stddef.h>
#include <string.h>

struct parser {
    struct builder builder;
    struct arena scratch;
    const struct token *next;
    unsigned nesting;
    const char *loop_name; /* of the comprehension being read, or null */
    struct expr *loop_variable;
};

enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN
};

static const struct operator_row {
    const char *text;
    enum level level;
    enum operation operation;
} operators[] = {
    {"or", LEVEL_OR, OP_OR},
    {"and", LEVEL_AND, OP_AND},
    {"==", LEVEL_COMPARISON, OP_EQUAL},
    {"!=", LEVEL_COMPARISON, OP_UNEQUAL},
    {"<", LEVEL_COMPARISON, OP_LESS},
    {"<=", LEVEL_COMPARISON, OP_LESS_EQUAL},
    {">", LEVEL_COMPARISON, OP_GREATER},
    {">=", LEVEL_COMPARISON, OP_GREATER_EQUAL},
    {"in", LEVEL_COMPARISON, OP_IN},
    {"not", LEVEL_COMPARISON, OP_NOT},
    {"|", LEVEL_BIT_OR, OP_BIT_OR},
    {"^", LEVEL_BIT_XOR, OP_BIT_XOR},
    {"&", LEVEL_BIT_AND, OP_BIT_AND},
    {"<<", LEVEL_SHIFT, OP_SHIFT_LEFT},
    {">>", LEVEL_SHIFT, OP_SHIFT_RIGHT},
    {"+", LEVEL_SUM, OP_ADD},
    {"-", LEVEL_SUM, OP_SUBTRACT},
    {"*", LEVEL_PRODUCT, OP_MULTIPLY},
    {"/", LEVEL_PRODUCT, OP_DIVIDE},
    {"//", LEVEL_PRODUCT, OP_FLOOR_DIVIDE},
    {"%", LEVEL_PRODUCT, OP_MODULO},
    {"-", LEVEL_SIGN, OP_NEGATE},
    {"~", LEVEL_SIGN, OP_INVERT},
    {"+", LEVEL_SIGN, OP_ADD},
};

static const struct device_field {
    const char *name;
    size_t offset;
} device_fields[] = {
    {"device.sms", offsetof(struct target, sms)},
    {"device.arch", offsetof(struct target, arch)},
    {"device.max_threads", offsetof(struct target, max_threads)},
    {"device.max_shared", offsetof(struct target, max_shared)},
    {"device.l2_bytes", offsetof(struct target, l2_bytes)},
};

static const struct expr *parse_expression(struct parser *parser);
static const struct expr *parse_level(struct parser *parser, enum level level);

static bool token_is(const struct token *token, const char *text)
{
    return token->kind > TOKEN_LITERAL && text_equal(token->text, text);
}

static bool take(struct parser *parser, const char *text)
{
    bool found = token_is(parser->next, text);
    parser->next += found;
    return found;
}

static bool expect(struct parser *parser, const char *text)
{
    return take(parser, text) ||
           error_set(parser->builder.err, ERROR_INPUT, "expected %s before %s", text, parser->next->text);
}

static const struct operator_row *take_operator(struct parser *parser, enum level level)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].level == level && take(parser, operators[i].text))
            return &operators[i];
    return NULL;
}

static const struct expr *variable(struct parser *parser, enum operation operation, size_t slot,
                                   struct uses uses)
{
    struct expr *node = build_node(&parser->builder, operation, NULL, 0);
    if (node) {
        node->slot = slot;
        node->uses = uses;
    }
    return node;
}

static const struct expr *unknown_name(struct parser *parser, const char *name)
{
    const struct scope *scope = parser->builder.scope;
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < scope->parameters.count; i++)
        spelling_offer(&spelling, scope->parameters.items[i]);
    for (size_t i = 0; i < scope->problem.count; i++)
        spelling_offer(&spelling, scope->problem.items[i]);
    for (size_t i = 0; scope->has_device && i < COUNT_OF(device_fields); i++)
        spelling_offer(&spelling, device_fields[i].name);
    struct error *err = parser->builder.err;
    if (scope->has_device) {
        error_write(err, ERROR_INPUT, "no parameter or problem entry %s", name);
        error_write_hint(err, "if it is meant as a word, quote it: '%s'", name);
    } else {
        error_write(err, ERROR_INPUT, "only constants are allowed here, and %s is not one", name);
    }
    spelling_suggest(&spelling, err);
    return NULL;
}

static const struct expr *resolve(struct parser *parser, const char *name)
{
    const struct scope *scope = parser->builder.scope;
    size_t parameter = texts_find(&scope->parameters, name), entry = texts_find(&scope->problem, name);
    if (parser->loop_name && text_equal(name, parser->loop_name))
        return parser->loop_variable;
    if (scope->has_index && text_equal(name, "i"))
        return variable(parser, OP_INDEX, 0, (struct uses){.index = true});
    if (parameter < scope->parameters.count)
        return variable(parser, OP_PARAMETER, parameter,
                        (struct uses){.parameters = UINT64_C(1) << parameter});
    if (entry < scope->problem.count)
        return variable(parser, OP_PROBLEM, entry, (struct uses){.problem = UINT64_C(1) << entry});
    for (size_t i = 0; scope->has_device && i < COUNT_OF(device_fields); i++)
        if (text_equal(name, device_fields[i].name))
            return variable(parser, OP_DEVICE, device_fields[i].offset,
                            (struct uses){.device = true, .sms = i == 0});
    if (!strcasecmp(name, "true") || !strcasecmp(name, "false"))
        return build_constant(&parser->builder, value_bool(!strcasecmp(name, "true")));
    if (text_equal(name, "pi") || text_equal(name, "math.pi"))
        return build_constant(&parser->builder, value_real(M_PI));
    return unknown_name(parser, name);
}

struct sequence {
    const struct expr **items;
    size_t count;
    bool has_comma;
};

/* Reads up to and including `close`; with none, to the end. */
static bool parse_sequence(struct parser *parser, const char *close, struct sequence *sequence)
{
    *sequence = (struct sequence){0};
    while (close ? !token_is(parser->next, close) : parser->next->kind != TOKEN_END || !sequence->count) {
        const struct expr *item = parse_expression(parser);
        if (!item)
            return false;
        sequence->items = arena_grow(&parser->scratch, sequence->items, sequence->count, sizeof(void *));
        sequence->items[sequence->count++] = item;
        if (!take(parser, ","))
            break;
        sequence->has_comma = true;
    }
    if (close)
        return expect(parser, close);
    return parser->next->kind == TOKEN_END ||
           error_set(parser->builder.err, ERROR_INPUT, "unexpected %s", parser->next->text);
}

static const struct expr *parse_tuple(struct parser *parser, const char *close)
{
    struct sequence sequence;
    if (!parse_sequence(parser, close, &sequence))
        return NULL;
    if (sequence.count == 1 && !sequence.has_comma)
        return sequence.items[0];
    return build_list(&parser->builder, sequence.items, sequence.count);
}

/* In `sizeof(unsigned int)` the type is written bare. */
static const struct expr *take_bare_type(struct parser *parser)
{
    const struct scope *scope = parser->builder.scope;
    struct texts words = {0};
    const struct token *end = parser->next;
    for (; end->kind == TOKEN_NAME; end++)
        texts_add(&words, &parser->scratch, end->text);
    const char *name = texts_join(&words, &parser->scratch, " ");
    struct type type;
    struct error ignored;
    if (!token_is(end, ")") || texts_contain(&scope->problem, name) ||
        texts_contain(&scope->parameters, name) || !type_parse(name, &type, &ignored))
        return NULL;
    parser->next = end + 1;
    return build_constant(&parser->builder, value_integer(type_bytes(type)));
}

static const struct expr *parse_call(struct parser *parser, const char *name)
{
    const struct expr *size = text_equal(name, "sizeof") ? take_bare_type(parser) : NULL;
    struct sequence arguments;
    if (size || !parse_sequence(parser, ")", &arguments))
        return size;
    return build_call(&parser->builder, name, arguments.items, arguments.count);
}

/* A comprehension's variable is declared after the body that uses it. */
static const char *find_loop_name(const struct token *token)
{
    for (int open = 0; open >= 0 && token->kind != TOKEN_END; token++) {
        open +=
            (token_is(token, "[") || token_is(token, "(")) - (token_is(token, "]") || token_is(token, ")"));
        if (!open && token_is(token, "for") && token[1].kind == TOKEN_NAME)
            return token[1].text;
    }
    return NULL;
}

static const struct expr *parse_comprehension(struct parser *parser, const char *name)
{
    if (parser->loop_name) {
        error_write(parser->builder.err, ERROR_INPUT, "comprehensions cannot nest");
        return NULL;
    }
    parser->loop_name = name;
    parser->loop_variable = build_node(&parser->builder, OP_LOOP_VARIABLE, NULL, 0);
    const struct expr *body = parser->loop_variable ? parse_expression(parser) : NULL, *filter = NULL;
    if (!body || !expect(parser, "for") || !expect(parser, name) || !expect(parser, "in"))
        return NULL;
    const struct expr *list = parse_level(parser, LEVEL_OR);
    if (!list)
        return NULL;
    if (take(parser, "if")) {
        filter = parse_level(parser, LEVEL_OR);
        if (!filter)
            return NULL;
    }
    if (!expect(parser, "]"))
        return NULL;
    parser->loop_name = NULL;
    return build_comprehension(&parser->builder, body, parser->loop_variable, list, filter);
}

static const struct expr *parse_atom(struct parser *parser)
{
    const struct token *token = parser->next;
    if (take(parser, "("))
        return parse_tuple(parser, ")");
    if (take(parser, "[")) {
        const char *loop_name = find_loop_name(parser->next);
        struct sequence list;
        if (loop_name)
            return parse_comprehension(parser, loop_name);
        return parse_sequence(parser, "]", &list) ? build_list(&parser->builder, list.items, list.count)
                                                  : NULL;
    }
    if (token->kind == TOKEN_END || token->kind == TOKEN_SYMBOL) {
        error_write(parser->builder.err, ERROR_INPUT, "expected a value before %s", token->text);
        return NULL;
    }
    parser->next++;
    if (token->kind == TOKEN_LITERAL)
        return build_constant(&parser->builder, token->literal);
    return take(parser, "(") ? parse_call(parser, token->text) : resolve(parser, token->text);
}

static const struct expr *parse_power(struct parser *parser)
{
    const struct expr *base = parse_atom(parser);
    while (base && take(parser, "[")) {
        const struct expr *index = parse_expression(parser);
        base =
            index && expect(parser, "]") ? build_on_list(&parser->builder, OP_SUBSCRIPT, index, base) : NULL;
    }
    if (!base || !take(parser, "**"))
        return base;
    return build_binary(&parser->builder, OP_POWER, base, parse_level(parser, LEVEL_SIGN));
}

/* `a < b < c` means `a < b and b < c`. */
static const struct expr *parse_comparisons(struct parser *parser)
{
    struct builder *builder = &parser->builder;
    const struct expr *left = parse_level(parser, LEVEL_BIT_OR), *chain = NULL;
    for (const struct operator_row *row; left && (row = take_operator(parser, LEVEL_COMPARISON));) {
        bool negated = row->operation == OP_NOT;
        const struct expr *right =
            !negated || expect(parser, "in") ? parse_level(parser, LEVEL_BIT_OR) : NULL;
        const struct expr *link = negated || row->operation == OP_IN
                                      ? build_on_list(builder, OP_IN, left, right)
                                      : build_binary(builder, row->operation, left, right);
        link = negated ? build_unary(builder, OP_NOT, link) : link;
        chain = chain ? build_binary(builder, OP_AND, chain, link) : link;
        left = chain ? right : NULL;
    }
    return chain ? chain : left;
}

static const struct expr *parse_signed(struct parser *parser)
{
    const struct operator_row *sign = take_operator(parser, LEVEL_SIGN);
    if (!sign)
        return parse_power(parser);
    const struct expr *operand = parse_level(parser, LEVEL_SIGN);
    if (operand && sign->operation == OP_ADD)
        return build_binary(&parser->builder, OP_ADD, operand,
                            build_constant(&parser->builder, value_integer(0)));
    return build_unary(&parser->builder, sign->operation, operand);
}

static const struct expr *parse_operators(struct parser *parser, enum level level)
{
    if (level == LEVEL_SIGN)
        return parse_signed(parser);
    if (level == LEVEL_COMPARISON)
        return parse_comparisons(parser);
    if (level == LEVEL_NOT && take(parser, "not"))
        return build_unary(&parser->builder, OP_NOT, parse_level(parser, LEVEL_NOT));
    const struct expr *left = parse_level(parser, level + 1);
    for (const struct operator_row *row; left && (row = take_operator(parser, level));)
        left = build_binary(&parser->builder, row->operation, left, parse_level(parser, level + 1));
    return left;
}

static bool descend(struct parser *parser)
{
    return ++parser->nesting <= EXPR_DEPTH_LIMIT * (LEVEL_SIGN + 2) ||
           error_set(parser->builder.err, ERROR_INPUT, "it exceeds the limit of %d levels of nesting",
                     EXPR_DEPTH_LIMIT);
}

static const struct expr *parse_level(struct parser *parser, enum level level)
{
    const struct expr *expr = descend(parser) ? parse_operators(parser, level) : NULL;
    parser->nesting--;
    return expr;
}

static const struct expr *parse_expression(struct parser *parser)
{
    const struct expr *expr = descend(parser) ? parse_level(parser, LEVEL_OR) : NULL;
    if (expr && take(parser, "if")) {
        const struct expr *condition = parse_level(parser, LEVEL_OR);
        const struct expr *otherwise = condition && expect(parser, "else") ? parse_expression(parser) : NULL;
        expr =
            build_node(&parser->builder, OP_CHOOSE, (const struct expr *[]){condition, expr, otherwise}, 3);
    }
    parser->nesting--;
    return expr;
}

static bool is_decimal(const struct token *token)
{
    return token->kind == TOKEN_LITERAL && !token->text[strspn(token->text, "0123456789")];
}

/* As in 2^20, 2^k or 1024^2. */
static bool looks_like_power(const struct token *base)
{
    if (!is_decimal(base) || !token_is(base + 1, "^"))
        return false;
    return is_decimal(base + 2) || text_equal(base->text, "2") || text_equal(base->text, "10");
}

static void warn_of_xor_as_power(const struct scope *scope, const struct token *tokens, const char *text,
                                 const char *place)
{
    for (const struct token *at = tokens; scope->warnings && at->kind != TOKEN_END; at++) {
        if (looks_like_power(at))
            texts_add_once(scope->warnings, scope->arena,
                           arena_printf(scope->arena,
                                        "%s: in `%.200s`, ^ is exclusive or; write ** for a power", place,
                                        text));
    }
}

const struct expr *expr_parse(const struct scope *scope, const char *text, const char *place,
                              struct error *err)
{
    struct parser parser = {.builder = {scope, err}};
    if (strlen(text) > EXPR_TEXT_LIMIT)
        error_write(err, ERROR_INPUT, "it is longer than the limit of %d characters", EXPR_TEXT_LIMIT);
    else
        parser.next = tokens_read(text, &parser.scratch, scope->arena, err);
    if (parser.next)
        warn_of_xor_as_power(scope, parser.next, text, place);
    struct expr *expr = parser.next ? (struct expr *)parse_tuple(&parser, NULL) : NULL;
    arena_free(&parser.scratch);
    if (!expr) {
        error_write_prefix(err, "%s: in `%.200s`: ", place, text);
        return NULL;
    }
    expr->place = place;
    expr->text = text;
    return expr;
}
