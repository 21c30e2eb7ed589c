#include "rewrite/registers.h"

#include <ctype.h>
#include <string.h>

static uint32_t declared_bits(const char *declaration)
{
    static const struct {
        uint32_t bits;
        const char *types;
    } rows[] = {
        {0, "v2 v4"}, {1, "pred"}, {16, "b16 u16 s16"}, {32, "b32 u32 s32 f32"}, {64, "b64 u64 s64 f64"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (has_modifier(declaration, rows[i].types))
            return rows[i].bits;
    return 0;
}

/* From each declared name to its bits. `%r<9>` is kept as "%r". */
static struct map read_declarations(const struct statements *body, struct arena *arena)
{
    struct map declared = {0};
    for (size_t i = 0; i < body->count; i++) {
        const struct statement *statement = &body->items[i];
        if (statement->kind != STATEMENT_DIRECTIVE || !opcode_is(statement->text, ".reg"))
            continue;
        const struct texts names = ptx_names_in(statement->text, arena);
        const size_t bits = declared_bits(statement->text);
        for (size_t k = 0; k < names.count; k++) {
            size_t earlier = bits;
            map_find(&declared, key_of_text(names.items[k]), &earlier);
            map_put(&declared, key_of_text(names.items[k]), earlier == bits ? bits : 0);
        }
    }
    return declared;
}

static struct ptx_register *find_or_add(struct registers *registers, const struct map *declared,
                                        const char *name, struct arena *arena)
{
    struct ptx_register *known = registers_find(registers, name);
    if (known)
        return known;
    size_t stem = strlen(name), bits = 0, bits_in_range = 0;
    while (isdigit((unsigned char)name[stem - 1]))
        stem--;
    const bool is_named = map_find(declared, key_of_text(name), &bits);
    const bool is_in_range = map_find(declared, key_of(name, stem), &bits_in_range);
    if (!is_named && !is_in_range)
        return NULL;
    if (is_in_range)
        bits = !is_named || bits == bits_in_range ? bits_in_range : 0;
    map_put(&registers->by_name, key_of_text(name), registers->count);
    known = ARENA_PUSH(arena, registers->items, registers->count);
    *known = (struct ptx_register){registers->count - 1, .bits = (uint32_t)bits};
    return known;
}

struct registers registers_of(const struct statements *body, struct arena *arena)
{
    struct registers registers = {0};
    struct map declared = read_declarations(body, arena);
    for (size_t i = 0; i < body->count; i++) {
        const struct texts written = names_written(&body->items[i], arena),
                           read = names_read(&body->items[i], arena);
        for (size_t k = 0; k < written.count; k++) {
            struct ptx_register *known = find_or_add(&registers, &declared, written.items[k], arena);
            if (known) {
                known->writes++;
                known->last_write = &body->items[i];
            }
        }
        for (size_t k = 0; k < read.count; k++) {
            struct ptx_register *known = find_or_add(&registers, &declared, read.items[k], arena);
            if (known)
                known->reads++;
        }
    }
    map_free(&declared);
    return registers;
}

struct ptx_register *registers_find(const struct registers *registers, const char *operand)
{
    size_t index = 0;
    return map_find(&registers->by_name, key_of_text(operand), &index) ? &registers->items[index] : NULL;
}

void registers_free(struct registers *registers)
{
    map_free(&registers->by_name);
}
