#include "api/kernel.h"

#include "api/helper.h"
#include "base/c_locale.h"
#include "base/clock.h"
#include "base/fingerprint.h"
#include "search/strategy.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_BUDGET_S = 60, DEFAULT_TIMEOUT_S = 10, COMPILE_TIMEOUT_S = 120 };

/* The caller may change its folder later. */
static const char *from_here(const char *path, struct arena *arena)
{
    if (!path)
        return NULL;
    return path[0] == '/' ? arena_text(arena, path)
                          : arena_printf(arena, "%s/%s", path_absolute(arena, "."), path);
}

static bool read_duration(double seconds, double fallback, const char *name, uint64_t *time_ns,
                          struct error *err)
{
    if (!(seconds >= 0))
        return error_set(err, ERROR_INPUT, "the %s is %g, and must be a number of seconds", name, seconds);
    *time_ns = (uint64_t)ceil(fmin(seconds > 0 ? seconds : fallback, 1e9) * (double)SECOND_NS);
    return true;
}

static bool read_mode(const gputune_options *options, struct mode *mode, struct error *err)
{
    if (options->timing && !timing_parse(options->timing, &mode->timing, err))
        return error_prefix(err, "the timing is %.100s: ", options->timing);
    if (options->objective && !objective_parse(options->objective, &mode->objective, err))
        return error_prefix(err, "the objective is %.100s: ", options->objective);
    return mode_complete(mode, false, options->timing != NULL, err);
}

/* Live data is not stored, so no earlier result is known to hold for it, and each tuning is `fresh`. */
static bool read_options(gputune_kernel *kernel, const gputune_options *options, struct error *err)
{
    struct arena *arena = &kernel->arena;
    const char *strategy = options->strategy ? options->strategy : "auto";
    kernel->options = *options;
    kernel->db = from_here(options->db ? options->db : store_default_path(), arena);
    kernel->program = from_here(options->program, arena);
    for (const char *const *set = options->set; set && *set; set++)
        texts_add(&kernel->sets, arena, arena_text(arena, *set));
    kernel->settings = (struct tune_settings){
        .session = {.jobs = options->jobs,
                    .compile_timeout_ns = COMPILE_TIMEOUT_S * SECOND_NS,
                    .mode.warm_l2 = options->warm_l2},
        .search = {.strategy = arena_text(arena, strategy), .seed = 1, .max_evals = options->max_evals},
        .fresh = true,
        .replaces = options->replace,
    };
    if (!text_equal(strategy, "auto") && !strategy_find(strategy))
        return error_set(err, ERROR_INPUT, "there is no strategy %.100s", strategy);
    if (options->jobs > JOBS_LIMIT)
        return error_set(err, ERROR_INPUT, "more jobs than the limit of %d", JOBS_LIMIT);
    return read_mode(options, &kernel->settings.session.mode, err) &&
           read_duration(options->budget_s, DEFAULT_BUDGET_S, "budget", &kernel->settings.search.budget_ns,
                         err) &&
           read_duration(options->timeout_s, DEFAULT_TIMEOUT_S, "timeout",
                         &kernel->settings.session.timeout_ns, err);
}

/* As the fingerprint of a file that never exists, the function becomes one of a run's inputs. */
static void name_function(gputune_kernel *kernel, const struct kernel_request *request)
{
    const char *name = request->options->reference_name ? request->options->reference_name : "of the caller";
    const struct key key = key_join(key_of_text(name), key_of_number(request->reference_version));
    kernel->function = (struct function_spec){
        .description = arena_printf(&kernel->arena, "the function %s", name),
        .key = key,
        .fingerprint = fingerprint_new(&kernel->arena, "<reference>", 0, 0, key),
    };
}

static struct spec *with_sets(struct spec *spec, const struct texts *sets, struct error *err)
{
    for (size_t i = 0; spec && i < sets->count; i++) {
        if (!spec_set(spec, sets->items[i], err)) {
            spec_free(spec);
            return NULL;
        }
    }
    return spec;
}

static bool open_spec(gputune_kernel *kernel, const struct kernel_request *request, struct error *err)
{
    struct arena *arena = &kernel->arena;
    struct bundle held = {.origin = ORIGIN_DISK, .folder = request->folder};
    for (const struct bundle_file *file = request->files; held.file_count < request->file_count; file++)
        *ARENA_PUSH(arena, held.files, held.file_count) = (struct bundle_file){
            arena_text(arena, file->path), arena_copy(arena, file->text, file->size), file->size};
    struct spec *spec = request->space ? spec_open(request->space, err) : spec_open_bundle(&held, err);
    kernel->spec = with_sets(spec, &kernel->sets, err);
    if (kernel->spec && spec->bundle.origin == ORIGIN_DISK)
        spec->bundle.folder = path_absolute(arena, spec->bundle.folder);
    return kernel->spec != NULL;
}

static bool read_key(const struct spec *spec, const struct texts *key, uint64_t *entries, struct error *err)
{
    const struct texts *names = &spec->scope.problem;
    *entries = key ? 0 : UINT64_MAX;
    for (size_t i = 0; key && i < key->count; i++) {
        if (texts_contain(names, key->items[i])) {
            *entries |= UINT64_C(1) << texts_find(names, key->items[i]);
            continue;
        }
        struct spelling spelling = {.typed = key->items[i]};
        for (size_t k = 0; k < names->count; k++)
            spelling_offer(&spelling, names->items[k]);
        error_write(err, ERROR_INPUT, "the key has %.200s, which is no integer argument or problem entry",
                    key->items[i]);
        return spelling_suggest(&spelling, err);
    }
    return true;
}

static bool set_up(gputune_kernel *kernel, const struct kernel_request *request, struct error *err)
{
    uint64_t key_entries = 0;
    if (!read_options(kernel, request->options, err) || !open_spec(kernel, request, err) ||
        !interface_build(&kernel->interface, kernel->spec, err) ||
        !read_key(kernel->spec, request->key, &key_entries, err))
        return false;
    kernel->python = from_here(request->python, &kernel->arena);
    if (request->has_reference)
        name_function(kernel, request);
    kernel->launcher =
        launcher_new(&(struct launcher_setup){&kernel->interface, kernel->db, kernel->settings.session.mode,
                                              key_entries, kernel->function.fingerprint});
    return true;
}

gputune_kernel *kernel_open(const struct kernel_request *request, struct error *err)
{
    gputune_kernel *kernel = memory_new(1, sizeof *kernel);
    const locale_t locale = c_locale_enter();
    const bool ok = set_up(kernel, request, err);
    c_locale_leave(locale);
    if (ok)
        return kernel;
    kernel_close(kernel);
    return NULL;
}

void kernel_close(gputune_kernel *kernel)
{
    if (!kernel)
        return;
    launcher_free(kernel->launcher);
    spec_free(kernel->spec);
    arena_free(&kernel->arena);
    free(kernel);
}

struct spec *kernel_copy_spec(const gputune_kernel *kernel, struct error *err)
{
    return with_sets(spec_open_bundle(&kernel->spec->bundle, err), &kernel->sets, err);
}

bool kernel_make_context(const gputune_kernel *kernel, struct context *context, struct arena *arena,
                         struct error *err)
{
    context->helper_path = helper_find(kernel->program, arena, err);
    if (!context->helper_path)
        return false;
    context->helper_folder = path_folder(arena, context->helper_path);
    context->python_path = kernel->python;
    return context_use_default_cache(context, arena, err);
}
