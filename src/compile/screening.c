/* ptxas reports too much static shared memory only after all the other work. Most of that is on unrolled
 * loops, which take no more shared memory than rolled ones. */
#include "compile/backend.h"
#include "compile/diagnostics.h"

#include <string.h>

#define UNROLL_PRAGMA "#pragma unroll"

/* Null if it asks for no unrolling, so that there is nothing to save. */
static const char *with_loops_rolled(const char *body, struct arena *arena)
{
    struct buf text = {0};
    for (const char *pragma; (pragma = strstr(body, UNROLL_PRAGMA)); body = pragma + strlen(UNROLL_PRAGMA)) {
        buf_add(&text, body, (size_t)(pragma - body));
        buf_puts(&text, UNROLL_PRAGMA " 1 //");
    }
    if (!text.size)
        return NULL;
    buf_puts(&text, body);
    return buf_finish(&text, arena);
}

bool screen_for_fit(struct compiling *compiling, backend *own, bool *fits, struct error *err)
{
    struct source source = *compiling->unit->source;
    struct unit unit = *compiling->unit;
    struct image image = *compiling->image;
    struct compiling rolled = *compiling;
    *fits = true;
    if (!source_is_cuda(&source) || !(source.body = with_loops_rolled(source.body, compiling->arena)))
        return true;
    unit.source = &source;
    rolled.unit = &unit;
    rolled.image = &image;
    if (!own(&rolled, err))
        return false;
    *fits = image.built || !log_excess_shared_bytes(image.log);
    if (!*fits)
        *compiling->image = image;
    return true;
}
