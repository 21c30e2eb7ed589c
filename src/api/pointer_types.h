/* Where a kernel's declaration hides a pointer's type behind a name, the caller's array has set it. This asks
 * the compiler whether that was right. */
#ifndef API_POINTER_TYPES_H
#define API_POINTER_TYPES_H

#include "measure/session.h"

/* The error names the argument. If the compiler cannot tell, that is a warning. */
bool pointer_types_confirm(const struct context *context, const struct session *session,
                           const struct instance *instance, struct arena *arena, struct texts *warnings,
                           struct error *err);

#endif
