#include "report/page/page.h"

#include "base/embedded.h"
#include "report/page/data.h"

#include <string.h>

/* Copies page.html, replacing {{data}} with the results, and any other {{name}} with the file of that name.
 */
bool page_write(struct run *runs, size_t count, const struct catalog *catalog, json_t *programs,
                struct buf *out, struct error *err)
{
    struct arena arena = {0};
    const char *rest = embedded_text("src/report/page/page.html");
    bool ok = true;
    for (const char *marker = strstr(rest, "{{"); ok && marker; marker = strstr(rest, "{{")) {
        const char *name = arena_copy(&arena, marker + 2, strcspn(marker + 2, "}"));
        buf_add(out, rest, (size_t)(marker - rest));
        if (text_equal(name, "data"))
            ok = page_write_data(runs, count, catalog, programs, out, err);
        else
            buf_puts(out, embedded_text(arena_printf(&arena, "src/report/page/%s", name)));
        rest = strstr(marker, "}}") + 2;
    }
    buf_puts(out, rest);
    arena_free(&arena);
    return ok;
}
