#include "export/patch.h"

#include "base/file.h"
#include "export/winner.h"
#include "space/constants.h"
#include "space/units.h"

#include <string.h>

struct patch {
    const struct spec *spec;
    const char *folder;
    const struct bindings *winner;
    struct arena *arena;
    struct texts *notes;
    struct source_changes changes;
};

/* A parameter that is a macro is patched where the source gives its default. False if it gives none. */
static bool set_default(struct patch *patch, size_t parameter)
{
    const struct spec *spec = patch->spec;
    const char *name = spec->scope.parameters.items[parameter];
    bool is_set = false;
    for (const struct bundle_file *file = spec->bundle.files + 1;
         file < spec->bundle.files + spec->bundle.file_count; file++) {
        if (path_is_cubin(file->path) || !strstr(file->text, name))
            continue;
        struct arena scratch = {0};
        struct site *sites = NULL;
        const struct token_list tokens = token_list_read(file->text, &scratch);
        for (size_t i = 0, count = constant_find(&tokens, name, patch->arena, &sites); i < count; i++) {
            const char *text = site_text_for(sites[i], patch->winner->parameters[parameter], patch->arena);
            if (!text_equal(text, sites[i].text))
                edits_add(&patch->changes.edits, patch->arena,
                          (struct edit){file->path, sites[i], text, false});
            is_set = true;
        }
        arena_free(&scratch);
    }
    return is_set;
}

static void set_defaults(struct patch *patch)
{
    const struct texts *names = &patch->spec->scope.parameters;
    for (size_t i = 0; i < names->count; i++) {
        if (patch->spec->parameters[i].is_constant)
            continue;
        /* NAME_IS_word exists only where gputune or its header defines it. */
        bool is_word = patch->winner->parameters[i].kind == VALUE_WORD, is_tested = false;
        for (size_t k = 0; is_word && k < patch->spec->source_count; k++)
            is_tested |= source_tests_word(patch->spec->sources[k], names->items[i]);
        if (is_tested || !set_default(patch, i))
            texts_add(patch->notes, patch->arena,
                      arena_printf(patch->arena,
                                   "the patch lacks %s=%s, as no definition in the source sets that: set it "
                                   "where your program uses it",
                                   names->items[i],
                                   value_format(patch->arena, patch->winner->parameters[i])));
    }
}

static const char *on_disk(const struct patch *patch, const char *file)
{
    return file[0] == '/' ? file : arena_printf(patch->arena, "%s/%s", patch->folder, file);
}

/* `patch` refuses a name with "..", so the names start at the nearest folder that holds all the files. */
static const char *choose_base(const struct patch *patch, const struct texts *files)
{
    const char *here = path_absolute(patch->arena, "."), *base = here;
    for (size_t i = 0; i < files->count; i++)
        while (base[1] && !path_is_within(path_absolute(patch->arena, on_disk(patch, files->items[i])), base))
            base = path_folder(patch->arena, base);
    if (base != here)
        texts_add(patch->notes, patch->arena, arena_printf(patch->arena, "apply the patch in %s", base));
    return base;
}

static bool write_diffs(const struct patch *patch, struct buf *out, struct error *err)
{
    const struct texts files = edits_files(&patch->changes.edits, patch->arena);
    const char *base = choose_base(patch, &files);
    bool ok = true;
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = on_disk(patch, files.items[i]);
        struct buf text = {0};
        ok = file_read(path, BUNDLE_FILE_LIMIT, &text, err) &&
             edits_diff(&patch->changes.edits, files.items[i], path_relative(patch->arena, base, path),
                        buf_text(&text), out, err);
        buf_free(&text);
    }
    return ok;
}

bool patch_write(const struct spec *spec, const char *folder, const struct bindings *winner,
                 struct arena *arena, struct texts *notes, struct buf *out, struct error *err)
{
    struct patch patch = {spec, folder, winner, arena, .notes = notes};
    if (!spec_changes(spec, winner, arena, &patch.changes, err))
        return false;
    if (!spec->program)
        set_defaults(&patch);
    if (patch.changes.options[0])
        texts_add(notes, arena,
                  arena_printf(
                      arena, "the patch cannot hold the winner's options: build with NVCC_APPEND_FLAGS='%s'",
                      patch.changes.options));
    return write_diffs(&patch, out, err);
}

static bool note_kernel_settings(struct entries *entries, struct error *err)
{
    struct winner winner;
    if (!winner_build(entries->spec, entries->items, &entries->arena, &winner, err))
        return false;
    for (size_t i = 0; i < entries->spec->steps.count; i++)
        if (winner.units[i].options.count)
            texts_add_once(&entries->notes, &entries->arena,
                           arena_printf(&entries->arena, "the winner was compiled with %s",
                                        texts_join(&winner.units[i].options, &entries->arena, " ")));
    note_shared_macros(entries);
    return true;
}

bool patch_write_stored(struct entries *entries, struct buf *out, struct error *err)
{
    if (entries->count > 1 && !entries_require_one_run(entries, "a patch holds one winner", err))
        return false;
    const char *space_file = changes_space_file(&entries->changes, entries->items->run);
    if (!space_file)
        return error_set(err, ERROR_INPUT, "%s is built in, so there is no file of yours to patch",
                         entries->spec->name);
    if (entries->spec->program && entries->items->speedup <= 0)
        return error_set(err, ERROR_ANSWER,
                         "no patch: the program as it is written did not pass its own check");
    if ((!entries->spec->program && !note_kernel_settings(entries, err)) ||
        !patch_write(entries->spec, path_folder(&entries->arena, space_file), &entries->items->bindings,
                     &entries->arena, &entries->notes, out, err))
        return false;
    if (!out->size)
        texts_add(&entries->notes, &entries->arena,
                  "the patch is empty: the winner changes nothing in the source");
    return true;
}

void note_written_parameters(struct entries *entries)
{
    const struct spec *spec = entries->spec;
    uint64_t choosers = 0;
    for (size_t i = 0; i < spec->steps.count; i++)
        choosers |= spec->steps.items[i].sources.path.uses.parameters;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        if (spec->parameters[i].is_constant)
            texts_add(&entries->notes, &entries->arena,
                      arena_printf(&entries->arena,
                                   "%s is written in the source, so no header or flag sets it there: apply "
                                   "`--format patch` too",
                                   name));
        if (choosers >> i & 1)
            texts_add(&entries->notes, &entries->arena,
                      arena_printf(&entries->arena,
                                   "%s chooses the source, so build the file that the winner's %s names",
                                   name, name));
    }
}
