/* The fields of a buffer's elements: their layout, the values that they are filled with, and their
 * tolerances. */
#ifndef SPACE_FIELDS_H
#define SPACE_FIELDS_H

#include "space/data_file.h"

/* Sets the buffer's type, from `type` or `element`, and a struct's fields. Without either it does nothing. */
bool fields_lay_out(const struct buffer_spec *from, const struct bindings *bindings, struct arena *arena,
                    struct buffer *buffer, struct error *err);
/* The least alignment that its type allows. */
uint32_t fields_alignment(const struct buffer *buffer);
/* Call it once the buffer's type and kind of fill are known. */
bool fields_complete(struct making *making);

#endif
