/* Reads fat binary containers. The format is undocumented; docs/jit.md lists what is relied on. */
#ifndef JIT_FATBIN_CONTAINER_H
#define JIT_FATBIN_CONTAINER_H

#include "base/file.h"
#include "jit/jit.h"

enum { CODE_ARCH_LIMIT = 1000 };

enum compression { COMPRESSED_NOT, COMPRESSED_LZ4, COMPRESSED_ZSTD };

struct code {
    enum code_kind kind;
    struct arch arch;
    int32_t ptx_version; /* 90 for ISA 9.0 */
    bool debug;
    enum compression compression;
    struct mapping payload;
    uint64_t full_size;    /* of the payload, decompressed */
    uint64_t offset, size; /* of its part of that, which other entries may share */
};

/* In a program built with -rdc, the linked container is made from the relocatable ones. */
enum linkage {
    LINKAGE_WHOLE,
    LINKAGE_PART,
    LINKAGE_LINKED,
    LINKAGE_LOOSE, /* PTX as text among a program's data, which it may or may not give to the driver */
};

struct container {
    const struct code *code;
    size_t count;
    enum linkage linkage;
    size_t unread; /* entries of a kind that gputune does not know */
};

/* The container is valid only during the call. A file's parts come before what was linked from them. */
struct visitor {
    void (*visit)(void *context, const struct container *container);
    void *context;
};

bool starts_with_container(struct mapping range);
/* Visits each container in a range that holds nothing else but zeros. Fails if any is damaged. */
bool containers_read(struct mapping range, enum linkage linkage, struct visitor visitor, struct error *err);
/* Visits each valid container among other data, where the magic number may also appear by chance; and each
 * PTX text between them. */
void containers_search(struct mapping range, struct visitor visitor);
/* Appends the code, decompressed. */
bool code_unpack(const struct code *code, struct buf *out, struct error *err);

#endif
