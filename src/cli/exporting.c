#include "cli/exporting.h"

#include "base/file.h"
#include "export/losses.h"

#include <stdio.h>
#include <unistd.h>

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

static bool is_file(const char *path)
{
    return path && !text_equal(path, "-");
}

static bool deliver(struct invocation *invocation, struct store *store, const struct entries *entries,
                    const struct buf *text, bool of_winners, const char *path)
{
    invocation_warn(&entries->notes);
    if (!is_file(path)) {
        buf_add(&invocation->out, text->data, text->size);
        return true;
    }
    if (!check_not_an_input(invocation, store, entries, path) ||
        !file_replace(path, text->data, text->size, invocation->err))
        return false;
    size_t count = of_winners ? entries->count : entries->run_count;
    const char *fallbacks = of_winners && entries->fallback_count
                                ? arena_printf(&invocation->arena, " and %zu fallback%s",
                                               entries->fallback_count, plural(entries->fallback_count))
                                : "";
    invocation_note("", arena_printf(&invocation->arena, "Wrote %s, with %zu %s%s%s", path, count,
                                     of_winners ? "winner" : "run", plural(count), fallbacks));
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

static bool choose_entries(struct entries *entries, const struct export_request *request,
                           struct dispatch *dispatch, struct error *err)
{
    const struct export_settings *settings = &request->settings;
    if (!settings->max_entries && !text_equal(request->format, "header"))
        return true;
    if (!entries->count || entries->spec->program)
        return error_set(err, ERROR_ANSWER,
                         "--max-entries needs the winners of a kernel that gputune has tuned");
    return dispatch_choose(entries, (struct dispatch_settings){settings->max_entries, settings->embed},
                           dispatch, err);
}

/* Standard output is the header's, unless that goes to a file. */
static void print_losses(struct invocation *invocation, const struct dispatch *dispatch, const char *path)
{
    const struct style style = style_for(STDERR_FILENO);
    struct buf text = {0};
    if (is_file(path))
        losses_print(dispatch, &invocation->style, &invocation->out);
    else
        losses_print(dispatch, &style, &text);
    fputs(buf_text(&text), stderr);
    buf_free(&text);
}

bool export_from(struct invocation *invocation, struct store *store, const struct export_request *request)
{
    const struct export_format *format =
        export_find_format(request->format, &invocation->arena, invocation->err);
    struct export_settings settings = request->settings;
    struct entries entries = {0};
    struct dispatch dispatch = {0};
    struct buf text = {0};
    settings.dispatch = &dispatch;
    bool ok = format && gather(&entries, store, &request->selection, format->needs_winner, invocation->err) &&
              check_suits(format, entries.spec, invocation->err) &&
              choose_entries(&entries, request, &dispatch, invocation->err) &&
              format->write(&entries, &settings, &text, invocation->err) &&
              deliver(invocation, store, &entries, &text, format->needs_winner, request->path);
    if (ok && format->needs_winner)
        print_losses(invocation, &dispatch, request->path);
    buf_free(&text);
    entries_free(&entries);
    return ok;
}
