/* Shell completion, written from the tables of commands and options. */
#include "cli/command.h"

#include <string.h>

static const struct option_row rows[] = {
    {.flag = FLAG_HELP},
};

/* The words that an option takes, where there is a list of them; otherwise empty. */
static const char *choices_of(const struct flag *flag, struct arena *arena)
{
    struct texts words = {0};
    if (flag->add_choices)
        flag->add_choices(&words, arena);
    return texts_join(&words, arena, " ");
}

static bool takes_path(const struct flag *flag)
{
    return flag->argument && (text_equal(flag->argument, "FILE") || text_equal(flag->argument, "FOLDER"));
}

static const char *operand_words(const struct command *command, struct arena *arena)
{
    if (command == &command_completion)
        return "bash zsh";
    struct texts builtins = builtin_names(arena);
    bool takes_space = strstr(command->operands, "SPACE") || command == &command_init;
    return takes_space ? texts_join(&builtins, arena, " ") : "";
}

static void write_bash_command(const struct command *command, struct arena *arena, struct buf *out)
{
    buf_printf(out, "    %s)\n        words='%s'\n        flags='",
               command == &command_tune ? "*" : command->name, operand_words(command, arena));
    for (size_t i = 0; i < command->options.count; i++)
        buf_printf(out, "--%s ", option_flag(&command->options.rows[i])->name);
    buf_puts(out, "'\n        case $previous in\n");
    for (size_t i = 0; i < command->options.count; i++) {
        const struct option_row *row = &command->options.rows[i];
        const struct flag *flag = option_flag(row);
        if (flag->argument)
            buf_printf(out, "        --%s%s) words='%s' files=%s ;;\n", flag->name,
                       flag->letter ? arena_printf(arena, " | -%c", flag->letter) : "",
                       choices_of(flag, arena), takes_path(flag) ? "yes" : "");
    }
    buf_puts(out, "        esac\n        ;;\n");
}

static void write_bash(const struct command *const *all, struct arena *arena, struct buf *out)
{
    struct texts names = {0};
    buf_puts(out,
             "# bash completion for gputune\n_gputune() {\n    local typed=${COMP_WORDS[COMP_CWORD]} "
             "previous=${COMP_WORDS[COMP_CWORD - 1]} words flags files=yes\n    case ${COMP_WORDS[1]} in\n");
    for (const struct command *const *command = all; *command; command++) {
        texts_add(&names, arena, (*command)->name);
        if (*command != &command_tune)
            write_bash_command(*command, arena, out);
    }
    write_bash_command(&command_tune, arena, out);
    buf_printf(out,
               "    esac\n    [ \"$COMP_CWORD\" != 1 ] || words='%s %s'\n    [[ $typed != -* ]] || "
               "words=$flags files=\n"
               "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\"; [ -z \"$files\" ] || "
               "compgen -f -- \"$typed\")\n}\n"
               "complete -o filenames -F _gputune gputune\n",
               texts_join(&names, arena, " "), operand_words(&command_tune, arena));
}

/* Within single quotes, in the description of an _arguments specification. */
static const char *zsh_text(const char *text, struct arena *arena)
{
    struct buf out = {0};
    for (; *text; text++) {
        if (*text == '\'')
            buf_puts(&out, "'\\''");
        else
            buf_printf(&out, strchr("[]:", *text) ? "\\%c" : "%c", *text);
    }
    return buf_finish(&out, arena);
}

static const char *zsh_action(const struct flag *flag, struct arena *arena)
{
    if (takes_path(flag))
        return "_files";
    const char *choices = choices_of(flag, arena);
    return choices[0] ? arena_printf(arena, "(%s)", choices) : " ";
}

static void write_zsh_command(const struct command *command, struct arena *arena, struct buf *out)
{
    buf_printf(out, "%s)\n    _arguments -S \\\n", command->name);
    for (size_t i = 0; i < command->options.count; i++) {
        const struct option_row *row = &command->options.rows[i];
        const struct flag *flag = option_flag(row);
        const char *action = zsh_action(flag, arena);
        const char *rest =
            arena_printf(arena, "[%s]%s", zsh_text(option_help(row), arena),
                         flag->argument ? arena_printf(arena, ":%s:%s", flag->argument, action) : "");
        buf_printf(out, "        '*--%s%s' \\\n", flag->name, rest);
        if (flag->letter)
            buf_printf(out, "        '-%c%s' \\\n", flag->letter, rest);
    }
    buf_printf(out, "        '*: :{compadd %s; _files}'\n    ;;\n", operand_words(command, arena));
}

static void write_zsh(const struct command *const *all, struct arena *arena, struct buf *out)
{
    buf_puts(out, "#compdef gputune\nlocal command=tune\nlocal -a subcommands=(\n");
    for (const struct command *const *command = all; *command; command++)
        buf_printf(out, "    '%s:%s'\n", (*command)->name, zsh_text((*command)->summary, arena));
    buf_puts(out, ")\nif ((CURRENT == 2)); then\n    _describe command subcommands\nelif [[ -n "
                  "${(M)subcommands:#${words[2]}:*} ]]; then\n"
                  "    command=$words[2]\n    shift words\n    ((CURRENT--))\nfi\ncase $command in\n");
    for (const struct command *const *command = all; *command; command++)
        write_zsh_command(*command, arena, out);
    buf_puts(out, "esac\n");
}

static bool run(struct invocation *invocation, void *parsed)
{
    (void)parsed;
    const char *shell = invocation_operand(invocation);
    if (!text_equal(shell, "bash") && !text_equal(shell, "zsh"))
        return error_set(invocation->err, ERROR_INPUT,
                         "there is completion for bash and zsh, and none for %s", shell);
    if (text_equal(shell, "bash"))
        write_bash(invocation->commands, &invocation->arena, &invocation->out);
    else
        write_zsh(invocation->commands, &invocation->arena, &invocation->out);
    return true;
}

const struct command command_completion = {
    .name = "completion",
    .operands = "bash|zsh",
    .summary = "print the completion script for a shell",
    .details = "make install puts these where the shells look for them.\n\nsource <(gputune completion bash)",
    .options = {rows, COUNT_OF(rows), 0},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
