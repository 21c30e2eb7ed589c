#include "expr/to_c.h"

#include <inttypes.h>
#include <string.h>

enum { PRINTED_LIMIT = 1 << 20 };

enum c_kind { C_TRUTH, C_INTEGER, C_REAL };

enum helper {
    HELPER_FLOORDIV,
    HELPER_MOD,
    HELPER_CDIV,
    HELPER_POW,
    HELPER_SHL,
    HELPER_SHR,
    HELPER_MIN,
    HELPER_MAX,
    HELPER_DIV,
    HELPER_REAL_MIN,
    HELPER_REAL_MAX,
    HELPER_REAL_MOD,
    HELPER_REAL_FLOORDIV,
    HELPER_MATH,
};

/* In a body, @ is the prefix, and $ the fault. */
static const struct helper_row {
    const char *name, *body;
} helpers[] = {
    [HELPER_FLOORDIV] = {"floordiv", "b == 0 ? $ : a / b - (a % b != 0 && (a < 0) != (b < 0))"},
    [HELPER_MOD] = {"mod", "b == 0 ? $ : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0)"},
    [HELPER_CDIV] = {"cdiv", "b == 0 ? $ : a / b + (a % b != 0 && (a < 0) == (b < 0))"},
    [HELPER_POW] = {"pow", "b < 0 ? $ : b == 0 ? 1 : b == 1 ? a : (b % 2 ? a : 1) * @pow(a * a, b / 2)"},
    [HELPER_SHL] = {"shl",
                    "b < 0 || (b > 63 && a != 0) ? $ : (long long)((unsigned long long)a << (b & 63))"},
    [HELPER_SHR] = {"shr", "b < 0 ? $ : a >> (b > 63 ? 63 : b)"},
    [HELPER_MIN] = {"min", "b < a ? b : a"},
    [HELPER_MAX] = {"max", "b > a ? b : a"},
    [HELPER_DIV] = {"div", "b < 0 || b > 0 ? a / b : $"},
    [HELPER_REAL_MIN] = {"real_min", "b < a ? b : a"},
    [HELPER_REAL_MAX] = {"real_max", "b > a ? b : a"},
    [HELPER_REAL_MOD] =
        {"real_mod", "b < 0 || b > 0 ? fmod(a, b) + ((b < 0 ? fmod(a, b) > 0 : fmod(a, b) < 0) ? b : 0) : $"},
    [HELPER_REAL_FLOORDIV] =
        {"real_floordiv",
         "b < 0 || b > 0 ? rint((a - fmod(a, b)) / b) - (b < 0 ? fmod(a, b) > 0 : fmod(a, b) < 0) : $"},
};

