#include "jit/fatbin.h"

#include "jit/elf.h"
#include "source/ptx.h"

#include <ar.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    CONTAINER_HEADER_BYTES = 16,
    ENTRY_LIMIT = 512,
    UNPACKED_LIMIT = 1 << 30,
    LARGEST_RATIO = 100000,
    PTX_HEAD_BYTES = 65536,
    MACHINE_CUDA = 190,
    ARCH_LIMIT = 1000,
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

static bool starts_with(struct mapping range, const void *bytes, size_t size)
{
    return range.size >= size && memcmp(range.bytes, bytes, size) == 0;
}

/* Reads one entry, and moves past it. An entry of an unknown kind leaves `known` false. */
static bool read_entry(struct mapping *entries, struct code *code, bool *known)
{
    struct entry_header header;
    if (entries->size < sizeof header)
        return false;
    memcpy(&header, entries->bytes, sizeof header);
    if (header.header_size < sizeof header || header.header_size > entries->size ||
        header.padded_size > entries->size - header.header_size ||
        header.compressed_size > header.padded_size || header.arch >= ARCH_LIMIT)
        return false;
    enum compression compression = header.flags & FLAG_ZSTD  ? COMPRESSED_ZSTD
                                   : header.flags & FLAG_LZ4 ? COMPRESSED_LZ4
                                                             : COMPRESSED_NOT;
    *known = header.kind == KIND_PTX || header.kind == KIND_CUBIN || header.kind == KIND_LTO_IR;
    *code = (struct code){
        .kind = header.kind == KIND_PTX     ? CODE_PTX
                : header.kind == KIND_CUBIN ? CODE_CUBIN
                                            : CODE_LTO_IR,
        .arch = {(int32_t)header.arch, (char)(header.flags & FLAG_SPECIFIC ? 'a'
                                              : header.flags & FLAG_FAMILY ? 'f'
                                                                           : '\0')},
        .ptx_version = 10 * header.major + header.minor,
        .debug = header.flags & FLAG_DEBUG,
        .compression = compression,
        .payload = {entries->bytes + header.header_size,
                    compression ? header.compressed_size : header.padded_size},
        .full_size = compression ? header.full_size : header.padded_size,
    };
    *entries = after(*entries, header.header_size + header.padded_size);
    return true;
}

/* Visits the container that `range` starts with, and gives its size; or zero if it is not sound. */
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

/* In a section made for containers all must be sound. Elsewhere, the magic number may be chance. */
static bool scan_range(struct mapping range, bool strict, enum linkage linkage, struct visitor visitor,
                       struct error *err)
{
    for (const unsigned char *found;
         (found = memmem(range.bytes, range.size, container_start, sizeof container_start));) {
        for (; strict && range.bytes < found; range = after(range, 1))
            if (*range.bytes)
                return error_set(err, ERROR_INPUT, "it is corrupt: a fat binary's header is damaged");
        range = after(range, (uint64_t)(found - range.bytes));
        uint64_t size = read_container(range, linkage, visitor);
        if (!size && strict)
            return error_set(err, ERROR_INPUT,
                             "it is truncated or corrupt: a fat binary's entries do not fit it");
        range = after(range, MAX(size, sizeof container_start));
    }
    for (size_t i = 0; strict && i < range.size; i++)
        if (range.bytes[i])
            return error_set(err, ERROR_INPUT,
                             "it is truncated or corrupt: a fat binary's header is damaged");
    return true;
}

static void visit_lone(struct code code, struct mapping file, struct visitor visitor)
{
    code.payload = file;
    code.full_size = file.size;
    visitor.visit(visitor.context, &(struct container){&code, 1, LINKAGE_WHOLE});
}

static void read_cubin(const struct elf *elf, struct visitor visitor)
{
    enum { FIRST_SHIFTED_ABI = 8, OLD_SPECIFIC_FLAG = 0x800 };
    bool shifted = elf->file.bytes[EI_ABIVERSION] >= FIRST_SHIFTED_ABI;
    struct code code = {
        .arch = {(int32_t)(elf->header.e_flags >> (shifted ? 8 : 0) & 0xFF),
                 !shifted && elf->header.e_flags & OLD_SPECIFIC_FLAG ? 'a' : '\0'},
        .debug = elf_find(elf, ".debug_info").name[0] != '\0',
    };
    /* From CUDA 13 the flags no longer tell sm_90a from sm_90, and ptxas's own command line does. */
    struct mapping note = elf_find(elf, ".note.nv.tkinfo").content;
    for (const char *suffix = "af"; *suffix; suffix++) {
        struct short_text name = code_name(CODE_CUBIN, (struct arch){code.arch.number, *suffix});
        if (memmem(note.bytes, note.size, name.text, strlen(name.text)))
            code.arch.suffix = *suffix;
    }
    visit_lone(code, elf->file, visitor);
}

