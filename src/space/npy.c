#include "space/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, HEADER_LIMIT = 1 << 16 };

/* The header is a Python dict. Gives what follows the key and its colon. */
static const char *field(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": \t") : "";
}

static bool read_type(const char *description, struct npy *npy, struct error *err)
{
    static const struct {
        const char *code, *as;
        uint64_t scalars;
    } others[] = {{"b1", "u1", 1}, {"c8", "f4", 2}, {"c16", "f8", 2}, {"V1", "u1", 1}, {"V2", "u2", 1}};
    char code[8] = "";
    if (description[0] == '>') {
        error_write(err, ERROR_INPUT, "its data is big-endian");
        return error_hint(err, "save array.astype(array.dtype.newbyteorder('<'))");
    }
    if (description[0] && strchr("<|=", description[0]))
        memcpy(code, description + 1, MIN(text_name_length(description + 1), sizeof code - 1));
    npy->scalar_count = 1;
    const char *plain = code;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (text_equal(code, others[i].code)) {
            plain = others[i].as;
            npy->scalar_count = others[i].scalars;
        }
    }
    for (npy->scalar = 0; npy->scalar < SCALAR_COUNT; npy->scalar++)
        if (scalar_row(npy->scalar)->npy_code && text_equal(scalar_row(npy->scalar)->npy_code, plain))
            return true;
    return error_set(err, ERROR_INPUT, "its elements are not plain numbers");
}

static bool read_shape(const char *shape, bool column_major, struct npy *npy, struct error *err)
{
    unsigned long_axes = 0;
    if (*shape++ != '(')
        return error_set(err, ERROR_INPUT, "its header gives no shape");
    while (shape += strspn(shape, ", L"), isdigit((unsigned char)*shape)) {
        char *end = NULL;
        uint64_t length = strtoull(shape, &end, 10);
        if (__builtin_mul_overflow(npy->scalar_count, length, &npy->scalar_count))
            return error_set(err, ERROR_INPUT, "its shape overflows 64 bits");
        long_axes += length > 1;
        shape = end;
    }
    if (*shape != ')')
        return error_set(err, ERROR_INPUT, "its header gives no shape");
    if (!column_major || long_axes < 2)
        return true;
    error_write(err, ERROR_INPUT, "it is in Fortran order, so the order that the kernel wants is unclear");
    return error_hint(err,
                      "save numpy.ascontiguousarray(array) for rows first, or array.T for columns first");
}

bool npy_parse(const unsigned char *bytes, size_t size, struct npy *npy, struct error *err)
{
    if (size < MAGIC_BYTES + 6 || memcmp(bytes, "\x93NUMPY", MAGIC_BYTES) != 0)
        return error_set(err, ERROR_INPUT, "it is not a .npy file");
    uint32_t length = 0;
    size_t length_bytes = bytes[MAGIC_BYTES] == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    memcpy(&length, bytes + MAGIC_BYTES + 2, length_bytes);
    if (length > HEADER_LIMIT || length > size - start)
        return error_set(err, ERROR_INPUT, "its header is cut short or too long");
    npy->data_offset = start + length;
    struct arena arena = {0};
    const char *header = arena_copy(&arena, bytes + start, length);
    bool ok =
        read_type(field(header, "descr"), npy, err) &&
        read_shape(field(header, "shape"), text_starts(field(header, "fortran_order"), "True"), npy, err);
    arena_free(&arena);
    return ok && (npy->scalar_count <= (size - npy->data_offset) / scalar_bytes(npy->scalar) ||
                  error_set(err, ERROR_INPUT, "it is cut short: it holds less data than its shape needs"));
}

enum scalar npy_stored_as(enum scalar scalar)
{
    if (scalar_row(scalar)->npy_code)
        return scalar;
    return scalar_bytes(scalar) == 1 ? SCALAR_UINT8 : SCALAR_UINT16;
}

void npy_write_header(enum scalar scalar, uint64_t count, size_t size, struct buf *out)
{
    static const char magic[] = "\x93NUMPY\x01";
    const uint16_t length = (uint16_t)(size - sizeof magic - sizeof length);
    size_t start = out->size;
    buf_add(out, magic, sizeof magic);
    buf_add(out, &length, sizeof length);
    buf_printf(out, "{'descr': '<%s', 'fortran_order': False, 'shape': (%llu,), }",
               scalar_row(npy_stored_as(scalar))->npy_code, (unsigned long long)count);
    buf_printf(out, "%*s\n", (int)(start + size - out->size - 1), "");
}
