#include "base/file.h"
#include "cli/command.h"
#include "measure/source_survey.h"
#include "report/records.h"
#include "space/draft/draft.h"

#include <string.h>

#define TEMPLATE_FOLDER "../ptx_templates/"

struct init_options {
    const char *output, *kernel;
    bool force, json;
};

#define MEMBER(member) OPTION_MEMBER(struct init_options, member)

static const struct option_row rows[] = {
    {FLAG_OUTPUT, MEMBER(output)}, {FLAG_KERNEL, MEMBER(kernel)}, {FLAG_FORCE, MEMBER(force)},
    {FLAG_JSON, MEMBER(json)},     {.flag = FLAG_HELP},
};

struct new_file {
    const char *path, *text;
};

/* Checks every path before it writes any. The space file is first. */
static bool write_files(struct invocation *invocation, const struct init_options *options,
                        const struct new_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (file_exists(files[i].path) && !options->force) {
            error_write(invocation->err, ERROR_INPUT, "%s exists", files[i].path);
            return error_hint(invocation->err, "choose another place with -o, or replace it with --force");
        }
    }
    struct texts written = {0};
    for (size_t i = 0; i < count; i++) {
        if (!file_replace(files[i].path, files[i].text, strlen(files[i].text), invocation->err))
            return false;
        texts_add(&written, &invocation->arena, files[i].path);
    }
    if (options->json) {
        records_print(json_pack("{s:o}", "files", texts_to_json(&written)), &invocation->out);
        return true;
    }
    style_paragraph(&invocation->style, &invocation->out, "", "Wrote ",
                    texts_join(&written, &invocation->arena, ", "));
    invocation_suggest(invocation, "check", files->path, "");
    return true;
}

static const char *without_template_folder(struct arena *arena, const char *text)
{
    struct buf out = {0};
    for (const char *found; (found = strstr(text, TEMPLATE_FOLDER)); text = found + strlen(TEMPLATE_FOLDER))
        buf_add(&out, text, (size_t)(found - text));
    buf_puts(&out, text);
    return buf_finish(&out, arena);
}

static bool copy_builtin(struct invocation *invocation, const struct init_options *options, const char *name)
{
    struct arena *arena = &invocation->arena;
    const char *output = options->output ? options->output : ".";
    bool names_file = path_has_extension(output, ".yaml") || path_has_extension(output, ".yml");
    const char *folder = names_file ? path_folder(arena, output) : output;
    struct spec *spec = spec_open(name, invocation->err);
    if (!spec)
        return false;
    struct new_file *files = arena_new(arena, spec->bundle.file_count, sizeof *files);
    for (size_t i = 0; i < spec->bundle.file_count; i++)
        files[i] = (struct new_file){
            !i && names_file ? output : path_join(arena, folder, path_name(spec->bundle.files[i].path)),
            without_template_folder(arena, spec->bundle.files[i].text)};
    bool ok = folder_make(folder, invocation->err) &&
              write_files(invocation, options, files, spec->bundle.file_count);
    spec_free(spec);
    return ok;
}

static struct kernel_outline *choose_kernel(struct invocation *invocation, const struct init_options *options,
                                            const struct outline *outline, const char *path)
{
    const char *wanted = options->kernel;
    struct texts names = {0};
    for (size_t i = 0; i < outline->kernel_count; i++) {
        const char *name = outline->kernels[i].name, *bare = text_without_namespaces(name);
        if (wanted && (text_equal(wanted, name) || text_equal(wanted, bare)))
            return &outline->kernels[i];
        texts_add(&names, &invocation->arena, name);
    }
    const char *listed = texts_join(&names, &invocation->arena, ", ");
    if (names.count && !wanted) {
        if (names.count > 1)
            invocation_note("warning: ",
                            arena_printf(&invocation->arena,
                                         "this draft is for the first of the kernels %s; --kernel chooses "
                                         "another, and `steps` runs several as one",
                                         listed));
        return outline->kernels;
    }
    error_write(invocation->err, ERROR_INPUT, "%s has no kernel %s; its kernels are %s", path, wanted,
                listed);
    return NULL;
}

static bool refuse_source_with_no_kernel(struct invocation *invocation, const struct source_survey *survey)
{
    error_write(invocation->err, ERROR_INPUT, "%s defines no __global__ function", survey->path);
    return strstr(survey->text, "#include \"") &&
           error_hint(invocation->err, "if the kernel is in a header, give init that header");
}

static bool draft_space(struct invocation *invocation, const struct init_options *options, const char *path)
{
    struct arena *arena = &invocation->arena;
    struct bundle bundle = {.arena = arena, .origin = ORIGIN_DISK, .folder = "."};
    struct bundle_file source;
    if (!bundle_read(&bundle, path, &source, invocation->err) ||
        !bundle_check_text(&bundle, source, invocation->err))
        return false;
    if (source.size > DRAFT_SOURCE_LIMIT)
        return error_set(invocation->err, ERROR_INPUT, "%s is larger than init's limit of %s", path,
                         format_bytes(DRAFT_SOURCE_LIMIT).text);
    struct source_survey survey = {&invocation->context, arena, .path = path, .text = source.text};
    survey_outline(&survey);
    if (!survey.outline.kernel_count)
        return refuse_source_with_no_kernel(invocation, &survey);
    struct kernel_outline *kernel = choose_kernel(invocation, options, &survey.outline, path);
    const char *output = options->output;
    if (!output)
        output = path_join(arena, path_folder(arena, path),
                           arena_printf(arena, "%s.yaml", path_stem(arena, path)));
    bool to_terminal = text_equal(output, "-");
    if (!kernel || (!to_terminal && !file_check_writable(output, invocation->err)))
        return false;
    if (text_equal(path_absolute(arena, output), path_absolute(arena, path)))
        return error_set(invocation->err, ERROR_INPUT, "the draft would overwrite %s itself", path);
    survey_types(&survey, kernel, draft_instance(kernel, arena));
    if (!survey.knows_branches)
        invocation_note("warning: ",
                        "no compiler could say which #if branches are compiled, so all were read");
    if (survey.has_skipped_kernels)
        invocation_note("warning: ",
                        "the kernel is in an #if branch that is not compiled as the source stands: give "
                        "its macros in `parameters` or `defines`");
    struct buf text = {0};
    draft_write(&survey.outline, kernel, path_relative(arena, path_folder(arena, output), path),
                to_terminal ? &invocation->out : &text);
    return to_terminal ||
           write_files(invocation, options, &(struct new_file){output, buf_finish(&text, arena)}, 1);
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct init_options *options = parsed;
    const char *operand = invocation_operand(invocation);
    return builtin_path(operand) || !(file_exists(operand) || strpbrk(operand, "./"))
               ? copy_builtin(invocation, options, operand)
               : draft_space(invocation, options, operand);
}

const struct command command_init = {
    .name = "init",
    .operands = "FILE.cu|NAME",
    .summary = "draft a space file for your kernel, or copy a built-in out to edit",
    .details = "Drafts FILE.yaml beside the source, from the kernel's signature and its #ifndef macros, and "
               "marks each guess. "
               "Given a built-in's name, copies its space file and sources into this folder, or the one "
               "given with -o.\n\n"
               "gputune init saxpy.cu\ngputune init repack -o mine",
    .options = {rows, COUNT_OF(rows), sizeof(struct init_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