/* In a form, 1 and 2 are the operands as they are, A and B the operands as doubles, and @ the prefix. */
static const struct form {
    const char *integer, *real; /* null where the other serves, or where reals are refused */
    bool whole;                 /* the real form gives an integer */
} forms[] = {
    [OP_EQUAL] = {"(1 == 2)", "(A == B)", true},
    [OP_UNEQUAL] = {"(1 != 2)", "(A != B)", true},
    [OP_LESS] = {"(1 < 2)", "(A < B)", true},
    [OP_LESS_EQUAL] = {"(1 <= 2)", "(A <= B)", true},
    [OP_GREATER] = {"(1 > 2)", "(A > B)", true},
    [OP_GREATER_EQUAL] = {"(1 >= 2)", "(A >= B)", true},
    [OP_ADD] = {"(1 + 2)", "(A + B)", false},
    [OP_SUBTRACT] = {"(1 - 2)", "(A - B)", false},
    [OP_MULTIPLY] = {"(1 * 2)", "(A * B)", false},
    [OP_DIVIDE] = {NULL, "@div(A, B)", false},
    [OP_FLOOR_DIVIDE] = {"@floordiv(1, 2)", "@real_floordiv(A, B)", false},
    [OP_MODULO] = {"@mod(1, 2)", "@real_mod(A, B)", false},
    [OP_POWER] = {"@pow(1, 2)", "pow(A, B)", false},
    [OP_BIT_AND] = {"(1 & 2)", NULL, false},
    [OP_BIT_OR] = {"(1 | 2)", NULL, false},
    [OP_BIT_XOR] = {"(1 ^ 2)", NULL, false},
    [OP_SHIFT_LEFT] = {"@shl(1, 2)", NULL, false},
    [OP_SHIFT_RIGHT] = {"@shr(1, 2)", NULL, false},
    [OP_CDIV] = {"@cdiv(1, 2)", "((long long)-@real_floordiv(-A, B))", true},
    [OP_MIN] = {"@min(1, 2)", "@real_min(A, B)", false},
    [OP_MAX] = {"@max(1, 2)", "@real_max(A, B)", false},
    [OP_NEGATE] = {"(-1)", "(-A)", false},
    [OP_INVERT] = {"(~1)", NULL, false},
    [OP_ABS] = {"@max(1, -1)", "fabs(A)", false},
    [OP_INT] = {"1", "((long long)A)", true},
    [OP_FLOAT] = {NULL, "A", false},
    [OP_FLOOR] = {"1", "((long long)(floor(A) + 0))", true},
    [OP_CEIL] = {"1", "((long long)(ceil(A) + 0))", true},
    [OP_SIN] = {NULL, "sin(A)", false},
    [OP_COS] = {NULL, "cos(A)", false},
    [OP_SQRT] = {NULL, "sqrt(A)", false},
    [OP_EXP] = {NULL, "exp(A)", false},
    [OP_LOG] = {NULL, "log(A)", false},
    [OP_LOG2] = {NULL, "log2(A)", false},
    [OP_SIZEOF] = {NULL, NULL, false},
};

struct printing {
    struct c_printer *printer;
    const struct bindings *bindings;
    struct arena arena;
    size_t size;
    struct error *err;
};

struct printed {
    const char *text;
    enum c_kind kind;
    bool negative; /* a constant below zero */
};

static bool print(struct printing *printing, const struct expr *expr, struct printed *out);

bool expr_stays_variable(const struct c_printer *printer, const struct expr *expr)
{
    for (size_t i = 0; printer->problem && i < NAME_LIMIT; i++)
        if (expr->uses.problem >> i & 1 && printer->problem[i])
            return true;
    return expr->uses.index || (expr->uses.sms && printer->sms);
}

static const char *as_kind(struct printing *printing, struct printed operand, enum c_kind kind)
{
    if (operand.kind == kind)
        return operand.text;
    if (kind == C_TRUTH)
        return arena_printf(&printing->arena, "(%s != 0)", operand.text);
    return arena_printf(&printing->arena, "((%s)%s)", kind == C_REAL ? "double" : "long long", operand.text);
}

static bool print_constant(struct printing *printing, const struct expr *expr, struct printed *out)
{
    struct expr unplaced = *expr;
    struct value value;
    unplaced.place = NULL;
    if (!expr_evaluate(&unplaced, printing->bindings, &value, printing->err))
        return false;
    if (!value_is_number(value))
        return error_set(printing->err, ERROR_INPUT, "a word or a list cannot depend on a run-time value");
    const char *text = value_format_c(&printing->arena, value);
    out->kind = value.kind == VALUE_REAL ? C_REAL : C_INTEGER;
    if (value.kind == VALUE_BOOL)
        out->kind = C_TRUTH;
    out->negative = value_as_real(value) < 0;
    if (out->kind == C_INTEGER && value.integer == INT64_MIN)
        text = "-9223372036854775807LL - 1";
    out->text = arena_printf(&printing->arena, text[0] == '-' ? "(%s%s)" : "%s%s", text,
                             out->kind == C_INTEGER ? "LL" : "");
    return true;
}

static void note_helpers(struct c_printer *printer, const char *form)
{
    for (const char *at = form; *at; at++) {
        size_t length = text_name_length(at + 1);
        for (size_t i = 0; *at == '@' && i < COUNT_OF(helpers); i++)
            if (strlen(helpers[i].name) == length && text_starts(at + 1, helpers[i].name))
                printer->helpers_used |= UINT64_C(1) << i;
        length = text_name_length(at);
        if (length && at[length] == '(' && (at == form || at[-1] == '('))
            printer->helpers_used |= UINT64_C(1) << HELPER_MATH;
    }
}

