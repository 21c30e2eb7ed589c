#include "source/reach.h"

#include <string.h>

enum { DEPTH_LIMIT = 24, STEP_BUDGET = 50000000 };

struct tracing {
    const struct definitions *definitions;
    struct arena *arena;
    struct reaches reaches;
    struct map visited;
    size_t launches;
    int64_t steps_left;
};

/* How the text that is being followed reaches the kernel. */
struct path {
    struct reach reach;
    const struct definition *function; /* that the text is in; may be null */
    int member;                        /* of a dim3: the only one that counts; or NO_MEMBER */
    int depth;
};

static void follow(struct tracing *tracing, struct token_range range, struct path path);

static bool is_first_visit(struct tracing *tracing, struct cursor at, struct path path)
{
    const struct reach *reach = &path.reach;
    const int64_t facts[] = {(intptr_t)cursor_token(at),
                             reach->use,
                             (int64_t)reach->kernel,
                             (int64_t)reach->launch,
                             reach->axis,
                             path.member,
                             reach->is_whole};
    return path.depth < DEPTH_LIMIT && map_add(&tracing->visited, key_of(facts, sizeof facts));
}

/* The item at this position in a list that starts after `open`. Empty if there is none. */
static struct token_range list_item(struct cursor open, size_t position)
{
    const char *stops = cursor_is(open, "<") ? ",>" : ",";
    struct cursor end = open;
    for (size_t i = 0;; i++) {
        struct cursor first = cursor_step(end, 1);
        end = cursor_find_in_expression(first, stops);
        if (i == position || !cursor_is(end, ","))
            return (struct token_range){i == position ? first : end, end};
    }
}

static bool is_launch_bracket(struct cursor at)
{
    return cursor_matches(at, "< < <");
}

/* The parts of `name<...><<<...>>>(...)`. One that is absent is at no bracket. */
struct call {
    struct cursor template_arguments, launch, arguments;
};

static struct call read_call(struct cursor name)
{
    struct call call = {name, name, cursor_step(name, 1)};
    if (cursor_is(call.arguments, "<") && !is_launch_bracket(call.arguments)) {
        call.template_arguments = call.arguments;
        call.arguments = cursor_step(cursor_find_in_expression(cursor_step(call.arguments, 1), ">;"), 1);
    }
    if (is_launch_bracket(call.arguments)) {
        struct cursor at = call.launch = cursor_step(call.arguments, 2);
        while (cursor_has_token(at) && !cursor_matches(at, "> > > (") && !cursor_is(at, ";"))
            at.index++;
        call.arguments = cursor_step(at, 3);
    }
    return call;
}

/* Finds the name among a function's template parameters or parameters. */
static bool find_parameter(struct cursor open, struct cursor name, size_t *position)
{
    for (*position = 0; cursor_is_any(open, "<(") && *position < CURSOR_EXPRESSION_LIMIT; ++*position) {
        const struct token_range item = list_item(open, *position);
        for (struct cursor at = item.first; cursor_before(at, item.end); at.index++)
            if (cursor_same_text(at, name) &&
                (cursor_is(cursor_step(at, 1), "=") || at.index + 1 == item.end.index))
                return true;
        if (!cursor_is(item.end, ","))
            break;
    }
    return false;
}

static void follow_calls(struct tracing *tracing, bool is_template, size_t position, struct path path)
{
    const struct definitions *definitions = tracing->definitions;
    const struct cursor name = path.function->name;
    for (size_t i = 0; i < definitions->file_count && tracing->steps_left > 0; i++) {
        tracing->steps_left -= (int64_t)definitions->files[i].count;
        for (struct cursor at = cursor_start(&definitions->files[i]); cursor_has_token(at); at.index++) {
            if (!cursor_same_text(at, name))
                continue;
            const struct call call = read_call(at);
            const struct cursor open = is_template ? call.template_arguments : call.arguments;
            path.function = definitions_function_at(definitions, at);
            if (cursor_is_any(open, "<(") && path.function &&
                cursor_token(path.function->name) != cursor_token(at))
                follow(tracing, list_item(open, position), path);
        }
    }
}

