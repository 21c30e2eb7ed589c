/* Lines of cells, as spreadsheets save them. */
#ifndef BASE_CSV_H
#define BASE_CSV_H

#include "base/buf.h"

#define CSV_SEPARATORS ",;\t|"
enum { CSV_COLUMN_LIMIT = 256 };

/* Set the first two members, and free `line` at the end. */
struct csv {
    const char *at;
    char separator;
    struct buf line; /* the cells, each ended by a zero */
    size_t starts[CSV_COLUMN_LIMIT], count;
};

/* False if all its cells are empty. */
bool csv_read_line(struct csv *csv);
/* Without quotes or surrounding blanks. Empty past the end of the line. */
char *csv_cell(const struct csv *csv, size_t index) NEVER_NULL;
/* Where commas do not separate cells, a spreadsheet may use a decimal comma. */
bool csv_number(const struct csv *csv, char *cell, double *number);

#endif
