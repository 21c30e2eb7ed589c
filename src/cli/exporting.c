#include "cli/exporting.h"

#include "base/file.h"

/* A slip such as `--format source -o kernel.cu` must not cost the user their kernel. */
static bool check_not_an_input(struct invocation *invocation, struct store *store,
                               const struct entries *entries, const char *path)
{
    struct arena *arena = &invocation->arena;
    const char *origin = store_locate(store, entries->runs->row.origin, arena), *db = store_path(store),
               *target = path_absolute(arena, path);
    const char *folder = origin ? path_folder(arena, origin) : NULL;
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

static bool deliver(struct invocation *invocation, struct store *store, const struct entries *entries,
                    const struct buf *text, bool of_winners, const char *path)
{
    invocation_warn(&entries->notes);
    if (!path || text_equal(path, "-")) {
        buf_add(&invocation->out, text->data, text->size);
        return true;
    }
    if (!check_not_an_input(invocation, store, entries, path) ||
        !file_replace(path, text->data, text->size, invocation->err))
        return false;
    size_t count = of_winners ? entries->count : entries->run_count;
    invocation_note("", arena_printf(&invocation->arena, "Wrote %s, with %zu %s%s", path, count,
                                     of_winners ? "winner" : "run", plural(count)));
    return true;
}

static bool gather(struct entries *entries, struct store *store, const struct selection *selection,
                   bool needs_winner, struct error *err)
{
    if (!entries_for_export(entries, store, selection, needs_winner, err))
        return false;
    return entries->count || !needs_winner ||
           error_set(err, ERROR_ANSWER, "nothing to export: no variant of %s passed", selection->space);
}

static bool check_suits(const struct export_format *format, const struct spec *spec, struct error *err)
{
    if (!spec || !spec->program || format->suits_programs)
        return true;
    error_write(err, ERROR_INPUT, "%s is a whole program, and only a kernel is exported as %s", spec->name,
                format->name);
    return error_hint(err, "use --format patch");
}

bool export_from(struct invocation *invocation, struct store *store, const struct export_request *request)
{
    const struct export_format *format =
        export_find_format(request->format, &invocation->arena, invocation->err);
    struct entries entries = {0};
    struct buf text = {0};
    bool ok = format && gather(&entries, store, &request->selection, format->needs_winner, invocation->err) &&
              check_suits(format, entries.spec, invocation->err) &&
              format->write(&entries, &request->settings, &text, invocation->err) &&
              deliver(invocation, store, &entries, &text, format->needs_winner, request->path);
    buf_free(&text);
    entries_free(&entries);
    return ok;
}
