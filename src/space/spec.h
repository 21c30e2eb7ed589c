/* A space file, read and checked. Its expressions wait for a problem, a device and parameter values. */
#ifndef SPACE_SPEC_H
#define SPACE_SPEC_H

#include "core/workload.h"
#include "search/space.h"
#include "space/source.h"
#include "space/yaml/document.h"

enum {
    ARGUMENT_LIMIT = 256,
    FIELD_LIMIT = 64,
    STEP_LIMIT = 64,
    CONSTRAINT_LIMIT = 1000,
    ALSO_AT_LIMIT = 32,
    CONSTANT_LIMIT = 256,
    PLANE_LIMIT = 4096
};

struct parameter {
    struct axis listed;           /* in the file */
    struct axis chosen;           /* after --set */
    const struct value *baseline; /* null if not given */
    const char *place;
    bool is_constant;     /* it is written into the source, and is no macro */
    struct texts kernels; /* of a program, that it can affect; none if that may be any */
};

static inline bool parameter_may_affect(const struct parameter *parameter, const char *kernel)
{
    return !parameter->kernels.count || texts_contain(&parameter->kernels, kernel);
}

/* One place in a source that a parameter sets. */
struct constant {
    size_t parameter;
    const char *file; /* in the bundle */
    struct site site;
    const struct expr *value; /* null for the parameter's own */
    const char *macro;        /* which stands there when a kernel is compiled */
    const char *place;
};

/* A whole program. Its commands run in the root, and its other paths start there. */
struct program_spec {
    const char *root, *build, *run;
    const char *check;      /* may be null */
    const char *options_in; /* the build file that gets the options, as the bundle has it; may be null */
    struct texts outputs;
};

struct define {
    const char *name;
    const struct expr *value;
};

struct defines {
    struct define *items;
    size_t count;
};

struct option {
    struct text_template flag;
    const struct expr *when; /* may be null */
    const char *place;
};

/* The expressions are null where they are not given. */
struct tensor_map_spec {
    int32_t buffer;
    uint32_t rank, fills_nan, is_in_memory;
    const struct expr *type; /* its own, or the buffer's */
    const struct expr *dims[TENSOR_MAP_RANK_LIMIT], *box[TENSOR_MAP_RANK_LIMIT];
    const struct expr *strides[TENSOR_MAP_RANK_LIMIT - 1], *element_strides[TENSOR_MAP_RANK_LIMIT];
    const struct expr *offset, *swizzle, *interleave, *l2_promotion;
    struct uses uses; /* of them all */
};

/* The members of other kinds are null or zero, except that `buffer` is -1. */
struct argument_spec {
    enum argument_kind kind;
    const char *name, *place;

    /* ARGUMENT_VALUE */
    const struct expr *type;    /* gives a type's name */
    const struct expr **values; /* a scalar's one, a vector's lanes, or an array's elements */
    size_t value_count;
    bool is_live;      /* `value: live`: only a caller has it */
    const void *bound; /* a caller's bytes, which take the place of the values; also of a struct */

    /* ARGUMENT_STRUCT */
    struct argument_spec *fields;
    size_t field_count;

    /* ARGUMENT_BUFFER and ARGUMENT_POINTER */
    int32_t buffer;
    const struct expr *offset; /* of a pointer, in bytes */

    /* ARGUMENT_TEXTURE */
    uint32_t texture; /* its place among the spec's */

    /* ARGUMENT_TENSOR_MAP */
    const struct tensor_map_spec *map;
};

struct texture_spec {
    const char *name, *place;
    struct texture fixed;               /* all but its size and pitch */
    const struct expr *size[3], *pitch; /* each may be null */
};

struct buffer_spec {
    const char *name, *place;
    const struct expr *type, *count, *planes; /* each may be null */
    enum role role;
    bool is_symbol;
    const struct argument_spec *content; /* of a symbol given by value, or of a table of pointers */
    const struct node *pointers;         /* that table, until its names can be looked up */
    const struct buffer_spec *element;   /* the fields of a struct, in place of `type` */
    size_t field_count;
    const struct expr *align, *address;
    bool is_pinned;
    const struct expr *fill, *min, *max;
    bool is_normal;
    const struct expr *mean, *deviation;
    const char *file, *expect, *same_as;
    uint32_t original;                     /* the buffer that `same_as` names */
    const struct buffer_spec *expect_like; /* an input whose data is what this output should end as */
    const struct expr *rtol, *atol, *ulps, *max_mismatches;
    enum matching matching;
    bool has_live_count, has_live_fill; /* `count: live` and `fill: live` */
    struct bound_buffer {
        bool is_present; /* a caller gives its data at the tuned size */
        uint64_t bytes;  /* with `count: live` */
        uint32_t align;  /* zero unless it is at an odd offset */
    } bound;
};

/* One source, unless parameters choose among several. */
struct step_sources {
    struct text_template path;
    const struct source_spec **items;
    size_t count;
};

