#include "optimize/knobs.h"

#include "base/stats.h"
#include "source/signature.h"
#include "space/constants.h"

#include <string.h>

enum {
    WARP_THREADS = 32,
    BLOCK_THREADS = 1024,
    LARGEST_VALUE = 4096,
    GUESS_LIMIT = 4,
    TRACED_KERNEL_LIMIT = 64
};
enum {
    USES_SHAPING = USE_BLOCK | USE_TEMPLATE | USE_LAYOUT | USE_UNROLL,
    USES_AS_DATA = USE_DATA | USE_ALLOCATION
};
static const double LEAST_SHARE = 0.02;

/* Each literal that reaches a kernel starts as a knob. Those that must change together are then tied. */
struct draft_knob {
    struct knob knob;
    size_t leader;
    bool is_one_less;
    bool is_confirmed; /* the run showed it as a block's size or a template argument, or it is a whole grid */
};

struct finding {
    struct arena *arena;
    struct kernel_totals kernels;
    struct reaches reaches;
    struct draft_knob *drafts;
    size_t count;
    size_t *draft_of; /* by reach; SIZE_MAX for one that is no whole number */
};

static bool ran_with_block_size(const struct kernel_total *kernel, int axis, int64_t size)
{
    for (size_t i = 0; i < kernel->instance_count; i++)
        for (size_t k = 0; k < kernel->instances[i]->shape_count; k++)
            if (kernel->instances[i]->shapes[k].launch.block[axis] == size)
                return true;
    return false;
}

static bool ran_with_template_argument(const struct kernel_total *kernel, int64_t value, struct arena *arena)
{
    for (size_t i = 0; i < kernel->instance_count; i++) {
        const struct texts arguments = signature_read(kernel->instances[i]->name, arena).template_arguments;
        int64_t given = 0;
        for (size_t k = 0; k < arguments.count; k++)
            if (literal_read(arguments.items[k], &given, NULL) && given == value)
                return true;
    }
    return false;
}

/* A literal may be in a branch that never runs, or be no more than a term of a formula. */
static bool is_confirmed(const struct finding *finding, const struct reach *reach, int64_t value)
{
    const struct kernel_total *kernel = &finding->kernels.items[reach->kernel];
    if (reach->use == USE_BLOCK)
        return value > 1 && ran_with_block_size(kernel, reach->axis, value);
    if (reach->use == USE_TEMPLATE)
        return value > 1 && reach->is_whole && ran_with_template_argument(kernel, value, finding->arena);
    if (reach->use == USE_GRID)
        return value > 1 && reach->is_whole && finding->reaches.habits[reach->kernel].reads_grid_size;
    return reach->use == USE_UNROLL && cursor_follows(reach->literal, "unroll");
}

static void start_drafts(struct finding *finding)
{
    struct map by_token = {0};
    finding->drafts = arena_new(finding->arena, finding->reaches.count, sizeof *finding->drafts);
    finding->draft_of = arena_new(finding->arena, finding->reaches.count, sizeof *finding->draft_of);
    for (size_t i = 0; i < finding->reaches.count; i++) {
        const struct reach *reach = &finding->reaches.items[i];
        const struct value value =
            site_value((struct site){.text = cursor_text(reach->literal, finding->arena)}, finding->arena);
        /* A real counts only as a divisor, as in ceil(n / 256.0). */
        bool is_divisor = value.kind == VALUE_REAL && value.real <= LARGEST_VALUE && reach->use == USE_GRID &&
                          !reach->definition && value.real == (double)(int64_t)value.real;
        size_t *index = &finding->draft_of[i];
        *index = SIZE_MAX;
        if (value.kind != VALUE_INTEGER && !is_divisor)
            continue;
        const struct key token = key_of_number((uintptr_t)cursor_token(reach->literal));
        if (!map_find(&by_token, token, index)) {
            map_put(&by_token, token, *index = finding->count);
            struct draft_knob *added = &finding->drafts[finding->count++];
            *added = (struct draft_knob){{.value = is_divisor ? (int64_t)value.real : value.integer},
                                         .leader = *index};
            ARENA_PUSH(finding->arena, added->knob.places, added->knob.place_count)->literal = reach->literal;
        }
        struct draft_knob *draft = &finding->drafts[*index];
        draft->knob.definition = reach->definition ? reach->definition : draft->knob.definition;
        draft->knob.uses |= reach->use;
        draft->knob.kernels |= (uint64_t) !(reach->use & USES_AS_DATA) << reach->kernel;
        draft->knob.axes |= (unsigned)(reach->use == USE_BLOCK) << reach->axis;
        draft->knob.is_exponent |= reach->is_exponent;
        draft->is_confirmed |= is_confirmed(finding, reach, draft->knob.value);
    }
    map_free(&by_token);
}

static size_t leader_of(const struct finding *finding, size_t draft)
{
    while (finding->drafts[draft].leader != draft)
        draft = finding->drafts[draft].leader;
    return draft;
}

