/* Names, spelling hints, quoting, and quantities as people read them. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buf.h"

#include <stdint.h>

/* A growing list of borrowed strings. Zero-initialise it. */
struct texts {
    const char **items;
    size_t count;
};
void texts_add(struct texts *texts, struct arena *arena, const char *text);
/* Does nothing if the list has that text already. */
void texts_add_once(struct texts *texts, struct arena *arena, const char *text);
/* Adds each of `more` once. */
void texts_merge(struct texts *texts, struct arena *arena, const struct texts *more);
/* Returns `count` if the text is absent. */
size_t texts_find(const struct texts *texts, const char *text);
bool texts_contain(const struct texts *texts, const char *text);
char *texts_join(const struct texts *texts, struct arena *arena, const char *separator) NEVER_NULL;

bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
/* Whether the text contains one of the space-separated words, in any letter case. */
bool text_contains_any(const char *text, const char *words);
bool text_is_name_character(char character);
/* The length of the C identifier that `text` starts with, or zero. */
size_t text_name_length(const char *text);
bool text_is_name(const char *text);
/* Turns each run of other characters into one underscore. */
char *text_to_name(struct arena *arena, const char *text) NEVER_NULL;
/* Of the UTF-8 byte-order mark that it starts with, or zero. */
size_t text_bom_length(const char *text);
/* What follows the last colon, or all of it. */
const char *text_without_namespaces(const char *name) NEVER_NULL;
char *text_to_upper(struct arena *arena, const char *text) NEVER_NULL;
char *text_trim(struct arena *arena, const char *text, size_t length) NEVER_NULL;
/* Copies as much as fits without cutting a UTF-8 sequence. */
void text_copy(char *to, size_t capacity, const char *from);

/* Finds the known word nearest to a mistyped one: set `typed`, then offer each known word. */
struct spelling {
    const char *typed, *nearest;
    size_t distance;
};
void spelling_offer(struct spelling *spelling, const char *known);
/* Appends "; did you mean X?" to the error if a word came close. Returns false. */
bool spelling_suggest(const struct spelling *spelling, struct error *err);

/* Each writes user text so that it stays text: in a C literal, a C comment, a shell word, a terminal. */
void quote_c_string(struct buf *out, const char *text);
void quote_c_comment(struct buf *out, const char *text);
void quote_shell(struct buf *out, const char *text);
const char *quote_command(const struct texts *words, struct arena *arena) NEVER_NULL;
void quote_terminal(struct buf *out, const char *text);

struct short_text {
    char text[48];
};
struct short_text format_bytes(uint64_t bytes);
struct short_text format_duration(double nanoseconds);
/* The shortest text that reads back as the same number, with a point or an exponent. */
struct short_text format_real(double real);
const char *plural(uint64_t count);

#endif
