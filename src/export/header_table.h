/* The header's table of winners, and the structs that describe them. */
#ifndef EXPORT_HEADER_TABLE_H
#define EXPORT_HEADER_TABLE_H

#include "export/header_writer.h"

void header_write_table(struct header *header);

#endif
