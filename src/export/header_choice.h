/* The part of the header that chooses an entry for a GPU and a size. */
#ifndef EXPORT_HEADER_CHOICE_H
#define EXPORT_HEADER_CHOICE_H

#include "export/header_writer.h"

void header_write_choice(struct header *header);

#endif
