/* Division and square roots of float32 become approximate, which is within 2 units in the last place. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

static void apply(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    struct statements *body = rewriter_body(rewriter);
    bool has_any = false;
    for (size_t i = 0; i < body->count; i++) {
        struct statement *statement = &body->items[i];
        const bool is_division = statement_is(statement, "div.rn", 3);
        if ((is_division || statement_is(statement, "sqrt.rn rcp.rn", 2)) &&
            has_modifier(statement->text, "f32")) {
            statement->text =
                replace_modifier(statement->text, "rn", is_division ? "full" : "approx", rewriter->arena);
            has_any = true;
        }
    }
    if (has_any)
        rewriter_note(rewriter, "approximate division and square roots",
                      "compile its file with -prec-div=false -prec-sqrt=false");
}

const struct rewrite rewrite_fast_math = {"AUTO_FAST_MATH", .changes_rounding = true, .apply = apply};
