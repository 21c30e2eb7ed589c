/* An entry's launches, sizes and validity, as C expressions in the run-time sizes. */
#ifndef EXPORT_FORMULAS_H
#define EXPORT_FORMULAS_H

#include "export/entries.h"
#include "expr/to_c.h"

enum formula_kind { FORMULA_LAUNCH, FORMULA_BUFFER, FORMULA_VALID };

struct formula {
    enum formula_kind kind;
    const char *step;  /* its name, or empty */
    const char *name;  /* as in GRID_X or COUNT_out */
    const char *field; /* of a launch: as in grid[0] */
    const char *type;
    const char *text;
    bool is_constant; /* a macro with no arguments */
};

/* Every entry of a space has the same formulas, in the same order. */
struct formulas {
    struct formula *items;
    size_t count;
};

/* The printer says which problem entries stay variable, and gathers the helpers used. */
bool formulas_build(const struct spec *spec, const struct entry *entry, struct c_printer *printer,
                    struct arena *arena, struct formulas *formulas, struct error *err);

#endif
