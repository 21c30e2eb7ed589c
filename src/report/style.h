/* What a stream can show. */
#ifndef REPORT_STYLE_H
#define REPORT_STYLE_H

#include "base/text.h"

/* The escapes are empty strings where colour is not wanted. */
struct style {
    bool is_terminal;
    size_t width; /* very large for a pipe or a file */
    const char *bold, *dim, *good, *caution, *bad, *plain;
};

struct style style_for(int descriptor);

/* Writes `lead` in colour, the text, and a newline. The text has its control characters escaped, and is
 * wrapped to the width, with each line indented as far as the first. */
void style_paragraph(const struct style *style, struct buf *out, const char *colour, const char *lead,
                     const char *text);

/* Zero-initialise it. Cells are added row by row, the headings first. */
struct table {
    struct arena arena;
    struct table_column {
        bool right_aligned;
        int expendability; /* a narrow terminal drops the highest first, and never drops zero */
        size_t width;
    } * columns;
    size_t column_count;
    struct texts cells;
};

void table_column(struct table *table, const char *heading, bool right_aligned, int expendability);
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* Also frees the table. The row at `highlighted`, counted from 1, is emphasised. */
void table_print(struct table *table, const struct style *style, size_t highlighted, struct buf *out);

#endif
