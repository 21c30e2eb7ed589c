#include "source/cubin.h"

#include <string.h>

enum {
    SYMBOL_IS_KERNEL = 0x10,
    SYMBOL_CUDA_OBJECT = 13,
    FORMAT_SIZED = 4,
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_STACK_BYTES = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTERS = 0x2F,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    RESERVED_SHARED_BYTES = 1024,
};

/* The section named by these two parts; its name is empty if there is none. */
static struct section find_section(const struct elf *elf, const char *prefix, const char *rest)
{
    for (uint64_t i = 0; i < elf->section_count; i++) {
        struct section section = elf_section(elf, i);
        if (text_starts(section.name, prefix) && text_equal(section.name + strlen(prefix), rest))
            return section;
    }
    return (struct section){.name = ""};
}

struct symbols {
    struct mapping table, names;
    size_t count;
};

static struct symbols symbols_of(const struct elf *elf)
{
    struct section table = find_section(elf, ".symtab", "");
    struct mapping names = find_section(elf, ".strtab", "").content;
    while (names.size && names.bytes[names.size - 1]) /* so that no name can run past the end */
        names.size--;
    return (struct symbols){table.content, names, table.content.size / sizeof(Elf64_Sym)};
}

static const char *read_symbol(struct symbols symbols, size_t index, Elf64_Sym *symbol)
{
    memcpy(symbol, symbols.table.bytes + index * sizeof *symbol, sizeof *symbol);
    return symbol->st_name < symbols.names.size ? (const char *)symbols.names.bytes + symbol->st_name : "";
}

static bool starts_with_address(const struct elf *elf, struct section home, Elf64_Sym symbol)
{
    for (int has_addend = 0; has_addend <= 1; has_addend++) {
        struct mapping entries = find_section(elf, has_addend ? ".rela" : ".rel", home.name).content;
        size_t size = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
        for (size_t at = 0; at + size <= entries.size; at += size) {
            uint64_t offset = 0;
            memcpy(&offset, entries.bytes + at, sizeof offset);
            if (offset - symbol.st_value < symbol.st_size)
                return true;
        }
    }
    return false;
}

static void add_variable(struct cubin *cubin, const char *name, Elf64_Sym symbol, struct arena *arena)
{
    struct section home = elf_section(&cubin->elf, symbol.st_shndx);
    bool is_constant = text_equal(home.name, ".nv.constant3");
    bool is_compilers = !text_is_name(name) || text_starts(name, "__unnamed_") ||
                        text_starts(name, "__cudart_") || text_starts(name, "_ZT");
    if ((!is_constant && !text_starts(home.name, ".nv.global")) || is_compilers || !symbol.st_size ||
        starts_with_address(&cubin->elf, home, symbol))
        return;
    struct cubin_variable *variable = ARENA_PUSH(arena, cubin->variables, cubin->variable_count);
    *variable = (struct cubin_variable){.symbol = name, .is_constant = is_constant};
    if (symbol.st_value < home.content.size && symbol.st_size <= home.content.size - symbol.st_value)
        variable->initial = (struct mapping){home.content.bytes + symbol.st_value, symbol.st_size};
}

bool cubin_open(struct cubin *cubin, struct mapping file, struct arena *arena, struct error *err)
{
    *cubin = (struct cubin){0};
    if (is_elf(file) && !elf_open(&cubin->elf, file, err))
        return false;
    if (cubin->elf.header.e_machine != MACHINE_CUDA)
        return error_set(err, ERROR_INPUT, "it is not a cubin; nvcc -cubin makes one");
    const struct symbols symbols = symbols_of(&cubin->elf);
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym symbol;
        const char *name = read_symbol(symbols, i, &symbol);
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (!symbol.st_shndx || symbol.st_shndx >= cubin->elf.section_count)
            continue;
        if (type == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL)
            texts_add(&cubin->kernels, arena, name);
        else if (type == STT_OBJECT || type == SYMBOL_CUDA_OBJECT)
            add_variable(cubin, name, symbol, arena);
    }
    return true;
}

/* One record of an .nv.info section. */
struct attribute {
    unsigned kind;
    uint32_t words[3];
};

