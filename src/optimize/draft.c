#include "optimize/draft.h"

#include "optimize/knobs.h"
#include "space/draft/guess.h"

#include <inttypes.h>
#include <string.h>

static const struct option_knob {
    const char *name, *values, *option, *comment;
} option_knobs[] = {
    {"MAX_REGISTERS", "[0, 32, 64, 128]", "{flag: '-maxrregcount=${MAX_REGISTERS}', when: MAX_REGISTERS}",
     "for a thread; 0 leaves it to nvcc"},
    {"BYPASS_L1", "[false, true]", "{flag: -Xptxas=-dlcm=cg, when: BYPASS_L1}",
     "global loads are cached only in L2"},
    {"VECTORIZE", "[false, true]", "{flag: --extra-device-vectorization, when: VECTORIZE}",
     "nvcc joins more loads and stores"},
    {FAST_MATH_PARAMETER, "[false]", "{flag: --use_fast_math, when: " FAST_MATH_PARAMETER "}",
     "changes rounding: add true, or use --allow-rounding"},
};

struct writer {
    const struct program_draft *draft;
    struct arena arena;
    struct knobs knobs;
    struct texts names; /* of the options, and then of the knobs */
    struct buf *out;
};

/* YAML reads a JSON string, in which any character stays as it is. */
static const char *quoted(struct writer *writer, const char *text)
{
    json_t *string = json_text(text);
    const char *kept = json_format(string, &writer->arena);
    json_decref(string);
    return kept;
}

static const char *quoted_list(struct writer *writer, const struct texts *texts)
{
    struct texts items = {0};
    for (size_t i = 0; i < texts->count; i++)
        texts_add(&items, &writer->arena, quoted(writer, texts->items[i]));
    return arena_printf(&writer->arena, "[%s]", texts_join(&items, &writer->arena, ", "));
}

static bool tree_has_file(const struct tree *tree, const char *path)
{
    const struct listed *item = listing_find(&tree->files, path);
    return item && S_ISREG(item->mode) && item->bytes;
}

/* The file that the build surely reads; or null. */
static const char *build_file(const struct program_draft *draft)
{
    static const char *const makefiles[] = {"GNUmakefile", "makefile", "Makefile"};
    const char *build = draft->program.build;
    if (strstr(build, "cmake "))
        return tree_has_file(draft->tree, "CMakeLists.txt") ? "CMakeLists.txt" : NULL;
    bool is_plain_make = (text_equal(build, "make") || text_starts(build, "make ")) &&
                         !strstr(build, " -C") && !strstr(build, " -f");
    for (size_t i = 0; is_plain_make && i < COUNT_OF(makefiles); i++)
        if (tree_has_file(draft->tree, makefiles[i]))
            return makefiles[i];
    return NULL;
}

static bool compiles_cuda(const struct compiled_sources *compiled)
{
    for (size_t i = 0; i < compiled->paths.count; i++)
        if (path_has_extension(compiled->paths.items[i], ".cu"))
            return true;
    return false;
}

static void write_line(struct writer *writer, const char *key, const char *value, const char *comment)
{
    guess_write_line(writer->out, arena_printf(&writer->arena, "  %s: %s", key, value), comment);
}

static void write_program(struct writer *writer)
{
    const struct program_draft *draft = writer->draft;
    const struct program_spec *program = &draft->program;
    struct texts outputs = {0};
    for (size_t i = 0; i < draft->run->file_count; i++)
        texts_add(&outputs, &writer->arena, draft->run->files[i].path);
    buf_printf(writer->out,
               "# Drafted by gputune optimize. Edit it as you like, then run that command again, or gputune "
               "tune on this file.\n"
               "name: %s\n\nprogram:\n",
               quoted(writer, draft->name));
    write_line(writer, "root", quoted(writer, program->root),
               "copied for the variants; the commands run in the copies");
    write_line(writer, "build", quoted(writer, program->build), NULL);
    write_line(writer, "run", quoted(writer, program->run), NULL);
    write_line(writer, "outputs", quoted_list(writer, &outputs),
               "files to compare, besides what it prints and copies to the host");
    write_line(writer, program->check ? "check" : "# check",
               program->check ? quoted(writer, program->check) : "python3 validate.py",
               "your own judge, in place of those comparisons");
    if (build_file(draft) && compiles_cuda(draft->compiled))
        write_line(writer, "options_in", build_file(draft),
                   "the patch adds the winner's options to this file");
}

