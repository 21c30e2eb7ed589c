/* For a library: its caller's locale may write numbers with a comma. */
#ifndef BASE_C_LOCALE_H
#define BASE_C_LOCALE_H

#include <locale.h>

/* Puts this thread in the C locale. Give what it returns to c_locale_leave. */
static inline locale_t c_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void c_locale_leave(locale_t previous)
{
    freelocale(uselocale(previous));
}

#endif
