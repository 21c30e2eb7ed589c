#include "base/fingerprint.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A piece at a time, so that a large file does not stay in this process's memory. */
struct key file_digest(struct mapping file, uint64_t offset, uint64_t bytes)
{
    struct key digest = {0};
    for (uint64_t done = 0; done < bytes; done += DIGEST_PIECE_BYTES) {
        digest = key_join(digest, key_of(file.bytes + offset + done, MIN(DIGEST_PIECE_BYTES, bytes - done)));
        madvise((void *)(file.bytes + done), MIN(DIGEST_PIECE_BYTES, file.size - done), MADV_DONTNEED);
    }
    return digest;
}

const char *fingerprint_new(struct arena *arena, const char *path, uint64_t offset, uint64_t bytes,
                            struct key digest)
{
    return arena_printf(arena, "%s %" PRIu64 " %" PRIu64 " %s", key_format(digest).text, offset, bytes, path);
}

static const char *field(const char *fingerprint, int index)
{
    for (; index > 0; index--) {
        fingerprint += strcspn(fingerprint, " ");
        fingerprint += *fingerprint != '\0';
    }
    return fingerprint;
}

const char *fingerprint_path(const char *fingerprint)
{
    return field(fingerprint, 3);
}

struct key fingerprint_key(const char *fingerprint)
{
    return key_of(fingerprint, (size_t)(fingerprint_path(fingerprint) - fingerprint));
}

bool fingerprint_has_changed(const char *fingerprint, const char *path)
{
    uint64_t offset = strtoull(field(fingerprint, 1), NULL, 10);
    uint64_t bytes = strtoull(field(fingerprint, 2), NULL, 10);
    struct mapping file;
    if (!file_map(path, &file, &(struct error){0}))
        return false;
    /* A file with a header says there how much of it is data. */
    bool fits = offset <= file.size && (offset ? bytes <= file.size - offset : bytes == file.size);
    bool is_same = fits && text_starts(fingerprint, key_format(file_digest(file, offset, bytes)).text);
    file_unmap(&file);
    return !is_same;
}