static bool print_operator(struct printing *printing, const struct expr *expr, struct printed *out)
{
    struct printed operands[2] = {{.text = ""}, {.text = ""}};
    for (size_t i = 0; i < expr->operand_count; i++)
        if (!print(printing, expr->operands[i], &operands[i]))
            return false;
    const struct form *row = &forms[expr->operation];
    bool real = !row->integer || operands[0].kind == C_REAL || operands[1].kind == C_REAL ||
                (expr->operation == OP_POWER && operands[1].negative);
    const char *form = real ? row->real : row->integer;
    if (!form)
        return error_set(printing->err, ERROR_INPUT, "this operation needs integers");
    note_helpers(printing->printer, form);
    struct buf text = {0};
    for (const char *at = form; *at; at++) {
        if (*at == '@')
            buf_puts(&text, printing->printer->prefix);
        else if (strchr(real ? "AB" : "12", *at))
            buf_puts(&text, as_kind(printing, operands[*at == '2' || *at == 'B'], real ? C_REAL : C_INTEGER));
        else
            buf_add(&text, at, 1);
    }
    enum c_kind kind = real && !row->whole ? C_REAL : C_INTEGER;
    *out = (struct printed){buf_finish(&text, &printing->arena),
                            expr->operation <= OP_GREATER_EQUAL ? C_TRUTH : kind, false};
    return true;
}

static struct printed choice(struct printing *printing, struct printed test, struct printed yes,
                             struct printed no)
{
    enum c_kind kind = MAX(yes.kind, no.kind);
    const char *text = arena_printf(&printing->arena, "(%s ? %s : %s)", as_kind(printing, test, C_TRUTH),
                                    as_kind(printing, yes, kind), as_kind(printing, no, kind));
    return (struct printed){text, kind, false};
}

/* A branch that a constant test rules out is never printed: it may divide by zero. */
static bool print_decided(struct printing *printing, const struct expr *expr, struct printed *out)
{
    bool truth = false;
    if (!expr_truth(expr->operands[0], printing->bindings, &truth, printing->err))
        return false;
    if (expr->operation == OP_CHOOSE)
        return print(printing, expr->operands[truth ? 1 : 2], out);
    bool needs_second = truth == (expr->operation == OP_AND);
    return print(printing, expr->operands[needs_second ? 1 : 0], out);
}

static bool print_logic(struct printing *printing, const struct expr *expr, struct printed *out)
{
    if (!expr_stays_variable(printing->printer, expr->operands[0]))
        return print_decided(printing, expr, out);
    struct printed parts[3] = {{.text = ""}, {.text = ""}, {.text = ""}};
    for (size_t i = 0; i < expr->operand_count; i++)
        if (!print(printing, expr->operands[i], &parts[i]))
            return false;
    *out = (struct printed){.kind = C_TRUTH};
    if (expr->operation == OP_NOT)
        out->text = arena_printf(&printing->arena, "(!%s)", as_kind(printing, parts[0], C_TRUTH));
    else if (expr->operation == OP_CHOOSE)
        *out = choice(printing, parts[0], parts[1], parts[2]);
    else if (parts[0].kind == C_TRUTH && parts[1].kind == C_TRUTH)
        out->text = arena_printf(&printing->arena, "(%s %s %s)", parts[0].text,
                                 expr->operation == OP_AND ? "&&" : "||", parts[1].text);
    else
        *out = choice(printing, parts[0], parts[expr->operation == OP_AND], parts[expr->operation == OP_OR]);
    return true;
}

static bool within_limit(struct printing *printing, const struct printed *printed)
{
    printing->size += strlen(printed->text);
    return printing->size <= PRINTED_LIMIT ||
           error_set(printing->err, ERROR_INPUT, "it is too long to write as C");
}

