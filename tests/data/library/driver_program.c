/* Tunes and launches k.yaml through libgputune, against the stand-in driver, whose memory the host can read.
 * It prints one line for each thing that happens. With the argument "launch", it does not tune. */
#include <cuda.h>
#include <gputune.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1000 };

static int give_answer(void *calls, void *const *arguments, gputune_error *error)
{
    float *y = *(float **)arguments[0];
    const float *x = *(float **)arguments[1];
    (void)error;
    ++*(int *)calls;
    for (int i = 0; i < COUNT; i++)
        y[i] = 2 * x[i] + 1;
    return 0;
}

static int stop_at_once(void *user, double fraction, const char *text)
{
    (void)user, (void)fraction, (void)text;
    return 1;
}

static void report(const char *what, gputune_status status, const gputune_error *error)
{
    printf("%s: %d%s%s\n", what, (int)status, status ? " " : "", status ? error->message : "");
}

static void tune(gputune_options options, const int64_t *sizes, void *const *arguments)
{
    gputune_kernel *kernel = NULL;
    gputune_result *result = NULL;
    gputune_error error;
    gputune_open(&kernel, "k.yaml", &options, &error);
    report("tune", gputune_tune(kernel, sizes, arguments, &result, &error), &error);
    gputune_close(kernel);
    if (result)
        printf("winner: %s in %d us, %zu warnings, %c\n", result->parameters, (int)result->time_us,
               result->warning_count, result->json[0]);
    gputune_result_free(result);
}

int main(int count, char **words)
{
    float *y = NULL, *x = NULL;
    int calls = 0, wrong_size = COUNT + 1;
    const int64_t sizes[] = {COUNT}, huge[] = {INT64_C(1) << 40};
    gputune_kernel *kernel = NULL;
    gputune_error error;
    setlocale(LC_ALL, "");
    cuMemAlloc((CUdeviceptr *)&y, COUNT * sizeof *y);
    cuMemAlloc((CUdeviceptr *)&x, COUNT * sizeof *x);
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i - 100);
        y[i] = 0;
    }
    void *arguments[] = {&y, &x, NULL, NULL, NULL, NULL};

    report("absent", gputune_open(&kernel, "absent.yaml", NULL, &error), &error);
    report("open", gputune_open(&kernel, "k.yaml", NULL, &error), &error);
    if (count < 2 || strcmp(words[1], "launch") != 0) {
        report("untuned", gputune_launch(kernel, sizes, arguments, NULL, &error), &error);
        tune((gputune_options){.progress = stop_at_once}, sizes, arguments);
        tune((gputune_options){.reference = give_answer, .user = &calls}, sizes, arguments);
        printf("called: %d, y[0]: %d\n", calls > 1, (int)y[0]);
    }
    report("launch", gputune_launch(kernel, sizes, arguments, NULL, &error), &error);
    printf("y[0]: %d\n", (int)y[0]);
    report("no x", gputune_launch(kernel, sizes, (void *[6]){&y}, NULL, &error), &error);
    report("other n", gputune_launch(kernel, sizes, (void *[6]){&y, &x, &wrong_size}, NULL, &error), &error);
    report("huge n", gputune_launch(kernel, huge, arguments, NULL, NULL), &(gputune_error){0});
    gputune_close(kernel);
    return 0;
}
