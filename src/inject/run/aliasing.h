/* Which allocation a pointer is in. Asking the driver is slow, so each thread remembers the answers until
 * memory is freed. */
#ifndef INJECT_RUN_ALIASING_H
#define INJECT_RUN_ALIASING_H

#include <stdint.h>

/* Its start; or zero. Pieces that are mapped into one reserved range count as one allocation. */
uint64_t allocation_of(uint64_t pointer, uint64_t context_id);
void allocations_note_release(void);

#endif
