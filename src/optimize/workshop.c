#include "optimize/workshop.h"

#include "base/file.h"
#include "optimize/commands.h"
#include "optimize/own_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

bool workshop_open(struct workshop *workshop, const char *root, const struct texts *own_files,
                   uint64_t byte_limit, struct error *err)
{
    struct arena *arena = &workshop->arena;
    struct tree *tree = &workshop->tree;
    if (!tree_read(tree, root, own_files, byte_limit, err) ||
        !own_path_refuse(tree->root, workshop->build, "the build command", err) ||
        !scratch_open(&workshop->scratch, arena, err))
        return false;
    if (path_is_within(workshop->scratch.path, tree->root)) {
        error_write(err, ERROR_INPUT, "the copies would be made inside the tree, %s", tree->root);
        return error_hint(err, "start in the program's own folder, or set TMPDIR to a folder outside it");
    }
    workshop->limit = workshop->builders + SPARE_COPIES;
    workshop->workspaces = arena_new(arena, workshop->limit, sizeof *workshop->workspaces);
    return true;
}

void workshop_close(struct workshop *workshop)
{
    for (size_t i = 0; i < workshop->count; i++) {
        supervisor_stop(&workshop->workspaces[i].build);
        copy_free(&workshop->workspaces[i].copy);
    }
    scratch_close(&workshop->scratch);
    tree_free(&workshop->tree);
    arena_free(&workshop->arena);
}

/* Half of the free room is left alone. */
void workshop_fit_disk(struct workshop *workshop, const struct workspace *built)
{
    struct statvfs disk;
    if (statvfs(workshop->scratch.path, &disk) != 0)
        return;
    uint64_t room = disk.f_bavail * disk.f_frsize / 2 / (built->copy.settled.bytes + 1);
    workshop->limit = MIN(workshop->limit, MAX(room, SPARE_COPIES + 1));
    workshop->builders = workshop->limit - SPARE_COPIES;
}

void workshop_note_products(struct workshop *workshop, const struct workspace *first,
                            const struct texts *loaded)
{
    static const char *const device_code[] = {".cubin", ".ptx", ".fatbin", NULL};
    struct arena *arena = &workshop->arena;
    for (size_t i = 0; i < workshop->first_made.count; i++) {
        const char *path = workshop->first_made.items[i];
        if (texts_contain(loaded, path_join(arena, first->copy.path, path)) ||
            path_has_any_extension(path, device_code))
            texts_add(&workshop->products, arena, path);
    }
    if (!workshop->products.count)
        workshop->products = workshop->first_made;
}

/* The copy has the tree's own name, which builds sometimes read. All have paths of one length. */
static struct workspace *add_workspace(struct workshop *workshop)
{
    const char *folder = arena_printf(&workshop->arena, "%s/%04zu", workshop->scratch.path, workshop->count);
    struct workspace *added = &workshop->workspaces[workshop->count++];
    added->copy = (struct copy){&workshop->tree,
                                .path = path_join(&workshop->arena, folder, path_name(workshop->tree.root))};
    added->log = arena_printf(&workshop->arena, "%s.log", folder);
    return added;
}

struct workspace *workshop_take(struct workshop *workshop, struct key variant)
{
    struct workspace *least = NULL;
    size_t kept = 0;
    for (struct workspace *at = workshop->workspaces; at < workshop->workspaces + workshop->count; at++) {
        if (at->is_taken)
            continue;
        if (key_equal(at->variant, variant)) {
            at->is_taken = true;
            return at;
        }
        kept += at->worth > 0;
        least = !least || at->worth < least->worth ? at : least;
    }
    bool may_add = workshop->count < workshop->limit;
    if (!least || (may_add && least->worth > 0 && kept < SPARE_COPIES))
        least = add_workspace(workshop);
    least->is_taken = true;
    least->variant = (struct key){0};
    least->worth = 0;
    return least;
}

void workshop_give_back(struct workspace *workspace)
{
    if (workspace->build.pid) {
        supervisor_stop(&workspace->build);
        workspace->copy.is_sound = false;
        workspace->variant = (struct key){0};
    }
    workspace->is_taken = false;
}

bool workshop_start_build(struct workshop *workshop, struct workspace *workspace, struct key variant,
                          struct error *err)
{
    struct copy *copy = &workspace->copy;
    struct shell_command command = {workshop->build,
                                    copy->path,
                                    copy_environment(copy, &copy->arena),
                                    "/dev/null",
                                    workspace->log,
                                    workspace->log,
                                    workshop->build_limit_ns,
                                    .is_background = true};
    const char *given = getenv("NVCC_APPEND_FLAGS");
    if (copy->changes.options[0])
        texts_add(
            &command.environment, &copy->arena,
            arena_printf(&copy->arena, "NVCC_APPEND_FLAGS=%s %s", given ? given : "", copy->changes.options));
    workspace->variant = variant;
    return copy_settle(copy, err) && supervisor_start(&workspace->build, workshop->context, &command, err);
}

bool workspace_is_building(const struct workspace *workspace)
{
    return workspace->build.pid && !supervisor_has_ended(&workspace->build, 0);
}

/* If it has not, the program is still the last variant's, whatever the build's exit status. */
static bool has_renewed_program(const struct workshop *workshop, const struct texts *written)
{
    for (size_t i = 0; i < workshop->products.count; i++)
        if (texts_contain(written, workshop->products.items[i]))
            return true;
    return !workshop->products.count;
}

bool workshop_finish_build(struct workshop *workshop, struct workspace *workspace, struct arena *arena,
                           struct result *result, struct error *err)
{
    struct ending ending;
    struct texts written = {0};
    if (!workspace->build.pid)
        return true;
    if (!command_await(workshop->context, workshop->tracker, &workspace->build, &ending, err) ||
        !copy_list_written(&workspace->copy, workshop->builds ? arena : &workshop->arena, &written, err) ||
        !copy_settle(&workspace->copy, err))
        return false;
    if (!workshop->builds++)
        workshop->first_made = written;
    const bool is_renewed = has_renewed_program(workshop, &written);
    workshop->busy_ns += ending.wall_ns;
    const char *excerpt =
        ending.status || !is_renewed ? log_excerpt(workspace->log, workspace->copy.path, arena) : "";
    if (strstr(excerpt, "No space left on device"))
        return error_set(err, ERROR_MACHINE, "a build ran out of room in %s: %s", workshop->scratch.path,
                         excerpt);
    if (ending.cause == ENDED_BY_TIME_LIMIT)
        result_write_failure(result, arena, OUTCOME_COMPILE_FAILED, "the build passed --compile-timeout, %s",
                             format_duration((double)workshop->build_limit_ns).text);
    else if (ending.cause == ENDED_BY_OUTPUT_LIMIT)
        result_write_failure(result, arena, OUTCOME_COMPILE_FAILED, "the build printed more than %s",
                             format_bytes(COMMAND_OUTPUT_LIMIT).text);
    else if (ending.status)
        result_write_failure(result, arena, OUTCOME_COMPILE_FAILED, "the build exited with %d: %s",
                             ending.status, excerpt);
    else if (!is_renewed)
        result_write_failure(result, arena, OUTCOME_COMPILE_FAILED,
                             "the build left the program as it was: %s", excerpt);
    if (result->outcome != OUTCOME_OK)
        workspace->variant = (struct key){0};
    workspace->copy.is_sound &= ending.cause == ENDED_BY_ITSELF;
    return true;
}