struct step_spec {
    const char *name, *place; /* the name is empty for a lone kernel */
    const struct expr *when;
    int32_t memset_buffer; /* or -1 */
    const struct expr *memset_value;
    struct step_sources sources;
    const char *kernel;
    const struct expr *block[3], *grid[3], *cluster[3], *shared, *cooperative,
        *carveout; /* null for the default */
    struct defines defines;
    const struct argument_spec *arguments;
    size_t argument_count;
};

struct steps {
    struct step_spec *items;
    size_t count;
};

/* A reference that is a function. */
struct function_spec {
    const char *description; /* null if there is none */
    struct key key;
    const char *path, *name; /* of one in a Python file */
    const char *fingerprint; /* of a caller's own, which serves only at the tuned size */
};

struct size_spec {
    struct value *values; /* by problem entry */
    uint64_t given;       /* a bit for each that it sets */
};

/* Problems that are listed one by one. */
struct shapes {
    struct listed_shape {
        const struct value *values; /* by problem entry */
        double weight;
    } * items;
    size_t count;
    uint64_t entries; /* a bit for each that they give */
};

/* How a T1 file asks to be searched. Zero, or null, where it does not say. */
struct search_wishes {
    double seconds, evaluations, fraction;
    const char *strategy;
    int device;
};

/* With `automatic: true`, each rewrite is a parameter. */
struct automatic {
    bool is_on;
    size_t parameters[REWRITE_LIMIT]; /* by rewrite */
    /* For a kernel that will replace one in a program, what is known there of its arguments; otherwise null.
     */
    struct known_argument *in_program;
};

struct spec {
    struct arena arena;
    struct bundle bundle;
    const char *name, *path;
    struct scope scope; /* names the parameters and the problem entries */
    uint64_t cost;
    struct parameter parameters[NAME_LIMIT];
    struct axis problem[NAME_LIMIT];     /* where the shapes give an entry, only its first value */
    struct shapes listed_shapes, shapes; /* in the file, and after --set */
    const char *baseline_place;
    const struct expr **constraints;
    size_t constraint_count;

    enum compiler compiler;
    struct texts include_folders;
    struct source_spec *sources[STEP_LIMIT];
    size_t source_count;
    struct defines defines;
    struct option *options;
    size_t option_count;
    struct constant *constants;
    size_t constant_count;
    struct automatic automatic;
    const struct program_spec *program; /* null for a kernel's space; a program's has no steps */

    struct argument_spec *arguments;
    size_t argument_count;
    struct buffer_spec buffers[ARGUMENT_LIMIT];
    size_t buffer_count;
    struct texture_spec *textures;
    size_t texture_count;
    const struct expr *heap_limit, *stack_limit;
    struct texts symbols;
    struct steps steps, setup, reference;
    struct function_spec function;
    struct texts
        hidden_types; /* the pointers whose type, in the kernel's declaration, only a compiler can tell */
    bool is_bound;    /* to one call of the library */
    const char *live_alignments; /* as a task has them */

    const struct expr *rtol, *atol, *ulps, *max_mismatches;
    struct size_spec *also_at;
    size_t also_at_count;
    const struct expr *work_bytes, *work_flops;
    enum math_unit work_unit;
    uint64_t export_sizes; /* a bit for each problem entry that `export: sizes` allows */
    struct search_wishes wishes;
    /* For T1 files, whose parameters may change the answer: --set then also changes the reference. */
    bool set_moves_reference;
    /* Why a T1 file has no steps, though its points can be counted. Its kind is zero otherwise. */
    struct error unusable;
    struct texts warnings;
};

/* `space` is a built-in's name or a path. */
struct spec *spec_open(const char *space, struct error *err);
/* From the files that a store kept, the space file first. They must outlive the spec. */
struct spec *spec_open_stored(const struct bundle_file *files, size_t count, struct error *err);
/* From these files, the space file first, and from the bundle's folder for any others. Likewise. */
struct spec *spec_open_bundle(const struct bundle *bundle, struct error *err);
/* The name that a space file gives itself, or null. */
const char *spec_peek_name(struct arena *arena, const char *path);
void spec_free(struct spec *spec);

/* Whether a space file may give this text as a word, which becomes a macro. */
bool word_is_plain(const char *word);

/* A built-in's path among the embedded files, or null. */
const char *builtin_path(const char *name);
struct texts builtin_names(struct arena *arena);
/* The first line of its space file's comment. */
const char *builtin_summary(struct arena *arena, const char *name) NEVER_NULL;

/* Applies `NAME=VALUE[,VALUE...]` to a problem entry or a parameter. */
bool spec_set(struct spec *spec, const char *assignment, struct error *err);
/* Whether --set has given some parameter other values than the file does. */
bool spec_is_narrowed(const struct spec *spec);
/* shapes.h says what the problems are. */
size_t spec_problem_count(const struct spec *spec);
const struct value *spec_problem(const struct spec *spec, size_t index, struct arena *arena) NEVER_NULL;
/* Each parameter's first value in the file, which --set does not move. They need not be valid. */
const struct value *spec_first_values(const struct spec *spec, struct arena *arena) NEVER_NULL;

#endif
