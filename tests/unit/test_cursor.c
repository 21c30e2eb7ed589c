#include "source/cursor.h"
#include "unit.h"

static struct arena arena;

static struct cursor read_text(const char *text)
{
    struct token_list *list = arena_new(&arena, 1, sizeof *list);
    *list = token_list_read(text, &arena);
    return cursor_start(list);
}

static void assert_at(struct cursor at, const char *text, uint32_t line, uint32_t column)
{
    assert_string_equal(cursor_text(at, &arena), text);
    assert_int_equal(cursor_token(at)->line, line);
    assert_int_equal(cursor_token(at)->column, column);
}

static void tokens_know_their_line_and_column(void **state)
{
    (void)state;
    struct cursor at = read_text("#define TILE \\\n  32 /* a\nb */ u\nR\"x(\n)\")x\" 1'000.5f; // c\n\ta::b");
    assert_at(cursor_step(at, 2), "TILE", 1, 9);
    assert_at(cursor_step(at, 3), "32", 2, 3);
    assert_at(cursor_last_on_line(at), "u", 3, 6);
    assert_at(cursor_step(at, 5), "R\"x(\n)\")x\"", 4, 1);
    assert_at(cursor_step(at, 6), "1'000.5f", 5, 7);
    assert_at(cursor_step(at, 9), "::", 6, 3);
}

static void a_directive_ends_with_its_line(void **state)
{
    (void)state;
    struct cursor at = read_text("  # if\nx # y");
    assert_true(cursor_starts_directive(at));
    assert_false(cursor_starts_directive(cursor_step(at, 3)));
    struct cursor word = cursor_next_on_line(at);
    assert_true(cursor_is(word, "if"));
    assert_false(cursor_has_token(cursor_next_on_line(word)));
    assert_false(cursor_has_token(cursor_next_on_line(cursor_next_on_line(word))));
}

static void only_whole_tokens_match(void **state)
{
    (void)state;
    struct cursor at = read_text("unsigned int k<<<n == \";\"");
    assert_string_equal(cursor_join(at, cursor_step(at, 4), &arena), "unsigned int k<");
    assert_false(cursor_take(&at, "unsign"));
    assert_true(cursor_take(&at, "unsigned"));
    assert_true(cursor_follows(at, "unsigned"));
    assert_true(cursor_matches(at, "int k < < < n"));
    assert_false(cursor_matches(at, "int k < < < <"));
    assert_false(cursor_is_any(cursor_step(at, 6), "="));
    assert_false(cursor_is_any(cursor_step(at, 7), ";\""));
}

static void nothing_matches_off_either_end(void **state)
{
    (void)state;
    struct cursor at = read_text("x");
    for (ptrdiff_t step = -1; step <= 1; step += 2) {
        struct cursor off = cursor_step(at, step);
        assert_false(cursor_is(off, "") || cursor_is(off, "x") || cursor_is_name(off));
        assert_false(cursor_same_text(off, off));
        assert_int_equal(cursor_token(off)->kind, TOKEN_END);
    }
    assert_false(cursor_matches(at, "x y"));
    assert_false(cursor_has_token(read_text("/* never closed")));
}

static void searches_skip_what_brackets_hold(void **state)
{
    (void)state;
    assert_at(cursor_find(read_text("f(a, b[1]), c"), ","), ",", 1, 11);
    assert_at(cursor_find(read_text("a) , b"), ","), ")", 1, 2);
    assert_at(cursor_closing(read_text("{ {} () } }")), "}", 1, 9);
    assert_false(cursor_has_token(cursor_closing(read_text("( ( )"))));
    assert_at(cursor_find(read_text("static_cast<int>(n) > 1"), ">"), ">", 1, 16);
    assert_at(cursor_find_in_expression(read_text("static_cast<int>(n) > 1"), ">"), ">", 1, 21);
    assert_at(cursor_skip_pair(read_text("{ ( {} } x"), "{", "}"), "x", 1, 10);
    assert_at(cursor_skip_pair(read_text("a x"), "{", "}"), "x", 1, 3);
}

static const char *repeated(const char *piece, int count, const char *ending)
{
    struct buf text = {0};
    for (int i = 0; i < count; i++)
        buf_puts(&text, piece);
    buf_puts(&text, ending);
    return buf_finish(&text, &arena);
}

static void searches_give_up_at_their_limits(void **state)
{
    (void)state;
    struct cursor at = read_text(repeated("(", CURSOR_FIND_LIMIT + 10, ""));
    assert_int_equal(cursor_find(at, ";").index, CURSOR_FIND_LIMIT);
    assert_int_equal(cursor_find_in_expression(at, ";").index, CURSOR_EXPRESSION_LIMIT);
}

static void a_stream_sees_what_a_list_does(void **state)
{
    (void)state;
    for (int count = 0; count < 3 * STREAM_WINDOW; count++) {
        const char *text = repeated("x ", count, "");
        struct cursor listed = read_text(text), at;
        struct token_stream stream;
        token_stream_start(&stream, text);
        for (; token_stream_next(&stream, &at); listed.index++)
            for (ptrdiff_t step = -STREAM_REACH; step <= STREAM_REACH; step++)
                assert_ptr_equal(cursor_token(cursor_step(at, step))->start,
                                 cursor_token(cursor_step(listed, step))->start);
        assert_int_equal(listed.index, count);
    }
}

static void a_stream_skips_a_line_longer_than_its_window(void **state)
{
    (void)state;
    struct token_stream stream;
    struct cursor at;
    token_stream_start(&stream, repeated("# ", 3 * STREAM_WINDOW, "/*\n*/ // c\nnext"));
    assert_true(token_stream_next(&stream, &at));
    struct token end = token_stream_skip_line(&stream);
    assert_string_equal(end.start, "\nnext");
    assert_int_equal(end.line, 2);
    assert_true(token_stream_next(&stream, &at));
    assert_at(at, "next", 3, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_know_their_line_and_column),
        cmocka_unit_test(a_directive_ends_with_its_line),
        cmocka_unit_test(only_whole_tokens_match),
        cmocka_unit_test(nothing_matches_off_either_end),
        cmocka_unit_test(searches_skip_what_brackets_hold),
        cmocka_unit_test(searches_give_up_at_their_limits),
        cmocka_unit_test(a_stream_sees_what_a_list_does),
        cmocka_unit_test(a_stream_skips_a_line_longer_than_its_window),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
