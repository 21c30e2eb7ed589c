/* The search loop and the final round, on an evaluator of invented costs. */
#include "base/clock.h"
#include "store/ranking.h"
#include "tune/final_round.h"
#include "tune/search.h"
#include "unit.h"

enum { VARIANTS = 6, SEED = 41 };

struct invented_variant {
    double search_cost, true_cost;
    uint64_t code;            /* variants that share it are twins; zero for code of its own */
    uint32_t fails_on_repeat; /* a check of this many repeats catches it; zero if it is right */
    bool fails_as_leader;
    uint32_t measured, sampled;
};

struct invented {
    struct invented_variant variants[VARIANTS];
    struct space *space;
    struct arena arena;
    uint64_t seeds[4];
    size_t loads;
    int live_candidates;
    bool reference_fails;
};

static void *prepare(void *self, struct trial *trial, struct error *err)
{
    (void)err;
    struct invented *invented = self;
    invented->live_candidates++;
    trial->values = space_values(invented->space, trial->point, &invented->arena);
    return &invented->variants[trial->point];
}

static void release(void *self, void *candidate)
{
    (void)candidate;
    ((struct invented *)self)->live_candidates--;
}

static bool has_room(void *self, size_t pending, bool strategy_learns)
{
    (void)self, (void)strategy_learns;
    return pending < 3;
}

static void start_build(void *self, void *candidate)
{
    (void)self, (void)candidate;
}

static bool is_built(void *self, void *candidate)
{
    (void)self, (void)candidate;
    return true;
}

static bool finish_build(void *self, void *candidate, struct trial *trial, struct error *err)
{
    (void)self, (void)err;
    const struct invented_variant *variant = candidate;
    trial->result.execution = (struct key){variant->code ? variant->code : 100 + trial->point, 0};
    return true;
}

static bool load(void *self, uint64_t seed, struct result *failure, struct error *err)
{
    (void)err;
    struct invented *invented = self;
    assert_true(invented->loads < COUNT_OF(invented->seeds));
    invented->seeds[invented->loads++] = seed;
    *failure = (struct result){.outcome = invented->reference_fails ? OUTCOME_CRASHED : OUTCOME_OK,
                               .reason = "invented"};
    return true;
}

static bool measure(void *self, void *candidate, double best_cost, struct result *result, struct error *err)
{
    (void)self, (void)best_cost, (void)err;
    struct invented_variant *variant = candidate;
    variant->measured++;
    result_set_time(result, variant->search_cost);
    return true;
}

static bool recheck(void *self, void *candidate, uint32_t repeats, uint64_t time_ns, struct result *result,
                    struct error *err)
{
    (void)self, (void)time_ns, (void)err;
    const struct invented_variant *variant = candidate;
    bool fails = variant->fails_on_repeat && variant->fails_on_repeat <= repeats;
    *result = (struct result){.outcome = fails ? OUTCOME_WRONG : OUTCOME_OK, .reason = "invented"};
    return true;
}

static bool check_leaders(void *self, void *const *candidates, struct result *results, size_t count,
                          struct error *err)
{
    (void)self, (void)err;
    for (size_t i = 0; i < count; i++)
        if (((const struct invented_variant *)candidates[i])->fails_as_leader)
            results[i] = (struct result){.outcome = OUTCOME_WRONG, .reason = "invented"};
    return true;
}

static bool race(void *self, const struct race_entry *entries, size_t count, uint32_t rounds,
                 struct race_reply *reply, struct race_failure *failure, struct error *err)
{
    (void)rounds, (void)err;
    struct arena *arena = &((struct invented *)self)->arena;
    *failure = (struct race_failure){0};
    *reply = (struct race_reply){.racers = arena_new(arena, count, sizeof(struct series)), .count = count};
    for (size_t i = 0; i < count; i++) {
        struct invented_variant *variant = entries[i].candidate;
        variant->sampled += entries[i].samples;
        while (reply->racers[i].count < entries[i].samples)
            *ARENA_PUSH(arena, reply->racers[i].samples_ns, reply->racers[i].count) = variant->true_cost;
    }
    return true;
}

static const struct evaluator_methods methods = {
    .prepare = prepare,
    .release = release,
    .has_room = has_room,
    .start_build = start_build,
    .is_built = is_built,
    .finish_build = finish_build,
    .load = load,
    .measure = measure,
    .recheck = recheck,
    .check_leaders = check_leaders,
    .race = race,
};

