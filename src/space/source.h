/* A kernel's source, ready to compile, and what it does with names. */
#ifndef SPACE_SOURCE_H
#define SPACE_SOURCE_H

#include "core/arch.h"
#include "core/unit.h"
#include "expr/template.h"
#include "source/bundle.h"

/* A use of a name that the space may have to warn of. */
struct name_use {
    const char *name, *other, *place;
};

struct source_spec {
    struct source source;
    const char *path;
    struct text_template ptx;     /* for a .ptx source */
    struct arch ptx_target;       /* likewise; zero if it states none */
    struct texts unrolled;        /* the names in each `#pragma unroll` */
    struct map names;             /* every identifier */
    struct map template_names;    /* those declared as template parameters */
    struct texts word_tests;      /* those like LAYOUT_IS_padded */
    bool names_runtime;           /* it has a name like cudaStream_t or CUDART_VERSION */
    bool pastes;                  /* it uses ## */
    bool needs_specific_arch;     /* it uses instructions of sm_90a and the like */
    struct name_use *definitions; /* #defines outside any #if */
    size_t definition_count;
    struct name_use *comparisons; /* `name == other` in an #if */
    size_t comparison_count;
    struct map defined; /* every name that it #defines */
};

/* The scope is for a PTX source's holes. `source` must be zeroed, and freed even after a failure. */
bool source_read(struct source_spec *source, struct bundle *bundle, const char *path,
                 const struct texts *folders, enum compiler compiler, const struct scope *scope,
                 struct error *err);
/* False only if defining this macro cannot change the code. */
bool source_may_read(const struct source_spec *source, const char *name);
/* Whether it reads some NAME_IS_word. */
bool source_tests_word(const struct source_spec *source, const char *name);
void source_free(struct source_spec *source);

#endif
