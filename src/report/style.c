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
        size_t gap = *at == '\n' ? 1 : strspn(at, " ");
        size_t word = strcspn(at + gap, " \n");
        bool overflows = column > indent && column + gap + word >= style->width;
        if (*at == '\n' || overflows) {
            buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else {
            buf_printf(out, "%*s", (int)gap, "");
            column += gap;
        }
        buf_add(out, at + gap, word);
        column += word;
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

/* A column of no width is not shown. */
static size_t total_width(const struct table *table)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            total += table->columns[i].width + COLUMN_GAP;
    return total;
}

static struct table_column *most_expendable(struct table *table)
{
    struct table_column *found = NULL;
    int highest = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        if (column->width && column->expendability > highest) {
            found = column;
            highest = column->expendability;
        }
    }
    return found;
}

static struct table_column *widest_text(struct table *table)
{
    struct table_column *found = NULL;
    size_t widest = NARROWEST_TEXT;
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        if (!column->right_aligned && column->width > widest) {
            found = column;
            widest = column->width;
        }
    }
    return found;
}

/* Drops the expendable columns, and then narrows the widest text. */
static void fit_columns(struct table *table, size_t width)
{
    while (total_width(table) > width) {
        struct table_column *expendable = most_expendable(table), *widest = widest_text(table);
        if (expendable)
            expendable->width = 0;
        else if (widest)
            widest->width--;
        else
            return;
    }
}

static const char *fit_cell(struct table *table, const char *text, size_t width)
{
    if (strlen(text) <= width)
        return text;
    width -= strlen("...");
    while (width && (text[width] & 0xC0) == 0x80) /* inside a UTF-8 character */
        width--;
    return arena_printf(&table->arena, "%.*s...", (int)width, text);
}

static const char *row_colour(const struct style *style, size_t row, size_t highlighted)
{
    if (row == 0)
        return style->dim;
    return row == highlighted ? style->good : "";
}

void table_print(struct table *table, const struct style *style, size_t highlighted, struct buf *out)
{
    fit_columns(table, style->width);
    for (size_t row = 0; row * table->column_count < table->cells.count; row++) {
        const char *colour = row_colour(style, row, highlighted);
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
