#include "jit/fatbin_container.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

enum {
    MAGIC_BYTES = 4,
    CONTAINER_HEADER_BYTES = 16,
    ENTRY_LIMIT = 512,
    UNPACKED_LIMIT = 1 << 30,
    LARGEST_RATIO = 100000
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO_IR = 8 };
enum {
    FLAG_DEBUG = 0x2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SPECIFIC = 0x100000,
    FLAG_FAMILY = 0x200000
};

/* The magic number, version 1, and the header's size. */
static const unsigned char container_start[] = {0x50, 0xED, 0x55, 0xBA, 0x01, 0x00, 0x10, 0x00};

struct entry_header {
    uint16_t kind, unknown;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, extra_offset;
    uint16_t minor, major;
    uint32_t arch, name_offset, name_length;
    uint64_t flags, reserved, full_size;
};

static struct mapping after(struct mapping range, uint64_t offset)
{
    return (struct mapping){range.bytes + offset, range.size - offset};
}

static enum compression compression_of(uint64_t flags)
{
    if (flags & FLAG_ZSTD)
        return COMPRESSED_ZSTD;
    return flags & FLAG_LZ4 ? COMPRESSED_LZ4 : COMPRESSED_NOT;
}

static char suffix_of(uint64_t flags)
{
    if (flags & FLAG_SPECIFIC)
        return 'a';
    return flags & FLAG_FAMILY ? 'f' : '\0';
}

/* False for a kind that gputune does not know. */
static bool read_kind(uint16_t number, enum code_kind *kind)
{
    if (number == KIND_PTX)
        *kind = CODE_PTX;
    else if (number == KIND_CUBIN)
        *kind = CODE_CUBIN;
    else if (number == KIND_LTO_IR)
        *kind = CODE_LTO_IR;
    else
        return false;
    return true;
}

static bool entry_fits(const struct entry_header *header, size_t room)
{
    if (header->header_size < sizeof *header || header->header_size > room)
        return false;
    return header->padded_size <= room - header->header_size &&
           header->compressed_size <= header->padded_size;
}

/* Reads one entry, and moves past it. An entry of an unknown kind leaves `known` false. */
static bool read_entry(struct mapping *entries, struct code *code, bool *known)
{
    struct entry_header header;
    if (entries->size < sizeof header)
        return false;
    memcpy(&header, entries->bytes, sizeof header);
    if (!entry_fits(&header, entries->size) || header.arch >= CODE_ARCH_LIMIT)
        return false;
    enum compression compression = compression_of(header.flags);
    *code = (struct code){
        .arch = {(int32_t)header.arch, suffix_of(header.flags)},
        .ptx_version = 10 * header.major + header.minor,
        .debug = header.flags & FLAG_DEBUG,
        .compression = compression,
        .payload = {entries->bytes + header.header_size,
                    compression ? header.compressed_size : header.padded_size},
        .full_size = compression ? header.full_size : header.padded_size,
    };
    *known = read_kind(header.kind, &code->kind);
    *entries = after(*entries, header.header_size + header.padded_size);
    return true;
}

/* Visits the container that `range` starts with, and gives its size; or zero if it is not valid. */
static uint64_t read_container(struct mapping range, enum linkage linkage, struct visitor visitor)
{
    struct code code[ENTRY_LIMIT];
    struct container container = {code, 0, linkage};
    uint64_t size = 0;
    if (range.size < CONTAINER_HEADER_BYTES)
        return 0;
    memcpy(&size, range.bytes + sizeof container_start, sizeof size);
    if (size > range.size - CONTAINER_HEADER_BYTES)
        return 0;
    struct mapping entries = {range.bytes + CONTAINER_HEADER_BYTES, size};
    for (size_t read = 0; entries.size; read++) {
        bool known = false;
        if (read == ENTRY_LIMIT || !read_entry(&entries, &code[container.count], &known))
            return 0;
        container.count += known;
    }
    if (container.count)
        visitor.visit(visitor.context, &container);
    return CONTAINER_HEADER_BYTES + size;
}

bool starts_with_container(struct mapping range)
{
    return range.size >= MAGIC_BYTES && memcmp(range.bytes, container_start, MAGIC_BYTES) == 0;
}

/* The offset of the first container, or the range's size if there is none. */
static size_t find_container(struct mapping range)
{
    const unsigned char *found = memmem(range.bytes, range.size, container_start, sizeof container_start);
    return found ? (size_t)(found - range.bytes) : range.size;
}

static bool all_zero(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i])
            return false;
    return true;
}

bool containers_read(struct mapping range, enum linkage linkage, struct visitor visitor, struct error *err)
{
    for (size_t gap = find_container(range); gap < range.size; gap = find_container(range)) {
        if (!all_zero(range.bytes, gap))
            return error_set(err, ERROR_INPUT, "it is corrupt: a fat binary's header is damaged");
        uint64_t size = read_container(after(range, gap), linkage, visitor);
        if (!size)
            return error_set(err, ERROR_INPUT,
                             "it is truncated or corrupt: a fat binary's entries run past its end");
        range = after(range, gap + size);
    }
    if (!all_zero(range.bytes, range.size))
        return error_set(err, ERROR_INPUT, "it is truncated or corrupt: a fat binary's header is damaged");
    return true;
}

void containers_search(struct mapping range, struct visitor visitor)
{
    for (size_t gap = find_container(range); gap < range.size; gap = find_container(range)) {
        uint64_t size = read_container(after(range, gap), LINKAGE_WHOLE, visitor);
        range = after(range, gap + MAX(size, sizeof container_start));
    }
}

static bool decompress(enum compression compression, const char *packed, size_t size, char *out,
                       size_t full_size)
{
    if (compression == COMPRESSED_LZ4)
        return LZ4_decompress_safe(packed, out, (int)size, (int)full_size) == (int)full_size;
    if (compression == COMPRESSED_ZSTD)
        return ZSTD_decompress(out, full_size, packed, size) == full_size;
    memcpy(out, packed, full_size);
    return true;
}

bool code_unpack(const struct code *code, struct buf *out, struct error *err)
{
    const char *packed = (const char *)code->payload.bytes;
    size_t size = code->payload.size, full = code->full_size;
    if (full > UNPACKED_LIMIT || size > UNPACKED_LIMIT || full / LARGEST_RATIO > size)
        return error_set(err, ERROR_INPUT, "an entry is corrupt, or larger than the limit of %s",
                         format_bytes(UNPACKED_LIMIT).text);
    if (!decompress(code->compression, packed, size, buf_extend(out, full), full))
        return error_set(err, ERROR_INPUT, "it is corrupt: an entry does not decompress");
    return true;
}
