/* The table of commands, and the help that is written from it. */
#include "cli/command.h"

const struct command *const commands[] = {
    &command_tune,
    &command_optimize,
    &command_run,
    &command_export,
    &command_explain,
    &command_compare,
    &command_report,
    &command_jit,
    &command_check,
    &command_init,
    &command_capture,
    &command_list,
    &command_show,
    &command_devices,
    &command_import,
    &command_replay,
    &command_completion,
    &command_manpage,
    NULL,
};

const struct command *command_find(const char *name)
{
    const struct command *const *command = commands;
    while (*command && !text_equal((*command)->name, name))
        command++;
    return *command;
}

void help_overview(const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    style_paragraph(style, out, "", "",
                    "gputune finds the fastest correct variant of a CUDA kernel for your GPU.");
    buf_printf(out, "\n%sUsage%s\n  gputune SPACE [options]\n  gputune COMMAND [options]\n\n", style->bold,
               style->plain);
    style_paragraph(style, out, "", "",
                    "SPACE is a built-in's name or a space file. With no command, gputune tunes it.");
    buf_printf(out, "\n%sCommands%s\n", style->bold, style->plain);
    for (const struct command *const *command = commands; *command; command++)
        style_paragraph(style, out, "", arena_printf(&arena, "  %-12s", (*command)->name),
                        (*command)->summary);
    buf_printf(out,
               "\n%sTo start%s\n  gputune repack --device 0\n  gputune export repack -o repack_tuned.h\n  "
               "gputune init kernel.cu\n\n",
               style->bold, style->plain);
    style_paragraph(style, out, "", "",
                    "gputune COMMAND --help gives a command's options, and gputune --version the version.");
    arena_free(&arena);
}

void help_command(const struct command *command, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    style_paragraph(style, out, style->bold, "Usage  ",
                    arena_printf(&arena, "gputune %s [options] %s", command->name, command->operands));
    buf_puts(out, "\n");
    style_paragraph(style, out, "", "", command->details);
    buf_printf(out, "\n%sOptions%s\n", style->bold, style->plain);
    for (size_t i = 0; i < command->options.count; i++) {
        const struct option_row *row = &command->options.rows[i];
        style_paragraph(style, out, "", arena_printf(&arena, "  %-24s", option_usage(row, &arena)),
                        option_meaning(row, &arena));
    }
    arena_free(&arena);
}
