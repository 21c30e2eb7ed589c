/* A space's stored winners, in the order in which they suit a call. */
#ifndef API_WINNERS_H
#define API_WINNERS_H

#include "api/interface.h"
#include "store/store.h"

struct stored_winner {
    const struct run *run;
    const struct trial *trial;
    bool is_fallback;   /* it did not win, and serves only where no winner is valid */
    bool has_reference; /* it was checked against the caller's function */
    bool has_images;    /* they are read when it is first wanted */
    struct stored_image *images;
    size_t image_count;
};

/* Zero-initialised, they have not been read. */
struct winners {
    struct arena arena;
    bool is_read, any_has_reference;
    struct map failures; /* of a variant at a problem, in runs with no winner */
    struct stored_winner *items;
    size_t count;
};

/* Those of the space's very files that --set allows. `reference` is the fingerprint of the caller's function,
 * or null. */
bool winners_read(struct winners *winners, const char *db, const struct spec *spec, const char *reference,
                  struct error *err);
bool winners_read_images(struct winners *winners, const char *db, struct stored_winner *winner,
                         struct error *err);
void winners_free(struct winners *winners);

struct wanted_winner {
    const struct spec *spec;
    const struct value *problem;
    const uint8_t *alignments;
    const struct target *target;
    struct mode mode;
    uint64_t key_entries,
        compared_entries; /* a bit for each; the second are those that nearness depends on */
    bool has_reference;
};

struct ranked_winner {
    struct stored_winner *winner;
    bool is_tuned; /* for this key, GPU, mode, alignment and reference, so that the call needs no tuning */
    int64_t gpu_gap;
    double size_ratio;
};

/* Leaves out those with other types or compiled-in values, and those that have not passed at the alignments.
 * Once the caller's function has checked any, it leaves out all others too. */
struct ranked_winner *winners_rank(const struct winners *winners, const struct wanted_winner *wanted,
                                   struct arena *arena, size_t *count) NEVER_NULL;

#endif