/* Variant 0 is the baseline, and the rest are tried in order. */
static struct search_report search(struct invented *invented, struct trials *trials)
{
    static const char *name = "A";
    static struct value values[VARIANTS];
    struct error err;
    for (size_t i = 0; i < VARIANTS; i++)
        values[i] = value_integer((int64_t)i);
    *trials = (struct trials){.parameter_names = {&name, 1}};
    invented->space = space_new(&trials->parameter_names, &(struct axis){values, VARIANTS}, NULL, 0,
                                &(struct bindings){0}, &err);
    struct tracker tracker = tracker_start(clock_ns(), UINT64_MAX, (struct observer){0});
    const struct search_request request = {
        .context = &(struct context){0},
        .settings = &(struct search_settings){.strategy = "exhaustive", .seed = SEED},
        .space = invented->space,
        .valid = VARIANTS,
        .has_baseline = true,
        .evaluator = {&methods, invented, .builders = 3},
        .tracker = &tracker,
        .arena = &invented->arena,
    };
    struct search_report report;
    assert_true(search_run(&request, trials, &report, &err));
    return report;
}

static struct ranking tune(struct invented *invented, struct trials *trials)
{
    const struct final_request request = {
        .evaluator = {&methods, invented, .builders = 3}, .search_seed = SEED, .arena = &invented->arena};
    struct final_report report;
    search(invented, trials);
    assert_true(final_round(&request, trials, &report, &(struct error){0}));
    return ranking_of(trials, &invented->arena);
}

static void finish(struct invented *invented)
{
    assert_int_equal(invented->live_candidates, 0);
    space_free(invented->space);
    arena_free(&invented->arena);
}

static void the_final_round_decides_on_new_data(void **state)
{
    (void)state;
    struct invented invented = {.variants = {
                                    {.search_cost = 9e4, .true_cost = 9e4},
                                    {.search_cost = 8e4, .true_cost = 8e4},
                                    {.search_cost = 7e4, .true_cost = 7e4},
                                    {.search_cost = 1e4, .true_cost = 2e4}, /* lucky in the search */
                                    {.search_cost = 1.2e4, .true_cost = 1e4, .code = 1},
                                    {.code = 1},
                                }};
    struct trials trials;
    struct ranking ranking = tune(&invented, &trials);
    assert_true(ranking.best->point == 4 && ranking.tie_count == 1 && ranking.speedup == 9);
    assert_true(invented.loads == 2 && invented.seeds[0] == SEED && invented.seeds[1] != SEED);
    /* A variant far behind is no finalist, a loser drops out, the baseline stays in, and a twin takes no
     * work. */
    const uint32_t sampled[VARIANTS] = {21, 0, 0, 5, 21, 0};
    for (size_t i = 0; i < VARIANTS; i++) {
        assert_int_equal(invented.variants[i].sampled, sampled[i]);
        assert_int_equal(invented.variants[i].measured, i != 5);
    }
    finish(&invented);
}

static void a_failed_finalist_makes_room_for_another(void **state)
{
    (void)state;
    struct invented invented = {.variants = {
                                    {.search_cost = 9e5, .true_cost = 9e5},
                                    {.search_cost = 1e5, .true_cost = 1e5, .fails_as_leader = true},
                                    {.search_cost = 1e4, .true_cost = 1e4, .fails_on_repeat = 1},
                                    {.search_cost = 5e4, .true_cost = 5e4, .fails_on_repeat = 500, .code = 1},
                                    {.code = 1},
                                    {.search_cost = 2e5, .true_cost = 2e5},
                                }};
    struct trials trials;
    assert_int_equal(tune(&invented, &trials).best->point, 5);
    for (size_t i = 1; i <= 4; i++)
        assert_string_equal(trials.items[i].result.reason, "in the final round: invented");
    finish(&invented);
}

static void a_failed_reference_stops_the_search(void **state)
{
    (void)state;
    struct invented invented = {.reference_fails = true};
    struct trials trials;
    struct search_report report = search(&invented, &trials);
    assert_int_equal(report.reference_failure.outcome, OUTCOME_CRASHED);
    assert_true(report.measured == 0 && trials.count == 0);
    finish(&invented);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_final_round_decides_on_new_data),
        cmocka_unit_test(a_failed_finalist_makes_room_for_another),
        cmocka_unit_test(a_failed_reference_stops_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
