#include "cuda/demangle.h"

#include "base/text.h"
#include "cuda/library.h"

#include <pthread.h>
#include <stdlib.h>

static char *(*library_demangle)(const char *symbol, char *buffer, size_t *length, int *status);

static void open_library(void)
{
    library_open("libstdc++.so.6", &(struct symbol_row){"__cxa_demangle", 0}, 1, &library_demangle,
                 &(struct error){0});
}

const char *demangle(struct arena *arena, const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    char *text =
        library_demangle && text_starts(symbol, "_Z") ? library_demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *name = arena_text(arena, text ? text : symbol);
    free(text);
    return name;
}
