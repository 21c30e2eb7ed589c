#include "jit/fatbin.h"

#include "source/cubin.h"
#include "source/elf.h"
#include "source/ptx.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

enum { PTX_HEAD_BYTES = 65536 };

static struct mapping after(struct mapping range, uint64_t offset)
{
    return (struct mapping){range.bytes + offset, range.size - offset};
}

static bool starts_with(struct mapping range, const void *bytes, size_t size)
{
    return range.size >= size && memcmp(range.bytes, bytes, size) == 0;
}

/* A bare cubin or PTX file counts as a container with one entry. */
static void visit_lone(struct code code, struct mapping file, struct visitor visitor)
{
    code.payload = file;
    code.full_size = code.size = file.size;
    visitor.visit(visitor.context, &(struct container){&code, 1, LINKAGE_WHOLE, 0});
}

static void read_cubin(const struct elf *elf, struct visitor visitor)
{
    struct code code = {.arch = cubin_arch(elf), .debug = elf_find(elf, ".debug_info").name[0] != '\0'};
    /* From CUDA 13 the flags no longer tell sm_90a from sm_90, but the ptxas command line in this note does.
     */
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
    if (!containers_read(parts, is_linked ? LINKAGE_PART : LINKAGE_WHOLE, visitor, err) ||
        !containers_read(whole, is_linked ? LINKAGE_LINKED : LINKAGE_WHOLE, visitor, err))
        return false;
    /* Libraries keep containers in other sections too, so the rest of the file is searched. */
    const struct mapping skipped[] = {parts.bytes < whole.bytes ? parts : whole,
                                      parts.bytes < whole.bytes ? whole : parts, after(file, file.size)};
    const unsigned char *at = file.bytes;
    for (size_t i = 0; i < COUNT_OF(skipped); i++) {
        if (at < skipped[i].bytes)
            containers_search((struct mapping){at, (size_t)(skipped[i].bytes - at)}, visitor);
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
        bool has_header =
            members.size >= sizeof header && memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) == 0;
        if (!has_header || size > members.size - sizeof header)
            return error_set(err, ERROR_INPUT,
                             "it is truncated or corrupt: an archive member runs past its end");
        struct mapping member = {members.bytes + sizeof header, size};
        if (!is_elf(member))
            containers_search(member, visitor);
        else if (!scan_elf(member, visitor, err))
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
                  head.arch < CODE_ARCH_LIMIT;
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
    if (starts_with_container(file))
        return containers_read(file, LINKAGE_WHOLE, visitor, err);
    if (starts_with(file, "!<thin>\n", SARMAG))
        return error_set(err, ERROR_INPUT, "it is a thin archive, which holds no code; name its objects");
    if (starts_with(file, "#!", 2)) {
        error_write(err, ERROR_INPUT, "it is a script");
        return error_hint(err, "to watch what it runs, put -- before it");
    }
    return read_ptx(file, visitor, err);
}
