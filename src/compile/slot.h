/* One compiler process, as the pool's thread for it sees it. */
#ifndef COMPILE_SLOT_H
#define COMPILE_SLOT_H

#include "base/process.h"
#include "base/scratch.h"
#include "compile/toolchain.h"

/* Set the first three members. The process starts with the first order. */
struct compiler_slot {
    const struct context *context;
    const struct toolchain *toolchain;
    uint64_t timeout_ns;

    struct child child;
    struct short_text last_ending;
    struct arena arena;
    struct scratch scratch;
};

struct order {
    const struct unit *unit;
    const struct image *ptx; /* of the same unit less its assembler's options; may be null */
    bool (*is_wanted)(void *owner);
    void *owner;
};

enum ending { ENDED_WITH_IMAGE, ENDED_WITH_ERROR, ENDED_LOST, ENDED_LATE, ENDED_UNWANTED };

/* `reply` gets the encoded image. If the compiler is lost or late, that says so. */
enum ending slot_compile(struct compiler_slot *slot, const struct order *order, struct buf *reply,
                         struct error *err);
void slot_close(struct compiler_slot *slot);

#endif