/* The one with a name leads. */
static void tie(struct finding *finding, size_t leader, size_t follower)
{
    leader = leader_of(finding, leader);
    follower = leader_of(finding, follower);
    if (finding->drafts[follower].knob.definition && !finding->drafts[leader].knob.definition)
        finding->drafts[leader].leader = follower;
    else
        finding->drafts[follower].leader = leader;
}

/* Whether it stands where the block's size does in (n + 255) / 256, (n + 256 - 1) / 256 or div_up(n, 256). */
static bool rounds_grid(const struct reach *reach, int64_t value, int64_t block)
{
    struct cursor before = cursor_step(reach->literal, -1);
    if (value == block - 1)
        return cursor_is(before, "+");
    if (cursor_is(before, "*"))
        return value == block && cursor_same_text(cursor_step(before, -1), reach->literal) &&
               cursor_follows(cursor_step(before, -1), "/");
    return value == block && !reach->is_whole && cursor_is_any(before, "/%+,()");
}

static bool repeats_block_size(const struct reach *block, int64_t size, const struct reach *other,
                               int64_t value)
{
    if (other->definition || other->launch != block->launch)
        return false;
    if (other->use == USE_GRID)
        return other->axis == block->axis && rounds_grid(other, value, size);
    return value == size && (other->use == USE_SHARED || other->use == USE_TEMPLATE);
}

/* A launch's reaches are in a row. */
static void tie_launch_literals(struct finding *finding)
{
    const struct reach *reaches = finding->reaches.items;
    for (size_t i = 0, first = 0; i < finding->reaches.count; i++) {
        first = reaches[i].launch == reaches[first].launch ? first : i;
        const size_t block = finding->draft_of[i];
        if (reaches[i].use != USE_BLOCK || block == SIZE_MAX ||
            !is_confirmed(finding, &reaches[i], finding->drafts[block].knob.value))
            continue;
        const int64_t size = finding->drafts[block].knob.value;
        for (size_t k = first; k < finding->reaches.count && reaches[k].launch == reaches[i].launch; k++) {
            struct draft_knob *other =
                finding->draft_of[k] == SIZE_MAX ? NULL : &finding->drafts[finding->draft_of[k]];
            if (!other || !repeats_block_size(&reaches[i], size, &reaches[k], other->knob.value))
                continue;
            other->is_one_less = other->knob.value != size;
            tie(finding, block, finding->draft_of[k]);
        }
    }
}

/* A host file and a kernel's file often define one constant each for themselves. */
static void tie_namesakes(struct finding *finding)
{
    struct map first_of = {0};
    for (size_t i = 0; i < finding->count; i++) {
        const struct knob *knob = &finding->drafts[i].knob;
        if (!knob->definition)
            continue;
        const struct token *name = cursor_token(knob->definition->name);
        for (uint64_t kernel = 0; kernel < finding->kernels.count; kernel++) {
            const uint64_t facts[] = {kernel, (uint64_t)knob->value};
            const struct key key = key_join(key_of(name->start, name->length), key_of(facts, sizeof facts));
            size_t first = i;
            if (knob->kernels >> kernel & 1 && !map_find(&first_of, key, &first))
                map_put(&first_of, key, i);
            tie(finding, first, i);
        }
    }
    map_free(&first_of);
}

static void merge_followers(struct finding *finding)
{
    for (size_t i = 0; i < finding->count; i++) {
        const struct draft_knob *follower = &finding->drafts[i];
        struct draft_knob *leader = &finding->drafts[leader_of(finding, i)];
        if (leader == follower)
            continue;
        *ARENA_PUSH(finding->arena, leader->knob.places, leader->knob.place_count) =
            (struct knob_place){follower->knob.places->literal, follower->is_one_less};
        leader->knob.uses |= follower->knob.uses;
        leader->knob.kernels |= follower->knob.kernels;
        leader->knob.axes |= follower->knob.axes;
        leader->is_confirmed |= follower->is_confirmed;
    }
}

static struct kernel_habits habits_of(const struct finding *finding, const struct knob *knob)
{
    struct kernel_habits any = {0};
    for (size_t i = 0; i < finding->kernels.count; i++) {
        any.reads_block_size |= knob->kernels >> i & 1 && finding->reaches.habits[i].reads_block_size;
        any.reads_grid_size |= knob->kernels >> i & 1 && finding->reaches.habits[i].reads_grid_size;
    }
    return any;
}

