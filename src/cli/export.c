#include "base/file.h"
#include "cli/command.h"
#include "export/header.h"
#include "formats/write_csv.h"
#include "formats/write_t4.h"
#include "report/records.h"

static const char *const options[] = {"output", "format", "embed", "set",  "gpu",
                                      "step",   "db",     "json",  "help", NULL};

static bool write_header(struct entries *entries, const struct options *given, struct buf *out,
                         struct error *err)
{
    return header_write(entries, given->embed, out, err);
}

static bool write_source(struct entries *entries, const struct options *given, struct buf *out,
                         struct error *err)
{
    return header_write_source(entries, given->step, out, err);
}

static bool write_flags(struct entries *entries, const struct options *given, struct buf *out,
                        struct error *err)
{
    return header_write_flags(entries, given->step, out, err);
}

static bool write_json(struct entries *entries, const struct options *given, struct buf *out,
                       struct error *err)
{
    (void)given, (void)err;
    records_print(records_runs(entries->runs, entries->run_count), out);
    return true;
}

static const char *columns_of(const struct run *run, struct arena *arena)
{
    return arena_printf(arena, "%s %s", texts_join(&run->task.problem_names, arena, " "),
                        texts_join(&run->trials.parameter_names, arena, " "));
}

static bool write_csv(struct entries *entries, const struct options *given, struct buf *out,
                      struct error *err)
{
    (void)given;
    for (size_t i = 1; i < entries->run_count; i++)
        if (!text_equal(columns_of(&entries->runs[i], &entries->arena),
                        columns_of(entries->runs, &entries->arena)))
            return entries_require_one_run(entries, "these runs have different columns", err);
    csv_write(entries->runs, entries->run_count, out);
    return true;
}

static bool write_t4(struct entries *entries, const struct options *given, struct buf *out, struct error *err)
{
    (void)given;
    bool ok = entries_require_one_run(entries, "a T4 file holds one run", err);
    if (ok)
        records_print(t4_json(entries->runs), out);
    return ok;
}

static const struct format {
    const char *name;
    bool needs_winner;
    bool (*write)(struct entries *entries, const struct options *given, struct buf *out, struct error *err);
} formats[] = {
    {"header", true, write_header}, {"source", true, write_source}, {"flags", true, write_flags},
    {"json", false, write_json},    {"csv", false, write_csv},      {"t4", false, write_t4},
};

void export_add_formats(struct texts *words, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        texts_add(words, arena, formats[i].name);
}

static const struct format *find_format(struct invocation *invocation, const char *name)
{
    struct texts names = {0};
    export_add_formats(&names, &invocation->arena);
    if (texts_contain(&names, name))
        return &formats[texts_find(&names, name)];
    error_write(invocation->err, ERROR_INPUT, "--format %s: expected one of %s", name,
                texts_join(&names, &invocation->arena, ", "));
    return NULL;
}

/* A slip such as `--format source -o kernel.cu` must not cost the user their kernel. */
static bool check_not_an_input(struct invocation *invocation, const struct entries *entries, const char *path)
{
    struct arena *arena = &invocation->arena;
    const char *origin = entries->runs->row.origin, *db = invocation->options.db,
               *target = path_absolute(arena, path);
    const char *folder = origin ? path_folder(arena, path_join(arena, path_folder(arena, db), origin)) : NULL;
    bool is_input = text_equal(target, path_absolute(arena, db));
    for (size_t i = 0; folder && entries->spec && i < entries->spec->bundle.file_count; i++)
        is_input |= text_equal(
            target, path_absolute(arena, path_join(arena, folder, entries->spec->bundle.files[i].path)));
    if (!is_input || !file_exists(path))
        return true;
    error_write(invocation->err, ERROR_INPUT,
                "%s is the store or one of the space's own files, and would be overwritten", path);
    return error_hint(invocation->err, "write elsewhere. If a kernel includes its exported header, do that "
                                       "from the host code, or with -include");
}

static bool deliver(struct invocation *invocation, const struct entries *entries, const struct buf *text,
                    bool of_winners, const char *path)
{
    for (size_t i = 0; i < entries->notes.count; i++)
        invocation_note("warning: ", entries->notes.items[i]);
    if (!path || text_equal(path, "-")) {
        buf_add(&invocation->out, text->data, text->size);
        return true;
    }
    if (!check_not_an_input(invocation, entries, path) ||
        !file_replace(path, text->data, text->size, invocation->err))
        return false;
    size_t count = of_winners ? entries->count : entries->run_count;
    invocation_note("", arena_printf(&invocation->arena, "Wrote %s, with %zu %s%s", path, count,
                                     of_winners ? "winner" : "run", plural(count)));
    return true;
}

static bool export_as(struct invocation *invocation, struct store *store, const struct selection *selection,
                      const char *name, const char *path)
{
    const struct format *format = find_format(invocation, name);
    struct entries entries = {0};
    struct buf text = {0};
    bool ok = format &&
              entries_for_export(&entries, store, selection, format->needs_winner, invocation->err) &&
              (entries.count || !format->needs_winner ||
               error_set(invocation->err, ERROR_ANSWER, "nothing to export: no variant of %s passed",
                         selection->space)) &&
              format->write(&entries, &invocation->options, &text, invocation->err) &&
              deliver(invocation, &entries, &text, format->needs_winner, path);
    buf_free(&text);
    entries_free(&entries);
    return ok;
}

bool export_to(struct invocation *invocation, struct store *store, const struct selection *selection,
               const char *path)
{
    return export_as(invocation, store, selection, "header", path);
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    const struct selection selection = {given->operands.items[0], given->gpu, given->sets};
    if (given->json && !text_equal(given->format, "json") && texts_contain(&given->given, "format"))
        return error_set(invocation->err, ERROR_INPUT,
                         "--json is --format json, so it cannot go with --format %s", given->format);
    if (given->embed && (given->json || !text_equal(given->format, "header")))
        return error_set(invocation->err, ERROR_INPUT, "--embed is for the header, and no other format");
    struct store *store = store_open(given->db, STORE_READ, invocation->err);
    bool ok = store &&
              export_as(invocation, store, &selection, given->json ? "json" : given->format, given->output);
    store_close(store);
    return ok;
}

const struct command command_export = {
    .name = "export",
    .operands = "SPACE",
    .summary = "write the stored winners as a C header, or as source, flags or data",
    .details =
        "Writes the winners for every stored GPU and size as one self-contained header, to standard output "
        "unless -o is given. "
        "It needs no GPU, and refuses if the space file or its sources have changed since they were tuned. "
        "--set and --gpu choose among the winners.\n\n"
        "gputune export repack -o repack_tuned.h\ngputune export blur.yaml --format source -o blur_tuned.cu",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
