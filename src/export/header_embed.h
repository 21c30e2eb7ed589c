/* `--embed`: the winners' code as arrays, and the functions in embedded_loader.txt that load it. */
#ifndef EXPORT_HEADER_EMBED_H
#define EXPORT_HEADER_EMBED_H

#include "export/header_writer.h"

/* Needs the lookup before it. May add notes. */
bool header_write_embedded(struct header *header, struct texts *notes, struct error *err);

#endif
