/* Tunes a whole program through its own build, with the usual search, final round and store. */
#ifndef OPTIMIZE_PROGRAM_H
#define OPTIMIZE_PROGRAM_H

#include "optimize/baseline.h"
#include "tune/tuning.h"

/* All of it must outlive the tuning. */
struct program_tuning_request {
    const struct context *context;
    const struct tune_settings
        *settings;          /* the session's limits are those of a whole run and a whole build */
    bool hides_other_gpus;  /* the program sees only the session's device */
    uint64_t byte_limit;    /* of the tree */
    struct texts own_files; /* gputune's, which copies leave out */
    struct observer observer;
};

/* Zero-initialise all but the request. */
struct program_tuning {
    struct program_tuning_request request;
    struct arena arena;
    uint64_t started_ns;
    struct target target;
    struct workshop workshop;
    struct baseline baseline;
};

/* Finds the GPU, and reads the tree at `root`. Nothing is built. Close it even if this fails. */
bool program_open(struct program_tuning *tuning, const char *root, const struct program_spec *program,
                  struct error *err);
/* Builds and runs the program, and writes a space file for it. */
bool program_draft(struct program_tuning *tuning, const char *name, const struct program_spec *program,
                   struct buf *out, struct error *err);
/* The run lives in the arena, and borrows from the spec. It has no trials if nothing can be checked. */
struct run *program_tune(struct program_tuning *tuning, const struct spec *spec, struct store *store,
                         struct arena *arena, struct error *err);
void program_close(struct program_tuning *tuning);

#endif