/* How likely it is to change the speed and nothing else. Zero if it is not to be proposed. */
static double promise_of(const struct finding *finding, const struct draft_knob *draft)
{
    const struct knob *knob = &draft->knob;
    const struct kernel_habits habits = habits_of(finding, knob);
    const unsigned uses = knob->uses;
    const char *name = knob->definition ? cursor_text(knob->definition->name, finding->arena) : "";
    bool is_constant = knob->definition && knob->definition->kind == DEFINITION_CONSTANT;
    bool is_counter = knob->definition && knob->definition->kind == DEFINITION_COUNTER;
    if (is_counter || (!is_constant && !draft->is_confirmed) || text_contains_any(name, "warp_size warpsize"))
        return 0;
    if (uses & USE_BLOCK) /* a kernel that cannot know its block's size works at only one */
        return habits.reads_block_size || uses & (USES_ON_DEVICE | USE_TEMPLATE | USE_DATA) ? 8 : 0;
    /* The check could not tell that fewer repeats inside a kernel are less work. */
    if (!(uses & USE_GRID) &&
        (uses & USE_REPEATS || text_contains_any(name, "iter repeat reps repetit trial rounds")))
        return 0;
    if (!(uses & (USES_ON_DEVICE | USE_TEMPLATE | USE_SHARED)))
        return uses & USE_GRID && habits.reads_grid_size && (draft->is_confirmed || !(uses & USES_AS_DATA))
                   ? 4
                   : 0;
    if (knob->value > LARGEST_VALUE ||
        (!knob->value && !(uses & USE_SWITCH) && !text_contains_any(name, "pad skew")))
        return 0;
    if (uses & USE_ALLOCATION ||
        (uses & USE_DATA && !(uses & USE_GRID && uses & USES_SHAPING))) /* likely a size */
        return 0.5;
    return uses & (USES_SHAPING | USE_GRID) ? 4 : 1;
}

static void add_value(struct knob *knob, int64_t value)
{
    size_t place = 0;
    while (place < knob->value_count && knob->values[place] < value)
        place++;
    if (knob->value_count == KNOB_VALUE_LIMIT || (place < knob->value_count && knob->values[place] == value))
        return;
    memmove(knob->values + place + 1, knob->values + place, (knob->value_count++ - place) * sizeof value);
    knob->values[place] = value;
}

/* Powers of two that leave the block of the knob's longest kernel between a warp and the limit. */
static void add_block_sizes(struct knob *knob, const struct kernel_total *kernel)
{
    const int64_t *block = kernel->instances[0]->shapes[0].launch.block;
    const double present = (double)dimensions_volume(block);
    for (int64_t size = 1; size <= BLOCK_THREADS; size *= 2) {
        double threads = present, ratio = (double)size / (double)knob->value;
        for (int axis = 0; axis < 3; axis++)
            threads *= knob->axes >> axis & 1 ? ratio : 1;
        if (threads >= MIN(WARP_THREADS, present) && threads <= BLOCK_THREADS && ratio >= 0.25 && ratio <= 32)
            add_value(knob, size);
    }
}

static void choose_values(struct knob *knob, const struct kernel_total *kernel, bool is_guess)
{
    const int64_t value = knob->value;
    add_value(knob, value);
    if (knob->is_exponent) {
        for (int64_t step = -2; step <= 2; step++)
            add_value(knob, MAX(value + step, 0));
    } else if (!value || (value == 1 && knob->uses & USE_SWITCH)) {
        add_value(knob, !value);
    } else if (knob->uses & USE_BLOCK) {
        add_block_sizes(knob, kernel);
    } else {
        const int64_t widest = knob->uses & USE_GRID ? 8 : 4;
        for (int64_t factor = 2; factor <= (is_guess ? 2 : widest) && value < INT32_MAX / factor;
             factor *= 2) {
            add_value(knob, value * factor);
            add_value(knob, MAX(value / factor, 1));
        }
    }
}

static struct knobs choose(struct finding *finding)
{
    struct scored *order = arena_new(finding->arena, finding->count, sizeof *order);
    for (size_t i = 0; i < finding->count; i++) {
        const struct draft_knob *draft = &finding->drafts[i];
        double share = 0;
        for (size_t k = 0; k < finding->kernels.count; k++)
            share += draft->knob.kernels >> k & 1
                         ? (double)finding->kernels.items[k].time_ns / (double)finding->kernels.time_ns
                         : 0;
        order[i] = (struct scored){
            draft->leader == i && share >= LEAST_SHARE ? -share * promise_of(finding, draft) : 0, i};
    }
    scored_sort(order, finding->count);
    struct knobs knobs = {0};
    for (size_t i = 0, guesses = 0; i < finding->count && order[i].score < 0 && knobs.count < KNOB_LIMIT;
         i++) {
        struct draft_knob *draft = &finding->drafts[order[i].index];
        bool is_guess = promise_of(finding, draft) <= 1;
        choose_values(&draft->knob, &finding->kernels.items[__builtin_ctzll(draft->knob.kernels)], is_guess);
        if (draft->knob.value_count > 1 && (!is_guess || guesses++ < GUESS_LIMIT))
            *ARENA_PUSH(finding->arena, knobs.items, knobs.count) = draft->knob;
    }
    return knobs;
}

struct knobs knobs_find(const struct token_list *files, size_t file_count, struct kernel_totals kernels,
                        struct arena *arena)
{
    struct finding finding = {arena, .kernels = kernels};
    struct definitions definitions = definitions_read(files, file_count, arena);
    struct texts names = {0};
    finding.kernels.count = MIN(kernels.count, TRACED_KERNEL_LIMIT);
    for (size_t i = 0; i < finding.kernels.count; i++)
        texts_add(&names, arena, kernels.items[i].name);
    finding.reaches = reaches_find(&definitions, &names, arena);
    definitions_free(&definitions);
    start_drafts(&finding);
    tie_launch_literals(&finding);
    tie_namesakes(&finding);
    merge_followers(&finding);
    return choose(&finding);
}
