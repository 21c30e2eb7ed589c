#include "rewrite/conditions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAD "// gputune "

static const char *const kind_names[CONDITION_KIND_COUNT] = {"value", "aligned", "read", "written"};

void conditions_add(struct conditions *conditions, struct condition condition, struct arena *arena)
{
    for (size_t i = 0; i < conditions->count; i++)
        if (!memcmp(&conditions->items[i], &condition, sizeof condition))
            return;
    *ARENA_PUSH(arena, conditions->items, conditions->count) = condition;
}

bool conditions_have(const struct conditions *conditions, enum condition_kind kind)
{
    for (size_t i = 0; i < conditions->count; i++)
        if (conditions->items[i].kind == kind)
            return true;
    return false;
}

static void write_texts(const char *key, const struct texts *texts, struct buf *out)
{
    for (size_t i = 0; i < texts->count; i++)
        buf_printf(out, LEAD "%s %s\n", key, texts->items[i]);
}

void conditions_write(const struct conditions *conditions, struct buf *out)
{
    const uint32_t *block = conditions->block, *grid = conditions->grid;
    buf_printf(out, LEAD "launch %u %u %u %u %u %u %u %u %d\n", block[0], block[1], block[2], grid[0],
               grid[1], grid[2], conditions->new_block, conditions->new_grid, conditions->carveout);
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *condition = &conditions->items[i];
        buf_printf(out, LEAD "%s %u %u %u %" PRIu64 "\n", kind_names[condition->kind], condition->argument,
                   condition->offset, condition->bytes, condition->value);
    }
    write_texts("variable", &conditions->variables, out);
    write_texts("change", &conditions->changes, out);
    write_texts("advice", &conditions->advice, out);
}

static uint32_t next_number(char **rest)
{
    return (uint32_t)strtoul(*rest, rest, 10);
}

static bool read_launch(char *rest, struct conditions *conditions)
{
    for (int i = 0; i < 6; i++)
        (i < 3 ? conditions->block : conditions->grid)[i % 3] = next_number(&rest);
    conditions->new_block = next_number(&rest);
    conditions->new_grid = next_number(&rest);
    conditions->carveout = (int32_t)strtol(rest, &rest, 10);
    return !*rest;
}

static bool read_condition(const char *key, char *rest, struct arena *arena, struct conditions *conditions)
{
    struct condition *condition = ARENA_PUSH(arena, conditions->items, conditions->count);
    while (condition->kind < CONDITION_KIND_COUNT && !text_equal(key, kind_names[condition->kind]))
        condition->kind++;
    condition->argument = next_number(&rest);
    condition->offset = next_number(&rest);
    condition->bytes = next_number(&rest);
    condition->value = strtoull(rest, &rest, 10);
    return condition->kind < CONDITION_KIND_COUNT && condition->bytes <= sizeof condition->value && !*rest &&
           (condition->kind != CONDITION_ALIGNED || condition->value);
}

static bool read_line(char *rest, struct arena *arena, struct conditions *conditions)
{
    const char *key = strsep(&rest, " ");
    if (!rest)
        return false;
    if (text_equal(key, "launch"))
        return read_launch(rest, conditions);
    if (text_equal(key, "variable"))
        texts_add(&conditions->variables, arena, rest);
    else if (text_equal(key, "change"))
        texts_add(&conditions->changes, arena, rest);
    else if (text_equal(key, "advice"))
        texts_add(&conditions->advice, arena, rest);
    else
        return read_condition(key, rest, arena, conditions);
    return true;
}

bool conditions_read(const char *text, struct arena *arena, struct conditions *conditions)
{
    *conditions = (struct conditions){0};
    while (text_starts(text, LEAD)) {
        const size_t length = strcspn(text, "\n");
        if (!read_line(arena_copy(arena, text + strlen(LEAD), length - strlen(LEAD)), arena, conditions))
            return false;
        text += length + (text[length] != '\0');
    }
    return conditions->block[0] != 0;
}
