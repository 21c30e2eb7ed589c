/* The kernel, problem, parameters and launch of a captured space file. */
#include "capture/case_sizes.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_LIMIT = 256 };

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
            !shaping_find_proposal(shaping, name) && !is_set_elsewhere(outline, name) &&
            is_checked(shaping, name))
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
        struct proposal *proposal =
            i < shaping->site.template_arguments.count
                ? shaping_find_proposal(shaping, shaping->site.template_arguments.items[i])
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
        shaping_write_sizes(shaping, indent, out);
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
    case_visit_varied(shaping->captured, shaping_add_member_column, shaping);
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
