#include "space/automatic.h"

#include <string.h>

struct axis automatic_values(const struct rewrite *rewrite, struct arena *arena)
{
    struct value *values = arena_new(arena, REWRITE_VALUE_LIMIT + 1, sizeof *values);
    size_t count = 0;
    if (rewrite->words[0]) {
        for (; count < REWRITE_VALUE_LIMIT && rewrite->words[count]; count++)
            values[count] = value_word(rewrite->words[count]);
    } else if (rewrite->numbers[0]) {
        for (count = 1; count <= REWRITE_VALUE_LIMIT && rewrite->numbers[count - 1]; count++)
            values[count] = value_integer(rewrite->numbers[count - 1]);
    } else {
        values[count++] = value_bool(false);
        values[count++] = value_bool(true);
    }
    return (struct axis){values, rewrite->changes_rounding ? 1 : count};
}

int32_t automatic_choice(const struct rewrite *rewrite, struct value value)
{
    for (int32_t i = 0; value.kind == VALUE_WORD && i < REWRITE_VALUE_LIMIT && rewrite->words[i]; i++)
        if (text_equal(rewrite->words[i], value.word))
            return i;
    const bool is_whole = value.kind == VALUE_INTEGER || value.kind == VALUE_BOOL;
    if (is_whole && value.integer >= 0 && value.integer <= (rewrite->words[0] ? 0 : MAX(rewrite->most, 1)))
        return (int32_t)value.integer;
    return -1;
}

uint64_t automatic_parameters(const struct spec *spec)
{
    uint64_t parameters = 0;
    for (size_t i = 0; spec->automatic.is_on && rewrites[i]; i++)
        parameters |= UINT64_C(1) << spec->automatic.parameters[i];
    return parameters;
}

static bool refuse_value(const struct rewrite *rewrite, struct value value, const char *place,
                         struct error *err)
{
    struct arena arena = {0};
    struct texts words = {0};
    for (size_t i = 0; i < REWRITE_VALUE_LIMIT && rewrite->words[i]; i++)
        texts_add(&words, &arena, rewrite->words[i]);
    const char *allowed =
        rewrite->most ? arena_printf(&arena, "from 0 to %d", rewrite->most) : "false or true";
    error_write(err, ERROR_INPUT, "%s: %s is %s%s, and not %s", place, rewrite->parameter,
                words.count ? "one of " : "", words.count ? texts_join(&words, &arena, ", ") : allowed,
                value_format(&arena, value));
    arena_free(&arena);
    return false;
}

bool automatic_check_values(const struct spec *spec, const char *place, struct error *err)
{
    for (size_t i = 0; spec->automatic.is_on && rewrites[i]; i++) {
        const struct parameter *parameter = &spec->parameters[spec->automatic.parameters[i]];
        for (size_t k = 0; k < parameter->chosen.count; k++)
            if (automatic_choice(rewrites[i], parameter->chosen.values[k]) < 0)
                return refuse_value(rewrites[i], parameter->chosen.values[k],
                                    place ? place : parameter->place, err);
    }
    return true;
}

static struct known_argument know_argument(const struct argument *argument, const struct workload *workload,
                                           struct arena *arena)
{
    char *is_fixed = memset(arena_new(arena, argument->size, 1), true, argument->size);
    struct known_argument known = {argument->bytes, is_fixed, .size = argument->size};
    for (size_t i = 0; i < argument->handle_count; i++)
        memset(is_fixed + argument->handles[i].offset, false, sizeof(uint64_t));
    for (size_t i = 0; i < argument->map_count; i++)
        memset(is_fixed + argument->maps[i].offset, false,
               argument->maps[i].is_in_memory ? sizeof(uint64_t) : TENSOR_MAP_BYTES);
    for (size_t i = 0; i < argument->pointer_count; i++) {
        const struct pointer *pointer = &argument->pointers[i];
        const struct buffer *buffer = &workload->buffers[pointer->buffer];
        const uint64_t bits = buffer->address | pointer->into | buffer->align | BUFFER_ALIGNMENT;
        memset(is_fixed + pointer->offset, false, sizeof(uint64_t));
        *ARENA_PUSH(arena, known.pointers, known.pointer_count) =
            (struct known_pointer){pointer->offset, (uint32_t)(bits & -bits), pointer->buffer, pointer->into};
    }
    return known;
}

bool automatic_rewrites(const struct spec *spec, const struct value *values)
{
    for (size_t i = 0; spec->automatic.is_on && rewrites[i]; i++)
        if (automatic_choice(rewrites[i], values[spec->automatic.parameters[i]]))
            return true;
    return false;
}

const struct rewriting *automatic_rewriting(const struct spec *spec, const struct value *values,
                                            const struct step *step, const struct workload *workload,
                                            struct arena *arena)
{
    const struct launch *launch = &step->launch;
    struct rewriting rewriting = {.shared_bytes = launch->shared_bytes,
                                  .is_coupled = launch->cooperative || launch->cluster[0] != 1 ||
                                                launch->cluster[1] != 1 || launch->cluster[2] != 1,
                                  .arguments = spec->automatic.in_program,
                                  .argument_count = step->argument_count,
                                  .variables = spec->steps.count > 1 ? VARIABLES_FORBIDDEN : VARIABLES_OWN};
    if (!automatic_rewrites(spec, values))
        return NULL;
    for (size_t i = 0; rewrites[i]; i++)
        rewriting.choices[i] = automatic_choice(rewrites[i], values[spec->automatic.parameters[i]]);
    memcpy(rewriting.block, launch->block, sizeof rewriting.block);
    memcpy(rewriting.grid, launch->grid, sizeof rewriting.grid);
    if (rewriting.arguments) {
        rewriting.variables = VARIABLES_BY_ADDRESS;
    } else {
        rewriting.arguments = arena_new(arena, step->argument_count, sizeof *rewriting.arguments);
        for (size_t i = 0; i < step->argument_count; i++)
            rewriting.arguments[i] = know_argument(&step->arguments[i], workload, arena);
    }
    return arena_copy(arena, &rewriting, sizeof rewriting);
}
