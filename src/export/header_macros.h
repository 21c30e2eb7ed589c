/* The header's macros, for a kernel that is built ahead of time. */
#ifndef EXPORT_HEADER_MACROS_H
#define EXPORT_HEADER_MACROS_H

#include "export/header_writer.h"

void header_write_macros(struct header *header);
/* Defines the parameters under their own names, as the kernel's source uses them. This goes outside the
 * include guard, so that the header can be included before other headers, and again after them. */
void header_write_bare_names(struct header *header);

#endif
