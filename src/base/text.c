#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SPELLED_WORD = 63 };

void texts_add(struct texts *texts, struct arena *arena, const char *text)
{
    *ARENA_PUSH(arena, texts->items, texts->count) = text;
}

void texts_add_once(struct texts *texts, struct arena *arena, const char *text)
{
    if (!texts_contain(texts, text))
        texts_add(texts, arena, text);
}

void texts_merge(struct texts *texts, struct arena *arena, const struct texts *more)
{
    for (size_t i = 0; i < more->count; i++)
        texts_add_once(texts, arena, more->items[i]);
}

size_t texts_find(const struct texts *texts, const char *text)
{
    size_t i = 0;
    while (i < texts->count && !text_equal(texts->items[i], text))
        i++;
    return i;
}

bool texts_contain(const struct texts *texts, const char *text)
{
    return texts_find(texts, text) < texts->count;
}

char *texts_join(const struct texts *texts, struct arena *arena, const char *separator)
{
    struct buf out = {0};
    for (size_t i = 0; i < texts->count; i++)
        buf_printf(&out, "%s%s", i ? separator : "", texts->items[i]);
    return buf_finish(&out, arena);
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_contains_any(const char *text, const char *words)
{
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        for (const char *at = text; *at; at++)
            if (strncasecmp(at, word, length) == 0)
                return true;
        word += length;
    }
    return false;
}

bool text_is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

size_t text_name_length(const char *text)
{
    size_t length = 0;
    while (!isdigit((unsigned char)text[0]) && text_is_name_character(text[length]))
        length++;
    return length;
}

bool text_is_name(const char *text)
{
    return text[0] && !text[text_name_length(text)];
}

char *text_to_name(struct arena *arena, const char *text)
{
    char *name = arena_new(arena, strlen(text) + 1, 1), *end = name;
    for (const char *at = text; *at; at++) {
        if (text_is_name_character(*at))
            *end++ = *at;
        else if (at == text || text_is_name_character(at[-1]))
            *end++ = '_';
    }
    return name;
}

size_t text_bom_length(const char *text)
{
    return text_starts(text, "\xEF\xBB\xBF") ? 3 : 0;
}

const char *text_without_namespaces(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

char *text_to_upper(struct arena *arena, const char *text)
{
    char *upper = arena_text(arena, text);
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return upper;
}

char *text_trim(struct arena *arena, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)text[0]); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_copy(arena, text, length);
}

void text_copy(char *to, size_t capacity, const char *from)
{
    size_t length = strnlen(from, capacity - 1);
    while (length && (from[length] & 0xC0) == 0x80)
        length--;
    memmove(to, from, length);
    to[length] = '\0';
}

/* Edits that turn one word into the other, ignoring case; a swap of neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_SPELLED_WORD), columns = strnlen(b, LONGEST_SPELLED_WORD);
    size_t table[LONGEST_SPELLED_WORD + 1][LONGEST_SPELLED_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = table[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                best = MIN(best, MIN(table[i - 1][j], table[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[rows][columns];
}

void spelling_offer(struct spelling *spelling, const char *known)
{
    size_t distance = edit_distance(spelling->typed, known);
    if (strlen(spelling->typed) >= 3 && text_starts(known, spelling->typed))
        distance = MIN(distance, 1);
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}

bool spelling_suggest(const struct spelling *spelling, struct error *err)
{
    size_t length = strlen(err->message);
    if (spelling->nearest && 2 * spelling->distance <= strlen(spelling->typed))
        snprintf(err->message + length, sizeof err->message - length, "; did you mean %s?",
                 spelling->nearest);
    return false;
}

void quote_c_string(struct buf *out, const char *text)
{
    buf_puts(out, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '?') /* two question marks could start a trigraph */
            buf_printf(out, "\\%c", *at);
        else
            buf_printf(out, isprint(*at) ? "%c" : "\\%03o", *at);
    }
    buf_puts(out, "\"");
}

void quote_c_comment(struct buf *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool harmless = isprint((unsigned char)*at) && *at != '\\';
        buf_add(out, harmless ? at : "_", 1);
        if (text_starts(at, "*/") || text_starts(at, "/*") || text_starts(at, "??"))
            buf_puts(out, " ");
    }
}

void quote_shell(struct buf *out, const char *text)
{
    bool plain = text[0] != '\0';
    for (const char *at = text; *at; at++)
        plain = plain && (text_is_name_character(*at) || strchr("+-./:=,@%", *at));
    buf_puts(out, plain ? "" : "'");
    for (const char *at = text; *at; at++)
        buf_printf(out, *at == '\'' ? "'\\%c'" : "%c", *at);
    buf_puts(out, plain ? "" : "'");
}

void quote_terminal(struct buf *out, const char *text)
{
    for (const char *at = text; *at; at++)
        buf_add(out, iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t' ? "?" : at, 1);
}

struct short_text format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.4g %s", amount, units[unit]);
    return out;
}

struct short_text format_duration(double nanoseconds)
{
    const char *unit = "us";
    double amount = nanoseconds / 1e3;
    if (nanoseconds >= 1e9) {
        unit = "s";
        amount = nanoseconds / 1e9;
    } else if (nanoseconds >= 1e6) {
        unit = "ms";
        amount = nanoseconds / 1e6;
    }
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", amount < 100 ? 2 : 1, amount, unit);
    return out;
}

struct short_text format_real(double real)
{
    struct short_text out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, real);
        if (strtod(out.text, NULL) == real)
            break;
    }
    if (!strpbrk(out.text, ".en"))
        memcpy(out.text + strlen(out.text), ".0", sizeof ".0");
    return out;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *quote_command(const struct texts *words, struct arena *arena)
{
    struct buf text = {0};
    for (size_t i = 0; i < words->count; i++) {
        buf_puts(&text, i ? " " : "");
        quote_shell(&text, words->items[i]);
    }
    return buf_finish(&text, arena);
}
