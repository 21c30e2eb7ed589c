#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "cli/command.h"
#include "compile/compiler.h"
#include "worker/worker.h"

#include <signal.h>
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

static bool check_operands(const struct command *command, const struct options *options, struct error *err)
{
    size_t count = options->operands.count;
    if (options->has_command && !strstr(command->operands, "--"))
        error_write(err, ERROR_INPUT, "gputune %s takes nothing after --", command->name);
    else if (options->devices.count != 1 && !command->takes_several_devices)
        error_write(err, ERROR_INPUT, "gputune %s takes one --device", command->name);
    else if (count > command->most_operands)
        error_write(err, ERROR_INPUT, "unexpected %s", options->operands.items[command->most_operands]);
    else if (count < command->least_operands)
        error_write(err, ERROR_INPUT, "gputune %s needs %s", command->name, command->operands);
    else
        return true;
    return false;
}

static bool dispatch(struct invocation *invocation, char **arguments)
{
    bool wants_help = *arguments && (text_equal(*arguments, "help") || text_equal(*arguments, "--help") ||
                                     text_equal(*arguments, "-h"));
    const struct command *command = arguments[wants_help] ? command_find(arguments[wants_help]) : NULL;
    if (*arguments && text_equal(*arguments, "--version")) {
        buf_puts(&invocation->out, "gputune " VERSION "\n");
        return true;
    }
    if (!*arguments || (wants_help && !command)) {
        help_overview(&invocation->style, &invocation->out);
        return wants_help || error_set(invocation->err, ERROR_INPUT, "name a space or a command");
    }
    if (!command && !check_not_mistyped(*arguments, invocation->err))
        return false;
    arguments += wants_help + (command != NULL);
    command = command ? command : &command_tune;
    struct options *options = &invocation->options;
    bool parsed = options_parse(options, command->options, arguments, &invocation->arena, invocation->err);
    if (parsed && (wants_help || options->help)) {
        help_command(command, &invocation->style, &invocation->out);
        return true;
    }
    if (!parsed || !check_operands(command, options, invocation->err))
        return error_hint(invocation->err, "see gputune %s --help", command->name);
    return command->run(invocation);
}

static int exit_status(const struct error *err)
{
    invocation_note("error: ", err->message);
    if (err->hint[0])
        invocation_note("hint: ", err->hint);
    return err->kind == ERROR_INTERRUPTED ? EXIT_BY_SIGNAL + interrupt_signal() : (int)err->kind;
}

int main(int count, char **arguments)
{
    /* A write past the file size limit is then an ordinary error. */
    signal(SIGXFSZ, SIG_IGN);
    if (count == 2 && text_equal(arguments[1], COMPILER_ROLE)) {
        compiler_serve();
        _exit(EXIT_SUCCESS);
    }
    if (count == 2 && text_equal(arguments[1], WORKER_ROLE)) {
        worker_serve();
        _exit(EXIT_SUCCESS);
    }
    struct error err = {0}, output_err = {0};
    struct invocation invocation = {.style = style_for(STDOUT_FILENO), .err = &err};
    bool ok = dispatch(&invocation, arguments + 1);
    invocation.err = ok ? &err : &output_err;
    ok = invocation_flush(&invocation) && ok;
    arena_free(&invocation.arena);
    return ok ? EXIT_SUCCESS : exit_status(&err);
}
