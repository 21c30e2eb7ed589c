#include "capture/case_sizes.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* A product of parameters, and its value in the captured launch. */
struct product {
    struct texts names;
    __int128 value;
};

struct proposal *shaping_find_proposal(struct shaping *shaping, const char *name)
{
    for (size_t i = 0; i < shaping->count; i++)
        if (text_equal(shaping->proposals[i].name, name))
            return &shaping->proposals[i];
    return NULL;
}

static struct product product_of(struct shaping *shaping, struct texts names, const struct texts *left_out)
{
    struct product product = {.value = 1};
    for (size_t i = 0; i < names.count; i++) {
        const struct proposal *proposal = shaping_find_proposal(shaping, names.items[i]);
        if (proposal && proposal->present > 0 && product.value < INT32_MAX &&
            !texts_contain(left_out, proposal->name) && !texts_contain(&product.names, proposal->name)) {
            texts_add(&product.names, shaping->arena, proposal->name);
            product.value *= proposal->present;
        }
    }
    return product;
}

static struct proposal *find_block_macro(struct shaping *shaping, int axis)
{
    const struct factors *factors = &shaping->site.block[axis];
    if (factors->over.count == 1 && !factors->under.count) {
        struct proposal *named = shaping_find_proposal(shaping, factors->over.items[0]);
        bool fits = named && (named->present == shaping->launch->block[axis] || guess_is_block(named->name));
        return fits ? named : NULL;
    }
    for (size_t i = 0; !shaping->site.found && i < shaping->count; i++) {
        struct proposal *proposal = &shaping->proposals[i];
        int last = tolower((unsigned char)proposal->name[strlen(proposal->name) - 1]);
        bool names_other_axis = strchr("xyz", last) && last != "xyz"[axis];
        if (guess_is_block(proposal->name) && proposal->present == shaping->launch->block[axis] &&
            !names_other_axis)
            return proposal;
    }
    return NULL;
}

/* As in "32 * WARPS", where macros explain the size; otherwise null. */
static const char *as_multiple(struct shaping *shaping, int64_t size, struct factors factors)
{
    struct product over = product_of(shaping, factors.over, &(struct texts){0}),
                   under = product_of(shaping, factors.under, &(struct texts){0});
    if (!over.names.count || size * under.value % over.value)
        return NULL;
    int64_t rest = (int64_t)(size * under.value / over.value);
    return arena_printf(shaping->arena, "%s%s%s%s",
                        rest == 1 ? "" : arena_printf(shaping->arena, "%" PRId64 " * ", rest),
                        texts_join(&over.names, shaping->arena, " * "), under.names.count ? " // " : "",
                        texts_join(&under.names, shaping->arena, " // "));
}

/* For a block size that no macro sets. Its name must not be one of the source's. */
static struct proposal *add_block_parameter(struct shaping *shaping, int axis, bool is_flat)
{
    const char *name = is_flat ? "BLOCK" : arena_printf(shaping->arena, "BLOCK_%c", "XYZ"[axis]);
    if (shaping->captured->job->step_count > 1)
        name = arena_printf(shaping->arena, "%s_%td", name, shaping->step - shaping->captured->steps + 1);
    while (host_code_names(shaping->code, name))
        name = arena_printf(shaping->arena, "LAUNCH_%s", name);
    struct proposal *proposal = &shaping->proposals[shaping->count++];
    proposal->name = name;
    shaping->is_own[axis] = true;
    if (shaping->form.build)
        texts_add(
            shaping->warnings, shaping->arena,
            arena_printf(shaping->arena,
                         "no #ifndef macro sets the block's size, so the parameter %s was added for it. "
                         "To use the winner, change the program's launch to match it",
                         name));
    return proposal;
}

/* Gives its name, which is this one unless that is taken. */
static const char *add_column(struct shaping *shaping, const char *name, const int64_t *values)
{
    struct texts taken = {0};
    for (size_t i = 0; i < shaping->columns.count; i++)
        texts_add(&taken, shaping->arena, shaping->columns.items[i].name);
    while (texts_contain(&taken, name) || shaping_find_proposal(shaping, name) || !expr_name_is_free(name) ||
           !strcasecmp(name, "weight"))
        name = arena_printf(shaping->arena, "%s_", name);
    *ARENA_PUSH(shaping->arena, shaping->columns.items, shaping->columns.count) =
        (struct column){name, values};
    return name;
}

void shaping_add_member_column(void *context, struct member *member)
{
    struct shaping *shaping = context;
    member->size_name = add_column(shaping, member->name, case_member_values(shaping->captured, member));
}

/* The problem entry for this part of the launch, if that varies between the shapes; otherwise null. */
static const char *launch_column(struct shaping *shaping, const char *name, const int64_t *part)
{
    const int64_t *values = case_varied_launch_values(
        shaping->captured, (size_t)((const char *)part - (const char *)shaping->launch));
    return values ? add_column(shaping, name, values) : NULL;
}

