#include "optimize/observation.h"

#include "optimize/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FOUND_OUTPUT_LIMIT = 16 };

struct reading {
    struct observation *observation;
    struct mapping data; /* that the process which is being read has saved */
};

static struct mapping map_file(struct observation *observation, const char *path)
{
    struct mapping file;
    if (!file_map(path, &file, &(struct error){0}))
        return (struct mapping){0};
    return *ARENA_PUSH(&observation->arena, observation->mappings, observation->mapping_count) = file;
}

static void take_copy(struct reading *reading, const char *rest)
{
    struct observation *observation = reading->observation;
    struct host_copy *copy = ARENA_PUSH(&observation->arena, observation->copies, observation->copy_count);
    copy->key.low = record_number(&rest);
    copy->key.high = record_number(&rest);
    copy->bytes = record_number(&rest);
    uint64_t offset = record_number(&rest);
    if (offset-- && offset + copy->bytes <= reading->data.size)
        map_put(&observation->saved, copy->key, (uintptr_t)(reading->data.bytes + offset));
}

static void take_record(void *context, const char *key, const char *value)
{
    struct reading *reading = context;
    struct observation *observation = reading->observation;
    observation->finished_processes += text_equal(key, "finished");
    if (text_equal(key, "copies")) {
        reading->data = map_file(observation, value);
    } else if (text_equal(key, "copy")) {
        take_copy(reading, value);
    } else if (text_equal(key, "allocated")) {
        observation->allocated_bytes += record_number(&value);
    } else if (text_equal(key, "overrun")) {
        observation->overrun_bytes = record_number(&value);
    } else if (text_equal(key, "failed")) {
        texts_add_once(&observation->failed_calls, &observation->arena,
                       arena_text(&observation->arena, value));
    } else if (text_equal(key, "file")) {
        texts_add_once(&observation->loaded_files, &observation->arena,
                       arena_text(&observation->arena, value));
    }
}

/* Each copy has a path of its own, which a program may print. */
static struct mapping map_output(struct observation *observation, const char *path, const char *copy_path)
{
    const struct mapping file = map_file(observation, path);
    const size_t length = strlen(copy_path);
    if (!file.size || !memmem(file.bytes, file.size, copy_path, length))
        return file;
    unsigned char *own = arena_copy(&observation->arena, file.bytes, file.size);
    for (unsigned char *at = own; (at = memmem(at, file.size - (size_t)(at - own), copy_path, length));)
        memset(at, '.', length);
    return (struct mapping){own, file.size};
}

static const char *own_file(struct observation *observation, const char *name)
{
    return path_join(&observation->arena, observation->folder, name);
}

/* One that was there before the run must be there for the next. With no list of those, all stay. */
static bool set_aside(const char *folder, const struct listing *earlier, const char *path, const char *kept,
                      struct arena *arena)
{
    const char *from = path_join(arena, folder, path);
    struct mapping content = {0};
    struct error ignored;
    if (earlier && !listing_find(earlier, path))
        return rename(from, kept) == 0;
    bool ok = file_map(from, &content, &ignored) &&
              file_replace_unsynced(kept, content.bytes, content.size, &ignored);
    file_unmap(&content);
    return ok;
}

static void keep_files(struct observation *observation, const char *folder, const struct listing *earlier,
                       const struct texts *wanted, const struct texts *written)
{
    struct arena *arena = &observation->arena;
    const struct texts paths =
        wanted ? *wanted : (struct texts){written->items, MIN(written->count, FOUND_OUTPUT_LIMIT)};
    for (size_t i = 0; i < paths.count; i++) {
        struct output_file *file = ARENA_PUSH(arena, observation->files, observation->file_count);
        const char *kept = own_file(observation, arena_printf(arena, "%zu.output", i));
        file->path = paths.items[i];
        if (texts_contain(written, file->path) && set_aside(folder, earlier, file->path, kept, arena))
            file->content = map_output(observation, kept, folder);
    }
}

static bool run_command(const struct run_place *place, const struct shell_command *command,
                        struct ending *ending, struct error *err)
{
    struct child supervisor = {0};
    return supervisor_start(&supervisor, place->context, command, err) &&
           command_await(place->context, place->tracker, &supervisor, ending, err);
}

