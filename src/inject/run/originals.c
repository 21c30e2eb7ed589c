#include "inject/run/originals.h"

#include "source/module_image.h"

#include <pthread.h>

enum { SLOT_BITS = 12, SLOT_COUNT = 1 << SLOT_BITS, USED_LIMIT = SLOT_COUNT / 2 };

/* A slot keeps its handle for good, so a reader never follows a chain that is changing. */
static struct slot {
    const void *_Atomic handle;
    const struct original *_Atomic original;
} slots[SLOT_COUNT];
static size_t used_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;

static struct slot *slot_of(const void *handle)
{
    size_t index = (uintptr_t)handle * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
    while (slots[index].handle && slots[index].handle != handle)
        index = (index + 1) % SLOT_COUNT;
    return &slots[index];
}

static const struct original *find_any(const void *handle)
{
    const struct slot *slot = slot_of(handle);
    return slot->handle == handle ? slot->original : NULL;
}

static void find_replacements(struct original *original)
{
    const struct stock *stock = stock_get();
    original->replacements = arena_new(&arena, stock->count, sizeof(void *));
    original->replacement_count = 0;
    for (size_t i = 0; i < stock->count; i++)
        if (text_equal(stock->items[i].stored.symbol, original->symbol) &&
            key_equal(stock->items[i].stored.module, original->module))
            original->replacements[original->replacement_count++] = &stock->items[i];
}

static bool are_alike(const struct original *a, const struct original *b)
{
    return a && a->root == b->root && key_equal(a->module, b->module) && a->context_id == b->context_id &&
           a->symbol == b->symbol;
}

/* The handle may have meant something else before, so what is of no interest is noted too. */
static void note(const struct original *original, bool is_wanted)
{
    pthread_mutex_lock(&lock);
    struct slot *slot = slot_of(original->handle);
    if (!is_wanted) {
        slot->original = NULL;
    } else if ((slot->handle || used_count < USED_LIMIT) && !are_alike(slot->original, original)) {
        struct original *kept = arena_copy(&arena, original, sizeof *original);
        if (kept->symbol)
            find_replacements(kept);
        used_count += !slot->handle;
        slot->original = kept;
        slot->handle = original->handle;
    }
    pthread_mutex_unlock(&lock);
}

uint64_t current_context_id(void)
{
    CUcontext context = NULL;
    unsigned long long id = 0;
    return !relay.current_context(&context) && context && !relay.context_id(context, &id) ? id + 1 : 0;
}

void originals_note_load(void *handle, const void *image, bool is_library)
{
    const struct stock *stock = stock_get();
    if (!stock->count)
        return;
    const struct mapping whole = module_image_measure(image);
    bool is_wanted = false; /* a framework loads gigabytes, so only what has a known size is hashed */
    for (size_t i = 0; i < stock->count; i++)
        is_wanted |= stock->items[i].stored.module_bytes == whole.size;
    note(&(struct original){handle, handle, is_wanted ? key_of(whole.bytes, whole.size) : (struct key){0},
                            .context_id = is_library ? 0 : current_context_id()},
         is_wanted);
}

static const char *stocked_symbol(const char *name)
{
    const struct stock *stock = stock_get();
    for (size_t i = 0; i < stock->count; i++)
        if (text_equal(stock->items[i].stored.symbol, name))
            return stock->items[i].stored.symbol;
    return NULL;
}

void originals_note_member(void *handle, const void *owner, const char *name, bool has_context)
{
    if (!stock_get()->count)
        return;
    const struct original *known = find_any(owner);
    struct original member = known ? *known : (struct original){.root = owner};
    member.handle = handle;
    member.symbol = name ? stocked_symbol(name) : member.symbol;
    if (has_context && !member.context_id)
        member.context_id = current_context_id();
    note(&member, name ? member.symbol != NULL : known != NULL);
}

void originals_note_unload(const void *handle)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; used_count && i < SLOT_COUNT; i++)
        if (slots[i].original && slots[i].original->root == handle)
            slots[i].original = NULL;
    pthread_mutex_unlock(&lock);
}

const struct original *originals_find(const void *handle)
{
    const struct original *original = find_any(handle);
    return original && original->symbol ? original : NULL;
}

const struct original *originals_find_function(CUfunction function)
{
    const struct original *original = originals_find(function);
    const char *name = NULL, *symbol = NULL;
    if (!original && relay.function_name(&name, function) == CUDA_SUCCESS)
        symbol = stocked_symbol(name);
    for (size_t i = 0; symbol && !original && i < SLOT_COUNT; i++) {
        const struct original *kernel = slots[i].original;
        CUfunction its_function = NULL;
        if (kernel && kernel->symbol == symbol && !kernel->context_id &&
            !relay.kernel_function(&its_function, kernel->handle) && its_function == function)
            original = kernel;
    }
    return original;
}
