/* What the space wants of a call's arguments at one problem, and the test of a call against that. */
#ifndef API_EXPECTATIONS_H
#define API_EXPECTATIONS_H

#include "api/interface.h"

struct expectation {
    struct array_facts array;
    bool has_count, is_struct; /* a struct's elements may come as any type, and `array` counts their bytes */
    struct argument value;     /* of a PASS_VALUE: the space's own, or only its layout if it is live */
};

/* One for each slot, in the arena. Null on failure. */
const struct expectation *expectations_build(const struct interface *interface, const struct value *problem,
                                             struct arena *arena, struct error *err);
/* Call it before anything reads the call's addresses. */
bool call_check_complete(const struct interface *interface, const struct call *call, struct error *err);
/* Each error of these names the argument. */
bool scalar_check(const char *name, enum scalar given, enum scalar wanted, struct error *err);
bool call_check(const struct interface *interface, const struct expectation *expectations,
                const struct call *call, struct error *err);

#endif
