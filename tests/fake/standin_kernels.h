/* The kernels that the stand-in driver knows. Each gives the microseconds that it claims to take. */
#ifndef STANDIN_KERNELS_H
#define STANDIN_KERNELS_H

#include "host_kernels.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAUNCH_US = 2 };

static struct {
    double clock_us, watts;
    bool faulted, hung, refused, gated, is_steady;
    long scripted_launches;
    int device;
} machine;

struct call {
    void **arguments;
    long threads;
    void *first_variable;
    size_t code_bytes;
};

#define ARGUMENT(type, index) (*(type *)call->arguments[index])

static long setting(const char *name, long fallback)
{
    char variable[64];
    snprintf(variable, sizeof variable, "STANDIN_%s", name);
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 0) : fallback;
}

static double run_fill(const struct call *call)
{
    gputune_fill(ARGUMENT(struct fill_args, 0));
    return 1;
}

static double run_compare(const struct call *call)
{
    gputune_compare(ARGUMENT(struct compare_args, 0));
    return 1;
}

static double run_survey(const struct call *call)
{
    gputune_survey(ARGUMENT(struct survey_args, 0));
    return 1;
}

static double run_digest(const struct call *call)
{
    gputune_digest(ARGUMENT(struct digest_args, 0));
    return 1;
}

static double run_noise(const struct call *call)
{
    gputune_noise(ARGUMENT(struct noise_args, 0));
    return 1;
}

static double run_unpoison(const struct call *call)
{
    gputune_unpoison(ARGUMENT(struct unpoison_args, 0));
    return 1;
}

static double run_nothing(const struct call *call)
{
    (void)call;
    return 0;
}

static double run_reread(const struct call *call)
{
    return ARGUMENT(struct reread_args, 0).passes;
}

/* Another program is busy on the GPU between these counts of scripted launches. */
static bool is_busy(void)
{
    return machine.scripted_launches >= setting("BUSY_FROM", 0) &&
           machine.scripted_launches < setting("BUSY_UNTIL", 0);
}

static double run_gate(const struct call *call)
{
    struct gate_args args = ARGUMENT(struct gate_args, 0);
    machine.is_steady &= args.patience_ns <= 10000000;
    machine.gated = args.patience_ns > 10000000; /* a shorter one only looks for time slices */
    if (is_busy() && setting("SLICED", 0))
        ((struct gate *)args.gate)->lost_ns = args.patience_ns / 2;
    if (setting("GATE_GIVES_UP", 0))
        ((struct gate *)args.gate)->gave_up = args.ticket;
    return 0;
}

static double run_arithmetic(const struct call *call)
{
    machine.gated = false;
    return ARGUMENT(struct arithmetic_args, 0).rounds;
}

/* As in tests/data/scripted.cu. */
enum behaviour {
    GOOD,
    HALF_WRITTEN,
    NULL_STORE,
    HANGS,
    OVERRUNS,
    GIVES_NAN,
    SPOILS_INPUT,
    REFUSED,
    RARELY_WRONG,
    KILLS_PROCESS,
    UNDERRUNS,
    SLIGHTLY_OFF,
    WRITES_NOTHING,
    RARELY_CRASHES,
    RIGHT_ON_FIRST_DATA,
    DROPS_SIGNS,
    TAKES_ROOTS,
    FAULTS_ON_NEGATIVES,
    READS_PAST_END,
    SKIPS_LAST_IF_LARGE,
    KEEPS_STATE,
    RESETS_STATE,
    GIVES_CONSTANT,
    BARELY_CHANGES,
    SHUFFLES,
    NEEDS_ALIGNMENT,
    WRONG_WHEN_TIMED,
    WOBBLES,
    SPOILS_INPUT_LATER,
    ROUNDS_OTHERWISE,
    WRONG_WHEN_TOLD,
    HEATS_UP,
    SAVES_POWER,
    BEHAVIOUR_COUNT
};

