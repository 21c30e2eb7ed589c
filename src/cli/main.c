#include "base/file.h"
#include "base/handover.h"
#include "base/supervisor.h"
#include "base/version.h"
#include "cli/command.h"
#include "compile/compiler.h"
#include "worker/worker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_BY_SIGNAL = 128 };

/* A bare word that is nearly a command, and is no space, was meant as that command. */
static bool check_not_mistyped(const char *word, struct error *err)
{
    struct spelling spelling = {.typed = word};
    for (const struct command *const *command = commands; *command; command++)
        spelling_offer(&spelling, (*command)->name);
    if (word[0] == '-' || builtin_path(word) || file_exists(word) || spelling.distance > 1)
        return true;
    error_write(err, ERROR_INPUT, "no command %s", word);
    return spelling_suggest(&spelling, err);
}

static bool check_operands(const struct command *command, const struct arguments *arguments,
                           struct error *err)
{
    const struct texts *operands = &arguments->operands;
    if (arguments->has_command && !strstr(command->operands, "--"))
        return error_set(err, ERROR_INPUT, "gputune %s takes nothing after --", command->name);
    if (operands->count > command->most_operands)
        return error_set(err, ERROR_INPUT, "unexpected %s", operands->items[command->most_operands]);
    if (operands->count < command->least_operands)
        return error_set(err, ERROR_INPUT, "gputune %s needs %s", command->name, command->operands);
    return true;
}

static bool run_command(struct invocation *invocation, const struct command *command, char **words,
                        bool wants_help)
{
    struct arguments *arguments = &invocation->arguments;
    void *options = arena_new(&invocation->arena, 1, command->options.struct_size);
    bool parsed =
        arguments_parse(arguments, &command->options, options, words, &invocation->arena, invocation->err);
    if (parsed && (wants_help || arguments_have(arguments, "help"))) {
        help_command(command, &invocation->style, &invocation->out);
        return true;
    }
    if (!parsed || !check_operands(command, arguments, invocation->err))
        return !invocation->err->hint[0] &&
               error_hint(invocation->err, "see gputune %s --help", command->name);
    return command->run(invocation, options);
}

static bool dispatch(struct invocation *invocation, char **words)
{
    if (!words[0]) {
        help_overview(&invocation->style, &invocation->out);
        return error_set(invocation->err, ERROR_INPUT, "name a space or a command");
    }
    if (text_equal(words[0], "--version")) {
        buf_puts(&invocation->out, "gputune " VERSION "\n");
        return true;
    }
    if (text_equal(words[0], "help") || text_equal(words[0], "--help") || text_equal(words[0], "-h")) {
        const struct command *topic = words[1] ? command_find(words[1]) : NULL;
        if (topic)
            return run_command(invocation, topic, words + 2, true);
        help_overview(&invocation->style, &invocation->out);
        return true;
    }
    const struct command *command = command_find(words[0]);
    if (command)
        return run_command(invocation, command, words + 1, false);
    return check_not_mistyped(words[0], invocation->err) &&
           run_command(invocation, &command_tune, words, false);
}

/* The helper is this very binary. Started by its link in /proc, it stays so even if the file is replaced
 * meanwhile. */
static bool set_up_context(struct context *context, struct arena *arena, struct error *err)
{
    context->helper_path = "/proc/self/exe";
    context->helper_folder = path_folder(arena, path_absolute(arena, context->helper_path));
    return context_use_default_cache(context, arena, err);
}

static int exit_status(const struct context *context, const struct error *err)
{
    invocation_note("error: ", err->message);
    if (err->hint[0])
        invocation_note("hint: ", err->hint);
    return err->kind == ERROR_INTERRUPTED ? EXIT_BY_SIGNAL + context->cancellation : (int)err->kind;
}

int main(int count, char **arguments)
{
    handover_ignore_size_signal();
    if (count == 2 && text_equal(arguments[1], COMPILER_ROLE)) {
        compiler_serve();
        _exit(EXIT_SUCCESS);
    }
    if (count == 2 && text_equal(arguments[1], WORKER_ROLE)) {
        worker_serve();
        _exit(EXIT_SUCCESS);
    }
    if (count == 2 && text_equal(arguments[1], SUPERVISOR_ROLE)) {
        supervisor_serve();
        _exit(EXIT_SUCCESS);
    }
    struct error err = {0}, output_err = {0};
    struct invocation invocation = {.commands = commands, .style = style_for(STDOUT_FILENO), .err = &err};
    bool ok =
        set_up_context(&invocation.context, &invocation.arena, &err) && dispatch(&invocation, arguments + 1);
    invocation.err = ok ? &err : &output_err;
    ok = invocation_flush(&invocation) && ok;
    arena_free(&invocation.arena);
    return ok ? EXIT_SUCCESS : exit_status(&invocation.context, &err);
}
