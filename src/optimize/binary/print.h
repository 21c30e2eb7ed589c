/* What rewriting did for each of a program's kernels. */
#ifndef OPTIMIZE_BINARY_PRINT_H
#define OPTIMIZE_BINARY_PRINT_H

#include "optimize/binary/rewritten_program.h"
#include "report/style.h"

#include <jansson.h>

void rewritten_program_print(const struct rewritten_program *program, const struct style *style,
                             struct buf *out);
json_t *rewritten_program_json(const struct rewritten_program *program);

#endif
