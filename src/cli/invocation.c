#include "cli/invocation.h"

#include <stdio.h>
#include <unistd.h>

bool invocation_flush(struct invocation *invocation)
{
    bool ok = fwrite(buf_text(&invocation->out), 1, invocation->out.size, stdout) == invocation->out.size &&
              fflush(stdout) == 0;
    buf_free(&invocation->out);
    return ok || error_errno(invocation->err, "cannot write to standard output");
}

static const char *colour_of(const struct style *style, const char *lead)
{
    if (text_starts(lead, "error"))
        return style->bad;
    return text_starts(lead, "warning") ? style->caution : style->bold;
}

void invocation_note(const char *lead, const char *text)
{
    struct style style = style_for(STDERR_FILENO);
    struct buf line = {0};
    style_paragraph(&style, &line, colour_of(&style, lead), lead, text);
    fputs(line.data, stderr);
    buf_free(&line);
}

void invocation_warn(const struct texts *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        invocation_note("warning: ", warnings->items[i]);
}

const char *invocation_operand(const struct invocation *invocation)
{
    const struct texts *operands = &invocation->arguments.operands;
    return operands->count ? operands->items[0] : NULL;
}

struct spec *invocation_spec(struct invocation *invocation, const struct texts *sets, enum spec_use use)
{
    struct spec *spec = spec_open(invocation_operand(invocation), invocation->err);
    if (!spec)
        return NULL;
    bool ok = !spec->unusable.kind || use == SPEC_TO_COUNT;
    if (!ok)
        *invocation->err = spec->unusable;
    if (spec->program && use == SPEC_OF_KERNEL) {
        error_write(invocation->err, ERROR_INPUT, "%s is a whole program's space, and this needs a kernel's",
                    spec->path);
        ok = error_hint(invocation->err, "gputune tune takes it, and check --count validates it; explain and "
                                         "jit take the program itself, after --");
    }
    for (size_t i = 0; ok && i < sets->count; i++)
        ok = spec_set(spec, sets->items[i], invocation->err);
    if (ok)
        return spec;
    spec_free(spec);
    return NULL;
}

void invocation_suggest(struct invocation *invocation, const char *command, const char *space,
                        const char *more)
{
    struct buf line = {0};
    buf_printf(&line, "gputune %s ", command);
    quote_shell(&line, space);
    buf_printf(&line, "%s%s", more[0] == '-' ? " " : "", more);
    const char *db = arguments_value(&invocation->arguments, "db");
    if (db) {
        buf_puts(&line, " --db ");
        quote_shell(&line, db);
    }
    buf_printf(&invocation->out, "\n%sNext%s      ", invocation->style.bold, invocation->style.plain);
    quote_terminal(&invocation->out, line.data);
    buf_puts(&invocation->out, "\n");
    buf_free(&line);
}

void invocation_keep_snapshot(struct invocation *invocation, const char *db, const char *kind,
                              const char *subject, json_t *details)
{
    struct error err = {0};
    struct store *store = store_open(db, STORE_WRITE, &err);
    if (!store || !store_save_snapshot(store, kind, subject, details, &err))
        invocation_note("warning: ",
                        arena_printf(&invocation->arena, "this was not stored: %s", err.message));
    store_close(store);
}