/* One side of the block: a macro, a multiple of macros, 1, or else a new parameter. */
static const char *shape_block(struct shaping *shaping, int axis)
{
    const int64_t *block = shaping->launch->block;
    bool is_flat = block[1] == 1 && block[2] == 1;
    const char *varied =
        launch_column(shaping, arena_printf(shaping->arena, "block_%c", "xyz"[axis]), &block[axis]);
    if (varied) {
        texts_add_once(shaping->warnings, shaping->arena,
                       "the program's block size differs between the shapes, so it is a problem entry, and "
                       "is not tuned. If the kernel works with any, make it a parameter");
        return varied;
    }
    struct proposal *proposal = find_block_macro(shaping, axis);
    if (!proposal) {
        const char *multiple = as_multiple(shaping, block[axis], shaping->site.block[axis]);
        if (multiple)
            return multiple;
        if (axis && block[axis] == 1)
            return "1";
        proposal = add_block_parameter(shaping, axis, is_flat);
    }
    proposal->present = block[axis];
    proposal->guess = guess_block_values(shaping->arena, block[axis], is_flat);
    return proposal->name;
}

/* Another step may have made it a problem entry already, with the same value. */
static bool may_be_size(struct shaping *shaping, const struct member *member, const char *entry)
{
    for (size_t i = 0; i < shaping->sizes.count; i++)
        if (text_starts(shaping->sizes.items[i], arena_printf(shaping->arena, "%s:", member->name)))
            return shaping->step != shaping->captured->steps && text_equal(shaping->sizes.items[i], entry);
    return !shaping_find_proposal(shaping, member->name) && expr_name_is_free(member->name);
}

/* As cdiv(size // divisor * over, under). */
static bool gives_grid(int64_t size, const __int128 terms[3], int64_t grid)
{
    return size > 0 && (size / terms[0] * terms[1] + terms[2] - 1) / terms[2] == grid;
}

static bool gives_every_grid(const struct shaping *shaping, const struct member *member,
                             const __int128 terms[3], int axis)
{
    const struct captured_case *captured = shaping->captured;
    const int64_t *sizes = case_member_values(captured, member);
    for (size_t i = 0; i < captured->shape_count; i++)
        if (!gives_grid(sizes[i], terms, captured->shapes[i].launch.grid[axis]))
            return false;
    return true;
}

/* Looks for an integer argument from which this side of the grid follows. */
static struct member *find_size(struct shaping *shaping, struct member *members, size_t count, int axis,
                                const __int128 terms[3])
{
    for (struct member *member = members; members && member < members + count; member++) {
        struct member *inner = find_size(shaping, member->fields, member->field_count, axis, terms);
        int64_t value = 0;
        if (inner)
            return inner;
        if (member->kind != MEMBER_VALUES || member->count != 1 || scalar_is_float(member->type.scalar) ||
            member->size_name)
            continue;
        memcpy(&value, member->bytes, scalar_bytes(member->type.scalar));
        const char *entry = arena_printf(shaping->arena, "%s: %" PRId64, member->name, value);
        if (gives_grid(value, terms, shaping->launch->grid[axis]) &&
            gives_every_grid(shaping, member, terms, axis) && may_be_size(shaping, member, entry)) {
            shaping_add_member_column(shaping, member);
            texts_add_once(&shaping->sizes, shaping->arena, entry);
            return member;
        }
    }
    return NULL;
}

/* The argument that the grid covers, perhaps with several items per thread or a warp per item; or null. */
static const char *find_work(struct shaping *shaping, int axis, struct product over, struct product under)
{
    static const struct {
        int divisor, factor;
        const char *form;
    } forms[] = {{1, 1, "%s"},      {2, 1, "%s // 2"},   {4, 1, "%s // 4"},
                 {8, 1, "%s // 8"}, {16, 1, "%s // 16"}, {1, 32, "32 * %s"}};
    const struct case_step *step = shaping->step;
    for (size_t i = 0; shaping->launch->grid[axis] > 1 && i < (under.names.count ? COUNT_OF(forms) : 1);
         i++) {
        const struct member *size =
            find_size(shaping, step->members, step->seen->parameter_count, axis,
                      (const __int128[]){forms[i].divisor, forms[i].factor * over.value, under.value});
        if (size)
            return arena_printf(shaping->arena, forms[i].form, size->size_name);
    }
    return NULL;
}

/* A macro that sizes the grid is safe to vary, so it gets more values than a lone one or a switch's. */
static void widen(struct shaping *shaping, struct texts names)
{
    for (size_t i = 0; i < names.count; i++) {
        struct proposal *proposal = shaping_find_proposal(shaping, names.items[i]);
        if (!strchr(proposal->guess.values, ',') || proposal->present == 1)
            proposal->guess = (struct guess){guess_list(shaping->arena, proposal->present,
                                                        MAX(proposal->present / 4, 1), 4 * proposal->present),
                                             "GUESS: the values"};
    }
}

