/* How a caller passes a space's arguments, and what one call consists of. */
#ifndef API_INTERFACE_H
#define API_INTERFACE_H

#include "space/spec.h"

enum { NONE = -1 };

enum passing {
    PASS_ARRAY, /* a buffer's address */
    PASS_SIZE,  /* an integer that is a problem entry */
    PASS_VALUE, /* any other value, or a struct */
    PASS_OWN,   /* the library supplies it: scratch, a tensor map, or what depends on the variant */
};

/* One of the space's `arguments`. In the place of a tensor map, the caller passes its buffer, unless
 * another argument has that. */
struct slot {
    const struct argument_spec *spec;
    enum passing passing;
    int32_t entry;      /* the problem entry that a size is, or that names an array's type; or NONE */
    struct type type;   /* of a lone value; it has no lanes if the problem decides it */
    bool is_required;   /* the space has no value of its own for it */
    bool follows_sizes; /* the space computes it, or a part of it, from the problem */
    bool is_derived;    /* it does so and is an integer, so the caller's must agree */
};

/* Where a call has a buffer's address. */
struct buffer_origin {
    int32_t slot;     /* NONE for the library's scratch */
    uint32_t offset;  /* within that argument */
    uint32_t aligned; /* every stored winner has passed at this alignment */
};

struct interface {
    const struct spec *spec;
    struct slot *slots;            /* by argument */
    struct buffer_origin *origins; /* by buffer */
    const struct value *problem;   /* the space's own */
    const struct value *first;     /* each parameter's first value */
    uint64_t read_entries;         /* a bit for each entry that is more than passed to the kernel */
};

/* It lives in the spec's arena. Refuses a space that the library cannot launch. */
bool interface_build(struct interface *interface, struct spec *spec, struct error *err);
/* The slot that has its value; or NONE if a step declares it, or it is a tensor map. */
int32_t interface_find_slot(const struct interface *interface, const struct argument_spec *argument);

struct array_facts {
    enum scalar scalar;
    uint64_t count;
};

struct call {
    const struct value *problem;
    void *const *arguments;           /* by slot; each is the address of its value, or null */
    const struct array_facts *arrays; /* by slot; null where the caller does not know them */
    int device;                       /* of the arrays; NONE for that of the current context */
    bool is_on_host;
    void *stream;
};

/* Zero for the library's scratch. */
uint64_t call_address(const struct interface *interface, const struct call *call, size_t buffer);
/* For each buffer: the power of two that its address is an odd multiple of, or zero if it is well aligned. */
void call_alignments(const struct interface *interface, const struct call *call, uint8_t *alignments);
/* As in "x@4". */
const char *alignment_text(const char *buffer, unsigned alignment, struct arena *arena) NEVER_NULL;
/* As a task has them. */
const char *alignments_text(const struct spec *spec, const uint8_t *alignments,
                            struct arena *arena) NEVER_NULL;

#endif
