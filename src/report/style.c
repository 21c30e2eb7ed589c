#include "report/style.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { COLUMN_GAP = 2, USUAL_WIDTH = 80, NARROWEST = 20, NARROWEST_TEXT = 12 };

struct style style_for(int descriptor)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct style style = {false, SIZE_MAX, "", "", "", "", "", ""};
    struct winsize size = {0};
    if (!isatty(descriptor) || (terminal && text_equal(terminal, "dumb")))
        return style;
    ioctl(descriptor, TIOCGWINSZ, &size);
    style.is_terminal = true;
    style.width = size.ws_col ? MAX(size.ws_col, NARROWEST) : USUAL_WIDTH;
    if (no_color && *no_color)
        return style;
    return (struct style){true,         style.width, "\033[1m",    "\033[2m",
                          "\033[1;32m", "\033[33m",  "\033[1;31m", "\033[0m"};
}

void style_paragraph(const struct style *style, struct buf *out, const char *colour, const char *lead,
                     const char *text)
{
    struct buf safe = {0};
    size_t indent = strlen(lead), column = indent;
    quote_terminal(&safe, text);
    buf_printf(out, "%s%s%s", colour, lead, colour[0] ? style->plain : "");
    for (const char *at = buf_text(&safe); *at;) {
        size_t gap = *at == '\n' ? 1 : strspn(at, " "), word = strcspn(at + gap, " \n");
        bool breaks = *at == '\n' || (column > indent && column + gap + word >= style->width);
        buf_printf(out, "%s%*s%.*s", breaks ? "\n" : "", (int)(breaks ? indent : gap), "", (int)word,
                   at + gap);
        column = (breaks ? indent : column + gap) + word;
        at += gap + word;
    }
    buf_puts(out, "\n");
    buf_free(&safe);
}

void table_column(struct table *table, const char *heading, bool right_aligned, int expendability)
{
    *ARENA_PUSH(&table->arena, table->columns, table->column_count) =
        (struct table_column){right_aligned, expendability, 0};
    table_cell(table, "%s", heading);
}

void table_cell(struct table *table, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct buf safe = {0};
    quote_terminal(&safe, text);
    struct table_column *column = &table->columns[table->cells.count % table->column_count];
    column->width = MAX(column->width, safe.size);
    texts_add(&table->cells, &table->arena, buf_finish(&safe, &table->arena));
}

/* Drops the columns that can be spared, and then narrows the widest text. */
static void fit_columns(struct table *table, size_t width)
{
    for (;;) {
        size_t total = 0;
        struct table_column *weakest = NULL, *widest = NULL;
        for (struct table_column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            total += column->width ? column->width + COLUMN_GAP : 0;
            if (column->width && column->expendability &&
                (!weakest || column->expendability > weakest->expendability))
                weakest = column;
            if (!column->right_aligned && column->width > (widest ? widest->width : NARROWEST_TEXT))
                widest = column;
        }
        if (total <= width || (!weakest && !widest))
            return;
        if (weakest)
            weakest->width = 0;
        else
            widest->width--;
    }
}

static const char *fit_cell(struct table *table, const char *text, size_t width)
{
    if (strlen(text) <= width)
        return text;
    for (width -= strlen("..."); width && (text[width] & 0xC0) == 0x80;) /* inside a character */
        width--;
    return arena_printf(&table->arena, "%.*s...", (int)width, text);
}

void table_print(struct table *table, const struct style *style, size_t highlighted, struct buf *out)
{
    fit_columns(table, style->width);
    for (size_t row = 0; row * table->column_count < table->cells.count; row++) {
        const char *colour = row == 0 ? style->dim : row == highlighted ? style->good : "";
        buf_puts(out, colour);
        for (size_t i = 0; i < table->column_count; i++) {
            const struct table_column *column = &table->columns[i];
            if (column->width)
                buf_printf(out, "%*s%*s", COLUMN_GAP, "",
                           (column->right_aligned ? 1 : -1) * (int)column->width,
                           fit_cell(table, table->cells.items[row * table->column_count + i], column->width));
        }
        while (out->size && out->data[out->size - 1] == ' ')
            buf_truncate(out, out->size - 1);
        buf_printf(out, "%s\n", colour[0] ? style->plain : "");
    }
    arena_free(&table->arena);
}
