/* What a compiler is given, a unit, and what it gives back, an image. */
#ifndef CORE_UNIT_H
#define CORE_UNIT_H

#include "core/result.h"
#include "core/rewriting.h"

enum compiler { COMPILER_NVRTC, COMPILER_NVCC, COMPILER_PTX, COMPILER_CUBIN };
/* Stored keys hold it, so it never changes. */
const char *compiler_name(enum compiler compiler) NEVER_NULL;

/* In a source's body these bytes are placeholders for text that differs between variants. */
#define MARK_HIDE "\001"  /* undefines the macros, before a toolkit header */
#define MARK_SHOW "\002"  /* defines them again */
#define MARK_VALUE "\003" /* in PTX, the text of the next macro */

/* One file with the user's own headers written into it. */
struct source {
    const char *name; /* for messages */
    const char *body; /* empty for a cubin */
    const char *cubin;
    size_t cubin_size;
    size_t prologue_size; /* the leading toolkit includes, which no macro can affect */
    enum compiler compiler;
    struct texts folders;     /* where the user's headers were looked for */
    struct texts searched;    /* those of them that the compiler needs too, as absolute paths */
    struct texts outside;     /* the headers that it may include and the body lacks, as it names them */
    bool defaults_to_device;  /* its headers declare functions with no __host__ or __device__ */
    bool computed_include;    /* it includes a file named by a macro, which the body lacks */
    bool has_unknown_include; /* and `outside` may lack too */
    bool self_contained;      /* it names nothing of the toolkit's headers or the runtime */
    bool internal;            /* gputune wrote it */
    struct key digest;
};

/* False for PTX and for a cubin, which take no macros and none of CUDA C++'s options. */
bool source_is_cuda(const struct source *source);
/* Of its body and its compiler. The toolchain's key covers the headers outside it. */
struct key source_digest(const struct source *source);

#define DEFAULT_TO_DEVICE_OPTION "-default-device"

/* The C headers that one embedded file replaces under NVRTC. Ends with null. */
extern const char *const c_library_headers[];
#define C_LIBRARY_PATH "src/core/c_library.cuh"

struct macro {
    const char *name, *text;
};

/* Such a macro stands for a literal in the user's source, so no header or flag can set it there. */
#define CONSTANT_MACRO_PREFIX "GPUTUNE_CONSTANT_"
static inline bool macro_is_constant(struct macro macro)
{
    return text_starts(macro.name, CONSTANT_MACRO_PREFIX);
}

/* Ways to save time. They change no machine code, so no key has them, and no copy. */
struct unit_hints {
    bool shares_ptx; /* with other units, which differ only in their rewrites and their assembler's options */
    bool may_not_fit; /* it is likely to have too much static shared memory */
};

struct unit {
    const struct source *source;
    struct macro *macros;
    size_t macro_count;
    struct texts options;
    struct texts kernels; /* as written in source, or mangled */
    struct texts symbols; /* variables to look for; each may be absent */
    int32_t arch;
    char arch_suffix;                  /* 'a', 'f' or zero */
    bool ptx_only;                     /* leave machine code to the driver */
    const struct rewriting *rewriting; /* of its one kernel; null for none */
    struct unit_hints hints;
};

/* The text to compile. */
void unit_render(const struct unit *unit, struct buf *out);
/* The same in two parts: the prologue, then the rest. */
void unit_render_rest(const struct unit *unit, struct buf *out);
/* Whether it is relocatable code, which must be linked before it can be loaded. */
bool unit_needs_linking(const struct unit *unit);
/* Whether only ptxas reads it. -maxrregcount is not such an option: it changes the PTX too. */
bool option_is_for_assembler(const char *option);
/* The part of it that ends with PTX. */
struct unit unit_without_assembling(const struct unit *unit, struct arena *arena);
/* False for the options that only NVRTC takes, and that nvcc does not need. */
bool option_suits_nvcc(const char *option);
/* The image key. `toolchain` is the key of the compilers' versions. */
struct key unit_key(const struct unit *unit, struct key toolchain);
/* It shares the source. */
struct unit unit_copy(const struct unit *unit, struct arena *arena);
void wire_unit(struct wire *wire, struct unit *unit);

/* How PTX declares a parameter. The compile cache stores these numbers. */
enum parameter_kind { PARAMETER_INTEGER = 0, PARAMETER_FLOAT = 1, PARAMETER_OPAQUE = 2 };

struct kernel_parameter {
    uint32_t bytes;
    enum parameter_kind kind; /* a pointer is an integer */
};

struct kernel {
    const char *symbol;
    struct kernel_parameter *parameters;
    size_t parameter_count;
    uint32_t registers, static_shared_bytes, local_bytes; /* zero if there is no machine code */
    uint32_t max_threads;                                 /* from __launch_bounds__, or zero */
};

struct image {
    bool built;
    bool source_at_fault; /* it failed for a cause that no parameter can fix */
    bool does_not_apply;  /* it failed because its rewrites do not suit the kernel */
    const char *reason, *hint;
    const char *code; /* a cubin, or PTX for the driver */
    size_t code_size;
    struct key code_key;
    struct kernel *kernels; /* in the unit's order */
    size_t kernel_count;
    struct texts symbols;   /* in the unit's order; null where absent */
    struct texts variables; /* the linked names of the __device__ variables that its code uses */
    const char *ptx, *log;
    uint64_t compile_ns; /* zero if it came from the cache */
};

/* Whether the variable with this linked name is one of the unit's symbols. */
bool image_has_symbol(const struct image *image, const char *variable);
/* What a GPU needs of it. */
void wire_image_code(struct wire *wire, struct image *image);
void wire_image(struct wire *wire, struct image *image);

#endif
