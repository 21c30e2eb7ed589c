/* Reads C++ declarations, such as a kernel's parameters or a struct's fields, without knowing any type. */
#ifndef SOURCE_DECLARATION_H
#define SOURCE_DECLARATION_H

#include "source/cursor.h"
#include "source/outline.h"

/* Of any one list in an outline. The rest is ignored. */
enum { OUTLINE_ITEM_LIMIT = 256 };

/* Each reads the tokens before `end`, and resolves types by the outline's macros and typedefs. */

struct declaration declaration_read(const struct outline *outline, struct cursor first, struct cursor end,
                                    struct arena *arena);
/* As in `float *out, int n`. */
struct declarations declaration_read_parameters(const struct outline *outline, struct cursor first,
                                                struct cursor end, struct arena *arena);
/* As in `float a, b; int n;`. */
struct declarations declaration_read_variables(const struct outline *outline, struct cursor first,
                                               struct cursor end, struct arena *arena);

#endif
