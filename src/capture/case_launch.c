/*
 * The kernel, problem, parameters and launch of a captured space file. The source says which macros multiply
 * and divide each size. The captured numbers supply what is left, so that the first values always give the
 * captured launch. An integer argument that explains the grid becomes a problem entry.
 */
#include "capture/case_shapes.h"
#include "expr/expr.h"
#include "space/draft/guess.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LIMIT = 256 };

struct proposal {
    const char *name;
    long present;
    struct guess guess;
    bool is_macro;
};

struct shaping {
    struct captured_case *captured;
    struct arena *arena;
    struct case_form form;
    const struct host_code *code;
    struct texts *warnings;
    struct proposal proposals[NAME_LIMIT];
    size_t count;
    struct texts constraints;
    struct texts sizes;     /* each as "name: value" */
    struct columns columns; /* the same, if the case has shapes */

    /* Of the step that is being shaped. */
    const struct case_step *step;
    const struct launch *launch;
    struct launch_site site;
    const char *block[3]; /* each a parameter or a number */
    bool is_own[3];       /* the parameter is ours, and the source has no such macro */
};

/* A product of parameters, and its value in the captured launch. */
struct product {
    struct texts names;
    __int128 value;
};

static struct proposal *find_proposal(struct shaping *shaping, const char *name)
{
    for (size_t i = 0; i < shaping->count; i++)
        if (text_equal(shaping->proposals[i].name, name))
            return &shaping->proposals[i];
    return NULL;
}

/* A macro in the numerator of a divided grid is the problem's size, and does not count. */
static bool shapes_launch(const struct launch_site *site, const char *macro)
{
    bool found = texts_contain(&site->template_arguments, macro) || texts_contain(&site->shared.over, macro);
    for (int axis = 0; axis < 3; axis++)
        found |= texts_contain(&site->block[axis].over, macro) ||
                 texts_contain(&site->block[axis].under, macro) ||
                 texts_contain(&site->grid[axis].under, macro) ||
                 (texts_contain(&site->grid[axis].over, macro) && !site->grid[axis].divides);
    return found;
}

/* No check would notice a change to any other macro, and the program would be rebuilt with it. */
static bool is_checked(const struct shaping *shaping, const char *macro)
{
    return shapes_launch(&shaping->site, macro) || (!shaping->site.found && guess_is_block(macro)) ||
           host_code_may_reach(shaping->code, macro, shaping->step->signature.bare);
}

/* As when a file sets it, and then includes the header that has its default. */
static bool is_set_elsewhere(const struct outline *outline, const char *name)
{
    size_t definitions = 0, defaults = 0;
    for (size_t i = 0; i < outline->macro_count; i++)
        definitions += text_equal(outline->macros[i].name, name);
    for (size_t i = 0; i < outline->default_count; i++)
        defaults += text_equal(outline->defaults[i].name, name);
    return definitions > defaults;
}

/* Room is left for a block's three sizes in each step. */
static void propose_macros(struct shaping *shaping)
{
    const struct outline *outline = &shaping->code->outline;
    size_t room = NAME_LIMIT - 3 * shaping->captured->job->step_count;
    for (size_t i = 0; i < MIN(outline->default_count, DEFAULT_LIMIT) && shaping->count < room; i++) {
        const char *name = outline->defaults[i].name, *given = build_macro_text(shaping->form.build, name);
        long present = 0;
        if (guess_read_default(given ? &(struct macro){name, given} : &outline->defaults[i], &present) &&
            !find_proposal(shaping, name) && !is_set_elsewhere(outline, name) && is_checked(shaping, name))
            shaping->proposals[shaping->count++] =
                (struct proposal){name, present, guess_values(shaping->arena, name, present), true};
    }
}

static bool is_overloaded(const struct shaping *shaping)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < shaping->code->outline.kernel_count; i++)
        namesakes += text_equal(shaping->code->outline.kernels[i].name, shaping->step->signature.plain);
    return namesakes > 1;
}

