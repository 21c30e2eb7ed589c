/* A plan is everything that one variant, a reference or a set-up launches at one size. */
#ifndef CORE_PLAN_H
#define CORE_PLAN_H

#include "core/target.h"
#include "core/tensor_map.h"
#include "core/unit.h"

/* A buffer's address, written into an argument at launch. */
struct pointer {
    uint32_t offset, buffer;
    uint64_t into; /* bytes past the buffer's start */
};

/* The handle of one of the workload's textures, written into an argument at launch. */
struct handle {
    uint32_t offset, texture;
};

/* Switch on it with no `default`, so that the compiler asks for each new kind. */
enum argument_kind {
    ARGUMENT_VALUE,      /* a scalar, a vector or an array, by value */
    ARGUMENT_STRUCT,     /* by value; its fields are arguments of any kind */
    ARGUMENT_BUFFER,     /* the address of the buffer that it declares */
    ARGUMENT_POINTER,    /* an address within a buffer that is declared elsewhere */
    ARGUMENT_TEXTURE,    /* a texture or a surface object over such a buffer */
    ARGUMENT_TENSOR_MAP, /* a tensor map over such a buffer, or the address of one */
};

struct argument {
    enum argument_kind kind;
    const char *name, *place;      /* for messages */
    enum parameter_kind passed_as; /* what the kernel's signature must have in its place */
    const char *bytes;             /* with zeros where the pointers go, and its number where a handle goes */
    size_t size;
    struct pointer *pointers;
    size_t pointer_count;
    struct handle *handles;
    size_t handle_count;
    struct tensor_map *maps; /* written into it at launch, as the pointers are */
    size_t map_count;
};

struct launch {
    int64_t block[3], grid[3];
    int64_t cluster[3]; /* ones for none */
    int64_t shared_bytes;
    int64_t cooperative;
};

/* The threads in a block, or the blocks in a cluster. */
static inline int64_t dimensions_volume(const int64_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}

struct step {
    const char *name, *place; /* for messages */
    bool is_memset;
    uint32_t buffer;  /* of a memset */
    uint64_t pattern; /* of a memset: one scalar's bits */
    uint32_t unit, kernel;
    struct launch launch;
    bool has_carveout;
    int64_t carveout; /* percent of an SM's memory to use as shared memory */
    struct argument *arguments;
    size_t argument_count;
};

struct plan {
    bool present;        /* false where a variant is skipped at this size, or there is no reference */
    const char *refusal; /* why a step cannot have its rewrites or its tensor maps; or null */
    struct key function; /* of a reference that is a function outside the worker, and has no steps; or zero */
    struct step *steps;
    size_t step_count;
    uint64_t *scratch_counts; /* by buffer; zero for those that are not scratch */
    size_t buffer_count;
    struct unit *units;
    const struct image **images; /* one for each unit, once compiled */
    size_t unit_count;
};

/* Plan 0 is for the tuned size, and the rest for the `also_at` sizes. */
struct variant {
    struct plan *plans;
    size_t plan_count;
};

static inline bool plan_is_function(const struct plan *plan)
{
    return plan->function.low || plan->function.high;
}

const struct kernel *step_kernel(const struct plan *plan, const struct step *step);
/* The launch with the most threads, which tables show for the plan. Null if it has none. */
const struct launch *plan_main_launch(const struct plan *plan);

/* Covers sources and launches, so it is known before compiling. */
struct key plan_key(const struct plan *plan, struct key toolchain);
struct key variant_key(const struct variant *variant, struct key toolchain);
/* Covers machine code and launches: variants that share it cannot behave differently. */
struct key variant_execution_key(const struct variant *variant);

/* All that a kernel receives of it, for keys. The kind and the count of maps must be known already. */
void wire_argument_content(struct wire *wire, struct argument *argument);
void wire_argument(struct wire *wire, struct argument *argument);
/* These carry the images, and leave out the units. */
void wire_plan(struct wire *wire, struct plan *plan);
void wire_variant(struct wire *wire, struct variant *variant);

#endif
