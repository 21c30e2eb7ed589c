/* Text is compared line by line, as words and numbers. Spaces do not count. */
#include "optimize/compare.h"

#include "base/key.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_LIMIT = 63, LABEL_LIMIT = 80, SHOWN_LIMIT = 100, PRECISE_DIGITS = 4 };
/* A number that varies by more than this share is taken for a time or the like. */
static const double ROUNDING_SPREAD = 1e-2;
/* An error that a program prints of its own result differs with any rounding. */
static const double SMALL_ERROR = 1e-4;

static const char time_units[] =
    " s ms us ns sec secs second seconds msec usec nsec millisec milliseconds microseconds "
    "nanoseconds cycles clocks fps flops mflops gflops tflops gops tops gbps mbps mlups ";
/* Each of these must end a word, as in "gpuTime". */
static const char time_words[] =
    "time, times, timing, elapsed, duration, latency, took, throughput, bandwidth, flops, speedup,";
static const char failure_words[] = "err fail mismatch wrong incorrect";
static const char error_words[] = "err diff resid delta norm rms";

struct span {
    const char *at, *end;
};

struct piece {
    struct span text;
    bool is_number, is_whole;
    double number, last_digit; /* the second is zero for a number with few digits */
};

static struct span span_of(struct mapping text)
{
    return (struct span){(const char *)text.bytes, (const char *)text.bytes + text.size};
}

static size_t span_length(struct span span)
{
    return (size_t)(span.end - span.at);
}

/* Skips blank lines. */
static bool next_line(struct span *rest, struct span *line)
{
    while (rest->at < rest->end && isspace((unsigned char)*rest->at))
        rest->at++;
    const char *end = memchr(rest->at, '\n', span_length(*rest));
    *line = (struct span){rest->at, end ? end : rest->end};
    rest->at = line->end;
    return line->at < line->end;
}

static bool starts_number(struct span rest, bool follows_word)
{
    const char *at = rest.at + (*rest.at == '-' && !follows_word);
    at += at < rest.end && *at == '.';
    return at < rest.end && isdigit((unsigned char)*at);
}

static void read_number(struct span rest, struct piece *piece)
{
    char text[NUMBER_LIMIT + 1] = "", *end = NULL;
    for (size_t i = 0;
         i < MIN(span_length(rest), NUMBER_LIMIT) && rest.at[i] && strchr("0123456789.eE+-", rest.at[i]); i++)
        text[i] = rest.at[i];
    *piece = (struct piece){.is_number = true, .number = strtod(text, &end)};
    *end = '\0';
    piece->text = (struct span){rest.at, rest.at + (end - text)};
    piece->is_whole = !strpbrk(text, ".eE");
    const char *first = text + strspn(text, "-0.");
    const size_t length = strcspn(first, "eE"), digits = length - (memchr(first, '.', length) != NULL);
    if (digits >= PRECISE_DIGITS && isfinite(piece->number))
        piece->last_digit = pow(10, floor(log10(fabs(piece->number))) + 1 - (double)digits);
}

/* A number, a run of letters, or any other character. */
static bool next_piece(struct span *rest, const char *line_start, struct piece *piece)
{
    while (rest->at < rest->end && isspace((unsigned char)*rest->at))
        rest->at++;
    if (rest->at == rest->end)
        return false;
    *piece = (struct piece){.text = {rest->at, rest->at + 1}};
    if (starts_number(*rest, rest->at > line_start && isalnum((unsigned char)rest->at[-1])))
        read_number(*rest, piece);
    while (isalpha((unsigned char)*rest->at) && piece->text.end < rest->end &&
           isalpha((unsigned char)*piece->text.end))
        piece->text.end++;
    rest->at = piece->text.end;
    return true;
}

static size_t count_pieces(struct span line)
{
    size_t count = 0;
    struct piece piece;
    for (struct span rest = line; next_piece(&rest, line.at, &piece);)
        count++;
    return count;
}

static bool spans_equal(struct span a, struct span b)
{
    return span_length(a) == span_length(b) && !memcmp(a.at, b.at, span_length(a));
}

/* All but letters are read as commas, and one follows the label. */
static bool label_has(struct span label, const char *words)
{
    char text[LABEL_LIMIT + 2] = "";
    const size_t length = MIN(span_length(label), LABEL_LIMIT);
    memcpy(text, label.end - length, length);
    for (size_t i = 0; i <= length; i++)
        if (!isalpha((unsigned char)text[i]))
            text[i] = ',';
    return text_contains_any(text, words);
}

