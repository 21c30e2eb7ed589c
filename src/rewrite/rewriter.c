#include "rewrite/rewriter.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void rewriter_keep(struct rewriter *rewriter, struct statement statement)
{
    *ARENA_PUSH(rewriter->arena, rewriter->next.items, rewriter->next.count) = statement;
}

void rewriter_emit(struct rewriter *rewriter, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    /* The operands in the text have been parsed before, so only memory can fail. */
    if (length < 0 || !ptx_parse_statements(text, rewriter->arena, &rewriter->next))
        abort();
    free(text);
}

void rewriter_guard_last(struct rewriter *rewriter, const char *guard)
{
    rewriter->next.items[rewriter->next.count - 1].guard = guard;
}

const char *rewriter_register(struct rewriter *rewriter, uint32_t bits)
{
    struct arena *arena = rewriter->arena;
    const char *name = arena_printf(arena, "%%gputune%zu", rewriter->name_count++);
    *ARENA_PUSH(arena, rewriter->declarations.items, rewriter->declarations.count) = (struct statement){
        STATEMENT_DIRECTIVE, .text = bits == 1 ? arena_printf(arena, ".reg .pred %s", name)
                                               : arena_printf(arena, ".reg .b%u %s", bits, name)};
    return name;
}

const char *rewriter_label(struct rewriter *rewriter)
{
    return arena_printf(rewriter->arena, "$gputune%zu", rewriter->name_count++);
}

void rewriter_commit(struct rewriter *rewriter)
{
    struct statements body = rewriter->declarations;
    for (size_t i = 0; i < rewriter->next.count; i++)
        *ARENA_PUSH(rewriter->arena, body.items, body.count) = rewriter->next.items[i];
    *rewriter_body(rewriter) = body;
    rewriter->declarations = rewriter->next = (struct statements){0};
}

void rewriter_unset(struct rewriter *rewriter, const char *names)
{
    struct texts *settings = &rewriter->kernel.entry->settings, kept = {0};
    for (size_t i = 0; i < settings->count; i++)
        if (!opcode_is(settings->items[i], names))
            texts_add(&kept, rewriter->arena, settings->items[i]);
    *settings = kept;
}

void rewriter_set(struct rewriter *rewriter, const char *name, int32_t value)
{
    rewriter_unset(rewriter, name);
    texts_add(&rewriter->kernel.entry->settings, rewriter->arena,
              arena_printf(rewriter->arena, "%s %d", name, value));
}

void rewriter_bound_block(struct rewriter *rewriter)
{
    const int64_t *block = rewriter->block;
    rewriter_unset(rewriter, ".maxntid .reqntid");
    texts_add(&rewriter->kernel.entry->settings, rewriter->arena,
              arena_printf(rewriter->arena, ".reqntid %" PRId64 ", %" PRId64 ", %" PRId64, block[0], block[1],
                           block[2]));
}

void rewriter_require_grid(struct rewriter *rewriter)
{
    for (int axis = 0; axis < 3; axis++)
        rewriter->conditions.grid[axis] = (uint32_t)rewriter->rewriting->grid[axis];
}

void rewriter_require_sizes(struct rewriter *rewriter)
{
    rewriter_require_grid(rewriter);
    rewriter->knows_sizes = true;
}

void rewriter_note(struct rewriter *rewriter, const char *change, const char *advice)
{
    texts_add(&rewriter->conditions.changes, rewriter->arena, change);
    texts_add(&rewriter->conditions.advice, rewriter->arena, advice);
}

bool rewriter_find_load(const struct rewriter *rewriter, const struct statement *statement,
                        struct argument_load *load)
{
    struct address address;
    if (!statement_is(statement, "ld.param", 2) || !ptx_is_name(statement->operands.items[0]) ||
        !ptx_read_address(statement->operands.items[1], rewriter->arena, &address))
        return false;
    const size_t index = texts_find(&rewriter->kernel.entry->parameters, address.base);
    const struct ptx_type type = opcode_type(statement->text, 0);
    if (index >= MIN(rewriter->kernel.entry->parameters.count, rewriter->rewriting->argument_count) ||
        type.bits < 8)
        return false;
    const struct known_argument *argument = &rewriter->rewriting->arguments[index];
    *load = (struct argument_load){
        argument,
        NULL,
        {.argument = (uint32_t)index, .offset = (uint32_t)address.offset, .bytes = type.bits / 8},
        type};
    for (size_t i = 0; type.bits == 64 && i < argument->pointer_count; i++)
        if (argument->pointers[i].offset == address.offset)
            load->pointer = &argument->pointers[i];
    return address.offset >= 0 && (size_t)address.offset + load->place.bytes <= argument->size;
}

const char *argument_load_name(const struct argument_load *load, struct arena *arena)
{
    if (load->place.bytes == load->argument->size)
        return arena_printf(arena, "argument %u", load->place.argument + 1);
    return arena_printf(arena, "argument %u at byte %u", load->place.argument + 1, load->place.offset);
}
