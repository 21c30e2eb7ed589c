/* Why a whole program is slow. */
#ifndef EXPLAIN_PRINT_PROGRAM_H
#define EXPLAIN_PRINT_PROGRAM_H

#include "explain/program.h"
#include "report/style.h"

void program_explanation_print(const struct program_explanation *explanation, const struct style *style,
                               struct buf *out);
json_t *program_explanation_json(const struct program_explanation *explanation);

#endif
