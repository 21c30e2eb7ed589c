/* An error stops a command. A function that can fail takes `err` last and returns false or null. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* The kind chooses the exit status. */
enum error_kind {
    ERROR_ANSWER = 1, /* the command worked, and its answer is bad news */
    ERROR_INPUT,      /* bad usage or a bad input file */
    ERROR_MACHINE,    /* the machine lacks something */
    ERROR_INTERRUPTED,
};

struct error {
    enum error_kind kind;
    char message[1536];
    char hint[1024]; /* what to try next; may be empty */
};

void error_write(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void error_write_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_write_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Appends errno's text. A full disk or exhausted memory is the machine's fault, the rest the input's. */
void error_write_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_raised(void)
{
    return false;
}

/* Each yields false, so that a failure is one statement. As macros they let analysers see that. */
#define error_set(...) (error_write(__VA_ARGS__), error_raised())
#define error_prefix(...) (error_write_prefix(__VA_ARGS__), error_raised())
#define error_hint(...) (error_write_hint(__VA_ARGS__), error_raised())
#define error_errno(...) (error_write_errno(__VA_ARGS__), error_raised())

#endif
