/* The sections of a 64-bit little-endian ELF file, read with every bound checked. */
#ifndef SOURCE_ELF_H
#define SOURCE_ELF_H

#include "base/file.h"

#include <elf.h>
#include <stdint.h>

struct elf {
    struct mapping file, names;
    Elf64_Ehdr header;
    uint64_t section_count;
};

struct section {
    const char *name; /* empty if it has none that can be read */
    struct mapping content;
    Elf64_Shdr header;
};

bool is_elf(struct mapping file);
/* Fails if the file is truncated or its tables are corrupt. */
bool elf_open(struct elf *elf, struct mapping file, struct error *err);
struct section elf_section(const struct elf *elf, uint64_t index);
/* The first section whose name has this prefix; its content is empty if there is none. */
struct section elf_find(const struct elf *elf, const char *prefix);

#endif
