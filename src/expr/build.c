#include "expr/build.h"

#include <string.h>

static const struct function {
    const char *name;
    enum operation operation;
    size_t arguments;
} functions[] = {
    {"cdiv", OP_CDIV, 2},   {"pow", OP_POWER, 2},     {"abs", OP_ABS, 1},   {"int", OP_INT, 1},
    {"float", OP_FLOAT, 1}, {"floor", OP_FLOOR, 1},   {"ceil", OP_CEIL, 1}, {"sin", OP_SIN, 1},
    {"cos", OP_COS, 1},     {"sqrt", OP_SQRT, 1},     {"exp", OP_EXP, 1},   {"log", OP_LOG, 1},
    {"log2", OP_LOG2, 1},   {"sizeof", OP_SIZEOF, 1},
};

static bool spend(struct builder *builder, uint64_t cost)
{
    *builder->scope->cost += cost;
    return *builder->scope->cost <= EXPR_COST_LIMIT ||
           error_set(builder->err, ERROR_INPUT,
                     "the file's expressions exceed the limit of %d terms and list items", EXPR_COST_LIMIT);
}

static bool is_constant(const struct expr *expr)
{
    return expr->operation == OP_CONSTANT;
}

static bool is_constant_list(const struct expr *expr)
{
    return is_constant(expr) && expr->constant.kind == VALUE_LIST;
}

static bool is_list(const struct expr *expr)
{
    return is_constant_list(expr) || expr->operation == OP_LIST;
}

static const struct expr *refuse(struct builder *builder, const char *cause)
{
    error_write(builder->err, ERROR_INPUT, "%s", cause);
    return NULL;
}

struct expr *build_node(struct builder *builder, enum operation operation, const struct expr **operands,
                        size_t count)
{
    struct expr node = {.operation = operation, .operand_count = count, .terms = 1};
    bool foldable = count > 0 && operation != OP_LIST;
    for (size_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        uses_add(&node.uses, operands[i]->uses);
        node.depth = MAX(node.depth, operands[i]->depth + 1);
        node.terms = MIN(node.terms + operands[i]->terms, EXPR_COST_LIMIT);
        foldable &= is_constant(operands[i]);
    }
    if (node.depth > EXPR_DEPTH_LIMIT || node.terms > EXPR_TEXT_LIMIT) {
        error_write(builder->err, ERROR_INPUT, "it exceeds the limit of %d levels of nesting or %d terms",
                    EXPR_DEPTH_LIMIT, EXPR_TEXT_LIMIT);
        return NULL;
    }
    if (!spend(builder, 2 + count))
        return NULL;
    /* A constant that fails, as in `0 and 1 // 0`, is an error only if it is reached. */
    struct value folded;
    struct error unreached;
    node.operands = operands;
    if (foldable && expr_evaluate(&node, &(struct bindings){0}, &folded, &unreached))
        node = (struct expr){.constant = folded, .terms = 1 + folded.count};
    else
        node.operands = arena_copy(builder->scope->arena, operands, count * sizeof(void *));
    return arena_copy(builder->scope->arena, &node, sizeof node);
}

const struct expr *build_constant(struct builder *builder, struct value value)
{
    struct expr *node = build_node(builder, OP_CONSTANT, NULL, 0);
    if (node)
        node->constant = value;
    return node;
}

const struct expr *build_unary(struct builder *builder, enum operation operation, const struct expr *operand)
{
    return build_node(builder, operation, &operand, 1);
}

static struct value *new_items(struct builder *builder, uint64_t count)
{
    if (count > LIST_LIMIT)
        error_write(builder->err, ERROR_INPUT, "a list is longer than the limit of %d items", LIST_LIMIT);
    else if (spend(builder, count))
        return arena_new(builder->scope->arena, count, sizeof(struct value));
    return NULL;
}

static const struct expr *list_of(struct builder *builder, const struct value *items, uint64_t count)
{
    struct value list = {.kind = VALUE_LIST, .count = (uint32_t)count, .items = items};
    for (uint64_t i = 0; items && i < count; i++)
        if (items[i].kind == VALUE_LIST)
            return refuse(builder, "a list cannot hold lists");
    return items ? build_constant(builder, list) : NULL;
}

static const struct expr *concatenate(struct builder *builder, struct value left, struct value right)
{
    struct value *items = new_items(builder, left.count + right.count);
    for (uint32_t i = 0; items && i < left.count + right.count; i++)
        items[i] = i < left.count ? left.items[i] : right.items[i - left.count];
    return list_of(builder, items, left.count + right.count);
}

const struct expr *build_binary(struct builder *builder, enum operation operation, const struct expr *left,
                                const struct expr *right)
{
    if (!left || !right)
        return NULL;
    if (operation == OP_ADD && is_constant_list(left) && is_constant_list(right))
        return concatenate(builder, left->constant, right->constant);
    if (is_list(left) || is_list(right))
        return refuse(builder, "the only operators for lists are + and `in`");
    return build_node(builder, operation, (const struct expr *[]){left, right}, 2);
}

