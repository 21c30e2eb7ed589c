#include "optimize/commands.h"

#include "base/file.h"

#include <string.h>

enum { WAIT_MILLISECONDS = 20, EXCERPT_LIMIT = 300 };

bool command_await(const struct context *context, const struct tracker *tracker, struct child *supervisor,
                   struct ending *ending, struct error *err)
{
    while (!supervisor_has_ended(supervisor, WAIT_MILLISECONDS)) {
        if (!context_check(context, err)) {
            supervisor_stop(supervisor);
            return false;
        }
        if (tracker)
            tracker_report(tracker);
    }
    return supervisor_finish(supervisor, ending, err);
}

const char *log_excerpt(const char *log, const char *folder, struct arena *arena)
{
    struct buf text = {0};
    const char *chosen = "";
    char *rest = NULL;
    if (file_read(log, COMMAND_OUTPUT_LIMIT, &text, &(struct error){0}) && text.size) {
        for (char *line = strtok_r(text.data, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
            bool is_error = text_contains_any(line, "error: error( ***") || strstr(line, "error ") ||
                            strstr(line, "Error");
            chosen = line;
            if (is_error)
                break;
        }
    }
    const char *own = strstr(chosen, folder), *after = own ? own + strlen(folder) : chosen;
    char excerpt[EXCERPT_LIMIT];
    text_copy(excerpt, sizeof excerpt,
              arena_printf(arena, "%.*s%s%s", own ? (int)(own - chosen) : 0, chosen, own ? "." : "", after));
    buf_free(&text);
    return text_trim(arena, excerpt, strlen(excerpt));
}