/* A macro that the source passes as a template argument stays one, with the value that the program was built
 * with. */
static const char *kernel_name(struct shaping *shaping)
{
    const struct signature *signature = &shaping->step->signature;
    struct texts arguments = {0};
    if (!shaping->form.build || shaping->form.by_symbol)
        return shaping->step->seen->symbol;
    for (size_t i = 0; i < signature->template_arguments.count; i++) {
        const char *built = signature->template_arguments.items[i];
        struct proposal *proposal = i < shaping->site.template_arguments.count
                                        ? find_proposal(shaping, shaping->site.template_arguments.items[i])
                                        : NULL;
        long present = text_equal(built, "true") ? 1 : strtol(built, NULL, 10);
        if (proposal)
            *proposal = (struct proposal){proposal->name, present,
                                          guess_values(shaping->arena, proposal->name, present), true};
        texts_add(&arguments, shaping->arena, proposal ? proposal->name : built);
    }
    if (arguments.count)
        return arena_printf(shaping->arena, "%s<%s>", signature->plain,
                            texts_join(&arguments, shaping->arena, ", "));
    return is_overloaded(shaping) ? shaping->step->seen->symbol : signature->plain;
}

static struct product product_of(struct shaping *shaping, struct texts names, const struct texts *left_out)
{
    struct product product = {.value = 1};
    for (size_t i = 0; i < names.count; i++) {
        const struct proposal *proposal = find_proposal(shaping, names.items[i]);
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
        struct proposal *named = find_proposal(shaping, factors->over.items[0]);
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
    while (texts_contain(&taken, name) || find_proposal(shaping, name) || !expr_name_is_free(name) ||
           !strcasecmp(name, "weight"))
        name = arena_printf(shaping->arena, "%s_", name);
    *ARENA_PUSH(shaping->arena, shaping->columns.items, shaping->columns.count) =
        (struct column){name, values};
    return name;
}

static void add_member_column(void *context, struct member *member)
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
    return !find_proposal(shaping, member->name) && expr_name_is_free(member->name);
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
            add_member_column(shaping, member);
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
        struct proposal *proposal = find_proposal(shaping, names.items[i]);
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

static void write_shaped_sizes(struct shaping *shaping, const char *indent, struct buf *out)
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

static void write_sizes(const char *indent, const char *key, const int64_t sizes[3], struct buf *out)
{
    buf_printf(out, "%s%s: %" PRId64 ", %" PRId64 ", %" PRId64 "\n", indent, key, sizes[0], sizes[1],
               sizes[2]);
}

static void write_settings(struct shaping *shaping, const char *indent, struct buf *out)
{
    const struct launch *launch = shaping->launch;
    if (shaping->form.is_literal) {
        write_sizes(indent, "block", launch->block, out);
        write_sizes(indent, "grid", launch->grid, out);
        buf_printf(out, "%sshared: %" PRId64 "\n", indent, launch->shared_bytes);
    } else {
        write_shaped_sizes(shaping, indent, out);
    }
    if (dimensions_volume(launch->cluster) > 1)
        write_sizes(indent, "cluster", launch->cluster, out);
    if (launch->cooperative)
        buf_printf(out, "%scooperative: true\n", indent);
    if (shaping->step->seen->carveout >= 0)
        buf_printf(out, "%scarveout: %" PRId64 "\n", indent, shaping->step->seen->carveout);
}

static void forget_sizes(struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        members[i].size_name = NULL;
        forget_sizes(members[i].fields, members[i].field_count);
    }
}