/* Takes the next record that has words off the front of `rest`. */
static bool next_attribute(struct mapping *rest, struct attribute *attribute)
{
    while (rest->size >= 4) {
        const unsigned char *head = rest->bytes;
        size_t size = head[0] == FORMAT_SIZED ? (size_t)(head[2] | head[3] << 8) : 0;
        if (size > rest->size - 4)
            return false;
        *rest = (struct mapping){head + 4 + size, rest->size - 4 - size};
        *attribute = (struct attribute){.kind = head[1]};
        memcpy(attribute->words, head + 4, MIN(size, sizeof attribute->words));
        if (size)
            return true;
    }
    return false;
}

static void read_own_attributes(struct mapping records, struct arena *arena, struct kernel *kernel)
{
    kernel->parameters = arena_new(arena, records.size / 4, sizeof *kernel->parameters);
    const size_t room = records.size / 4;
    for (struct attribute attribute; next_attribute(&records, &attribute);) {
        const uint32_t *words = attribute.words;
        size_t position = words[1] & 0xFFFF;
        if (attribute.kind == ATTRIBUTE_MAX_THREADS)
            kernel->max_threads = words[0] * words[1] * words[2];
        if ((attribute.kind != ATTRIBUTE_PARAMETER && attribute.kind != ATTRIBUTE_LARGE_PARAMETER) ||
            position >= room)
            continue;
        uint32_t bytes = attribute.kind == ATTRIBUTE_PARAMETER ? words[2] >> 18 : words[2] & 0xFFFF;
        kernel->parameters[position] = (struct kernel_parameter){bytes, PARAMETER_OPAQUE};
        kernel->parameter_count = MAX(kernel->parameter_count, position + 1);
    }
}

static void read_resources(const struct elf *elf, struct kernel *kernel)
{
    const struct symbols symbols = symbols_of(elf);
    struct mapping records = find_section(elf, ".nv.info", "").content;
    for (struct attribute attribute; next_attribute(&records, &attribute);) {
        Elf64_Sym symbol;
        if (attribute.words[0] >= symbols.count ||
            !text_equal(read_symbol(symbols, attribute.words[0], &symbol), kernel->symbol))
            continue;
        if (attribute.kind == ATTRIBUTE_REGISTERS)
            kernel->registers = attribute.words[1];
        if (attribute.kind == ATTRIBUTE_STACK_BYTES &&
            attribute.words[1] != UINT32_MAX) /* that is recursion */
            kernel->local_bytes = attribute.words[1];
    }
    uint64_t shared = find_section(elf, ".nv.shared.", kernel->symbol).header.sh_size;
    bool counts_reserved = elf_find(elf, ".nv.shared.reserved").name[0] && shared >= RESERVED_SHARED_BYTES;
    kernel->static_shared_bytes = (uint32_t)shared - (counts_reserved ? RESERVED_SHARED_BYTES : 0);
}

bool cubin_read_kernel(const struct cubin *cubin, const char *symbol, struct arena *arena,
                       struct kernel *kernel)
{
    if (!texts_contain(&cubin->kernels, symbol))
        return false;
    *kernel = (struct kernel){.symbol = arena_text(arena, symbol)};
    read_own_attributes(find_section(&cubin->elf, ".nv.info.", symbol).content, arena, kernel);
    read_resources(&cubin->elf, kernel);
    return true;
}

struct mapping cubin_kernel_code(const struct cubin *cubin, const char *symbol)
{
    return find_section(&cubin->elf, ".text.", symbol).content;
}

/* From ABI version 8, the architecture is in the second byte of the ELF flags. */
struct arch cubin_arch(const struct elf *elf)
{
    enum { FIRST_SHIFTED_ABI = 8, OLD_SPECIFIC_FLAG = 0x800 };
    uint32_t flags = elf->header.e_flags;
    if (elf->file.bytes[EI_ABIVERSION] >= FIRST_SHIFTED_ABI)
        return (struct arch){(int32_t)(flags >> 8 & 0xFF), '\0'};
    return (struct arch){(int32_t)(flags & 0xFF), flags & OLD_SPECIFIC_FLAG ? 'a' : '\0'};
}