/* False if the name is no parameter. What a kernel is given is followed from its launches instead. */
static bool follow_parameter(struct tracing *tracing, struct cursor name, struct path path)
{
    const struct definition *function = path.function;
    size_t position = 0;
    bool is_template = cursor_is(function->range.first, "template") &&
                       find_parameter(cursor_step(function->range.first, 1), name, &position);
    const struct cursor open = is_template ? function->range.first : read_call(function->name).arguments;
    if (!is_template && !find_parameter(open, name, &position))
        return false;
    if (!(path.reach.use & USES_ON_DEVICE) &&
        is_first_visit(tracing, list_item(is_template ? cursor_step(open, 1) : open, position).first, path))
        follow_calls(tracing, is_template, position, path);
    return true;
}

/* Narrows the path from a dim3 to one of its members. False if that member does not count. */
static bool enter_member(struct path *path, int member)
{
    if (path->member != NO_MEMBER && path->member != member)
        return false;
    if (path->member == NO_MEMBER)
        path->reach.axis = member;
    path->member = NO_MEMBER;
    return true;
}

static void follow_definition(struct tracing *tracing, const struct definition *definition, struct path path)
{
    bool is_on_device = path.reach.use & USES_ON_DEVICE;
    bool is_code = definition->kind == DEFINITION_FUNCTION || definition->kind == DEFINITION_TYPE;
    if (is_code ? !is_on_device || (definition->kind == DEFINITION_FUNCTION && !definition->is_device_code)
                : is_on_device && definition->kind != DEFINITION_CONSTANT)
        return;
    if (is_code)
        path.reach.use = USE_DEVICE;
    if (definition->kind == DEFINITION_FUNCTION)
        path.function = definition;
    if ((definition->member != NO_MEMBER && !enter_member(&path, definition->member)) ||
        !is_first_visit(tracing, definition->name, path))
        return;
    path.reach.definition = is_code ? NULL : definition;
    follow(tracing, definition->range, path);
}

/* A name's definitions in its own function hide all others, and those in its own file hide other files'. */
static void follow_name(struct tracing *tracing, struct cursor name, struct path path)
{
    const struct token *token = cursor_token(name);
    const struct definition *local =
        path.function ? definitions_find(tracing->definitions, path.function, token->start, token->length)
                      : NULL;
    path.depth++;
    path.member = member_after(name) == NO_MEMBER ? path.member : member_after(name);
    for (const struct definition *at = local; at; at = at->next, tracing->steps_left--)
        if (cursor_before(at->name, name))
            follow_definition(tracing, at, path);
    if ((path.function && follow_parameter(tracing, name, path)) || local)
        return;
    const struct definition *outer =
        definitions_find(tracing->definitions, NULL, token->start, token->length);
    bool has_own = false;
    for (const struct definition *at = outer; at; at = at->next, tracing->steps_left--)
        has_own |= at->name.list == name.list;
    for (const struct definition *at = outer; at; at = at->next) {
        struct path outside = path;
        outside.function =
            at->kind == DEFINITION_CONSTANT ? path.function : NULL; /* a macro may read locals */
        if (!has_own || at->name.list == name.list)
            follow_definition(tracing, at, outside);
    }
}

/* As in `r == 0`, `r++` and `r += 1`. */
static bool only_counts(struct cursor counter)
{
    static const char *const followers[] = {"==", "!=", "+ +", "- -", "+ =", "- ="};
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        if (cursor_matches(cursor_step(counter, 1), followers[i]))
            return !cursor_follows(counter, "[");
    return cursor_matches(cursor_step(counter, -2), "+ +") && cursor_is(cursor_step(counter, 1), ";");
}

/* The condition of a loop whose body makes no use of its counter; otherwise empty. */
static struct token_range idle_condition(struct cursor loop)
{
    const struct cursor open = cursor_step(loop, 1), body = cursor_step(cursor_closing(open), 1);
    const struct cursor counter =
        cursor_step(cursor_is(loop, "for") ? cursor_find_in_expression(cursor_step(open, 1), ";") : open, 1);
    struct cursor end = cursor_find(body, ";{");
    end = cursor_is(end, "{") ? cursor_closing(end) : end;
    for (struct cursor at = body; cursor_before(at, end); at.index++)
        if (cursor_same_text(at, counter) && !only_counts(at))
            return (struct token_range){counter, counter};
    return (struct token_range){cursor_step(open, 1), cursor_find_in_expression(counter, ";")};
}

