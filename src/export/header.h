/* The formats that put winners into a build: a header, the kernel's source, or compiler flags. */
#ifndef EXPORT_HEADER_H
#define EXPORT_HEADER_H

#include "export/dispatch.h"

/* Each needs at least one entry, and may add notes. */
bool header_write(struct entries *entries, const struct dispatch *dispatch, bool embed, struct buf *out,
                  struct error *err);
/* These two need exactly one. `step` chooses among steps that are compiled differently, and may be null. */
bool header_write_source(struct entries *entries, const char *step, struct buf *out, struct error *err);
bool header_write_flags(struct entries *entries, const char *step, struct buf *out, struct error *err);

#endif
