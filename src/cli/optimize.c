#include "cli/optimize.h"
#include "cli/command.h"
#include "cli/program.h"
#include "export/patch.h"
#include "optimize/draft.h"
#include "optimize/own_path.h"
#include "report/records.h"
#include "store/ranking.h"

#include <string.h>

#define MEMBER(member) OPTION_MEMBER(struct optimize_options, member)

static const struct option_row rows[] = {
    {FLAG_BUILD, MEMBER(build)},
    {FLAG_CHECK, MEMBER(check)},
    {FLAG_PATCH, MEMBER(patch)},
    {FLAG_ALLOW_ROUNDING, MEMBER(allows_rounding)},
    {FLAG_FORCE, MEMBER(force), .help = "draft the space file anew, even if it exists"},
    {FLAG_DEVICE, MEMBER(settings.session.device), .help = "the only GPU that the program sees, if given"},
    {FLAG_SET, MEMBER(sets), .help = "a parameter's values, with commas between several; repeatable"},
    {FLAG_BUDGET, MEMBER(settings.search.budget_ns),
     .help = "stop searching after this long; 10s for all kernels without --build"},
    {FLAG_MAX_EVALS, MEMBER(settings.search.max_evals)},
    {FLAG_STRATEGY, MEMBER(settings.search.strategy),
     .help = "exhaustive, random or model; auto tries near values first, for all kernels at once"},
    {FLAG_SEED, MEMBER(settings.search.seed), .help = "the seed of a random order"},
    {FLAG_RUN_TIMEOUT, MEMBER(settings.session.timeout_ns)},
    {FLAG_BUILD_TIMEOUT, MEMBER(settings.session.compile_timeout_ns)},
    {FLAG_TREE_BYTES, MEMBER(byte_limit),
     .help = "the most of a program's tree to copy; without --build, of a launch's memory, and 4GiB"},
    {FLAG_JOBS, MEMBER(settings.session.jobs),
     .help = "builds at once; one for each core but one, unless given"},
    {FLAG_FRESH, MEMBER(settings.fresh)},
    {FLAG_REPLACE, MEMBER(settings.replaces)},
    {FLAG_TOP, MEMBER(top)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

struct optimize {
    struct invocation *invocation;
    const struct optimize_options *options;
    struct program_command command;
    struct program_spec program; /* as it was typed */
    const char *space_file;
    struct spec *spec;
};

/* In a copy, a path into the tree must be relative, and one to a file outside it absolute. */
static const char *word_for_copy(const char *word, const char *here, struct arena *arena)
{
    size_t length = 0;
    if (text_starts(word, "../") && file_exists(word))
        word = path_absolute(arena, word);
    for (const char *own; (own = own_path_find(here, word, &length));)
        word = arena_printf(arena, "%.*s.%s", (int)(own - word), word, own + length);
    return word;
}

static const char *run_command_text(const struct texts *words, struct arena *arena)
{
    const char *here = path_absolute(arena, ".");
    struct texts in_copy = {0};
    for (size_t i = 0; i < words->count; i++)
        texts_add(&in_copy, arena, word_for_copy(words->items[i], here, arena));
    return quote_command(&in_copy, arena);
}

/* True if it is absent, is empty, or has the mark. A slip in -o must not cost the user a file. */
static bool may_replace(const char *path, const char *mark)
{
    struct mapping file = {0};
    if (!file_exists(path))
        return true;
    bool may = file_map(path, &file, &(struct error){0}) &&
               (!file.size || memmem(file.bytes, file.size, mark, strlen(mark)));
    file_unmap(&file);
    return may;
}

static bool read_command_line(struct optimize *self)
{
    struct invocation *invocation = self->invocation;
    const struct optimize_options *options = self->options;
    struct arena *arena = &invocation->arena;
    if (path_has_extension(options->patch, ".yaml") || text_equal(options->patch, "-") ||
        !may_replace(options->patch, "\n@@ -"))
        return error_set(invocation->err, ERROR_INPUT,
                         "-o names the patch, which needs a file of its own, such as tuned.patch");
    const char *folder = path_folder(arena, options->patch);
    self->space_file =
        path_join(arena, folder, arena_printf(arena, "%s.yaml", path_stem(arena, options->patch)));
    if (!may_replace(self->space_file, "program:")) {
        error_write(invocation->err, ERROR_INPUT, "the space file would be %s, which is some other file",
                    self->space_file);
        return error_hint(invocation->err, "choose another name for both, with -o NAME.patch");
    }
    self->program = (struct program_spec){
        path_is_same(folder, ".") ? "." : path_relative(arena, folder, "."), options->build,
        run_command_text(&invocation->arguments.command, arena), .check = options->check};
    return file_check_writable(options->patch, invocation->err);
}

static bool open_tree(struct optimize *self, const struct program_spec *program)
{
    struct texts own_files = {0};
    texts_add(&own_files, &self->invocation->arena, self->space_file);
    texts_add(&own_files, &self->invocation->arena, self->options->patch);
    return program_command_open(&self->command, ".", program, own_files);
}

static bool draft_space(struct optimize *self)
{
    struct invocation *invocation = self->invocation;
    struct buf text = {0};
    const char *name = text_to_name(&invocation->arena,
                                    path_stem(&invocation->arena, invocation->arguments.command.items[0]));
    bool ok = open_tree(self, &self->program) &&
              program_draft(&self->command.tuning,
                            arena_printf(&invocation->arena, "%.60s", name[0] ? name : "program"),
                            &self->program, &text, invocation->err) &&
              file_replace(self->space_file, text.data, text.size, invocation->err) &&
              (self->spec = spec_open(self->space_file, invocation->err)) != NULL;
    buf_free(&text);
    if (ok)
        invocation_note("", arena_printf(&invocation->arena,
                                         "Wrote %s, with %zu parameters. You can edit it, and run this again",
                                         self->space_file, self->spec->scope.parameters.count));
    return ok;
}

static bool is_for_this_command(const struct optimize *self)
{
    const struct program_spec *known = self->spec->program, *typed = &self->program;
    return known && text_equal(known->build, typed->build) && text_equal(known->run, typed->run) &&
           (!typed->check || (known->check && text_equal(known->check, typed->check))) &&
           path_is_same(bundle_locate(&self->spec->bundle, known->root), ".");
}

/* The user may have edited it, so it is never replaced unasked. */
static bool reuse_space(struct optimize *self)
{
    struct invocation *invocation = self->invocation;
    self->spec = spec_open(self->space_file, invocation->err);
    if (self->spec && is_for_this_command(self)) {
        invocation_note("", arena_printf(&invocation->arena, "Using %s as it is; --force drafts it anew",
                                         self->space_file));
        return open_tree(self, self->spec->program);
    }
    if (self->spec)
        error_write(invocation->err, ERROR_INPUT, "%s is for other commands, or another folder",
                    self->space_file);
    const char *hint = arena_text(&invocation->arena, self->spec ? "" : invocation->err->hint);
    return error_hint(invocation->err,
                      "%s%s--force drafts it anew, and -o NAME.patch drafts NAME.yaml beside it", hint,
                      hint[0] ? ". Or " : "");
}

static bool apply_sets(struct optimize *self)
{
    const struct optimize_options *options = self->options;
    bool ok = !options->allows_rounding ||
              spec_set(self->spec, FAST_MATH_PARAMETER "=false,true", self->invocation->err);
    for (size_t i = 0; ok && i < options->sets.count; i++)
        ok = spec_set(self->spec, options->sets.items[i], self->invocation->err);
    return ok;
}

static bool write_patch(struct optimize *self)
{
    struct invocation *invocation = self->invocation;
    struct optimized *optimized = &self->command.optimized;
    const struct run *run = optimized->run;
    const char *path = self->options->patch;
    struct texts notes = {0};
    struct buf text = {0};
    bool ok = optimized->reason ||
              patch_write(self->spec, self->spec->bundle.folder,
                          &(struct bindings){ranking_of(&run->trials, &invocation->arena).best->values,
                                             .device = &run->task.target},
                          &invocation->arena, &notes, &text, invocation->err);
    if (ok && text.size) {
        ok = file_replace(path, text.data, text.size, invocation->err);
        optimized->patch = path;
    } else if (file_exists(path)) {
        texts_add(&notes, &invocation->arena,
                  arena_printf(&invocation->arena, "%s is from an earlier run", path));
    }
    buf_free(&text);
    ok = ok && invocation_flush(invocation);
    invocation_warn(&notes);
    return ok;
}

static void print_next_step(struct optimize *self)
{
    struct invocation *invocation = self->invocation;
    const struct optimized *optimized = &self->command.optimized;
    const struct style *style = &invocation->style;
    struct buf command = {0};
    buf_puts(&invocation->out, "\n");
    if (!optimized->patch) {
        style_paragraph(
            style, &invocation->out, style->bold, "Patch     ",
            arena_printf(&invocation->arena, "none: %s",
                         optimized->reason ? optimized->reason : "the winner changes only nvcc's options"));
        return;
    }
    style_paragraph(
        style, &invocation->out, style->bold, "Patch     ",
        arena_printf(&invocation->arena,
                     "wrote %s. It is checked on this input alone, so read it; and then build from clean",
                     optimized->patch));
    buf_puts(&command, "patch -p1 < ");
    quote_shell(&command, optimized->patch);
    style_paragraph(style, &invocation->out, style->bold, "Next      ",
                    buf_finish(&command, &invocation->arena));
}

static bool report(struct optimize *self)
{
    if (self->options->json)
        records_print(optimized_json(&self->command.optimized), &self->invocation->out);
    if (!program_command_conclude(&self->command))
        return false;
    if (!self->options->json)
        print_next_step(self);
    return true;
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct optimize_options *options = parsed;
    if (invocation->arguments.operands.count || !invocation->arguments.command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    if (!options->build)
        return optimize_binary(invocation, options);
    struct optimize self = {invocation, options,
                            .command = {invocation, &options->settings, options->byte_limit, options->top,
                                        options->db, .json = options->json}};
    bool ok = read_command_line(&self) &&
              (file_exists(self.space_file) && !options->force ? reuse_space(&self) : draft_space(&self)) &&
              apply_sets(&self) && program_command_tune(&self.command, self.spec) && write_patch(&self) &&
              report(&self);
    program_close(&self.command.tuning);
    spec_free(self.spec);
    return ok;
}

const struct command command_optimize = {
    .name = "optimize",
    .operands = "[--build COMMAND] -- COMMAND...",
    .summary = "speed up a whole program, by rewriting its PTX or by tuning its source",
    .details = "Without --build, it needs no source. It rewrites the PTX of the kernels that take 90% of the "
               "GPU's time, and keeps "
               "what is faster in the whole program with the same output. gputune run then runs the program "
               "with those. "
               "Your program runs about six times, in this folder.\n\n"
               "With --build, it finds the constants that shape the program's kernels, and writes them to a "
               "space file. It then builds "
               "variants in copies of the current folder, runs each, and compares all that comes out with "
               "what the program gives as it is. "
               "The fastest in total kernel time becomes a patch. Your files are not changed. "
               "Your build and your program run dozens of times, with any side effects that they have.\n\n"
               "gputune optimize -- ./app input.dat\n"
               "gputune optimize --build make -- ./app input.dat\n"
               "gputune optimize --build 'cmake -S . -B build && cmake --build build' -- build/app",
    .options = {rows, COUNT_OF(rows), sizeof(struct optimize_options)},
    .most_operands = 1,
    .run = run,
};
