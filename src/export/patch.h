/* `--format patch`: the winner as a unified diff of the user's own files. */
#ifndef EXPORT_PATCH_H
#define EXPORT_PATCH_H

#include "export/entries.h"

/* The files are read from `folder`, which is the space file's. `notes` gets what the patch cannot carry. */
bool patch_write(const struct spec *spec, const char *folder, const struct bindings *winner,
                 struct arena *arena, struct texts *notes, struct buf *out, struct error *err);
bool patch_write_stored(struct entries *entries, struct buf *out, struct error *err);

/* For the formats that change no file of the user's: notes the parameters that only a patch can set. */
void note_written_parameters(struct entries *entries);

#endif
