/* Backtracking over one group of parameters, checking each constraint as soon as its parameters are set. */
#ifndef SEARCH_SOLVER_H
#define SEARCH_SOLVER_H

#include "search/space.h"

struct solver;

/* `members` has a bit for each parameter of the group. It takes the constraints that read any of them. */
struct solver *solver_new(const struct space *space, uint64_t members, const struct expr *const *constraints,
                          size_t constraint_count, const struct bindings *bindings) NEVER_NULL;
void solver_free(struct solver *solver);

enum solver_status { SOLVER_FOUND, SOLVER_DONE, SOLVER_GAVE_UP, SOLVER_FAILED };

/* A code is a point's digits for the group's members, with zeros for the rest. */

/* The search starts over; given `random`, it tries values in a random rotation. */
void solver_restart(struct solver *solver, struct random *random);
/* Spends from `budget`, in terms evaluated. Fails where a constraint raises an error and no other is false.
 */
enum solver_status solver_next(struct solver *solver, int64_t *budget, uint64_t *code, struct error *err);
/* If it does, the search goes on from just after this code. */
bool solver_accepts(struct solver *solver, uint64_t code);

#endif
