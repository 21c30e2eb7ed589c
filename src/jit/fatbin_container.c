#include "jit/fatbin_container.h"

#include "source/ptx.h"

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
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO_IR = 8, KIND_CONCATENATED = 0x100 };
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
    uint16_t kind, version;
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

/* What has been read of one container. */
struct entries {
    struct code code[ENTRY_LIMIT];
    size_t count, unread;
};

/* `packing` is the header that describes the payload: the entry's own, unless it shares one. */
static bool add_entry(struct entries *entries, const struct entry_header *header,
                      const struct entry_header *packing, struct mapping payload)
{
    enum compression compression = compression_of(packing->flags);
    uint64_t full_size = compression ? packing->full_size : packing->padded_size;
    enum code_kind kind = CODE_CUBIN;
    if (entries->count + entries->unread >= ENTRY_LIMIT)
        return false;
    if (!read_kind(header->kind, &kind)) {
        entries->unread++;
        return true;
    }
    entries->code[entries->count++] = (struct code){
        .kind = kind,
        .arch = {(int32_t)header->arch, suffix_of(header->flags)},
        .ptx_version = 10 * header->major + header->minor,
        .debug = header->flags & FLAG_DEBUG,
        .compression = compression,
        .payload = payload,
        .full_size = full_size,
        .offset = header == packing ? 0 : header->header_size,
        .size = header == packing ? full_size : header->padded_size,
    };
    return header->arch < CODE_ARCH_LIMIT;
}

/* A member's header has a tail of no stated length, so the next one is known by the offset that it gives. */
static bool next_member(struct mapping *list, uint64_t offset, uint16_t version, struct entry_header *member)
{
    enum { ALIGNMENT = 8 };
    for (; list->size >= sizeof *member; *list = after(*list, ALIGNMENT)) {
        memcpy(member, list->bytes, sizeof *member);
        if (member->version == version && member->header_size == offset) {
            *list = after(*list, sizeof *member);
            return true;
        }
    }
    return false;
}

/* `nvcc --concat` compresses several entries as one. After its header come their count, the size of this
 * list, and their own headers, each with its offset in the shared payload where its size would be. */
static bool add_members(struct entries *entries, struct mapping list, const struct entry_header *whole,
                        struct mapping payload)
{
    uint32_t counts[2] = {0}, found = 0;
    memcpy(counts, list.bytes, MIN(list.size, sizeof counts));
    list = after(list, MIN(list.size, sizeof counts));
    struct entry_header member;
    for (uint64_t offset = 0; found < counts[0] && next_member(&list, offset, whole->version, &member);
         found++) {
        if (!add_entry(entries, &member, whole, payload))
            return false;
        offset += member.padded_size;
    }
    entries->unread += !found || found < counts[0];
    return entries->count + entries->unread <= ENTRY_LIMIT;
}

/* Reads one entry, and moves past it. */
static bool read_entry(struct mapping *rest, struct entries *entries)
{
    struct entry_header header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->bytes, sizeof header);
    if (!entry_fits(&header, rest->size))
        return false;
    struct mapping extra = {rest->bytes + sizeof header, header.header_size - sizeof header};
    struct mapping payload = {rest->bytes + header.header_size,
                              compression_of(header.flags) ? header.compressed_size : header.padded_size};
    *rest = after(*rest, header.header_size + header.padded_size);
    return header.kind == KIND_CONCATENATED ? add_members(entries, extra, &header, payload)
                                            : add_entry(entries, &header, &header, payload);
}

/* Visits the container that `range` starts with, and gives its size; or zero if it is not valid. */
static uint64_t read_container(struct mapping range, enum linkage linkage, struct visitor visitor)
{
    struct entries entries;
    uint64_t size = 0;
    if (range.size < CONTAINER_HEADER_BYTES)
        return 0;
    memcpy(&size, range.bytes + sizeof container_start, sizeof size);
    if (size > range.size - CONTAINER_HEADER_BYTES)
        return 0;
    entries.count = entries.unread = 0;
    for (struct mapping rest = {range.bytes + CONTAINER_HEADER_BYTES, size}; rest.size;)
        if (!read_entry(&rest, &entries))
            return 0;
    if (entries.count || entries.unread)
        visitor.visit(visitor.context,
                      &(struct container){entries.code, entries.count, linkage, entries.unread});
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

/* A text ends at a zero byte. One with no kernel is only a piece that some compiler works with. */
static void find_loose_ptx(struct mapping range, struct visitor visitor)
{
    enum { HEAD_BYTES = 1024 };
    static const char start[] = ".version", kernel[] = ".entry";
    for (const unsigned char *at; (at = memmem(range.bytes, range.size, start, strlen(start)));) {
        struct mapping text = after(range, (size_t)(at - range.bytes));
        char first[HEAD_BYTES] = "";
        struct ptx_head head;
        memcpy(first, text.bytes, MIN(text.size, sizeof first - 1));
        bool is_ptx = ptx_read_head(first, &head) && head.arch < CODE_ARCH_LIMIT;
        text.size = is_ptx ? strnlen((const char *)text.bytes, text.size) : strlen(start);
        if (is_ptx && memmem(text.bytes, text.size, kernel, strlen(kernel)))
            visitor.visit(visitor.context,
                          &(struct container){&(struct code){.kind = CODE_PTX,
                                                             .arch = {head.arch, head.suffix},
                                                             .ptx_version = head.version,
                                                             .debug = head.debug,
                                                             .payload = text,
                                                             .full_size = text.size,
                                                             .size = text.size},
                                              .count = 1, .linkage = LINKAGE_LOOSE});
        range = after(range, (size_t)(at - range.bytes) + text.size);
    }
}

void containers_search(struct mapping range, struct visitor visitor)
{
    while (range.size) {
        size_t gap = find_container(range);
        find_loose_ptx((struct mapping){range.bytes, gap}, visitor);
        if (gap == range.size)
            return;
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
    char *start = buf_extend(out, full);
    if (code->offset > full || code->size > full - code->offset ||
        !decompress(code->compression, packed, size, start, full))
        return error_set(err, ERROR_INPUT, "it is corrupt: an entry does not decompress");
    memmove(start, start + code->offset, code->size);
    buf_truncate(out, out->size - full + code->size);
    return true;
}
