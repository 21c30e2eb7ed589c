/* Which runs are compared with which, on invented runs. */
#include "report/comparison.h"
#include "unit.h"

enum kind { COLD, WARM, FOREIGN };

struct invented {
    const char *gpu;
    enum kind mode;
    double time_ns; /* zero for a run with no winner */
    int64_t n;
};

static struct run invent(struct invented row, struct arena *arena)
{
    struct value *problem = arena_new(arena, 1, sizeof *problem);
    *problem = value_integer(row.n);
    struct run run = {
        .task = {.space = "k", .target = {.sms = 100}, .problem = problem, .mode.warm_l2 = row.mode == WARM},
        .provenance = {.imported_from = "", .is_foreign = row.mode == FOREIGN},
    };
    text_copy(run.task.target.name, sizeof run.task.target.name, row.gpu);
    texts_add(&run.task.problem_names, arena, "n");
    struct trial trial = {
        .values = problem,
        .is_baseline = true,
        .final = {.median = row.time_ns, .low = row.time_ns, .high = row.time_ns, .samples = 9},
    };
    if (row.time_ns > 0)
        trials_add(&run.trials, arena, &trial);
    return run;
}

static const char *l2_of(const json_t *object)
{
    const json_t *l2 = json_object_get(object, "l2");
    assert_non_null(l2);
    return json_is_null(l2) ? "null" : json_string_value(l2);
}

/* As in "cold: A/cold 1x B/cold 2x", with the slowest GPU first, and then any warnings. */
static const char *describe(const json_t *comparison, struct arena *arena)
{
    struct buf text = {0};
    const json_t *item = NULL;
    size_t index = 0;
    buf_printf(&text, "%s:", l2_of(comparison));
    json_array_foreach (json_object_get(comparison, "gpus"), index, item)
        buf_printf(&text, " %s/%s %gx",
                   json_string_value(json_object_get(json_object_get(item, "device"), "name")), l2_of(item),
                   json_number_value(json_object_get(json_object_get(item, "ratios"), "winner")));
    json_array_foreach (json_object_get(comparison, "warnings"), index, item)
        buf_printf(&text, " (%s)", json_string_value(item));
    return buf_finish(&text, arena);
}

/* The rows end with one that has no GPU. `printed` is part of what a terminal shows. */
static void expect(const struct invented *rows, const char *described, const char *printed)
{
    struct arena arena = {0};
    struct runs runs = {0};
    for (; rows->gpu; rows++)
        *ARENA_PUSH(&arena, runs.items, runs.count) = invent(*rows, &arena);
    struct comparisons comparisons = comparisons_of(runs.items, runs.count, NULL, &arena);

    json_t *json = comparisons_json(comparisons);
    struct texts descriptions = {0};
    for (size_t i = 0; i < json_array_size(json); i++)
        texts_add(&descriptions, &arena, describe(json_array_get(json, i), &arena));
    json_decref(json);
    assert_string_equal(texts_join(&descriptions, &arena, "; "), described);

    struct buf out = {0};
    struct style plain = style_for(-1);
    comparisons_print(comparisons, &plain, &out);
    assert_contains(buf_text(&out), printed);
    buf_free(&out);
    arena_free(&arena);
}

static void test_a_gpu_is_not_compared_with_itself(void **state)
{
    (void)state;
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", WARM, 400, 1}, {0}}, "", "");
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", FOREIGN, 400, 1}, {0}}, "", "");
}

static void test_each_mode_has_its_own_comparison(void **state)
{
    (void)state;
    const struct invented rows[] = {
        {"A", WARM, 100, 1}, {"B", COLD, 400, 1}, {"A", COLD, 800, 1}, {"B", WARM, 300, 1}, {0}};
    const char *described = "cold: A/cold 1x B/cold 2x; warm: B/warm 1x A/warm 3x";
    expect(rows, described, "k n=1, cold L2\n");
    expect(rows, described, "k n=1, warm L2\n");
}

static void test_a_gpu_with_one_mode_joins_only_that_one(void **state)
{
    (void)state;
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", WARM, 400, 1}, {"B", WARM, 100, 1}, {0}},
           "warm: A/warm 1x B/warm 4x", "k n=1, warm L2\n");
    expect(
        (struct invented[]){
            {"B", COLD, 400, 1}, {"C", WARM, 100, 1}, {"A", COLD, 800, 1}, {"A", WARM, 400, 1}, {0}},
        "cold: A/cold 1x B/cold 2x; warm: A/warm 1x C/warm 4x", "");
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", WARM, 400, 1}, {"B", FOREIGN, 100, 1}, {0}},
           "cold: A/cold 1x B/null 8x (A and B were measured by different tuners)", "");
}

static void test_single_runs_are_compared_in_any_mode(void **state)
{
    (void)state;
    const char *mixed = "null: A/cold 1x B/warm 2x (A and B were measured with different --l2 modes)";
    expect((struct invented[]){{"A", WARM, 800, 1}, {"B", WARM, 400, 1}, {0}}, "warm: A/warm 1x B/warm 2x",
           "k n=1\n");
    expect((struct invented[]){{"A", COLD, 800, 1}, {"B", WARM, 400, 1}, {0}}, mixed, "k n=1\n");
    /* Neither a run with no winner nor a run of another problem gives A a second mode. */
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", WARM, 0, 1}, {"B", WARM, 400, 1}, {0}}, mixed, "");
    expect((struct invented[]){{"A", COLD, 800, 1}, {"A", WARM, 100, 2}, {"B", WARM, 400, 1}, {0}}, mixed,
           "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_gpu_is_not_compared_with_itself),
        cmocka_unit_test(test_each_mode_has_its_own_comparison),
        cmocka_unit_test(test_a_gpu_with_one_mode_joins_only_that_one),
        cmocka_unit_test(test_single_runs_are_compared_in_any_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
