#include "compile/slot.h"

#include "base/clock.h"
#include "compile/compiler.h"

enum { POLL_MILLISECONDS = 5 };

static bool send_order(struct compiler_slot *slot, const struct order *order)
{
    struct wire request = {0};
    bool has_ptx = order->ptx != NULL;
    wire_toolchain(&request, (struct toolchain *)slot->toolchain);
    wire_text(&request, &slot->scratch.path);
    wire_unit(&request, (struct unit *)order->unit);
    WIRE(&request, has_ptx);
    if (has_ptx)
        wire_image(&request, (struct image *)order->ptx);
    bool sent = channel_send(slot->child.channel, COMPILER_REQUEST, &request.out);
    buf_free(&request.out);
    return sent;
}

static enum ending exchange(struct compiler_slot *slot, const struct order *order, struct buf *reply,
                            struct error *err)
{
    bool sent = send_order(slot, order);
    for (uint64_t start = clock_ns(); sent && !channel_wait(slot->child.channel, POLL_MILLISECONDS);) {
        /* A cancellation fails the whole pool, so that it starts nothing more. */
        if (!context_check(slot->context, err) || !order->is_wanted(order->owner))
            return ENDED_UNWANTED;
        if (clock_ns() - start > slot->timeout_ns)
            return ENDED_LATE;
    }
    uint32_t kind = 0;
    if (!sent || !channel_receive(slot->child.channel, &kind, reply))
        return ENDED_LOST;
    return kind == COMPILER_IMAGE ? ENDED_WITH_IMAGE : ENDED_WITH_ERROR;
}

/* A compiler that dies or takes too long costs one variant, and says nothing certain about its source. */
static void blame_compiler(struct compiler_slot *slot, enum ending ending, struct buf *reply)
{
    struct short_text how = slot->child.pid ? child_stop(&slot->child) : slot->last_ending;
    struct arena arena = {0};
    struct image image = {.log = "", .ptx = "", .compile_ns = ending == ENDED_LATE ? slot->timeout_ns : 0};
    struct wire wire = {0};
    image.reason = ending == ENDED_LATE ? arena_printf(&arena, "the compiler took longer than %s",
                                                       format_duration((double)slot->timeout_ns).text)
                                        : arena_printf(&arena, "the compiler died (%s)", how.text);
    wire_image(&wire, &image);
    buf_free(reply);
    *reply = wire.out;
    arena_free(&arena);
}

/* nvcc cannot work without a folder. Precompiled headers only save time, so they can do without. */
static bool open_scratch(struct compiler_slot *slot, const struct source *source, struct error *err)
{
    struct error ignored;
    if (slot->scratch.path)
        return true;
    if (source->compiler == COMPILER_NVCC)
        return scratch_open(&slot->scratch, &slot->arena, err);
    if (source->prologue_size && !source->self_contained)
        scratch_open(&slot->scratch, &slot->arena, &ignored);
    return true;
}

static bool start_compiler(struct compiler_slot *slot, const struct source *source, struct error *err)
{
    /* NVRTC frees and takes again tens of megabytes for each unit. Keeping them saves a tenth of its time. */
    static const char *keep_memory[] = {
        "GLIBC_TUNABLES=glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432:"
        "glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000"};
    if (!open_scratch(slot, source, err))
        return false;
    return slot->child.pid || child_start(&slot->child, slot->context->helper_path, COMPILER_ROLE,
                                          &(struct texts){keep_memory, 1}, err);
}

/* A compiler that is killed from outside, as by the OOM killer, gets a second try. */
static enum ending exchange_until_answered(struct compiler_slot *slot, const struct order *order,
                                           struct buf *reply, struct error *err)
{
    enum ending ending = exchange(slot, order, reply, err);
    if (ending == ENDED_LOST)
        slot->last_ending = child_stop(&slot->child);
    if (ending != ENDED_LOST || !slot->child.was_killed)
        return ending;
    return start_compiler(slot, order->unit->source, err) ? exchange(slot, order, reply, err)
                                                          : ENDED_UNWANTED;
}

enum ending slot_compile(struct compiler_slot *slot, const struct order *order, struct buf *reply,
                         struct error *err)
{
    if (!start_compiler(slot, order->unit->source, err))
        return ENDED_WITH_ERROR;
    enum ending ending = exchange_until_answered(slot, order, reply, err);
    if (ending == ENDED_WITH_ERROR) {
        struct wire wire = wire_reader(reply->data, reply->size, &slot->arena);
        WIRE(&wire, *err);
    } else if (ending == ENDED_UNWANTED) {
        child_stop(&slot->child);
    } else if (ending != ENDED_WITH_IMAGE) {
        blame_compiler(slot, ending, reply);
    }
    return ending;
}

void slot_close(struct compiler_slot *slot)
{
    child_stop(&slot->child);
    scratch_close(&slot->scratch);
    arena_free(&slot->arena);
}
