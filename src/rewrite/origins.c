#include "rewrite/origins.h"

enum { PASS_LIMIT = 32 };

/* Zero-initialised, nothing has been written yet. Its members only ever grow. */
struct origin {
    uint64_t pointers; /* that the value is computed from, in any way */
    bool is_doubtful;  /* it may be something other than one of those plus an offset */
    bool is_loaded; /* it may be a 64-bit word from elsewhere, unscaled, and so another address or the way to
                       one */
};

static const struct origin unknown = {0, true, false};

static struct origin of_operand(const struct origins *origins, const char *operand)
{
    const struct ptx_register *known = registers_find(&origins->registers, operand);
    return known && known->writes ? origins->items[known->index] : unknown;
}

static struct origin of_argument(struct origins *origins, const struct argument_load *load)
{
    size_t index = 0;
    while (index < origins->pointer_count && origins->pointers[index].pointer != load->pointer)
        index++;
    if (index == TRACED_POINTER_LIMIT)
        return unknown;
    if (index == origins->pointer_count)
        origins->pointers[origins->pointer_count++] = *load;
    return (struct origin){UINT64_C(1) << index, false, false};
}

/* Whether the first is a pointer, and the second a plain number that cannot lead into another allocation. */
static bool is_offset_pointer(const struct origins *origins, const char *pointer, const char *offset)
{
    const struct origin added = of_operand(origins, offset);
    return !of_operand(origins, pointer).is_doubtful && !added.pointers && !added.is_loaded;
}

static bool is_doubtful(const struct origins *origins, const struct statement *statement)
{
    const char *const *operands = statement->operands.items;
    const struct ptx_type type = opcode_type(statement->text, 0);
    const bool is_wide_sum = statement_is(statement, "mad.wide", 4) && type.bits == 32;
    if (!type_is_integer(type) || (type.bits != 64 && !is_wide_sum))
        return true;
    if (statement_is(statement, "mov cvta.to.global cvta.global", 2))
        return of_operand(origins, operands[1]).is_doubtful;
    if (is_wide_sum || statement_is(statement, "mad.lo", 4))
        return of_operand(origins, operands[3]).is_doubtful || of_operand(origins, operands[1]).pointers ||
               of_operand(origins, operands[2]).pointers;
    if (statement_is(statement, "add", 3))
        return !is_offset_pointer(origins, operands[1], operands[2]) &&
               !is_offset_pointer(origins, operands[2], operands[1]);
    if (statement_is(statement, "sub", 3))
        return !is_offset_pointer(origins, operands[1], operands[2]);
    if (statement_is(statement, "selp", 4))
        return of_operand(origins, operands[1]).is_doubtful || of_operand(origins, operands[2]).is_doubtful;
    return true;
}

static struct origin of_result(struct origins *origins, const struct statement *statement,
                               struct arena *scratch)
{
    struct argument_load load;
    if (rewriter_find_load(origins->rewriter, statement, &load) && load.pointer)
        return of_argument(origins, &load);
    if (statement_is(statement, "cvta.local cvta.shared", 2))
        return (struct origin){ORIGIN_ON_CHIP, false, false};
    if (effect_of(statement) != EFFECT_ARITHMETIC)
        return (struct origin){0, true, true};
    struct origin result = {0, is_doubtful(origins, statement), false};
    const struct texts names = names_read(statement, scratch);
    for (size_t i = 0; !opcode_is(statement->text, "setp") && i < names.count; i++) {
        result.pointers |= of_operand(origins, names.items[i]).pointers;
        result.is_loaded |=
            of_operand(origins, names.items[i]).is_loaded && !opcode_is(statement->text, "mul mad shl");
    }
    return result;
}

/* Says whether anything changed. */
static bool take_in(struct origins *origins, const struct statement *statement)
{
    struct arena scratch = {0};
    bool has_changed = false;
    const struct origin result = of_result(origins, statement, &scratch);
    const struct texts names = names_written(statement, &scratch);
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *written = registers_find(&origins->registers, names.items[i]);
        if (!written)
            continue;
        struct origin *own = &origins->items[written->index];
        const struct origin joined = {own->pointers | result.pointers,
                                      own->is_doubtful || result.is_doubtful || written->bits != 64,
                                      own->is_loaded || (result.is_loaded && written->bits == 64)};
        has_changed |= joined.pointers != own->pointers || joined.is_doubtful != own->is_doubtful ||
                       joined.is_loaded != own->is_loaded;
        *own = joined;
    }
    arena_free(&scratch);
    return has_changed;
}

void origins_find(struct origins *origins, const struct rewriter *rewriter)
{
    const struct statements *body = rewriter_body(rewriter);
    *origins = (struct origins){.rewriter = rewriter, .registers = registers_of(body, rewriter->arena)};
    origins->items = arena_new(rewriter->arena, origins->registers.count, sizeof *origins->items);
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < PASS_LIMIT; pass++) {
        has_changed = false;
        for (size_t i = 0; i < body->count; i++)
            has_changed |= take_in(origins, &body->items[i]);
    }
    for (size_t i = 0; has_changed && i < origins->registers.count; i++)
        origins->items[i] = unknown;
}

void origins_free(struct origins *origins)
{
    registers_free(&origins->registers);
}

uint64_t origins_of_access(const struct origins *origins, const struct statement *statement)
{
    const char *operand = address_operand(statement);
    struct address address;
    if (has_modifier(statement->text, "local shared param"))
        return ORIGIN_ON_CHIP;
    if (!operand || !ptx_read_address(operand, origins->rewriter->arena, &address))
        return 0;
    const struct origin origin = of_operand(origins, address.base);
    return origin.is_doubtful ? 0 : origin.pointers;
}
