#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, piece)                                                                         \
    do {                                                                                                     \
        if (!strstr(text, piece))                                                                            \
            fail_msg("\"%s\" lacks \"%s\"", text, piece);                                                    \
    } while (0)

#endif
