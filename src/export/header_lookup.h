/* The header's functions that choose a winner from the table at run time, and give its launches. */
#ifndef EXPORT_HEADER_LOOKUP_H
#define EXPORT_HEADER_LOOKUP_H

#include "export/header_writer.h"

/* Needs the table before it. */
void header_write_lookup(struct header *header);

#endif
