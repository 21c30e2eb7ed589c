/* `--embed`: the function that queues all of a winner's steps. */
#ifndef EXPORT_HEADER_LAUNCH_H
#define EXPORT_HEADER_LAUNCH_H

#include "export/header_writer.h"

/* Needs the loader before it. */
bool header_write_embedded_launch(struct header *header, struct error *err);

#endif