static const char *shape_grid(struct shaping *shaping, int axis)
{
    struct arena *arena = shaping->arena;
    int64_t grid = shaping->launch->grid[axis];
    struct factors factors = shaping->site.grid[axis];
    /* A divisor that cannot be traced is taken for the block's size. */
    if (shaping->is_own[axis] || !shaping->site.found || (factors.divides && !factors.under.count))
        texts_add(&factors.under, arena, shaping->block[axis]);
    for (size_t i = 0; !axis && !shaping->site.found && i < shaping->count; i++)
        if (guess_is_share(shaping->proposals[i].name))
            texts_add(&factors.under, arena, shaping->proposals[i].name);
    struct product under = product_of(shaping, factors.under, &(struct texts){0}),
                   over = product_of(shaping, factors.over, &under.names), one = {.value = 1};
    const char *work = find_work(shaping, axis, over, under);
    if (!work && under.names.count && !factors.divides) {
        const char *rows = find_work(shaping, axis, one, one);
        if (rows) /* a block for each row, whatever its size */
            return rows;
    }
    if (!work && under.value < over.value)
        over = one;
    widen(shaping, under.names);
    widen(shaping, over.names);
    const char *blocks = work ? NULL
                              : launch_column(shaping, arena_printf(arena, "grid_%c", "xyz"[axis]),
                                              &shaping->launch->grid[axis]);
    if (blocks)
        work = under.value == over.value
                   ? blocks
                   : arena_printf(arena, "%s * %" PRId64 "%s", blocks, (int64_t)under.value,
                                  over.value == 1 ? ""
                                                  : arena_printf(arena, " // %" PRId64, (int64_t)over.value));
    if (!work)
        work = arena_printf(arena, "%" PRId64, (int64_t)(grid * under.value / over.value));
    if (over.names.count)
        work = arena_printf(arena, "%s * %s", work, texts_join(&over.names, arena, " * "));
    if (under.names.count)
        work = arena_printf(arena, "cdiv(%s, %s)", work, texts_join(&under.names, arena, " * "));
    int64_t cluster = shaping->launch->cluster[axis];
    return cluster > 1 ? arena_printf(arena, "cdiv(%s, %" PRId64 ") * %" PRId64, work, cluster, cluster)
                       : work;
}

/* Too much shared memory only costs time, so unless the source shows more, it grows with the block and never
 * shrinks. */
static void write_shared(struct shaping *shaping, const char *threads, const char *indent, struct buf *out)
{
    const struct launch *launch = shaping->launch;
    int64_t bytes = launch->shared_bytes, count = dimensions_volume(launch->block);
    const char *varied = launch_column(shaping, "shared_bytes", &launch->shared_bytes);
    const char *own = varied ? varied : arena_printf(shaping->arena, "%" PRId64, bytes);
    const char *size = varied ? NULL : as_multiple(shaping, bytes, shaping->site.shared);
    if (!size)
        size = arena_printf(shaping->arena, "max(%s, cdiv(%s * %s, %" PRId64 "))", own, own, threads, count);
    guess_write_line(out, arena_printf(shaping->arena, "%sshared: %s", indent, size),
                     "GUESS: how it depends on the parameters");
}

static bool is_used(const struct shaping *shaping, int axis)
{
    bool used = shaping->launch->grid[axis] * shaping->launch->block[axis] > 1;
    for (size_t i = 0; i < shaping->captured->shape_count; i++)
        used |=
            shaping->captured->shapes[i].launch.grid[axis] * shaping->captured->shapes[i].launch.block[axis] >
            1;
    return used;
}

void shaping_write_sizes(struct shaping *shaping, const char *indent, struct buf *out)
{
    struct arena *arena = shaping->arena;
    const struct launch *launch = shaping->launch;
    struct texts block = {0}, grid = {0};
    int axes = 3;
    while (axes > 1 && !is_used(shaping, axes - 1))
        axes--;
    for (int axis = 0; axis < axes; axis++) {
        shaping->is_own[axis] = false;
        shaping->block[axis] = shape_block(shaping, axis);
        texts_add(&block, arena, shaping->block[axis]);
    }
    for (int axis = 0; axis < axes; axis++)
        texts_add(&grid, arena, shape_grid(shaping, axis));
    const char *threads = texts_join(&block, arena, " * ");
    int64_t fewest = MIN(32, dimensions_volume(launch->block));
    for (size_t i = 0; i < shaping->captured->shape_count; i++)
        fewest = MIN(fewest, dimensions_volume(shaping->captured->shapes[i].launch.block));
    texts_add_once(&shaping->constraints, arena,
                   arena_printf(arena, "%" PRId64 " <= %s <= device.max_threads", fewest, threads));
    buf_printf(out, "%sblock: %s\n", indent, texts_join(&block, arena, ", "));
    guess_write_line(out, arena_printf(arena, "%sgrid: %s", indent, texts_join(&grid, arena, ", ")),
                     "GUESS: this covers the same work");
    if (launch->shared_bytes ||
        case_varied_launch_values(shaping->captured, offsetof(struct launch, shared_bytes)))
        write_shared(shaping, threads, indent, out);
}
