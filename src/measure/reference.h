/*
 * What one problem's variants are checked against: its data at every size, and the right output for that
 * data. The right output comes from the space's own reference or `expect` files. Where it has neither, one of
 * its variants serves, and that is called the reference variant.
 */
#ifndef MEASURE_REFERENCE_H
#define MEASURE_REFERENCE_H

#include "measure/checker.h"

struct reference;

/* Whether some output has neither a reference of the space's own nor an `expect` file. */
bool reference_needs_variant(const struct instance *instance);

/*
 * Starts compiling. `variant` has the reference variant's values, which are ignored if none is needed; it may
 * be null if nothing will be loaded. Reasons and warnings live in the arena.
 */
struct reference *reference_new(struct session *session, const struct instance *instance,
                                const struct value *variant, uint64_t seed, struct arena *arena,
                                struct error *err);
void reference_free(struct reference *reference);

/* Null if there is none. */
const struct trial *reference_variant(const struct reference *reference);
/* It can be used once the reference is loaded. */
struct checker *reference_checker(const struct reference *reference) NEVER_NULL;
/* All of a result key but the variant's own part. */
struct key reference_conditions(const struct reference *reference);
/* Adds a warning for each `also_at` size at which the reference variant cannot run, so that nothing is
 * checked. */
void reference_warn_of_unchecked_sizes(const struct reference *reference, struct texts *warnings);

/* A variant to check against this reference, with its result key. */
struct candidate *reference_new_candidate(const struct reference *reference, const struct value *values,
                                          struct error *err);

/* In both of these a reference that fails is a result, as another variant may then serve. */
bool reference_compile(struct reference *reference, struct result *failure, struct error *err);
/* Makes the timing data from this seed on the GPU, and runs the reference on it. */
bool reference_load(struct reference *reference, uint64_t seed, struct result *failure,
                    struct texts *warnings, struct error *err);
/* Turns that failure into an error. `when` may be empty. Returns false. */
bool reference_error(const struct result *failure, const char *when, struct error *err);

#endif
