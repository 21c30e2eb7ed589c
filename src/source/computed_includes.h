/* Tells from the text which headers an `#include MACRO` can name. */
#ifndef SOURCE_COMPUTED_INCLUDES_H
#define SOURCE_COMPUTED_INCLUDES_H

#include "base/text.h"

/* Adds the names. False unless every such macro is defined in the text, and always as a file's name or as one
 * of the toolkit's headers. The macros in `varying` may be defined elsewhere too. */
bool computed_includes_resolve(const char *text, const struct texts *varying, struct arena *arena,
                               struct texts *names);

#endif
