/* Shell completion, written from the tables of commands and options. */
#include "cli/command.h"

#include <string.h>

static const char *const options[] = {"help", NULL};

/* The words that an option takes, where there is a list of them; otherwise empty. */
static const char *choices_of(const struct option_row *row, struct arena *arena)
{
    struct texts words = {0};
    if (row->add_choices)
        row->add_choices(&words, arena);
    return texts_join(&words, arena, " ");
}

static bool takes_path(const struct option_row *row)
{
    return row->argument && (text_equal(row->argument, "FILE") || text_equal(row->argument, "FOLDER"));
}

static const char *operand_words(const struct command *command, struct arena *arena)
{
    struct texts builtins = builtin_names(arena);
    return command == &command_completion ? "bash zsh"
           : strstr(command->operands, "SPACE") || command == &command_init
               ? texts_join(&builtins, arena, " ")
               : "";
}

static void write_bash_command(const struct command *command, struct arena *arena, struct buf *out)
{
    buf_printf(out, "    %s)\n        words='%s'\n        flags='",
               command == &command_tune ? "*" : command->name, operand_words(command, arena));
    for (const char *const *name = command->options; *name; name++)
        buf_printf(out, "--%s ", *name);
    buf_puts(out, "'\n        case $previous in\n");
    for (const char *const *name = command->options; *name; name++) {
        const struct option_row *row = option_find(*name);
        if (row->argument)
            buf_printf(out, "        --%s%s) words='%s' files=%s ;;\n", row->name,
                       row->letter ? arena_printf(arena, " | -%c", row->letter) : "", choices_of(row, arena),
                       takes_path(row) ? "yes" : "");
    }
    buf_puts(out, "        esac\n        ;;\n");
}

static void write_bash(struct arena *arena, struct buf *out)
{
    struct texts names = {0};
    buf_puts(out,
             "# bash completion for gputune\n_gputune() {\n    local typed=${COMP_WORDS[COMP_CWORD]} "
             "previous=${COMP_WORDS[COMP_CWORD - 1]} words flags files=yes\n    case ${COMP_WORDS[1]} in\n");
    for (const struct command *const *command = commands; *command; command++) {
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
    for (; *text; text++)
        buf_printf(&out, *text == '\'' ? "'\\%c'" : strchr("[]:", *text) ? "\\%c" : "%c", *text);
    return buf_finish(&out, arena);
}

static void write_zsh_command(const struct command *command, struct arena *arena, struct buf *out)
{
    buf_printf(out, "%s)\n    _arguments -S \\\n", command->name);
    for (const char *const *name = command->options; *name; name++) {
        const struct option_row *row = option_find(*name);
        const char *choices = choices_of(row, arena), *action = takes_path(row) ? "_files"
                                                                : choices[0]
                                                                    ? arena_printf(arena, "(%s)", choices)
                                                                    : " ";
        const char *rest =
            arena_printf(arena, "[%s]%s", zsh_text(row->help, arena),
                         row->argument ? arena_printf(arena, ":%s:%s", row->argument, action) : "");
        buf_printf(out, "        '*--%s%s' \\\n", row->name, rest);
        if (row->letter)
            buf_printf(out, "        '-%c%s' \\\n", row->letter, rest);
    }
    buf_printf(out, "        '*: :{compadd %s; _files}'\n    ;;\n", operand_words(command, arena));
}

static void write_zsh(struct arena *arena, struct buf *out)
{
    buf_puts(out, "#compdef gputune\nlocal command=tune\nlocal -a subcommands=(\n");
    for (const struct command *const *command = commands; *command; command++)
        buf_printf(out, "    '%s:%s'\n", (*command)->name, zsh_text((*command)->summary, arena));
    buf_puts(out, ")\nif ((CURRENT == 2)); then\n    _describe command subcommands\nelif [[ -n "
                  "${(M)subcommands:#${words[2]}:*} ]]; then\n"
                  "    command=$words[2]\n    shift words\n    ((CURRENT--))\nfi\ncase $command in\n");
    for (const struct command *const *command = commands; *command; command++)
        write_zsh_command(*command, arena, out);
    buf_puts(out, "esac\n");
}

static bool run(struct invocation *invocation)
{
    const char *shell = invocation->options.operands.items[0];
    if (!text_equal(shell, "bash") && !text_equal(shell, "zsh"))
        return error_set(invocation->err, ERROR_INPUT,
                         "there is completion for bash and zsh, and none for %s", shell);
    (text_equal(shell, "bash") ? write_bash : write_zsh)(&invocation->arena, &invocation->out);
    return true;
}

const struct command command_completion = {
    .name = "completion",
    .operands = "bash|zsh",
    .summary = "print the completion script for a shell",
    .details = "make install puts these where the shells look for them.\n\nsource <(gputune completion bash)",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
