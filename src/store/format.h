/*
 * The store's format. schema.sql makes a new store, and migrations/N.sql takes one from format N - 1 to N.
 * views/N.sql shows format N to a reader as the current one. To change the format, see to all three, raise
 * STORE_FORMAT, and keep a store of the new format in tests/data/stores.
 */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "store/database.h"

enum { STORE_FORMAT = 3 };

/* Zero for an empty file. Another program's database, or a newer format, is a failure. */
int64_t format_read(struct store *store);
/* With temporary views, so that the file is neither changed nor copied. */
void format_present_as_current(struct store *store, int64_t format);
/* Creates or migrates the tables in one transaction, which db_finish commits, so a kill leaves the old format
 * whole. */
void format_update(struct store *store);

#endif