static bool run_watched(const struct run_place *place, const struct run_request *request,
                        struct observation *observation, struct error *err)
{
    struct arena *arena = &observation->arena;
    struct reading reading = {.observation = observation};
    struct injection injection = {place->context, .watched = WATCH_RESULTS, .cupti = request->cupti};
    observation->folder = mkdtemp(path_join(arena, place->scratch, "run-XXXXXX"));
    if (!observation->folder)
        return error_errno(err, "cannot make a folder in %s", place->scratch);
    texts_merge(&injection.environment, arena, &place->environment);
    texts_merge(&injection.environment, arena, &request->environment);
    if (request->has_guards)
        texts_add(&injection.environment, arena, INJECTION_GUARDS "=1");
    struct profiler *profiler = profile_start(&injection, &observation->profile, arena);
    injection_add_reader(&injection, (struct log_reader){take_record, NULL, &reading});
    if (request->reader.take)
        injection_add_reader(&injection, request->reader);
    const char *output = own_file(observation, "output"), *errors = own_file(observation, "errors");
    bool ok = injection_prepare(&injection, observation->folder, arena, err) &&
              run_command(place,
                          &(struct shell_command){request->command, place->folder, injection.environment,
                                                  "/dev/null", output, errors, request->limit_ns, false},
                          &observation->ending, err) &&
              injection_gather(&injection, observation->folder, arena, err);
    profile_finish(profiler, &injection);
    observation->kernels = kernel_totals_of(&observation->profile, arena);
    observation->output = map_output(observation, output, place->folder);
    observation->complaint = log_excerpt(errors, place->folder, arena);
    return ok;
}

static bool run_check(const struct run_place *place, const struct run_request *request,
                      struct observation *observation, struct error *err)
{
    if (!request->check || observation->ending.cause != ENDED_BY_ITSELF)
        return true;
    struct arena *arena = &observation->arena;
    struct ending ending;
    const char *log = own_file(observation, "check");
    const struct shell_command command = {
        request->check,          place->folder, place->environment, own_file(observation, "output"), log, log,
        request->check_limit_ns, false};
    if (!run_command(place, &command, &ending, err))
        return false;
    const char *excerpt = log_excerpt(log, place->folder, arena);
    if (ending.cause != ENDED_BY_ITSELF)
        observation->check_failure = "the check passed its limit of time or output";
    else if (ending.status)
        observation->check_failure = arena_printf(arena, "the check exited with %d%s%s", ending.status,
                                                  excerpt[0] ? ": " : "", excerpt);
    return true;
}

struct observation *observe(struct workshop *workshop, struct workspace *workspace,
                            const struct run_request *request, struct error *err)
{
    struct observation *observation = memory_new(1, sizeof *observation);
    struct copy *copy = &workspace->copy;
    struct texts written = {0};
    const struct run_place place = {workshop->context, workshop->tracker, copy->path,
                                    copy_environment(copy, &observation->arena), workshop->scratch.path};
    bool ok = run_watched(&place, request, observation, err) &&
              copy_list_written(copy, &observation->arena, &written, err) &&
              run_check(&place, request, observation, err);
    if (ok)
        keep_files(observation, copy->path, &copy->settled, request->outputs, &written);
    if (ok && copy_restore(copy, err))
        return observation;
    observation_free(observation);
    return NULL;
}

static enum admission take_small_files(void *context, const struct listing *so_far, const struct listed *item,
                                       struct error *err)
{
    (void)context, (void)so_far, (void)err;
    return S_ISREG(item->mode) && item->bytes <= SAVED_COPIES_LIMIT ? LISTING_TAKES : LISTING_SKIPS;
}

struct observation *observe_in_place(const struct run_place *place, const struct run_request *request,
                                     struct error *err)
{
    const struct listing_filter filter = {take_small_files, NULL};
    struct observation *observation = memory_new(1, sizeof *observation);
    struct listing before = {0}, after = {0};
    struct texts written = {0};
    bool ok = listing_read(&before, place->folder, filter, err) &&
              run_watched(place, request, observation, err) &&
              listing_read(&after, place->folder, filter, err) && run_check(place, request, observation, err);
    for (size_t i = 0; ok && i < after.count; i++)
        if (listing_lacks(&before, &after.items[i]))
            texts_add(&written, &observation->arena, arena_text(&observation->arena, after.items[i].path));
    keep_files(observation, place->folder, NULL, request->outputs, &written);
    listing_free(&before);
    listing_free(&after);
    if (ok)
        return observation;
    observation_free(observation);
    return NULL;
}

void observation_free(struct observation *observation)
{
    if (!observation)
        return;
    for (size_t i = 0; i < observation->mapping_count; i++)
        file_unmap(&observation->mappings[i]);
    if (observation->folder)
        folder_remove(observation->folder);
    map_free(&observation->saved);
    arena_free(&observation->arena);
    free(observation);
}

const unsigned char *observation_data(const struct observation *observation, struct key key)
{
    size_t address = 0;
    map_find(&observation->saved, key, &address);
    return (const unsigned char *)address;
}

struct mapping observation_file(const struct observation *observation, const char *path)
{
    for (size_t i = 0; i < observation->file_count; i++)
        if (text_equal(observation->files[i].path, path))
            return observation->files[i].content;
    return (struct mapping){0};
}