/* Whether the input starts as it did at the first call. */
static bool is_first_data(const float *x)
{
    static float first = NAN;
    if (isnan(first))
        first = x[0];
    return x[0] == first;
}

static float scripted_value(int behaviour, const float *x, int i, int n, long launch)
{
    switch (behaviour) {
    case SLIGHTLY_OFF:
        return (2 * x[i] + 1) * 1.001F;
    case DROPS_SIGNS:
        return 2 * fabsf(x[i]) + 1;
    case TAKES_ROOTS:
        return 2 * sqrtf(x[i]) * sqrtf(x[i]) + 1;
    case READS_PAST_END:
        return 2 * fmaxf(x[i], x[n]) + 1;
    case SKIPS_LAST_IF_LARGE:
        return i == n - 1 && x[i] > 0.9999F ? 1 : 2 * x[i] + 1;
    case GIVES_CONSTANT:
        return 7;
    case BARELY_CHANGES:
        return x[i] * 1.000001F;
    case SHUFFLES:
        return 2 * x[(i + launch) % n] + 1;
    case WOBBLES:
        return (2 * x[i] + 1) * (1 + 0.04F * (float)fraction_of(random_at((bits64)launch, (bits64)i)));
    case ROUNDS_OTHERWISE:
        return (2 * x[i] + 1) * (1 + 4e-6F * (float)fraction_of(random_at(0, (bits64)i)));
    case WRONG_WHEN_TOLD: /* by STANDIN_WRONG, as if some data brought out a fault */
        return 2 * x[i] + 1 + (float)setting("WRONG", 0);
    case WRONG_WHEN_TIMED:
        return 2 * x[i] + (machine.gated ? 2.F : 1.F);
    default:
        return 2 * x[i] + 1;
    }
}

/* The variable holds what the module was loaded with until a launch changes it. */
static void use_state(const struct call *call, int behaviour, float *y)
{
    int *state = call->first_variable;
    if (!state || (behaviour != KEEPS_STATE && behaviour != RESETS_STATE))
        return;
    y[0] += (float)(*state == 1);
    *state = behaviour == KEEPS_STATE ? 1 : *state;
}

/* Once, at the launch that STANDIN_KILL_AT counts: the file `killed` says that it has happened. */
static bool is_killed_now(void)
{
    return machine.scripted_launches + 1 == setting("KILL_AT", 0) && mkdir("killed", 0700) == 0;
}

