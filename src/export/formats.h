/* What `gputune export` can write. A new format is a row in formats.c. */
#ifndef EXPORT_FORMATS_H
#define EXPORT_FORMATS_H

#include "export/dispatch.h"

struct export_settings {
    bool embed;                      /* the header holds the winners' machine code */
    uint64_t max_entries;            /* for each GPU; zero for no limit */
    const struct dispatch *dispatch; /* set it once that is chosen */
    const char *step;                /* whose source or flags to write; may be null */
};

struct export_format {
    const char *name;
    bool needs_winner, suits_programs;
    bool (*write)(struct entries *entries, const struct export_settings *settings, struct buf *out,
                  struct error *err);
};

const struct export_format *export_find_format(const char *name, struct arena *arena, struct error *err);
void export_add_format_names(struct texts *words, struct arena *arena);

#endif
