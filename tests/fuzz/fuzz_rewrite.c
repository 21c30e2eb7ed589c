/* The PTX parser, and every rewrite on what it accepts. The conditions that it writes must be readable. */
#include "fuzz.h"
#include "rewrite/module.h"
#include "rewrite/rewrite.h"

#include <stdlib.h>

enum { ARGUMENT_COUNT = 6 };

/* The first three are pointers, and the choices follow from the input. */
static struct rewriting invent_launch(struct key seed, struct known_argument *arguments)
{
    static struct known_pointer pointers[] = {{0, 256, 0, 0}, {0, 16, 1, 16}, {0, 4, 1, 4}};
    static const char fixed[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, unfixed[8];
    struct rewriting rewriting = {.block = {48, 2, 1},
                                  .grid = {7, 1, 3},
                                  .arguments = arguments,
                                  .argument_count = ARGUMENT_COUNT,
                                  .variables = seed.high % 4};
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        arguments[i] = i < COUNT_OF(pointers)
                           ? (struct known_argument){unfixed, unfixed, sizeof unfixed, &pointers[i], 1}
                           : (struct known_argument){"\7\0\0\0\0\0\0\0\0\0\0\77\377\377\377\377", fixed,
                                                     .size = sizeof fixed};
    for (size_t i = 0; rewrites[i]; i++)
        if (seed.low >> i & 1)
            rewriting.choices[i] = rewrites[i]->most ? rewrites[i]->numbers[1] : 1;
    return rewriting;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error err;
    struct ptx_module module = {0};
    struct known_argument arguments[ARGUMENT_COUNT];
    struct rewritten rewritten;
    const struct rewriting rewriting = invent_launch(key_of(data, size), arguments);
    const char *text = arena_copy(&arena, data, size), *symbol = "k";
    conditions_read(text, &arena, &(struct conditions){0});
    const bool parses = ptx_parse(text, &arena, &module, &err);
    for (size_t i = 0; parses && i < module.count; i++)
        symbol = module.items[i].kind == ITEM_KERNEL ? module.items[i].name : symbol;
    if (rewrite_kernel(text, symbol, &rewriting, 13, &arena, &rewritten, &err) &&
        !conditions_read(rewritten.ptx, &arena, &(struct conditions){0}))
        abort();
    arena_free(&arena);
    return 0;
}
