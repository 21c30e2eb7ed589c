#include "cli/command.h"
#include "report/records.h"

static const char *const options[] = {"json", "help", NULL};

static bool run(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    struct texts names = builtin_names(arena);
    json_t *spaces = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const char *summary = builtin_summary(arena, names.items[i]);
        json_array_append_new(spaces, json_pack("{s:s, s:s}", "name", names.items[i], "summary", summary));
        if (!invocation->options.json)
            style_paragraph(&invocation->style, &invocation->out, invocation->style.bold,
                            arena_printf(arena, "%-13s", names.items[i]), summary);
    }
    if (invocation->options.json)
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
    .options = options,
    .run = run,
};