static struct texts kernels_of(struct writer *writer, const struct knob *knob)
{
    struct texts names = {0};
    for (uint64_t rest = knob->kernels; rest; rest &= rest - 1)
        texts_add(&names, &writer->arena, writer->draft->run->kernels.items[__builtin_ctzll(rest)].name);
    return names;
}

static const int64_t *main_block(const struct writer *writer, const struct knob *knob)
{
    return writer->draft->run->kernels.items[__builtin_ctzll(knob->kernels)]
        .instances[0]
        ->shapes[0]
        .launch.block;
}

/* A bare literal is named for its kernel and its use. */
static const char *plain_name(struct writer *writer, const struct knob *knob)
{
    struct arena *arena = &writer->arena;
    if (knob->definition && knob->definition->member == NO_MEMBER &&
        !cursor_is_any(knob->definition->range.first, "({"))
        return cursor_text(knob->definition->name, arena);
    if (knob->definition && knob->definition->kind == DEFINITION_CONSTANT)
        return cursor_text(knob->definition->name, arena);
    const char *use = knob->uses & USE_TEMPLATE ? "argument" : "unroll";
    if (knob->uses & (USE_BLOCK | USE_GRID))
        use = knob->uses & USE_BLOCK ? "block" : "grid";
    const int64_t *block = main_block(writer, knob);
    const char *axis = knob->axes && block[1] * block[2] > 1
                           ? arena_printf(arena, "_%c", "xyz"[__builtin_ctz(knob->axes)])
                           : "";
    return text_to_name(arena,
                        arena_printf(arena, "%.60s_%s%s", kernels_of(writer, knob).items[0], use, axis));
}

static void name_knobs(struct writer *writer)
{
    for (size_t i = 0; i < COUNT_OF(option_knobs); i++)
        texts_add(&writer->names, &writer->arena, option_knobs[i].name);
    for (size_t i = 0; i < writer->knobs.count; i++) {
        const char *plain = plain_name(writer, &writer->knobs.items[i]), *name = plain;
        for (int number = 2; texts_contain(&writer->names, name) || !expr_name_is_free(name); number++)
            name = arena_printf(&writer->arena, "%s_%d", plain, number);
        texts_add(&writer->names, &writer->arena, name);
    }
}

static const char *name_of(const struct writer *writer, size_t knob)
{
    return writer->names.items[COUNT_OF(option_knobs) + knob];
}

