#include "base/csv.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char *csv_cell(const struct csv *csv, size_t index)
{
    return csv->line.data + (index < csv->count ? csv->starts[index] : csv->line.size);
}

/* Copies the text between quotes, in which "" is one quote, and returns what follows it. */
static const char *read_quoted(const char *at, struct buf *out)
{
    while (*at == '"') {
        at++;
        size_t length = strcspn(at, "\"");
        buf_add(out, at, length);
        at += length;
        if (*at)
            at++;
        if (*at == '"')
            buf_puts(out, "\"");
    }
    return at;
}

static void read_cell(struct csv *csv)
{
    const char stops[] = {csv->separator, '\r', '\n', '\0'};
    size_t start = csv->line.size;
    const char *at = read_quoted(csv->at + strspn(csv->at, " "), &csv->line);
    size_t length = strcspn(at, stops);
    buf_add(&csv->line, at, length);
    while (csv->line.size > start && strchr(" \t", csv->line.data[csv->line.size - 1]))
        buf_truncate(&csv->line, csv->line.size - 1);
    buf_add(&csv->line, "", 1);
    csv->at = at + length;
    if (csv->count < CSV_COLUMN_LIMIT)
        csv->starts[csv->count++] = start;
}

bool csv_read_line(struct csv *csv)
{
    buf_truncate(&csv->line, 0);
    csv->count = 0;
    read_cell(csv);
    while (*csv->at == csv->separator) {
        csv->at++;
        read_cell(csv);
    }
    if (text_starts(csv->at, "\r\n"))
        csv->at += 2;
    else if (*csv->at)
        csv->at++;
    return csv->line.size > csv->count;
}

bool csv_number(const struct csv *csv, char *cell, double *number)
{
    char *comma = csv->separator == ',' ? NULL : strchr(cell, ','), *end = NULL;
    if (comma)
        *comma = '.';
    *number = strtod(cell, &end);
    if (comma)
        *comma = ',';
    return *cell && !*end && isfinite(*number);
}
