/* Gets a plan, a variant or a workload its images from the pool. */
#ifndef COMPILE_ORDER_H
#define COMPILE_ORDER_H

#include "compile/pool.h"
#include "core/workload.h"

/* The images that one piece of work waits for. Zero-initialise it. */
struct order {
    struct order_line {
        struct job *job;
        const struct image **destination;
    } * lines;
    size_t count;
};

/* Once the order is ready, the plans hold their images. */
void order_plan(struct order *order, struct pool *pool, struct plan *plan);
void order_variant(struct order *order, struct pool *pool, struct variant *variant);
void order_workload(struct order *order, struct pool *pool, struct workload *workload);
bool order_is_ready(struct order *order, struct pool *pool);
bool order_wait(struct order *order, struct pool *pool, struct error *err);
/* Of a ready order: the first image that was not built, or null. */
const struct image *order_failure(const struct order *order);
/* The images may be gone after this. */
void order_release(struct order *order, struct pool *pool);

#endif