static bool scan_elf(struct mapping file, struct visitor visitor, struct error *err)
{
    struct elf elf;
    if (!elf_open(&elf, file, err))
        return false;
    if (elf.header.e_machine == MACHINE_CUDA) {
        read_cubin(&elf, visitor);
        return true;
    }
    struct mapping parts = elf_find(&elf, "__nv_relfatbin").content,
                   whole = elf_find(&elf, ".nv_fatbin").content;
    bool is_linked = parts.size && whole.size && elf.header.e_type != ET_REL;
    if (!scan_range(parts, true, is_linked ? LINKAGE_PART : LINKAGE_WHOLE, visitor, err) ||
        !scan_range(whole, true, is_linked ? LINKAGE_LINKED : LINKAGE_WHOLE, visitor, err))
        return false;
    /* Libraries keep containers in sections of their own naming too, so all the rest is searched. */
    const struct mapping skipped[] = {parts.bytes < whole.bytes ? parts : whole,
                                      parts.bytes < whole.bytes ? whole : parts, after(file, file.size)};
    const unsigned char *at = file.bytes;
    for (size_t i = 0; i < COUNT_OF(skipped); i++) {
        if (at < skipped[i].bytes)
            scan_range((struct mapping){at, (size_t)(skipped[i].bytes - at)}, false, LINKAGE_WHOLE, visitor,
                       err);
        at = MAX(at, skipped[i].bytes + skipped[i].size);
    }
    return true;
}

static bool scan_archive(struct mapping members, struct visitor visitor, struct error *err)
{
    while (members.size) {
        struct ar_hdr header = {0};
        char digits[sizeof header.ar_size + 1] = "";
        memcpy(&header, members.bytes, MIN(members.size, sizeof header));
        memcpy(digits, header.ar_size, sizeof header.ar_size);
        uint64_t size = strtoull(digits, NULL, 10);
        if (members.size < sizeof header || memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
            size > members.size - sizeof header)
            return error_set(err, ERROR_INPUT,
                             "it is truncated or corrupt: an archive member does not fit it");
        struct mapping member = {members.bytes + sizeof header, size};
        if (!(is_elf(member) ? scan_elf(member, visitor, err)
                             : scan_range(member, false, LINKAGE_WHOLE, visitor, err)))
            return false;
        members = after(members, MIN(members.size, sizeof header + size + size % 2));
    }
    return true;
}

static bool read_ptx(struct mapping file, struct visitor visitor, struct error *err)
{
    struct arena arena = {0};
    struct ptx_head head;
    bool is_ptx = ptx_read_head(arena_copy(&arena, file.bytes, MIN(file.size, PTX_HEAD_BYTES)), &head) &&
                  head.arch < ARCH_LIMIT;
    arena_free(&arena);
    if (!is_ptx)
        return error_set(
            err, ERROR_INPUT,
            file.size
                ? "it is not an executable, a library, an object, an archive, a fat binary, a cubin or PTX"
                : "it is empty");
    int64_t open = 0;
    for (size_t i = 0; i < file.size; i++)
        open += (file.bytes[i] == '{') - (file.bytes[i] == '}');
    if (open > 0)
        return error_set(err, ERROR_INPUT, "it is truncated: its PTX ends inside a function");
    visit_lone((struct code){.kind = CODE_PTX,
                             .arch = {head.arch, head.suffix},
                             .ptx_version = head.version,
                             .debug = head.debug},
               file, visitor);
    return true;
}

bool fatbin_scan(struct mapping file, struct visitor visitor, struct error *err)
{
    if (is_elf(file))
        return scan_elf(file, visitor, err);
    if (starts_with(file, ARMAG, SARMAG))
        return scan_archive(after(file, SARMAG), visitor, err);
    if (starts_with(file, container_start, 4))
        return scan_range(file, true, LINKAGE_WHOLE, visitor, err);
    if (starts_with(file, "!<thin>\n", SARMAG))
        return error_set(err, ERROR_INPUT, "it is a thin archive, which holds no code; name its objects");
    if (!starts_with(file, "#!", 2))
        return read_ptx(file, visitor, err);
    error_write(err, ERROR_INPUT, "it is a script");
    return error_hint(err, "to watch what it runs, put -- before it");
}

bool code_unpack(const struct code *code, struct buf *out, struct error *err)
{
    const char *packed = (const char *)code->payload.bytes;
    size_t size = code->payload.size, full = code->full_size;
    if (full > UNPACKED_LIMIT || size > UNPACKED_LIMIT || full / LARGEST_RATIO > size)
        return error_set(err, ERROR_INPUT, "an entry is corrupt, or larger than the limit of %s",
                         format_bytes(UNPACKED_LIMIT).text);
    char *room = buf_extend(out, full);
    if (code->compression == COMPRESSED_NOT)
        memcpy(room, packed, full);
    bool whole = code->compression == COMPRESSED_NOT ||
                 (code->compression == COMPRESSED_LZ4
                      ? LZ4_decompress_safe(packed, room, (int)size, (int)full) == (int)full
                      : ZSTD_decompress(room, full, packed, size) == full);
    return whole || error_set(err, ERROR_INPUT, "it is corrupt: an entry does not decompress");
}
