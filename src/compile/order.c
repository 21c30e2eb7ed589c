#include "compile/order.h"

#include <stdlib.h>

static void order_unit(struct order *order, struct pool *pool, const struct unit *unit,
                       const struct image **destination)
{
    *HEAP_PUSH(order->lines, order->count) = (struct order_line){pool_submit(pool, unit), destination};
    *destination = NULL;
}

void order_plan(struct order *order, struct pool *pool, struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        order_unit(order, pool, &plan->units[i], &plan->images[i]);
}

void order_variant(struct order *order, struct pool *pool, struct variant *variant)
{
    for (size_t i = 0; i < variant->plan_count; i++)
        order_plan(order, pool, &variant->plans[i]);
}

void order_workload(struct order *order, struct pool *pool, struct workload *workload)
{
    struct plan *plan = NULL;
    for (size_t i = 0; (plan = workload_plan(workload, i)); i++)
        order_plan(order, pool, plan);
}

bool order_is_ready(struct order *order, struct pool *pool)
{
    for (size_t i = 0; i < order->count; i++) {
        const struct order_line *line = &order->lines[i];
        if (!*line->destination && !(*line->destination = pool_image(pool, line->job)))
            return false;
    }
    return true;
}

bool order_wait(struct order *order, struct pool *pool, struct error *err)
{
    while (!order_is_ready(order, pool))
        if (!pool_wait(pool, err))
            return false;
    return true;
}

const struct image *order_failure(const struct order *order)
{
    for (size_t i = 0; i < order->count; i++)
        if (!(*order->lines[i].destination)->built)
            return *order->lines[i].destination;
    return NULL;
}

void order_release(struct order *order, struct pool *pool)
{
    for (size_t i = 0; i < order->count; i++)
        pool_release(pool, order->lines[i].job);
    free(order->lines);
    *order = (struct order){0};
}
