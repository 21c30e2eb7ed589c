#include "core/mode.h"

#include <strings.h>

const char *const timing_names[] = {"burst", "graph", "sustained", NULL};
const char *const objective_names[] = {"time", "energy", NULL};

/* By rank. */
static const struct {
    const char *name, *text, *option;
} rows[MODE_COUNT] = {
    {"cold", "cold L2", "--l2 cold"},
    {"warm", "warm L2", "--l2 warm"},
    {"graph", "graph timing", "--timing graph"},
    {"sustained", "sustained timing", "--timing sustained"},
    {"energy", "sustained timing, ranked by energy", "--objective energy"},
};

bool timing_parse(const char *name, enum timing *timing, struct error *err)
{
    for (*timing = TIMING_BURST; timing_names[*timing]; ++*timing)
        if (!strcasecmp(name, timing_names[*timing]))
            return true;
    return error_set(err, ERROR_INPUT, "expected burst, graph or sustained");
}

bool objective_parse(const char *name, enum objective *objective, struct error *err)
{
    for (*objective = OBJECTIVE_TIME; objective_names[*objective]; ++*objective)
        if (!strcasecmp(name, objective_names[*objective]))
            return true;
    return error_set(err, ERROR_INPUT, "expected time or energy");
}

bool mode_complete(struct mode *mode, bool chose_l2, bool chose_timing, struct error *err)
{
    if (mode->objective == OBJECTIVE_ENERGY) {
        if (chose_timing && mode->timing != TIMING_SUSTAINED)
            return error_set(err, ERROR_INPUT,
                             "energy is measured under steady load, so it cannot go with %s timing",
                             timing_names[mode->timing]);
        mode->timing = TIMING_SUSTAINED;
    }
    if (mode->timing == TIMING_BURST)
        return true;
    if (chose_l2 && !mode->warm_l2)
        return error_set(err, ERROR_INPUT,
                         "with %s timing the launches run back to back, so the L2 cache cannot be cold",
                         timing_names[mode->timing]);
    mode->warm_l2 = true;
    return true;
}

/* Result keys hold it, so a mode's rank never changes. */
unsigned mode_rank(struct mode mode)
{
    if (mode.objective == OBJECTIVE_ENERGY)
        return 4;
    if (mode.timing == TIMING_BURST)
        return mode.warm_l2;
    return mode.timing == TIMING_GRAPH ? 2 : 3;
}

const char *mode_name(struct mode mode)
{
    return rows[mode_rank(mode)].name;
}

const char *mode_text(struct mode mode)
{
    return rows[mode_rank(mode)].text;
}

const char *mode_option(struct mode mode)
{
    return rows[mode_rank(mode)].option;
}
