/* The tokenizer, the parser, the evaluator and the C printer. */
#include "expr/to_c.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    uint64_t cost = 0;
    const struct scope scope = {
        &arena, {(const char *[]){"A", "W"}, 2}, {(const char *[]){"n", "x"}, 2}, true, true, &cost};
    const struct value parameters[] = {value_integer(INT64_MIN), value_word("float")},
                       problem[] = {value_integer(7), value_real(-0.5)};
    const struct target target = target_typical(90);
    const struct bindings bindings = {parameters, problem, &target, 3};
    struct error err;
    const struct expr *expr = expr_parse(&scope, arena_copy(&arena, data, size), "fuzz", &err);
    if (expr) {
        struct c_printer printer = {
            .prefix = "f_", .problem = (const char *[NAME_LIMIT]){"n", "x"}, .sms = "sms"};
        struct buf text = {0};
        int64_t whole = 0;
        expr_size(expr, &bindings, &whole, &err);
        expr_print_c(&printer, expr, &bindings, &text, &err);
        buf_free(&text);
    }
    arena_free(&arena);
    return 0;
}
