#include "cli/command.h"
#include "report/records.h"

struct list_options {
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct list_options, member)

static const struct option_row rows[] = {
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool run(struct invocation *invocation, void *parsed)
{
    const struct list_options *options = parsed;
    struct arena *arena = &invocation->arena;
    struct texts names = builtin_names(arena);
    json_t *spaces = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const char *summary = builtin_summary(arena, names.items[i]);
        json_array_append_new(spaces, json_pack("{s:s, s:s}", "name", names.items[i], "summary", summary));
        if (!options->json)
            style_paragraph(&invocation->style, &invocation->out, invocation->style.bold,
                            arena_printf(arena, "%-13s", names.items[i]), summary);
    }
    if (options->json)
        records_print(json_pack("{s:O}", "spaces", spaces), &invocation->out);
    json_decref(spaces);
    return true;
}

const struct command command_list = {
    .name = "list",
    .operands = "",
    .summary = "list the built-in spaces",
    .details = "Lists the spaces that are built in. gputune NAME tunes one, and gputune init NAME copies it "
               "out to edit.",
    .options = {rows, COUNT_OF(rows), sizeof(struct list_options)},
    .run = run,
};
