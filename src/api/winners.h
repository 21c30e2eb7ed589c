/* A space's stored winners, in the order in which they suit a call. */
#ifndef API_WINNERS_H
#define API_WINNERS_H

#include "api/interface.h"
#include "store/store.h"

struct stored_winner {
    const struct run *run;
    const struct trial *trial;
    bool has_images; /* they are read when it is first wanted */
    struct stored_image *images;
    size_t image_count;
};

/* Zero-initialised, they have not been read. */
struct winners {
    struct arena arena;
    bool is_read;
    struct stored_winner *items;
    size_t count;
};

/* Of the runs that count, those of the space's very files. */
bool winners_read(struct winners *winners, const char *db, const struct spec *spec, struct error *err);
bool winners_read_images(struct winners *winners, const char *db, struct stored_winner *winner,
                         struct error *err);
void winners_free(struct winners *winners);

struct wanted_winner {
    const struct spec *spec;
    const struct value *problem;
    const uint8_t *alignments;
    const struct target *target;
    bool warm_l2;
    uint64_t key_entries,
        compared_entries;  /* a bit for each; the second are those that nearness depends on */
    const char *reference; /* the fingerprint of the caller's function; may be null */
};

struct ranked_winner {
    struct stored_winner *winner;
    bool is_tuned; /* for this key, GPU, L2 mode, alignment and reference, so that the call needs no tuning */
    int64_t gpu_gap;
    double size_ratio;
};

/* Leaves out those with other types or compiled-in values, and those that have not passed at the alignments.
 */
struct ranked_winner *winners_rank(const struct winners *winners, const struct wanted_winner *wanted,
                                   struct arena *arena, size_t *count) NEVER_NULL;

#endif