static double run_scripted(const struct call *call)
{
    static long own_launches[BEHAVIOUR_COUNT];
    float *y = ARGUMENT(float *, 0), *x = ARGUMENT(float *, 1), microseconds = ARGUMENT(float, 4);
    int n = ARGUMENT(int, 2), behaviour = ARGUMENT(int, 3);
    long launch = ++own_launches[behaviour];
    FILE *log = getenv("STANDIN_LOG") ? fopen(getenv("STANDIN_LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "%d %g %d %d\n", behaviour, microseconds, machine.device, (int)getppid());
        fclose(log);
    }
    if (setting("SLEEP_US", 0))
        usleep((useconds_t)setting("SLEEP_US", 0));
    if (setting("REAL_TIME", 0))
        usleep((useconds_t)microseconds);
    int written = behaviour == HALF_WRITTEN ? n / 2 : n;
    for (int i = 0; behaviour != WRITES_NOTHING && i < written; i++)
        y[i] = scripted_value(behaviour, x, i, n, launch);
    use_state(call, behaviour, y);
    machine.gated = false;
    machine.faulted = behaviour == NULL_STORE || (behaviour == RARELY_CRASHES && launch == 18);
    machine.faulted |= behaviour == NEEDS_ALIGNMENT && (size_t)x % 16;
    for (int i = 0; behaviour == FAULTS_ON_NEGATIVES && i < n; i++)
        machine.faulted |= x[i] < 0;
    machine.hung = behaviour == HANGS;
    machine.refused = behaviour == REFUSED;
    if (behaviour == KILLS_PROCESS || is_killed_now())
        raise(SIGKILL);
    if (behaviour == OVERRUNS || behaviour == UNDERRUNS)
        y[behaviour == OVERRUNS ? n : -3] = 1;
    if (behaviour == GIVES_NAN || (behaviour == RARELY_WRONG && launch % 100 == 0))
        y[n - 1] = NAN;
    if (behaviour == SPOILS_INPUT || (behaviour == SPOILS_INPUT_LATER && launch == 2))
        x[7] += 1;
    if (behaviour == RIGHT_ON_FIRST_DATA && !is_first_data(x))
        y[0] += 1;
    machine.watts = behaviour == HEATS_UP ? 700 : behaviour == SAVES_POWER ? 150 : 300;
    microseconds *= behaviour == HEATS_UP && machine.is_steady ? 1.5F : 1;
    bool cold = ++machine.scripted_launches <= setting("COLD_LAUNCHES", 0);
    return microseconds * (cold ? 1.5 : 1) * (is_busy() ? 3 : 1) *
           (1 + 0.0002 * (double)(scramble((bits64)machine.scripted_launches) % 10));
}

static double run_repack(const struct call *call)
{
    const unsigned short *in = ARGUMENT(unsigned short *, 1);
    unsigned char **planes = ARGUMENT(unsigned char **, 2);
    for (bits64 g = 0; g < ARGUMENT(bits64, 0) / 8; g++)
        for (int j = 0; j < 8; j++)
            planes[j][g] =
                (unsigned char)((in[4 * g] >> 2 * j & 3) | (in[4 * g + 1] >> 2 * j & 3) << 2 |
                                (in[4 * g + 2] >> 2 * j & 3) << 4 | (in[4 * g + 3] >> 2 * j & 3) << 6);
    return 1 + (double)call->threads / 1000;
}

static double run_tensor(const struct call *call)
{
    return ARGUMENT(unsigned, 1) / 10.0;
}

/* What the stand-in's tensor maps hold. */
struct standin_map {
    const float *address;
    bits64 columns, rows, stride;
    unsigned box_columns, box_rows, type, rank, swizzle, promotion;
};

/* As in tests/data/mapped.cu. It faults unless the map is of float32, and has a box of `tile` columns. */
static double copy_through(const struct standin_map *map, float *y, unsigned tile)
{
    machine.faulted |= map->box_columns != tile || map->type != 7 || map->rank != 2 ||
                       map->swizzle != (unsigned)setting("SWIZZLE", 0);
    for (bits64 i = 0; i < map->rows * map->columns; i++)
        y[i] = map->address[i / map->columns * (map->stride / 4) + i % map->columns];
    return 1000.0 / tile;
}

static double run_mapped(const struct call *call)
{
    return copy_through(call->arguments[1], ARGUMENT(float *, 0), ARGUMENT(unsigned, 2));
}

static double run_mapped_by_pointer(const struct call *call)
{
    return copy_through(ARGUMENT(const struct standin_map *, 1), ARGUMENT(float *, 0), ARGUMENT(unsigned, 2));
}

static double run_mapped_in_struct(const struct call *call)
{
    const char *fields = call->arguments[0];
    return copy_through((const void *)(fields + 64), *(float *const *)fields,
                        *(const unsigned *)(fields + 8));
}

static double run_twice_from_one(const struct call *call)
{
    float *x = ARGUMENT(float *, 0);
    for (int i = 0; i < ARGUMENT(int, 1); i++) {
        machine.faulted |= x[i] != 1;
        x[i] *= 2;
    }
    return 10;
}

/* y = x * factors[i % 4], from constant memory. */
static double run_scaled(const struct call *call)
{
    for (int i = 0; i < ARGUMENT(int, 2); i++)
        ARGUMENT(float *, 0)[i] = ARGUMENT(float *, 1)[i] * ((const float *)call->first_variable)[i % 4];
    return 10;
}

/* Takes a struct, and adds a multiple of x to y. */
static double run_gathers(const struct call *call)
{
    struct gather {
        float factor;
        const float *x;
        int width, height;
        float *y;
    } gather = ARGUMENT(struct gather, 0);
    for (int i = 0; i < gather.width * gather.height; i++)
        gather.y[i] += gather.factor * gather.x[i];
    return 10;
}

static double run_finds(const struct call *call)
{
    for (int i = 0; i < ARGUMENT(int, 2); i++)
        *ARGUMENT(int *, 0) += ARGUMENT(int *, 1)[i] == 42;
    return 10;
}

/* A GPU gives every NaN the same bits. */
static double run_blends(const struct call *call)
{
    float *y = ARGUMENT(float *, 0);
    for (int i = 0; i < ARGUMENT(int, 2); i++)
        y[i] = isnan(y[i]) ? NAN : (float)i + ARGUMENT(float, 1) * y[i];
    return 10;
}

static double run_drifts(const struct call *call)
{
    static int launches;
    for (int i = 0; i < ARGUMENT(int, 1); i++)
        ARGUMENT(double *, 0)[i] = i ? 1.0 / i : 1e9 * (1 + 1e-13 * (launches++ * 23 % 64));
    return 10;
}

/* Shorter code claims to be faster, and a division by a constant is shorter. STANDIN_SHORT_CODE_IS_WRONG is
 * the count of elements at which code shorter than STANDIN_LONG_CODE gives another answer. */
static double run_divides(const struct call *call)
{
    const int n = ARGUMENT(int, 2);
    const bool is_wrong =
        n == setting("SHORT_CODE_IS_WRONG", 0) && (long)call->code_bytes < setting("LONG_CODE", 0);
    for (int i = 0; i < n; i++)
        ARGUMENT(int *, 0)[i] = ARGUMENT(int *, 1)[i] / ARGUMENT(int, 3) + is_wrong;
    return setting("SAME_TIME", 0) ? 50 : (double)call->code_bytes / 100;
}

static const struct kernel_row {
    const char *name;
    double (*run)(const struct call *call);
    unsigned char parameter_bytes[8];
} kernel_rows[] = {
    {"gputune_fill_by_index", NULL, {0}},
    {"gputune_fill", run_fill, {0}},
    {"gputune_compare", run_compare, {0}},
    {"gputune_survey", run_survey, {0}},
    {"gputune_digest", run_digest, {0}},
    {"gputune_noise", run_noise, {0}},
    {"gputune_unpoison", run_unpoison, {0}},
    {"gputune_poison_shared", run_nothing, {0}},
    {"gputune_idle", run_nothing, {0}},
    {"gputune_sweep", run_nothing, {0}},
    {"gputune_gate", run_gate, {0}},
    {"gputune_reread", run_reread, {0}},
    {"gputune_arithmetic", run_arithmetic, {sizeof(struct arithmetic_args)}},
    {"gputune_tensor", run_tensor, {0}},
    {"mapped_by_pointer", run_mapped_by_pointer, {8, 8, 4}},
    {"mapped_in_struct", run_mapped_in_struct, {192}},
    {"mapped", run_mapped, {8, 128, 4}},
    {"scripted", run_scripted, {8, 8, 4, 4, 4}},
    {"repack", run_repack, {8, 8, 8}},
    {"twice_from_one", run_twice_from_one, {8, 4}},
    {"scaled", run_scaled, {8, 8, 4}},
    {"gathers", run_gathers, {32}},
    {"finds", run_finds, {8, 8, 4}},
    {"blends", run_blends, {8, 4, 4}},
    {"divides", run_divides, {8, 8, 4, 4}},
    {"drifts", run_drifts, {8, 4}},
};

static const struct kernel_row *kernel_named(const char *name)
{
    for (size_t i = 0; i < sizeof kernel_rows / sizeof *kernel_rows; i++)
        if (strstr(name, kernel_rows[i].name))
            return kernel_rows[i].run ? &kernel_rows[i] : NULL;
    return NULL;
}

#endif