static bool print_on_list(struct printing *printing, const struct expr *expr, struct printed *out)
{
    struct printed first, item, test = {.kind = C_TRUTH};
    if (!print(printing, expr->operands[0], &first))
        return false;
    const char *index = as_kind(printing, first, C_INTEGER);
    *out = (struct printed){"0", C_TRUTH, false};
    for (size_t i = expr->operand_count - 1; i > 0; i--) {
        if (!print(printing, expr->operands[i], &item) || !within_limit(printing, out))
            return false;
        enum c_kind kind = MAX(C_INTEGER, MAX(first.kind, item.kind));
        if (expr->operation == OP_IN) {
            out->text = arena_printf(&printing->arena, "(%s == %s || %s)", as_kind(printing, first, kind),
                                     as_kind(printing, item, kind), out->text);
        } else {
            test.text = arena_printf(&printing->arena, "(%s == %zu || %s == -%zu)", index, i - 1, index,
                                     expr->operand_count - i);
            *out = choice(printing, test, item, *out);
        }
    }
    return true;
}

static bool print_variable(struct printing *printing, const struct expr *expr, struct printed *out)
{
    bool real = expr->operation == OP_PROBLEM && printing->bindings->problem[expr->slot].kind == VALUE_REAL;
    const char *name = "i";
    if (expr->operation == OP_DEVICE)
        name = printing->printer->sms;
    else if (expr->operation != OP_INDEX)
        name = printing->printer->problem[expr->slot];
    *out = (struct printed){arena_printf(&printing->arena, "((%s)(%s))", real ? "double" : "long long", name),
                            real ? C_REAL : C_INTEGER, false};
    return true;
}

static bool print(struct printing *printing, const struct expr *expr, struct printed *out)
{
    if (!expr_stays_variable(printing->printer, expr) || expr->operation == OP_LIST)
        return print_constant(printing, expr, out);
    bool ok;
    if (expr->operation < OP_LIST)
        ok = print_variable(printing, expr, out);
    else if (expr->operation <= OP_IN)
        ok = print_on_list(printing, expr, out);
    else if (expr->operation <= OP_NOT)
        ok = print_logic(printing, expr, out);
    else
        ok = print_operator(printing, expr, out);
    return ok && within_limit(printing, out);
}

static bool print_whole(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                        const enum c_kind *kind, struct buf *out, struct error *err)
{
    struct printing printing = {.printer = printer, .bindings = bindings, .err = err};
    struct printed printed;
    bool ok =
        print(&printing, expr, &printed) || error_prefix(err, "%s: in `%.200s`: ", expr->place, expr->text);
    if (ok)
        buf_puts(out, as_kind(&printing, printed, kind ? *kind : MAX(printed.kind, C_INTEGER)));
    arena_free(&printing.arena);
    return ok;
}

bool expr_print_c(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                  struct buf *out, struct error *err)
{
    return print_whole(printer, expr, bindings, NULL, out, err);
}

bool expr_print_c_integer(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                          struct buf *out, struct error *err)
{
    return print_whole(printer, expr, bindings, &(enum c_kind){C_INTEGER}, out, err);
}

bool expr_print_c_truth(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                        struct buf *out, struct error *err)
{
    return print_whole(printer, expr, bindings, &(enum c_kind){C_TRUTH}, out, err);
}

void expr_print_c_helpers(const struct c_printer *printer, const char *qualifiers, const char *fault,
                          struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        if (!(printer->helpers_used >> i & 1))
            continue;
        const char *type = i >= HELPER_DIV ? "double" : "long long";
        buf_printf(out, "%s %s %s%s(%s a, %s b)\n{\n    return ", qualifiers, type, printer->prefix,
                   helpers[i].name, type, type);
        for (const char *at = helpers[i].body; *at; at++) {
            if (*at == '@' || *at == '$')
                buf_puts(out, *at == '@' ? printer->prefix : fault);
            else
                buf_add(out, at, 1);
        }
        buf_puts(out, ";\n}\n");
    }
}

bool expr_c_needs_math(const struct c_printer *printer)
{
    return printer->helpers_used >> HELPER_REAL_MOD != 0;
}
