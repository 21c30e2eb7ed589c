/* Evaluation. It allocates nothing: the parser has already built every list that is a value. */
#include "expr/expr.h"

#include "expr/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool evaluate(const struct expr *expr, const struct bindings *bindings, struct value *out,
                     struct error *err);

void uses_add(struct uses *uses, struct uses more)
{
    uses->parameters |= more.parameters;
    uses->problem |= more.problem;
    uses->device |= more.device;
    uses->sms |= more.sms;
    uses->index |= more.index;
}

const struct expr *expr_constant(struct arena *arena, struct value value, const char *place)
{
    struct expr *expr = arena_new(arena, 1, sizeof *expr);
    *expr = (struct expr){.constant = value, .terms = 1, .place = place, .text = value_format(arena, value)};
    return expr;
}

const struct expr **expr_items(struct arena *arena, const struct expr *expr, size_t *count)
{
    bool is_list = expr->operation == OP_CONSTANT && expr->constant.kind == VALUE_LIST;
    *count = 1;
    if (is_list)
        *count = expr->constant.count;
    else if (expr->operation == OP_LIST)
        *count = expr->operand_count;
    const struct expr **items = arena_new(arena, *count, sizeof(void *));
    for (size_t i = 0; i < *count; i++) {
        const struct expr *part = expr;
        if (is_list)
            part = expr_constant(arena, expr->constant.items[i], NULL);
        else if (expr->operation == OP_LIST)
            part = expr->operands[i];
        struct expr *item = arena_copy(arena, part, sizeof *part);
        item->place = expr->place;
        item->text = expr->text;
        items[i] = item;
    }
    return items;
}

/* Its operands are the index or the sought value, then the list's items. */
static bool evaluate_on_list(const struct expr *expr, const struct bindings *bindings, struct value first,
                             struct value *out, struct error *err)
{
    int64_t count = (int64_t)expr->operand_count - 1;
    if (expr->operation == OP_SUBSCRIPT) {
        if (first.kind > VALUE_BOOL || first.integer < -count || first.integer >= count)
            return error_set(err, ERROR_INPUT, "the index is not an integer below %" PRId64, count);
        return evaluate(expr->operands[1 + first.integer + (first.integer < 0 ? count : 0)], bindings, out,
                        err);
    }
    bool found = false;
    for (int64_t i = 1; i <= count && !found; i++) {
        if (!evaluate(expr->operands[i], bindings, out, err))
            return false;
        found = value_equal(first, *out);
    }
    *out = value_bool(found);
    return true;
}

static bool evaluate_operator(const struct expr *expr, const struct bindings *bindings, struct value *out,
                              struct error *err)
{
    struct value first, second;
    if (!evaluate(expr->operands[0], bindings, &first, err))
        return false;
    switch (expr->operation) {
    case OP_SUBSCRIPT:
    case OP_IN:
        return evaluate_on_list(expr, bindings, first, out, err);
    case OP_CHOOSE:
        return evaluate(expr->operands[value_is_true(first) ? 1 : 2], bindings, out, err);
    case OP_AND:
    case OP_OR:
        *out = first;
        return value_is_true(first) == (expr->operation == OP_OR) ||
               evaluate(expr->operands[1], bindings, out, err);
    case OP_NOT:
        *out = value_bool(!value_is_true(first));
        return true;
    default:
        if (expr->operand_count == 1)
            return arithmetic_unary(expr->operation, first, out, err);
        return evaluate(expr->operands[1], bindings, &second, err) &&
               arithmetic_binary(expr->operation, first, second, out, err);
    }
}

static bool evaluate(const struct expr *expr, const struct bindings *bindings, struct value *out,
                     struct error *err)
{
    switch (expr->operation) {
    case OP_CONSTANT:
    case OP_LOOP_VARIABLE:
        *out = expr->constant;
        return true;
    case OP_PARAMETER:
        *out = bindings->parameters[expr->slot];
        return true;
    case OP_PROBLEM:
        *out = bindings->problem[expr->slot];
        return true;
    case OP_DEVICE:
        *out = value_integer(0);
        memcpy(&out->integer, (const char *)bindings->device + expr->slot, sizeof out->integer);
        return true;
    case OP_INDEX:
        *out = value_integer(bindings->index);
        return true;
    case OP_LIST:
        return error_set(err, ERROR_INPUT, "one value is needed here, and this is a list");
    default:
        return evaluate_operator(expr, bindings, out, err);
    }
}

static bool name_place(const struct expr *expr, struct error *err)
{
    return expr->place ? error_prefix(err, "%s: in `%.200s`: ", expr->place, expr->text) : false;
}

bool expr_evaluate(const struct expr *expr, const struct bindings *bindings, struct value *value,
                   struct error *err)
{
    return evaluate(expr, bindings, value, err) || name_place(expr, err);
}

bool expr_truth(const struct expr *expr, const struct bindings *bindings, bool *truth, struct error *err)
{
    struct value value;
    if (!expr_evaluate(expr, bindings, &value, err))
        return false;
    *truth = value_is_true(value);
    return true;
}

static bool evaluate_number(const struct expr *expr, const struct bindings *bindings, struct value *number,
                            struct error *err)
{
    if (!expr_evaluate(expr, bindings, number, err))
        return false;
    if (value_is_number(*number))
        return true;
    error_write(err, ERROR_INPUT, "a number is needed, and this is a %s",
                number->kind == VALUE_WORD ? "word" : "list");
    return name_place(expr, err);
}

bool expr_real(const struct expr *expr, const struct bindings *bindings, double *real, struct error *err)
{
    struct value number;
    if (!evaluate_number(expr, bindings, &number, err))
        return false;
    *real = value_as_real(number);
    return true;
}

bool expr_size(const struct expr *expr, const struct bindings *bindings, int64_t *size, struct error *err)
{
    struct value number;
    if (!evaluate_number(expr, bindings, &number, err))
        return false;
    double real = value_as_real(number);
    if (real != floor(real)) {
        error_write(err, ERROR_INPUT, "a size must be whole, and this is %s", format_real(real).text);
        error_write_hint(err, "cdiv(a, b) rounds up, and a // b rounds down");
    } else if (real < 0) {
        error_write(err, ERROR_INPUT, "a size cannot be negative, and this is %.0f", real);
    } else if (arithmetic_unary(OP_INT, number, &number, err)) {
        *size = number.integer;
        return true;
    }
    return name_place(expr, err);
}

bool expr_name_is_free(const char *name)
{
    static const char *const reserved_names[] = {"and",  "or",   "not",   "if",    "else",   "in",     "for",
                                                 "True", "true", "False", "false", "device", "defined"};
    for (size_t i = 0; i < COUNT_OF(reserved_names); i++)
        if (text_equal(name, reserved_names[i]))
            return false;
    return true;
}

bool expr_type_name(const struct expr *expr, const struct bindings *bindings, const char **name,
                    struct error *err)
{
    struct value value;
    if (!expr_evaluate(expr, bindings, &value, err))
        return false;
    if (value.kind != VALUE_WORD)
        return error_set(err, ERROR_INPUT, "%s: `%s` is not a type", expr->place, expr->text);
    *name = value.word;
    return true;
}
