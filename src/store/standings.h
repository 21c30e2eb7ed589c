/* How each variant did at each shape, on one GPU. A loss is its time over the best there, less one. */
#ifndef STORE_STANDINGS_H
#define STORE_STANDINGS_H

#include "core/run.h"
#include "space/spec.h"

struct shape_standing {
    const struct run *run;
    double weight;
    struct key kind; /* equal for shapes that differ only in sizes, so that one entry can serve both */
};

/* One variant, for one kind of shape. */
struct standing {
    struct key kind, name; /* the second is of its values and its kind */
    const struct value *values;
    struct showing {
        size_t shape;
        const struct trial *trial;
        double loss;
    } * showings, *failures; /* by shape: where it passed, and where it could not run or timed out */
    size_t showing_count, failure_count;
    int64_t static_shared_bytes;
    double mean_loss;      /* over the showings */
    bool is_fully_checked; /* somewhere, on all the kinds of data that the winner there was */
};

struct standings {
    const struct spec *spec;
    struct shape_standing *shapes;
    size_t shape_count;
    struct key *kinds; /* each once */
    size_t kind_count;
    bool has_sizes;         /* that an entry can vary */
    struct standing *items; /* by mean loss; none that was wrong or crashed anywhere */
    size_t count;
};

/* Some of the standings' variants. */
struct lineup {
    const struct standing **items;
    size_t count;
};

/* The runs have their trials, and must outlive it. */
struct standings standings_of(const struct spec *spec, const struct run *const *runs, size_t count,
                              struct arena *arena);
struct key standing_kind(const struct spec *spec, const struct run *run);
struct key standing_name(const struct spec *spec, struct key kind, const struct value *values);
/* Null if it has no time there. */
const struct showing *standing_at(const struct standing *standing, size_t shape);
/* Null unless it was tried there and failed. */
const struct showing *standing_failure_at(const struct standing *standing, size_t shape);
/* That with the least loss. */
const struct showing *standing_best(const struct standing *standing) NEVER_NULL;

struct lineup lineup_of_all(const struct standings *standings, struct arena *arena);
/* Gives the count if it is absent. */
size_t lineup_find(struct lineup lineup, const struct standing *standing);
/* Does nothing if it has that variant already. */
void lineup_add(struct lineup *lineup, const struct standing *standing, struct arena *arena);
/* Its member with the least loss at the shape; null if none has a time there. */
const struct standing *lineup_best_at(struct lineup lineup, size_t shape);

#endif
