/* Finds the containers of GPU code in a file. The format is undocumented; docs/jit.md gives what is relied
 * on. */
#ifndef JIT_FATBIN_H
#define JIT_FATBIN_H

#include "base/file.h"
#include "jit/jit.h"

enum compression { COMPRESSED_NOT, COMPRESSED_LZ4, COMPRESSED_ZSTD };

struct code {
    enum code_kind kind;
    struct arch arch;
    int32_t ptx_version; /* 90 for ISA 9.0 */
    bool debug;
    enum compression compression;
    struct mapping payload;
    uint64_t full_size;
};

/* In a program built with -rdc, the linked container is made from the relocatable ones. */
enum linkage { LINKAGE_WHOLE, LINKAGE_PART, LINKAGE_LINKED };

struct container {
    const struct code *code;
    size_t count;
    enum linkage linkage;
};

/* The container is valid only during the call. A file's parts come before what was linked from them. */
struct visitor {
    void (*visit)(void *context, const struct container *container);
    void *context;
};

/* Reads executables, libraries, objects, archives, fat binaries, cubins and PTX. */
bool fatbin_scan(struct mapping file, struct visitor visitor, struct error *err);
/* Appends the payload, decompressed. */
bool code_unpack(const struct code *code, struct buf *out, struct error *err);

#endif
