/* Notes what a file held, to tell later whether it has changed. */
#ifndef BASE_FINGERPRINT_H
#define BASE_FINGERPRINT_H

#include "base/file.h"
#include "base/key.h"

#include <stdint.h>

/* A digest joins the keys of pieces of this size, so that a reader can make it as it goes. */
enum { DIGEST_PIECE_BYTES = 16 << 20 };

struct key file_digest(struct mapping file, uint64_t offset, uint64_t bytes);

/* A fingerprint is text: "DIGEST OFFSET BYTES PATH". */
const char *fingerprint_new(struct arena *arena, const char *path, uint64_t offset, uint64_t bytes,
                            struct key digest) NEVER_NULL;
const char *fingerprint_path(const char *fingerprint) NEVER_NULL;
/* Of the content alone. */
struct key fingerprint_key(const char *fingerprint);
/* `path` is where the file is now. One that is absent has not changed. */
bool fingerprint_has_changed(const char *fingerprint, const char *path);

#endif
