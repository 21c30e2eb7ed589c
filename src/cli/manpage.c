/* The man page, written from the tables of commands and options. */
#include "base/version.h"
#include "cli/command.h"

static const struct option_row rows[] = {
    {.flag = FLAG_HELP},
};

static const char closing[] = ".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nThe answer is bad news: no variant "
                              "passed, there is nothing to export, or a file cannot run.\n"
                              ".TP\n2\nBad usage, or a bad input file.\n.TP\n3\nThe machine lacks something: "
                              "a GPU, the driver, NVRTC, memory or disk.\n"
                              ".TP\n130, 143\nInterrupted. All finished results are stored.\n"
                              ".SH ENVIRONMENT\n.TP\nGPUTUNE_DB\nThe store.\n.TP\nGPUTUNE_NVRTC, "
                              "GPUTUNE_CUPTI\nThe library to use, or its folder.\n"
                              ".TP\nNO_COLOR\nNo colour.\n.SH SEE ALSO\nThe full manual is in "
                              "share/doc/gputune, under the prefix that gputune is installed in.\n";

/* A line of roff, in which a line break stays one. */
static void write_line(struct buf *out, const char *text)
{
    buf_puts(out, "\\&");
    for (; *text; text++) {
        if (*text == '\n')
            buf_puts(out, "\n.br\n\\&");
        else if (*text == '-')
            buf_puts(out, "\\-");
        else if (*text == '\\')
            buf_puts(out, "\\e");
        else
            buf_add(out, text, 1);
    }
    buf_puts(out, "\n");
}

static void write_command(const struct command *command, struct arena *arena, struct buf *out)
{
    buf_puts(out, ".SS\n");
    write_line(out, arena_printf(arena, "gputune %s %s", command->name, command->operands));
    write_line(out, command->details);
    for (size_t i = 0; i < command->options.count; i++) {
        const struct option_row *row = &command->options.rows[i];
        buf_puts(out, ".TP\n.B\n");
        write_line(out, option_usage(row, arena));
        write_line(out, option_meaning(row, arena));
    }
}

static bool run(struct invocation *invocation, void *parsed)
{
    (void)parsed;
    struct buf *out = &invocation->out;
    buf_puts(out, ".TH GPUTUNE 1 \"\" \"gputune " VERSION
                  "\"\n.nh\n.ad l\n.SH NAME\ngputune \\- find the fastest correct variant of a CUDA kernel\n"
                  ".SH SYNOPSIS\n.B gputune\nSPACE [options]\n.br\n.B gputune\nCOMMAND [options]\n"
                  ".SH DESCRIPTION\nSPACE is a built-in's name, a space file or a T1 file. With no command, "
                  "gputune tunes it.\n.SH COMMANDS\n");
    for (const struct command *const *command = invocation->commands; *command; command++)
        write_command(*command, &invocation->arena, out);
    buf_puts(out, closing);
    return true;
}

const struct command command_manpage = {
    .name = "manpage",
    .operands = "",
    .summary = "print the man page",
    .details = "make install puts it where man looks.\n\ngputune manpage | man -l -",
    .options = {rows, COUNT_OF(rows), 0},
    .run = run,
};