struct special_use {
    enum use use;
    struct token_range range;
};

/* Notes a stretch of device code, starting here or soon after, whose names have a use of their own. */
static void notice_special_use(struct cursor at, struct special_use *special)
{
    const struct cursor next = cursor_step(at, 1);
    bool declares_array = cursor_is_name(cursor_step(at, -1)) && !cursor_follows(at, "return") &&
                          !cursor_follows(at, "else") && !cursor_token(at)->starts_line &&
                          cursor_is(next, "[");
    if (cursor_is(at, "__shared__") || declares_array)
        *special = (struct special_use){USE_LAYOUT, {next, cursor_find_in_expression(next, ";=")}};
    else if (cursor_is(at, "__launch_bounds__"))
        *special = (struct special_use){USE_LAYOUT, {next, cursor_closing(next)}};
    else if (cursor_is(at, "unroll") && cursor_follows(at, "pragma"))
        *special = (struct special_use){USE_UNROLL, {next, cursor_step(cursor_last_on_line(at), 1)}};
    else if ((cursor_is(at, "if") || cursor_is(at, "elif")) && cursor_follows(at, "#"))
        *special = (struct special_use){USE_SWITCH, {next, cursor_step(cursor_last_on_line(at), 1)}};
    else if (cursor_matches(at, "for (") || cursor_matches(at, "while ("))
        *special = (struct special_use){USE_REPEATS, idle_condition(at)};
}

static void notice_habits(struct cursor at, struct kernel_habits *habits)
{
    bool is_grid_group = cursor_is(at, "this_grid");
    habits->reads_block_size |=
        cursor_is(at, "blockDim") || cursor_is(at, "this_thread_block") || is_grid_group;
    habits->reads_grid_size |= cursor_is(at, "gridDim") || is_grid_group;
}

/* As in `kind == PUT` and `case PUT:`. Such a constant is a tag, and its value means nothing. */
static bool is_tag(struct cursor name)
{
    return cursor_follows(name, "case") || ((cursor_follows(name, "==") || cursor_follows(name, "!=")) &&
                                            cursor_is_any(cursor_step(name, 1), ")&|?;"));
}

static void follow_terms(struct tracing *tracing, struct token_range range, struct path path)
{
    struct special_use special = {0};
    const bool is_one_token = range.first.index + 1 == range.end.index;
    path.reach.definition = is_one_token ? path.reach.definition : NULL;
    path.reach.is_whole &=
        is_one_token || (member_after(range.first) != NO_MEMBER && range.first.index + 3 == range.end.index);
    for (struct cursor at = range.first; cursor_before(at, range.end) && tracing->steps_left-- > 0;
         at.index++) {
        struct path inner = path;
        if (special.use && !cursor_before(at, special.range.first) && cursor_before(at, special.range.end))
            inner.reach.use = special.use;
        inner.reach.is_exponent =
            cursor_matches(cursor_step(at, -3), "1 < <") || (is_one_token && path.reach.is_exponent);
        inner.reach.literal = at;
        if (cursor_token(at)->kind == TOKEN_NUMBER &&
            (inner.reach.definition || inner.reach.launch || inner.reach.use == USE_UNROLL))
            *ARENA_PUSH(tracing->arena, tracing->reaches.items, tracing->reaches.count) = inner.reach;
        if (!name_stands_alone(at) || is_tag(at))
            continue;
        if (path.reach.use & USES_ON_DEVICE) {
            notice_special_use(at, &special);
            notice_habits(at, &tracing->reaches.habits[path.reach.kernel]);
        }
        inner.reach.definition = NULL;
        follow_name(tracing, at, inner);
    }
}

/* A plain expression, or the sizes of a dim3. */
static void follow(struct tracing *tracing, struct token_range range, struct path path)
{
    struct cursor open = cursor_is(range.first, "dim3") ? cursor_step(range.first, 1) : range.first;
    bool is_list = cursor_is_any(open, "({") && cursor_closing(open).index + 1 == range.end.index;
    if (!is_list || !(path.reach.use & (USE_BLOCK | USE_GRID)) || path.depth++ >= DEPTH_LIMIT) {
        follow_terms(tracing, range_unwrap(range), path);
        return;
    }
    if (!cursor_is(list_item(open, 0).end, ",")) {
        follow(tracing, list_item(open, 0), path);
        return;
    }
    path.reach.definition = NULL;
    for (int member = 0; member < 3; member++) {
        struct path inner = path;
        if (enter_member(&inner, member))
            follow_terms(tracing, range_unwrap(list_item(open, (size_t)member)), inner);
    }
}

