#include "report/progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BAR_LIMIT = 30, BAR_LEAST = 5, LIVE_INTERVAL_MS = 80, LOGGED_INTERVAL_MS = 5000 };

static uint64_t interval_ns(const struct meter *meter)
{
    return (meter->style.is_terminal ? LIVE_INTERVAL_MS : LOGGED_INTERVAL_MS) * MILLISECOND_NS;
}

struct meter meter_new(void)
{
    struct meter meter = {.style = style_for(STDERR_FILENO)};
    meter.next_ns = clock_ns() + interval_ns(&meter);
    return meter;
}

void progress_describe(const struct progress *progress, struct buf *text)
{
    if (progress->shape_count)
        buf_printf(text, "size %" PRIu64 "/%" PRIu64 ": ", progress->shape, progress->shape_count);
    buf_printf(text, "%" PRIu64, progress->done);
    if (progress->total)
        buf_printf(text, "/%" PRIu64, progress->total);
    buf_printf(text, " variant%s", plural(progress->total ? progress->total : progress->done));
    if (progress->phase == PHASE_FINAL)
        buf_puts(text, ", final round");
    else if (progress->done)
        buf_printf(text, ", ETA %.0f s",
                   ceil((double)progress->elapsed_ns / 1e9 * (1 - progress->fraction) / progress->fraction));
    if (isfinite(progress->best_ns))
        buf_printf(text, ", best %s", format_duration(progress->best_ns).text);
}

/* Zero if there is too little room for a bar beside the text. */
static size_t bar_width(size_t room, size_t text_width)
{
    size_t taken = text_width + strlen("[] ");
    return room > taken + BAR_LEAST ? MIN(room - taken, BAR_LIMIT) : 0;
}

static const char *bar_character(size_t position, size_t filled)
{
    if (position < filled)
        return "=";
    return position == filled ? ">" : " ";
}

static void draw(struct meter *meter, const struct progress *progress, const struct buf *text)
{
    const struct style *style = &meter->style;
    size_t room = style->width - 1;
    size_t bar = bar_width(room, text->size);
    size_t filled = progress->phase == PHASE_FINAL ? bar : (size_t)(progress->fraction * (double)bar);
    struct buf line = {0};
    buf_printf(&line, "\r%s%s", bar ? "[" : "", style->good);
    for (size_t i = 0; i < bar; i++)
        buf_puts(&line, bar_character(i, filled));
    buf_printf(&line, "%s%s%.*s\033[K", style->plain, bar ? "] " : "", (int)room, text->data);
    fputs(line.data, stderr);
    buf_free(&line);
    meter->visible = true;
}

void meter_update(void *meter, const struct progress *progress)
{
    struct meter *self = meter;
    uint64_t now = clock_ns();
    if (now < self->next_ns)
        return;
    self->next_ns = now + interval_ns(self);
    struct buf text = {0};
    progress_describe(progress, &text);
    if (self->style.is_terminal)
        draw(self, progress, &text);
    else
        fprintf(stderr, "%s\n", text.data);
    buf_free(&text);
}

void meter_clear(struct meter *meter)
{
    if (meter->visible)
        fputs("\r\033[K", stderr);
    meter->visible = false;
}
