#include "space/data_file.h"

#include "base/file.h"
#include "base/fingerprint.h"
#include "space/npy.h"

#include <inttypes.h>
#include <string.h>

static bool can_narrow(const struct buffer *buffer, enum scalar stored)
{
    enum scalar scalar = buffer->type.scalar;
    return scalar_is_float(scalar) && scalar_is_float(stored) && scalar_bytes(stored) >= sizeof(float) &&
           scalar_bytes(stored) > scalar_bytes(scalar);
}

/* The bytes that one element takes in the file. */
static uint64_t stored_bytes(const struct buffer *buffer, const struct data_file *file)
{
    if (!file->wider_bytes)
        return type_bytes(buffer->type);
    return file->wider_bytes * buffer->type.lanes * scalar_numbers(buffer->type.scalar);
}

static bool adopt_npy_type(struct making *making, const struct npy *npy, bool may_be_wider,
                           struct data_file *file)
{
    struct type *type = &making->buffer->type;
    if (!making->has_type)
        *type = (struct type){npy->scalar, 1};
    making->has_type = true;
    if (may_be_wider && can_narrow(making->buffer, npy->scalar))
        file->wider_bytes = scalar_bytes(npy->scalar);
    if (file->wider_bytes || making->from->element || npy_stored_as(type->scalar) == npy->scalar)
        return true;
    error_write(making->err, ERROR_INPUT, "it holds %s, and %s is %s", scalar_row(npy->scalar)->name,
                making->buffer->name, scalar_row(type->scalar)->name);
    return error_hint(making->err, "save it with astype(numpy.%s), or change the type",
                      scalar_row(type->scalar)->name);
}

/* Raw data states no type, so only the count can show that it is float32. */
static void adopt_raw_width(const struct making *making, uint64_t bytes, struct data_file *file)
{
    const struct buffer *buffer = making->buffer;
    const struct data_file wider = {.wider_bytes = sizeof(float)};
    if (making->has_count && can_narrow(buffer, SCALAR_FLOAT32) &&
        bytes == buffer->count * MAX(buffer->planes, 1) * stored_bytes(buffer, &wider))
        file->wider_bytes = wider.wider_bytes;
}

static bool adopt_count(struct making *making, const struct data_file *file, uint64_t bytes)
{
    struct buffer *buffer = making->buffer;
    uint64_t row_bytes = stored_bytes(buffer, file) * MAX(buffer->planes, 1);
    if (bytes % row_bytes)
        return error_set(making->err, ERROR_INPUT,
                         "its %" PRIu64 " bytes of data are not a multiple of %" PRIu64, bytes, row_bytes);
    if (!making->has_count)
        buffer->count = bytes / row_bytes;
    making->has_count = true;
    /* An `also_at` size may use only the start of the file. */
    uint64_t in_file = bytes / row_bytes;
    if (making->is_tuned_size ? buffer->count == in_file : buffer->count <= in_file)
        return true;
    return error_set(making->err, ERROR_INPUT,
                     "it holds %" PRIu64 " elements, and the count of %s is %" PRIu64, in_file, buffer->name,
                     buffer->count);
}

static bool starts_with(struct mapping mapping, const char *magic)
{
    return mapping.size >= strlen(magic) && memcmp(mapping.bytes, magic, strlen(magic)) == 0;
}

/* What numpy.savez and torch.save write. Raw data may start with any four bytes, so the end must agree. */
static bool is_zip_archive(struct mapping mapping)
{
    enum { END_RECORD_BYTES = 22 };
    return starts_with(mapping, "PK\3\4") && mapping.size > END_RECORD_BYTES &&
           memcmp(mapping.bytes + mapping.size - END_RECORD_BYTES, "PK\5\6", 4) == 0;
}

static bool describe_data(struct making *making, struct mapping mapping, bool may_be_wider,
                          struct data_file *file)
{
    uint64_t bytes = mapping.size;
    struct npy npy;
    if (path_has_extension(file->path, ".npy") || starts_with(mapping, "\x93NUMPY")) {
        if (!npy_parse(mapping.bytes, mapping.size, &npy, making->err) ||
            !adopt_npy_type(making, &npy, may_be_wider, file))
            return false;
        file->offset = npy.data_offset;
        bytes = npy.scalar_count * scalar_bytes(npy.scalar);
    } else if (is_zip_archive(mapping)) {
        return error_set(making->err, ERROR_INPUT,
                         "it is a zip archive, as from numpy.savez or torch.save; a data file is .npy or raw "
                         "binary elements, so convert it with numpy.save");
    } else if (path_has_extension(file->path, ".npz") || path_has_extension(file->path, ".csv") ||
               path_has_extension(file->path, ".txt")) {
        return error_set(making->err, ERROR_INPUT,
                         "a data file is .npy or raw binary elements; convert it with numpy.save");
    } else if (!making->has_type) {
        return error_set(making->err, ERROR_INPUT, "it is raw data, so %s needs `type`",
                         making->buffer->name);
    } else if (may_be_wider) {
        adopt_raw_width(making, bytes, file);
    }
    if (!adopt_count(making, file, bytes))
        return false;
    const struct buffer *buffer = making->buffer;
    file->bytes = buffer->count * MAX(buffer->planes, 1) * stored_bytes(buffer, file);
    file->digest = file_digest(mapping, file->offset, file->bytes);
    return true;
}

static bool open_file(struct making *making, const char *path, bool may_be_wider, struct data_file *file)
{
    const char *folder = making->spec->bundle.folder;
    file->name = path;
    file->path =
        path[0] == '/' || text_equal(folder, ".") ? path : arena_printf(making->arena, "%s/%s", folder, path);
    struct mapping mapping;
    bool ok =
        file_map(file->path, &mapping, making->err) &&
        (describe_data(making, mapping, may_be_wider, file) || error_prefix(making->err, "%s: ", file->path));
    file_unmap(&mapping);
    return ok || error_prefix(making->err, "%s: ", making->from->place);
}

bool data_file_open(struct making *making, const char *path, struct data_file *file)
{
    return open_file(making, path, false, file);
}

bool data_file_open_expected(struct making *making, const char *path, struct data_file *file)
{
    return open_file(making, path, true, file);
}
