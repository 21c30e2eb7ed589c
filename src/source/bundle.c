#include "source/bundle.h"

#include "base/embedded.h"
#include "base/file.h"

#include <string.h>

static const struct bundle_file *held(const struct bundle *bundle, const char *path)
{
    for (size_t i = 0; i < bundle->file_count; i++)
        if (text_equal(bundle->files[i].path, path))
            return &bundle->files[i];
    return NULL;
}

const char *bundle_locate(const struct bundle *bundle, const char *path)
{
    /* On disk ".." is left to the system: the folder may be a link. */
    if (bundle->origin == ORIGIN_DISK && path[0] != '/' && !text_equal(bundle->folder, "."))
        return arena_printf(bundle->arena, "%s/%s", bundle->folder, path);
    return path_join(bundle->arena, bundle->folder, path);
}

bool bundle_has(const struct bundle *bundle, const char *path)
{
    if (held(bundle, path))
        return true;
    if (bundle->origin == ORIGIN_BUILT_IN)
        return embedded_text(bundle_locate(bundle, path)) != NULL;
    return bundle->origin == ORIGIN_DISK && file_is_regular(bundle_locate(bundle, path));
}

static void normalise(struct buf *content)
{
    size_t kept = 0;
    for (size_t i = text_bom_length(buf_text(content)); i < content->size; i++)
        if (content->data[i] != '\r' || content->data[i + 1] != '\n')
            content->data[kept++] = content->data[i];
    buf_truncate(content, kept);
}

bool path_is_cubin(const char *path)
{
    return path_has_extension(path, ".cubin");
}

static bool fetch(const struct bundle *bundle, const char *path, struct buf *content, struct error *err)
{
    const char *located = bundle_locate(bundle, path);
    if (bundle->origin == ORIGIN_DISK)
        return file_read(located, path_is_cubin(path) ? BUNDLE_TOTAL_LIMIT : BUNDLE_FILE_LIMIT, content, err);
    const char *text = bundle->origin == ORIGIN_BUILT_IN ? embedded_text(located) : NULL;
    if (!text)
        return error_set(err, ERROR_INPUT, "cannot read %s: no such file", located);
    buf_puts(content, text);
    return true;
}

bool bundle_read(struct bundle *bundle, const char *path, struct bundle_file *file, struct error *err)
{
    const struct bundle_file *known = held(bundle, path);
    if (known) {
        *file = *known;
        return true;
    }
    struct buf content = {0};
    bool ok = fetch(bundle, path, &content, err);
    bundle->total_size += content.size;
    if (ok && bundle->total_size > BUNDLE_TOTAL_LIMIT)
        ok = error_set(err, ERROR_INPUT, "the sources and headers together are larger than the limit of %s",
                       format_bytes(BUNDLE_TOTAL_LIMIT).text);
    if (ok) {
        if (!path_is_cubin(path))
            normalise(&content);
        *file =
            (struct bundle_file){arena_text(bundle->arena, path),
                                 arena_copy(bundle->arena, buf_text(&content), content.size), content.size};
        *ARENA_PUSH(bundle->arena, bundle->files, bundle->file_count) = *file;
    }
    buf_free(&content);
    return ok;
}

bool bundle_read_edited(struct bundle *bundle, const char *path, struct bundle_file *file, struct error *err)
{
    if (!bundle_read(bundle, path, file, err))
        return false;
    if (!edits_key(&bundle->for_compiler, path).low)
        return true;
    struct buf edited = {0};
    bool ok = edits_apply(&bundle->for_compiler, path, file->text, &edited, err);
    file->size = edited.size;
    file->text = buf_finish(&edited, bundle->arena);
    return ok;
}

bool bundle_check_text(const struct bundle *bundle, struct bundle_file file, struct error *err)
{
    if (strlen(file.text) == file.size)
        return true;
    error_write(err, ERROR_INPUT, "%s holds zero bytes, as UTF-16 text or a binary file does",
                bundle_locate(bundle, file.path));
    return error_hint(err, "if it is text, save it as UTF-8");
}

struct key bundle_key(const struct bundle *bundle)
{
    struct key key = {0};
    for (size_t i = 0; i < bundle->file_count; i++) {
        const struct bundle_file *file = &bundle->files[i];
        key = key_join(key, key_join(key_of_text(file->path), key_of(file->text, file->size)));
    }
    return key;
}
