/*
 * What the shapes that were searched earlier say about the present one.
 *
 * Near sizes may behave quite differently, so likeness is measured. For each of the nearest shapes, a line is
 * fitted from the variants' losses there to their losses here. A variant is ruled out if the line that fits
 * best puts it behind by more than a few times that line's scatter. Where no shape is alike, none is.
 * A line cannot see a winner that moves with the size, so the variants next to the leader are never ruled
 * out.
 */
#ifndef TUNE_SHAPE_MODEL_H
#define TUNE_SHAPE_MODEL_H

#include "core/run.h"
#include "search/strategy.h"
#include "tune/warm_start.h"

struct shape_model;

/* The runs are of the same space and GPU, and must outlive it. */
struct shape_model *shape_model_new(const struct run *const *earlier, size_t count,
                                    const struct task *present) NEVER_NULL;
/* Takes null. */
void shape_model_free(struct shape_model *model);

/* Appends the best few at the nearest shapes. They need not be valid here. */
void shape_model_add_leaders(const struct shape_model *model, struct points *points, struct arena *arena);
void shape_model_tell_forecast(const struct shape_model *model, struct forecast *forecast);
void shape_model_hint(const struct shape_model *model, const struct strategy *strategy, void *state);
/* `here` are the present shape's trials so far. */
bool shape_model_rules_out(struct shape_model *model, const struct space *space, const struct trials *here,
                           uint64_t point);

#endif
