#include "inject/run/stock.h"

#include "cuda/relay.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct stock stock;
static struct arena arena;

static struct launch_counts *map_counts(const char *path)
{
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *counts = mmap(NULL, sizeof(struct launch_counts), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return counts == MAP_FAILED ? NULL : counts;
}

static bool has_room_for_table(const struct stocked *stocked)
{
    const struct replacement *stored = &stocked->stored;
    return stored->table_offset <= stored->code_size &&
           stocked->conditions.variables.count <=
               (stored->code_size - stored->table_offset) / sizeof(uint64_t);
}

static void read_stock(void)
{
    const char *path = getenv(REPLACING_FILE);
    struct mapping file = {0};
    struct replacements replacements = {0};
    if (path && relay_open() && file_map(path, &file, &(struct error){0}))
        replacements_unpack(file, &arena, &replacements);
    file_unmap(&file);
    stock.items = arena_new(&arena, replacements.count, sizeof *stock.items);
    for (size_t i = 0; i < replacements.count; i++) {
        struct stocked *stocked = &stock.items[stock.count];
        stocked->stored = replacements.items[i];
        stock.count += conditions_read(stocked->stored.conditions, &arena, &stocked->conditions) &&
                       has_room_for_table(stocked);
    }
    stock.counts = map_counts(getenv(REPLACING_COUNTS));
}

const struct stock *stock_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_stock);
    return &stock;
}

void stock_count(uint64_t swapped, uint64_t passed_over)
{
    if (stock.counts && swapped)
        stock.counts->swapped += swapped;
    if (stock.counts && passed_over)
        stock.counts->passed_over += passed_over;
}
