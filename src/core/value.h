/* The value of a parameter, a problem entry or an expression. */
#ifndef CORE_VALUE_H
#define CORE_VALUE_H

#include "base/key.h"
#include "base/text.h"

#include <jansson.h>

/* A bool is an integer that prints as true or false. */
enum value_kind { VALUE_INTEGER, VALUE_BOOL, VALUE_REAL, VALUE_WORD, VALUE_LIST };

struct value {
    enum value_kind kind;
    uint32_t count; /* of a list's items */
    union {
        int64_t integer;
        double real;
        const char *word;
        const struct value *items;
    };
};

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline struct value value_bool(bool truth)
{
    return (struct value){.kind = VALUE_BOOL, .integer = truth};
}

static inline struct value value_real(double real)
{
    return (struct value){.kind = VALUE_REAL, .real = real};
}

static inline struct value value_word(const char *word)
{
    return (struct value){.kind = VALUE_WORD, .word = word};
}

static inline bool value_is_number(struct value value)
{
    return value.kind == VALUE_INTEGER || value.kind == VALUE_BOOL || value.kind == VALUE_REAL;
}

static inline double value_as_real(struct value number)
{
    return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

bool value_is_true(struct value value);
/* As in Python, 1, 1.0 and true are equal. Equal values that are not lists have equal keys. */
bool value_equal(struct value a, struct value b);
struct key value_key(struct value value);
struct key values_key(const struct value *values, size_t count);
/* Returns `count` if it is absent. */
size_t values_find(const struct value *values, size_t count, struct value wanted);

const char *value_format(struct arena *arena, struct value value) NEVER_NULL;
/* As the text of a macro: a bool is 0 or 1. */
const char *value_format_c(struct arena *arena, struct value value) NEVER_NULL;
/* "NAME=value" for each, joined by the separator. */
const char *values_format(struct arena *arena, const struct texts *names, const struct value *values,
                          const char *separator) NEVER_NULL;
/* As in "TILE=32 ROWS=4": the values that differ from the baseline's. `chosen` has a bit for each parameter
 * to look at. */
const char *values_format_changes(const struct texts *names, const struct value *values,
                                  const struct value *baseline, uint64_t chosen,
                                  struct arena *arena) NEVER_NULL;

json_t *value_to_json(struct value value);
/* Anything but a number, a bool or a string becomes a word that holds its JSON. */
struct value value_from_json(struct arena *arena, const json_t *json);
json_t *values_to_json(const struct texts *names, const struct value *values);
/* A JSON string of any bytes: where they are not UTF-8, those outside ASCII become question marks. */
json_t *json_text(const char *text);
/* Any JSON value, on one line. */
const char *json_format(const json_t *json, struct arena *arena) NEVER_NULL;
json_t *texts_to_json(const struct texts *texts);
struct texts texts_from_json(struct arena *arena, const json_t *array);

#endif