static void follow_items(struct tracing *tracing, struct cursor open, enum use use, struct path path)
{
    path.reach.use = use;
    for (size_t i = 0; cursor_is_any(open, "<(") && i < CURSOR_EXPRESSION_LIMIT; i++) {
        follow(tracing, list_item(open, i), path);
        if (!cursor_is(list_item(open, i).end, ","))
            break;
    }
}

/* The parenthesis of the cudaLaunchKernel, or the like, whose first argument has this name. */
static struct cursor launching_function(struct cursor name)
{
    enum { CAST_TOKENS = 12 };
    for (struct cursor at = name; name.index - at.index < CAST_TOKENS && !cursor_is_any(at, ",;"); at.index--)
        if (cursor_matches(at, "cudaLaunchKernel (") || cursor_matches(at, "cudaLaunchCooperativeKernel ("))
            return cursor_step(at, 1);
    return name;
}

static void follow_launch(struct tracing *tracing, struct cursor name, size_t kernel)
{
    static const enum use uses[] = {USE_GRID, USE_BLOCK, USE_SHARED};
    static const size_t positions_in_call[] = {1, 2, 4};
    const struct call call = read_call(name);
    const bool has_brackets = cursor_is(call.launch, "<");
    const struct cursor open = has_brackets ? call.launch : launching_function(name);
    if (!cursor_is_any(open, "<(") && !cursor_is(call.template_arguments, "<"))
        return;
    struct path path = {{.kernel = kernel, .launch = ++tracing->launches, .is_whole = true},
                        definitions_function_at(tracing->definitions, name),
                        .member = NO_MEMBER};
    for (size_t i = 0; cursor_is_any(open, "<(") && i < COUNT_OF(uses); i++) {
        path.reach.use = uses[i];
        follow(tracing, list_item(open, has_brackets ? i : positions_in_call[i]), path);
    }
    follow_items(tracing, call.template_arguments, USE_TEMPLATE, path);
    if (has_brackets)
        follow_items(tracing, call.arguments, USE_DATA, path);
}

static void follow_host_code(struct tracing *tracing, const struct token_list *file,
                             const struct map *kernels)
{
    for (struct cursor at = cursor_start(file); cursor_has_token(at); at.index++) {
        const struct token *token = cursor_token(at);
        size_t kernel = 0;
        if (token->kind != TOKEN_NAME)
            continue;
        if (map_find(kernels, key_of(token->start, token->length), &kernel))
            follow_launch(tracing, at, kernel);
        else if (text_starts(token->start, "cudaMalloc"))
            follow_items(tracing, cursor_step(at, 1), USE_ALLOCATION,
                         (struct path){.function = definitions_function_at(tracing->definitions, at),
                                       .member = NO_MEMBER});
    }
}

struct reaches reaches_find(const struct definitions *definitions, const struct texts *kernels,
                            struct arena *arena)
{
    struct tracing tracing = {definitions, arena, .steps_left = STEP_BUDGET};
    struct map by_name = {0};
    tracing.reaches.habits = arena_new(arena, kernels->count, sizeof *tracing.reaches.habits);
    for (size_t i = 0; i < kernels->count; i++) {
        const char *name = kernels->items[i];
        map_put(&by_name, key_of_text(name), i);
        for (const struct definition *at = definitions_find(definitions, NULL, name, strlen(name)); at;
             at = at->next)
            if (at->kind == DEFINITION_FUNCTION)
                follow(&tracing, at->range,
                       (struct path){{.use = USE_DEVICE, .kernel = i}, at, .member = NO_MEMBER});
    }
    for (size_t i = 0; i < definitions->file_count; i++)
        follow_host_code(&tracing, &definitions->files[i], &by_name);
    map_free(&by_name);
    map_free(&tracing.visited);
    return tracing.reaches;
}