static void write_kernel(struct shaping *shaping, const char *lead, const char *indent, struct buf *out)
{
    const struct case_step *step = shaping->step;
    const char *name = kernel_name(shaping);
    guess_write_line(out,
                     arena_printf(shaping->arena, "%skernel: %s", lead, guess_quote(shaping->arena, name)),
                     text_starts(name, "_Z") ? signature_shorten(step->seen->name, shaping->arena) : NULL);
    if (shaping->form.is_automatic)
        buf_printf(out, "%ssource: %s.ptx\nautomatic: true\n", indent, step->stem);
    else if (!shaping->form.build)
        guess_write_line(
            out, arena_printf(shaping->arena, "%ssource: %s.cubin", indent, step->stem),
            step->has_ptx ? "the program's own code; the .ptx beside it can be edited, and runs on other GPUs"
                          : "the program's own code, for this kind of GPU");
}

/* A lone launch has its kernel at the top of the file, and the rest below the parameters. */
static void write_step(struct shaping *shaping, const struct case_step *step, struct buf *top,
                       struct buf *rest)
{
    bool is_lone = shaping->captured->job->step_count == 1;
    shaping->step = step;
    shaping->launch = &step->seen->launch;
    shaping->site = host_code_find_launch(shaping->code, step->signature.bare);
    forget_sizes(step->members, step->seen->parameter_count);
    propose_macros(shaping);
    write_kernel(shaping, is_lone ? "" : "  - ", is_lone ? "" : "    ", is_lone ? top : rest);
    write_settings(shaping, is_lone ? "  " : "    ", rest);
    case_visit_varied(shaping->captured, add_member_column, shaping);
    if (!is_lone)
        case_write_arguments(shaping->captured, step, 4, rest);
}

static void write_proposals(struct shaping *shaping, struct buf *out)
{
    struct arena *arena = shaping->arena;
    struct texts kernels = {0};
    if (shaping->captured->shape_count && shaping->columns.count)
        case_write_shapes(shaping->captured, shaping->columns, shaping->warnings, out);
    else if (shaping->sizes.count)
        buf_printf(out,
                   "\n# The data files have these sizes. The exported header's macros accept any "
                   "size.\nproblem:\n  %s\n",
                   texts_join(&shaping->sizes, arena, "\n  "));
    buf_puts(out, "\n# Each is a macro, or is used only in `launch`. The first values are the captured "
                  "launch.\nparameters:");
    buf_puts(out, shaping->count ? "\n" : " {}\n");
    for (size_t i = 0; i < shaping->captured->job->step_count; i++)
        texts_add_once(&kernels, arena, shaping->captured->steps[i].signature.bare);
    for (const struct proposal *proposal = shaping->proposals; proposal < shaping->proposals + shaping->count;
         proposal++) {
        const char *sharing =
            proposal->is_macro ? host_code_sharing_warning(shaping->code, proposal->name, &kernels) : NULL;
        guess_write_line(out, arena_printf(arena, "  %s: %s", proposal->name, proposal->guess.values),
                         proposal->guess.note);
        if (sharing)
            texts_add(shaping->warnings, arena, sharing);
    }
    buf_printf(out, "\nconstraints:\n  - %s\n", texts_join(&shaping->constraints, arena, "\n  - "));
}

void case_write_launch(struct captured_case *captured, struct case_form form, struct texts *warnings,
                       struct buf *out)
{
    const struct host_code none = {.arena = captured->arena};
    struct shaping shaping = {.captured = captured,
                              .arena = captured->arena,
                              .form = form,
                              .code = form.build ? &form.build->code : &none,
                              .warnings = warnings};
    struct buf launches = {0};
    struct texts proposed = {0};
    for (size_t i = 0; i < captured->job->step_count; i++)
        write_step(&shaping, &captured->steps[i], out, &launches);
    for (size_t i = 0; i < shaping.count; i++)
        texts_add(&proposed, captured->arena, shaping.proposals[i].name);
    if (form.build)
        build_write(form.build, form.compiler, &proposed, captured->folder, captured->arena, out);
    if (!form.is_literal)
        write_proposals(&shaping, out);
    buf_printf(out, "\n%s:\n%s", captured->job->step_count == 1 ? "launch" : "steps", buf_text(&launches));
    buf_free(&launches);
}