static const char *use_text(unsigned uses)
{
    static const struct {
        enum use use;
        const char *text;
    } rows[] = {{USE_BLOCK, "the block of"},
                {USE_TEMPLATE, "a template argument of"},
                {USE_LAYOUT, "an array or a launch bound in"},
                {USE_UNROLL, "unrolling in"},
                {USE_GRID, "the grid of"},
                {USE_SHARED, "the shared memory of"},
                {USE_SWITCH, "an #if in"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (uses & rows[i].use)
            return rows[i].text;
    return "it may change the answer: a number in";
}

static void write_parameters(struct writer *writer)
{
    struct arena *arena = &writer->arena;
    buf_puts(writer->out, "\n# The values to try. Those that change the answer or the amount of work are "
                          "rejected.\nparameters:\n");
    for (size_t i = 0; i < writer->knobs.count; i++) {
        const struct knob *knob = &writer->knobs.items[i];
        const struct texts kernels = kernels_of(writer, knob);
        struct texts values = {0};
        for (size_t k = 0; k < knob->value_count; k++)
            texts_add(&values, arena, arena_printf(arena, "%" PRId64, knob->values[k]));
        write_line(writer, name_of(writer, i), arena_printf(arena, "[%s]", texts_join(&values, arena, ", ")),
                   arena_printf(arena, "now %" PRId64 "; %s %s%s", knob->value, use_text(knob->uses),
                                kernels.items[0], kernels.count > 1 ? " and others" : ""));
    }
    for (size_t i = 0; compiles_cuda(writer->draft->compiled) && i < COUNT_OF(option_knobs); i++)
        write_line(writer, option_knobs[i].name, option_knobs[i].values, option_knobs[i].comment);
}

/* Each knob's own values keep a block within the limit, but those of two together may not. */
static void write_constraints(struct writer *writer)
{
    struct arena *arena = &writer->arena;
    struct texts constraints = {0};
    for (const struct knob *knob = writer->knobs.items;
         knob && knob < writer->knobs.items + writer->knobs.count; knob++) {
        const int64_t *block = main_block(writer, knob);
        struct texts factors = {0};
        size_t named = 0;
        for (int axis = 0; axis < 3; axis++) {
            const char *factor = arena_printf(arena, "%" PRId64, block[axis]);
            for (size_t i = 0; i < writer->knobs.count; i++) {
                const struct knob *other = &writer->knobs.items[i];
                if (main_block(writer, other) == block && other->axes >> axis & 1 &&
                    other->value == block[axis])
                    factor = name_of(writer, i);
            }
            named += text_is_name(factor) && !texts_contain(&factors, factor);
            if (!text_equal(factor, "1"))
                texts_add(&factors, arena, factor);
        }
        if (named > 1)
            texts_add_once(&constraints, arena, texts_join(&factors, arena, " * "));
    }
    for (size_t i = 0; i < constraints.count; i++)
        buf_printf(writer->out, "%s  - %s <= device.max_threads\n", i ? "" : "\nconstraints:\n",
                   constraints.items[i]);
}

static const char *source_text(const struct tree *tree, const char *path)
{
    const struct tree_source *source = tree->sources;
    while (source->path != path)
        source++;
    return source->text;
}

/* No more is said than is needed to find it, so that it is still found after the patch. */
static const char *position_text(struct writer *writer, const char *name, const char *path,
                                 const struct token *literal)
{
    struct arena scratch = {0};
    struct site *sites = NULL;
    const struct token_list tokens = token_list_read(source_text(writer->draft->tree, path), &scratch);
    const size_t count = constant_find(&tokens, name, &scratch, &sites);
    size_t on_line = 0;
    bool is_definition = false;
    for (size_t i = 0; i < count; i++) {
        on_line += sites[i].line == literal->line;
        is_definition |= sites[i].line == literal->line && sites[i].column == literal->column;
    }
    size_t number = literals_on_line(&tokens, literal->line, &scratch, &sites);
    while (sites[number - 1].column != literal->column)
        number--;
    arena_free(&scratch);
    if (is_definition && on_line == 1)
        return count == 1 ? "" : arena_printf(&writer->arena, ", line: %u", literal->line);
    return arena_printf(&writer->arena, ", line: %u, number: %zu", literal->line, number);
}

static void write_constant(struct writer *writer, const char *name, const struct knob *knob)
{
    const struct compiled_sources *compiled = writer->draft->compiled;
    const struct texts kernels = kernels_of(writer, knob);
    buf_printf(writer->out, "  %s:", name);
    for (size_t i = 0; i < knob->place_count; i++) {
        const struct knob_place *place = &knob->places[i];
        const char *path = compiled->paths.items[place->literal.list - compiled->files];
        buf_printf(writer->out, "%s{file: %s%s", knob->place_count > 1 ? "\n    - " : " ",
                   quoted(writer, path), position_text(writer, name, path, cursor_token(place->literal)));
        if (place->is_one_less)
            buf_printf(writer->out, ", value: %s - 1", name);
        buf_printf(writer->out, "%s%s}", i ? "" : ", kernels: ", i ? "" : quoted_list(writer, &kernels));
    }
    buf_puts(writer->out, "\n");
}

void program_draft_write(const struct program_draft *draft, struct buf *out)
{
    struct writer writer = {draft, .out = out};
    writer.knobs =
        knobs_find(draft->compiled->files, draft->compiled->paths.count, draft->run->kernels, &writer.arena);
    name_knobs(&writer);
    write_program(&writer);
    write_parameters(&writer);
    write_constraints(&writer);
    buf_puts(out, "\n# Where each is written, and the kernels that it can affect. Constants of different "
                  "kernels share builds.\nconstants:\n");
    for (size_t i = 0; i < writer.knobs.count; i++)
        write_constant(&writer, name_of(&writer, i), &writer.knobs.items[i]);
    buf_puts(out, "\noptions:\n");
    for (size_t i = 0; compiles_cuda(draft->compiled) && i < COUNT_OF(option_knobs); i++)
        buf_printf(out, "  - %s\n", option_knobs[i].option);
    buf_puts(out, "\n# verify: {rtol: 1e-3}   # for real numbers; otherwise 1e-4, or 1e-9 for doubles\n");
    arena_free(&writer.arena);
}
