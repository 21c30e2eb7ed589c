/* Merges other stores, and other tuners' results, into a store. Doing either twice changes nothing. */
#ifndef STORE_IMPORT_H
#define STORE_IMPORT_H

#include "core/recording.h"
#include "store/store.h"

/* What was new. */
struct import_counts {
    uint64_t runs, results, snapshots;
};

bool file_is_store(const char *path);
/* In one transaction. It reads a copy of the file, and changes nothing there. */
bool store_import(struct store *store, const char *path, struct import_counts *counts, struct error *err);
/* The recording must name its kernel and its GPU. `path` is where it came from. */
bool store_import_recording(struct store *store, const struct recording *recording, const char *path,
                            struct import_counts *counts, struct error *err);

#endif
