#include "source/elf.h"

#include "base/text.h"

#include <string.h>

bool is_elf(struct mapping file)
{
    return file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
}

static bool holds(struct mapping file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

static Elf64_Shdr section_header(const struct elf *elf, uint64_t index)
{
    Elf64_Shdr header;
    memcpy(&header, elf->file.bytes + elf->header.e_shoff + index * sizeof header, sizeof header);
    return header;
}

/* A cubin's own section types, such as that of shared memory, may take no room in the file. */
static struct mapping section_content(const struct elf *elf, Elf64_Shdr header)
{
    bool present = header.sh_type != SHT_NOBITS && holds(elf->file, header.sh_offset, header.sh_size);
    if (!present)
        return (struct mapping){elf->file.bytes, 0};
    return (struct mapping){elf->file.bytes + header.sh_offset, header.sh_size};
}

static bool truncated(struct error *err)
{
    return error_set(err, ERROR_INPUT, "it is truncated or corrupt: its ELF tables point past its end");
}

bool elf_open(struct elf *elf, struct mapping file, struct error *err)
{
    *elf = (struct elf){.file = file};
    if (file.size < sizeof elf->header)
        return truncated(err);
    memcpy(&elf->header, file.bytes, sizeof elf->header);
    if (file.bytes[EI_CLASS] != ELFCLASS64 || file.bytes[EI_DATA] != ELFDATA2LSB)
        return error_set(err, ERROR_INPUT, "only 64-bit little-endian ELF files can be read");
    const Elf64_Ehdr *header = &elf->header;
    if (!holds(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize) ||
        (header->e_shoff && !holds(file, header->e_shoff, sizeof(Elf64_Shdr))))
        return truncated(err);
    if (!header->e_shoff)
        return true;
    /* Counts too large for the header are kept in the first section's entry. */
    Elf64_Shdr first = section_header(elf, 0);
    uint64_t names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    elf->section_count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (elf->section_count > (file.size - header->e_shoff) / sizeof first || names >= elf->section_count)
        return truncated(err);
    for (uint64_t i = 0; i < elf->section_count; i++) {
        Elf64_Shdr section = section_header(elf, i);
        if (section.sh_type == SHT_PROGBITS && !holds(file, section.sh_offset, section.sh_size))
            return truncated(err);
    }
    elf->names = section_content(elf, section_header(elf, names));
    /* With a zero byte last, no name can run past the end. */
    while (elf->names.size && elf->names.bytes[elf->names.size - 1])
        elf->names.size--;
    return true;
}

struct section elf_section(const struct elf *elf, uint64_t index)
{
    Elf64_Shdr header = section_header(elf, index);
    bool has_name = header.sh_name < elf->names.size;
    const char *name = has_name ? (const char *)elf->names.bytes + header.sh_name : "";
    return (struct section){name, section_content(elf, header), header};
}

struct section elf_find(const struct elf *elf, const char *prefix)
{
    for (uint64_t i = 0; i < elf->section_count; i++)
        if (text_starts(elf_section(elf, i).name, prefix))
            return elf_section(elf, i);
    return (struct section){.name = "", .content = {elf->file.bytes, 0}};
}
