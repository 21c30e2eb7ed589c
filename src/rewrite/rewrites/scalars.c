/* Scalar arguments become constants. Integers and floats are chosen apart, as floats more often change. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

#include <inttypes.h>
#include <string.h>

enum { NAMED_LIMIT = 6 };

static const char *value_text(const struct argument_load *load, struct arena *arena)
{
    const uint64_t bits = load->place.value;
    const uint32_t spare_bits = 64 - load->type.bits;
    float single = 0;
    double real = 0;
    if (load->type.kind != 'f')
        return arena_printf(arena, "%" PRId64, (int64_t)(bits << spare_bits) >> spare_bits);
    memcpy(&single, &bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return arena_printf(arena, "%g", spare_bits ? single : real);
}

/* A load may fill a wider register than its type. */
static bool replace_load(struct rewriter *rewriter, const struct registers *registers,
                         const struct statement *statement, bool of_floats, struct texts *names)
{
    struct arena *arena = rewriter->arena;
    struct argument_load load;
    if (!rewriter_find_load(rewriter, statement, &load) || (load.type.kind == 'f') != of_floats ||
        texts_contain(&rewriter->kept_loads, statement->operands.items[1]) ||
        memchr(load.argument->is_fixed + load.place.offset, 0, load.place.bytes))
        return false;
    const struct ptx_register *written = registers_find(registers, statement->operands.items[0]);
    if (!written || !written->reads || written->bits < load.type.bits ||
        (of_floats && written->bits != load.type.bits))
        return false;
    memcpy(&load.place.value, load.argument->bytes + load.place.offset, load.place.bytes);
    uint64_t value = load.place.value;
    if (load.type.kind == 's' && value >> (load.type.bits - 1))
        value |= UINT64_MAX << (load.type.bits - 1) & UINT64_MAX >> (64 - written->bits);
    rewriter_emit(rewriter, "mov.b%u %s, 0x%" PRIx64 ";", written->bits, statement->operands.items[0], value);
    rewriter_guard_last(rewriter, statement->guard);
    conditions_add(&rewriter->conditions, load.place, arena);
    texts_add_once(
        names, arena,
        arena_printf(arena, "%s = %s", argument_load_name(&load, arena), value_text(&load, arena)));
    return true;
}

static void replace_loads(struct rewriter *rewriter, bool of_floats)
{
    struct arena *arena = rewriter->arena;
    const struct statements *body = rewriter_body(rewriter);
    struct registers registers = registers_of(body, arena);
    struct texts names = {0};
    for (size_t i = 0; i < body->count; i++)
        if (!replace_load(rewriter, &registers, &body->items[i], of_floats, &names))
            rewriter_keep(rewriter, body->items[i]);
    registers_free(&registers);
    rewriter_commit(rewriter);
    if (!names.count)
        return;
    rewriter->has_constants = true;
    rewriter_note(
        rewriter,
        arena_printf(arena, "%zu constant %s%s", names.count, of_floats ? "float" : "integer",
                     plural(names.count)),
        arena_printf(arena, "make %s of %s%s", of_floats ? "constants" : "constants or template arguments",
                     texts_join(&(struct texts){names.items, MIN(names.count, NAMED_LIMIT)}, arena, ", "),
                     names.count > NAMED_LIMIT ? ", and more" : ""));
}

static void apply_to_integers(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    replace_loads(rewriter, false);
}

static void apply_to_floats(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    replace_loads(rewriter, true);
}

const struct rewrite rewrite_integers = {"AUTO_INTEGERS", .uses_launch = true, .seldom_hurts = true,
                                         .apply = apply_to_integers};
const struct rewrite rewrite_floats = {"AUTO_FLOATS", .uses_launch = true, .apply = apply_to_floats};