const struct expr *build_list(struct builder *builder, const struct expr **items, size_t count)
{
    struct value *values = new_items(builder, count);
    for (size_t i = 0; values && i < count; i++) {
        if (!is_constant(items[i]))
            return build_node(builder, OP_LIST, items, count);
        values[i] = items[i]->constant;
    }
    return list_of(builder, values, count);
}

/* A list's items as nodes, after `spare` free places. */
static const struct expr **unpack(struct builder *builder, const struct expr *list, size_t spare,
                                  size_t *count)
{
    if (!is_list(list)) {
        refuse(builder, "a list is needed");
        return NULL;
    }
    *count = spare + (is_constant(list) ? list->constant.count : list->operand_count);
    const struct expr **nodes = arena_new(builder->scope->arena, *count, sizeof(void *));
    for (size_t i = spare; i < *count; i++) {
        nodes[i] = is_constant(list) ? build_constant(builder, list->constant.items[i - spare])
                                     : list->operands[i - spare];
        if (!nodes[i])
            return NULL;
    }
    return nodes;
}

const struct expr *build_on_list(struct builder *builder, enum operation operation, const struct expr *first,
                                 const struct expr *list)
{
    size_t count = 0;
    const struct expr **operands = first && list ? unpack(builder, list, 1, &count) : NULL;
    if (!operands)
        return NULL;
    operands[0] = first;
    return build_node(builder, operation, operands, count);
}

static const struct expr *build_range(struct builder *builder, const struct expr **arguments, size_t count)
{
    int64_t bounds[3] = {0, 0, 1};
    if (count < 1 || count > 3)
        return refuse(builder, "range takes one to three arguments");
    for (size_t i = 0; i < count; i++) {
        if (!is_constant(arguments[i]) || arguments[i]->constant.kind > VALUE_BOOL)
            return refuse(builder, "range needs constant integers");
        bounds[count == 1 ? 1 : i] = arguments[i]->constant.integer;
    }
    if (!bounds[2])
        return refuse(builder, "range's step is zero");
    __int128 length = ((__int128)bounds[1] - bounds[0] + bounds[2] - (bounds[2] > 0 ? 1 : -1)) / bounds[2];
    length = MAX(length, 0);
    struct value *items = new_items(builder, (uint64_t)length);
    for (__int128 i = 0; items && i < length; i++)
        items[i] = value_integer((int64_t)(bounds[0] + i * bounds[2]));
    return list_of(builder, items, (uint64_t)length);
}

static const struct expr *build_extreme(struct builder *builder, enum operation operation,
                                        const struct expr **arguments, size_t count)
{
    if (count == 1) {
        arguments = unpack(builder, arguments[0], 0, &count);
        if (!arguments)
            return NULL;
    }
    const struct expr *extreme =
        count ? arguments[0] : refuse(builder, "min and max need at least one value");
    for (size_t i = 1; i < count; i++)
        extreme = build_binary(builder, operation, extreme, arguments[i]);
    return extreme;
}

const struct expr *build_call(struct builder *builder, const char *name, const struct expr **arguments,
                              size_t count)
{
    name += text_starts(name, "math.") ? strlen("math.") : 0;
    if (text_equal(name, "range"))
        return build_range(builder, arguments, count);
    if (text_equal(name, "list"))
        return count == 1 && is_list(arguments[0]) ? arguments[0]
                                                   : refuse(builder, "list takes one list or range");
    if (text_equal(name, "min") || text_equal(name, "max"))
        return build_extreme(builder, text_equal(name, "min") ? OP_MIN : OP_MAX, arguments, count);
    struct spelling spelling = {.typed = name};
    spelling_offer(&spelling, "range");
    for (const struct function *function = functions; function < functions + COUNT_OF(functions);
         function++) {
        spelling_offer(&spelling, function->name);
        if (!text_equal(name, function->name))
            continue;
        if (count == function->arguments)
            return build_node(builder, function->operation, arguments, count);
        error_write(builder->err, ERROR_INPUT, "%s takes %zu argument%s", name, function->arguments,
                    plural(function->arguments));
        return NULL;
    }
    error_write(builder->err, ERROR_INPUT, "no function %s", name);
    spelling_suggest(&spelling, builder->err);
    return NULL;
}

static bool reads_names(const struct expr *expr)
{
    return expr->uses.parameters || expr->uses.problem || expr->uses.device || expr->uses.index;
}

const struct expr *build_comprehension(struct builder *builder, const struct expr *body,
                                       struct expr *variable, const struct expr *list,
                                       const struct expr *filter)
{
    if (!body || !list)
        return NULL;
    if (!is_constant_list(list) || reads_names(body) || (filter && reads_names(filter)))
        return refuse(builder, "a comprehension can use only constants and its own variable");
    uint32_t length = list->constant.count, kept = 0;
    uint64_t cost = (uint64_t)length * (body->terms + (filter ? filter->terms : 0));
    struct value *items = spend(builder, cost) ? new_items(builder, length) : NULL;
    const struct bindings none = {0};
    for (uint32_t i = 0; items && i < length; i++) {
        bool wanted = true;
        variable->constant = list->constant.items[i];
        if ((filter && !expr_truth(filter, &none, &wanted, builder->err)) ||
            (wanted && !expr_evaluate(body, &none, &items[kept++], builder->err)))
            return NULL;
    }
    return list_of(builder, items, kept);
}