/* As in "ms", "(us)" or "GB/s". */
static bool starts_with_time_unit(struct span after)
{
    char unit[LABEL_LIMIT + 3] = " "; /* between spaces; of a rate, only what follows the slash */
    size_t length = 1;
    while (after.at < after.end && strchr(" \t([", *after.at))
        after.at++;
    for (; after.at < after.end && length <= LABEL_LIMIT &&
           (isalpha((unsigned char)*after.at) || *after.at == '/');
         after.at++) {
        unit[length] = (char)tolower((unsigned char)*after.at);
        length = *after.at == '/' ? 1 : length + 1;
    }
    unit[length] = ' ';
    unit[length + 1] = '\0';
    return length > 1 && strstr(time_units, unit);
}

/* One place in a line, in each run. */
struct column {
    struct piece wanted[BASELINE_RUNS], got;
    struct span label, after; /* in the first run: since the number before, and to the line's end */
    bool follows_number;
};

static bool numbers_match(const struct column *column, double spread, const struct allowance *allowance)
{
    const struct piece *wanted = column->wanted, *got = &column->got;
    /* Zeros and ones are too common to be told from a count of failures. */
    bool may_echo = wanted->number > 1 && got->number > 1 && !label_has(column->label, failure_words);
    for (size_t i = 0; may_echo && i < allowance->echo_count; i++)
        if (allowance->echoes[i].before == wanted->number && allowance->echoes[i].after == got->number)
            return true;
    if (wanted->is_whole && got->is_whole && spread <= 0 && allowance->rtol < 0 && allowance->atol < 0)
        return false;
    if (fmax(fabs(wanted->number), fabs(got->number)) < SMALL_ERROR && label_has(column->label, error_words))
        return true;
    double tolerance = (allowance->rtol < 0 ? SINGLE_RTOL : allowance->rtol) * fabs(wanted->number) +
                       fmax(allowance->atol, 0);
    double printing = wanted->is_whole ? 0 : 1.001 * wanted->last_digit;
    return fabs(got->number - wanted->number) <= tolerance + printing + NOISE_MARGIN * spread;
}

/* As in 09:41. */
static bool is_in_clock_time(const struct column *column)
{
    const struct span label = column->label, after = column->after;
    bool has_two_digits = span_length(column->wanted->text) == 2;
    bool follows_colon = column->follows_number && span_length(label) == 1 && *label.at == ':';
    bool precedes_colon = span_length(after) > 2 && after.at[0] == ':' &&
                          isdigit((unsigned char)after.at[1]) && isdigit((unsigned char)after.at[2]);
    return has_two_digits &&
           (follows_colon || (precedes_colon && span_length(after) > 3 && after.at[3] == ':'));
}

static bool column_matches(const struct column *column, const struct allowance *allowance)
{
    const struct piece *wanted = column->wanted;
    double spread = 0;
    if (spans_equal(wanted->text, column->got.text))
        return true;
    for (size_t run = 1; run < BASELINE_RUNS; run++)
        if (!spans_equal(wanted->text, wanted[run].text))
            spread = fmax(spread, wanted->is_number && wanted[run].is_number
                                      ? fabs(wanted[run].number - wanted->number)
                                      : INFINITY);
    if (spread > ROUNDING_SPREAD * fabs(wanted->number))
        return true;
    if (!wanted->is_number)
        return false;
    if (starts_with_time_unit(column->after) || label_has(column->label, time_words) ||
        is_in_clock_time(column))
        return true;
    return column->got.is_number && numbers_match(column, spread, allowance);
}

static bool line_matches(const struct span *wanted, struct span got, const struct allowance *allowance)
{
    if (spans_equal(wanted[0], got))
        return true;
    const size_t count = count_pieces(wanted[0]);
    struct span rests[BASELINE_RUNS], rest = got;
    for (size_t run = 0; run < BASELINE_RUNS; run++) {
        rests[run] = wanted[run];
        if (count_pieces(wanted[run]) != count)
            return true;
    }
    struct column column = {.label = {wanted->at, wanted->at}};
    for (size_t i = 0; i < count; i++) {
        for (size_t run = 0; run < BASELINE_RUNS; run++)
            next_piece(&rests[run], wanted[run].at, &column.wanted[run]);
        column.label.end = column.wanted->text.at;
        column.after = rests[0];
        if (!next_piece(&rest, got.at, &column.got) || !column_matches(&column, allowance))
            return false;
        column.follows_number |= column.wanted->is_number;
        column.label.at = column.wanted->is_number ? column.wanted->text.end : column.label.at;
    }
    return !next_piece(&rest, got.at, &column.got);
}

