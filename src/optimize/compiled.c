#include "optimize/compiled.h"

#include "base/file.h"
#include "inject/injection.h"
#include "source/branches.h"

#include <string.h>

#define LABEL "gputune_compiles "

enum { TOKENISED_TEXT_LIMIT = 32 << 20 };

bool compiled_sources_start(struct compiled_sources *compiled, struct workshop *workshop, struct arena *arena,
                            struct error *err)
{
    const struct tree *tree = &workshop->tree;
    const struct key key = key_of_text(LABEL);
    *compiled = (struct compiled_sources){
        workshop_take(workshop, key), .warning_counts = arena_new(arena, tree->source_count, sizeof(size_t))};
    struct copy *copy = &compiled->workspace->copy;
    bool ok = copy_change(copy, &(struct source_changes){.options = ""}, err);
    for (size_t i = 0; ok && i < tree->source_count; i++) {
        struct arena scratch = {0};
        if (tree->sources[i].text)
            ok = copy_overwrite(copy, tree->sources[i].path,
                                branches_announce(tree->sources[i].text,
                                                  arena_printf(&scratch, LABEL "%zu", i), &scratch,
                                                  &compiled->warning_counts[i]),
                                err);
        arena_free(&scratch);
    }
    return ok && workshop_start_build(workshop, compiled->workspace, key, err);
}

/* A compiler also quotes the lines that it warns of, and only those. Returns whether there was any. */
static bool read_warnings(const struct compiled_sources *compiled, size_t source_count, const char *log,
                          bool **heard)
{
    bool heard_any = false;
    for (const char *at = log; (at = strstr(at, LABEL));) {
        at += strlen(LABEL);
        uint64_t source = record_number(&at), branch = record_number(&at);
        if (*at == ';' && source < source_count && branch < compiled->warning_counts[source])
            heard[source][branch] = heard_any = true;
    }
    return heard_any;
}

bool compiled_sources_finish(struct compiled_sources *compiled, struct workshop *workshop,
                             struct arena *arena, struct error *err)
{
    const struct tree *tree = &workshop->tree;
    struct result built = {0};
    struct buf log = {0};
    bool **heard = arena_new(arena, tree->source_count, sizeof *heard);
    if (!workshop_finish_build(workshop, compiled->workspace, arena, &built, err))
        return false;
    for (size_t i = 0; i < tree->source_count; i++)
        heard[i] = arena_new(arena, compiled->warning_counts[i], sizeof **heard);
    /* If the build failed or hid the warnings, all the sources count. */
    const bool is_guess =
        built.outcome != OUTCOME_OK ||
        !file_read(compiled->workspace->log, COMMAND_OUTPUT_LIMIT, &log, &(struct error){0}) ||
        !read_warnings(compiled, tree->source_count, buf_text(&log), heard);
    buf_free(&log);
    workshop_give_back(compiled->workspace);
    compiled->files = arena_new(arena, tree->source_count, sizeof *compiled->files);
    for (size_t i = 0, bytes = 0; i < tree->source_count && bytes < TOKENISED_TEXT_LIMIT; i++) {
        const char *text = tree->sources[i].text;
        if (!text || !(is_guess || heard[i][0]))
            continue;
        compiled->files[compiled->paths.count] =
            is_guess ? token_list_read(text, arena) : branches_heard(text, heard[i], arena);
        texts_add(&compiled->paths, arena, tree->sources[i].path);
        bytes += strlen(text);
    }
    return true;
}