static const char *quoted(struct span line, struct arena *arena)
{
    char shown[SHOWN_LIMIT];
    text_copy(shown, sizeof shown,
              text_trim(arena, line.at, MIN(span_length(line), (size_t)2 * SHOWN_LIMIT)));
    return arena_printf(arena, "`%s`", shown);
}

static const char *compare_in_order(const struct expected *expected, struct mapping got,
                                    const struct allowance *allowance, struct arena *arena)
{
    struct span rests[BASELINE_RUNS], wanted[BASELINE_RUNS], rest = span_of(got), line;
    for (size_t run = 0; run < BASELINE_RUNS; run++)
        rests[run] = span_of(expected->runs[run]);
    while (next_line(&rests[0], &wanted[0])) {
        for (size_t run = 1; run < BASELINE_RUNS; run++)
            next_line(&rests[run], &wanted[run]);
        if (!next_line(&rest, &line))
            return arena_printf(arena, "ends before %s", quoted(wanted[0], arena));
        if (!line_matches(wanted, line, allowance))
            return arena_printf(arena, "has %s, and not %s", quoted(line, arena), quoted(wanted[0], arena));
    }
    return next_line(&rest, &line) ? arena_printf(arena, "goes on with %s", quoted(line, arena)) : NULL;
}

/* A text's lines, whatever their order. */
struct lines {
    size_t count;
    uint64_t digest;
    struct map set;
};

/* Equal for lines that differ only in their numbers and signs. */
static struct key wording_key(struct span line)
{
    struct key key = {0};
    struct piece piece;
    for (struct span rest = line; next_piece(&rest, line.at, &piece);)
        if (isalpha((unsigned char)*piece.text.at))
            key = key_join(key, key_of(piece.text.at, span_length(piece.text)));
    return key;
}

/* The set has each line's key, and that of its wording. */
static struct lines lines_of(struct mapping text, bool with_set)
{
    struct lines lines = {0};
    for (struct span rest = span_of(text), line; next_line(&rest, &line); lines.count++) {
        const struct key key = key_of(line.at, span_length(line));
        lines.digest += key.low;
        if (with_set) {
            map_add(&lines.set, key);
            map_add(&lines.set, wording_key(line));
        }
    }
    return lines;
}

static size_t count_having(const struct lines *runs, struct key key)
{
    size_t count = 0;
    for (size_t run = 0; run < BASELINE_RUNS; run++)
        count += map_find(&runs[run].set, key, NULL);
    return count;
}

/* Where lines come and go, or change places, those that every run of the baseline has must be there. Any
 * other must be worded like one of the baseline's. */
static const char *compare_common_lines(const struct expected *expected, struct mapping got,
                                        struct arena *arena)
{
    struct lines runs[BASELINE_RUNS], own = lines_of(got, true);
    const char *difference = NULL;
    for (size_t run = 0; run < BASELINE_RUNS; run++)
        runs[run] = lines_of(expected->runs[run], true);
    for (struct span rest = span_of(expected->runs[0]), line; !difference && next_line(&rest, &line);) {
        const struct key key = key_of(line.at, span_length(line));
        if (count_having(runs, key) == BASELINE_RUNS && !map_find(&own.set, key, NULL))
            difference = arena_printf(arena, "lacks %s", quoted(line, arena));
    }
    for (struct span rest = span_of(got), line; !difference && next_line(&rest, &line);)
        if (!count_having(runs, wording_key(line)))
            difference = arena_printf(arena, "has the new line %s", quoted(line, arena));
    for (size_t run = 0; run < BASELINE_RUNS; run++)
        map_free(&runs[run].set);
    map_free(&own.set);
    return difference;
}

const char *compare_text(const struct expected *expected, struct mapping got,
                         const struct allowance *allowance, struct arena *arena)
{
    const struct lines first = lines_of(expected->runs[0], false);
    for (size_t run = 1; run < BASELINE_RUNS; run++) {
        const struct lines other = lines_of(expected->runs[run], false);
        bool is_shuffled = other.digest == first.digest &&
                           !spans_equal(span_of(expected->runs[run]), span_of(expected->runs[0]));
        if (other.count != first.count || is_shuffled)
            return compare_common_lines(expected, got, arena);
    }
    return compare_in_order(expected, got, allowance, arena);
}
