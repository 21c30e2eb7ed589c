#include "compile/nvcc.h"

#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"
#include "source/library_headers.h"

#include <stdlib.h>
#include <string.h>

/* Each of these can change the code. They are keyed and not cleared, since the user's own build has them too.
 */
static const char *const flag_variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                             "CUDAFE_FLAGS",       "NVVM_FLAGS",        "OPENCC_FLAGS",
                                             "PTXAS_FLAGS",        "INCLUDES",          "SYSTEM_INCLUDES"};
static const char *const folder_variables[] = {"CPATH", "CPLUS_INCLUDE_PATH"};

const char *nvcc_find(struct arena *arena)
{
    const char *home = getenv("CUDA_HOME"), *at_home = home ? path_join(arena, home, "bin/nvcc") : "";
    const char *nvcc = file_is_regular(at_home) ? at_home : program_find(arena, "nvcc");
    return nvcc ? path_join(arena, path_absolute(arena, "."), nvcc) : NULL;
}

static void key_environment(struct toolchain *toolchain, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(flag_variables); i++) {
        const char *value = getenv(flag_variables[i]);
        if (value && *value)
            toolchain->environment_key =
                key_join(toolchain->environment_key,
                         key_of_text(arena_printf(arena, "%s=%s", flag_variables[i], value)));
    }
    toolchain->key = key_join(toolchain->key, toolchain->environment_key);
}

bool toolchain_add_nvcc(struct toolchain *toolchain, struct arena *arena, struct error *err)
{
    toolchain->nvcc = nvcc_find(arena);
    if (!toolchain->nvcc) {
        error_write(err, ERROR_MACHINE, "the space asks for nvcc, which is neither in CUDA_HOME nor on PATH");
        return error_hint(
            err, "install the CUDA toolkit; or put the host code inside #ifndef __CUDACC_RTC__ and drop "
                 "`compiler: nvcc`");
    }
    struct buf output = {0};
    int status = 0;
    bool ok = program_run(&(struct texts){(const char *[]){toolchain->nvcc, "--version"}, 2}, NULL, &output,
                          &status, err);
    const char *version = buf_finish(&output, arena), *release = strstr(version, "release ");
    toolchain->key = key_join(toolchain->key, key_of_text(version));
    key_environment(toolchain, arena);
    release = release ? release + strlen("release ") : "";
    toolchain->description = arena_printf(arena, "nvcc %.*s", (int)strspn(release, "0123456789."), release);
    return ok;
}

struct texts nvcc_options(const struct unit *unit, struct arena *arena)
{
    const struct texts *folders = &unit->source->searched;
    const char *arch = arena_printf(arena, "%d%.1s", unit->arch, &unit->arch_suffix);
    struct texts options = {0};
    /* Unlike -gencode, this overrides an -arch in NVCC_PREPEND_FLAGS. */
    texts_add(&options, arena, arena_printf(arena, "-arch=compute_%s", arch));
    texts_add(&options, arena, arena_printf(arena, "-code=%s_%s", unit->ptx_only ? "compute" : "sm", arch));
    /* Another toolkit's headers must come after nvcc's own. */
    for (size_t i = 0; i < folders->count; i++) {
        bool is_toolkit = file_exists(path_join(arena, folders->items[i], TOOLKIT_SIGN));
        texts_add(&options, arena,
                  arena_printf(arena, "%s%s", is_toolkit ? "-isystem=" : "-I", folders->items[i]));
    }
    for (size_t i = 0; i < unit->options.count; i++)
        if (option_suits_nvcc(unit->options.items[i]))
            texts_add(&options, arena, unit->options.items[i]);
    return options;
}

/* nvcc runs in a folder of its own, where a relative path would lead nowhere. An empty one means ".". */
static const char *absolute_folders(const char *variable, struct arena *arena)
{
    struct texts folders = {0};
    for (char *rest = arena_text(arena, getenv(variable)); rest;)
        texts_add(&folders, arena, path_join(arena, path_absolute(arena, "."), strsep(&rest, ":")));
    return arena_printf(arena, "%s=%s", variable, texts_join(&folders, arena, ":"));
}

static struct texts environment_for_nvcc(struct arena *arena)
{
    struct texts environment = {0};
    texts_add(&environment, arena, "TMPDIR=.");
    texts_add(&environment, arena, "LC_ALL=C"); /* its messages are read */
    for (size_t i = 0; i < COUNT_OF(folder_variables); i++) {
        const char *value = getenv(folder_variables[i]);
        if (value && *value)
            texts_add(&environment, arena, absolute_folders(folder_variables[i], arena));
    }
    return environment;
}

bool nvcc_run(const struct toolchain *toolchain, const char *folder, const char *words, struct texts options,
              struct buf *log, bool *succeeded, struct error *err)
{
    struct arena arena = {0};
    struct texts arguments = {0}, environment = environment_for_nvcc(&arena);
    texts_add(&arguments, &arena, toolchain->nvcc);
    for (char *rest = arena_text(&arena, words); rest;)
        texts_add(&arguments, &arena, strsep(&rest, " "));
    for (size_t i = 0; i < options.count; i++)
        texts_add(&arguments, &arena, options.items[i]);
    int status = 0;
    bool ran = program_run_in(folder, &arguments, &environment, log, &status, err);
    *succeeded = ran && status == 0;
    arena_free(&arena);
    return ran;
}

/* The host's preprocessor lists its folders, and marks each file that it enters with `# LINE "PATH"`. */
static void read_inputs(char *output, struct arena *arena, struct nvcc_inputs *inputs)
{
    struct map seen = {0};
    bool is_listing = false;
    for (char *line = NULL; (line = strsep(&output, "\n"));) {
        char *path = text_starts(line, "# 1 \"/") ? strchr(line, '/') : NULL;
        if (path && map_add(&seen, key_of_text(strsep(&path, "\""))))
            texts_add(&inputs->files, arena, strchr(line, '/'));
        if (is_listing && text_starts(line, " /"))
            texts_add(&inputs->folders, arena, line + 1);
        is_listing = strstr(line, "search starts here:") || (is_listing && line[0] == ' ');
    }
    map_free(&seen);
}

bool nvcc_list_inputs(const struct toolchain *toolchain, const struct unit *unit, struct arena *arena,
                      struct nvcc_inputs *inputs, struct error *err)
{
    struct scratch folder = {0};
    struct buf text = {0}, output = {0};
    struct unit plain = *unit;
    bool succeeded = false; /* a source that fails has still said most of it */
    plain.arch = toolchain->fallback_arch ? toolchain->fallback_arch : unit->arch;
    unit_render(unit, &text);
    bool ok = scratch_open(&folder, arena, err) &&
              file_replace_unsynced(path_join(arena, folder.path, "kernel.cu"), text.data, text.size, err) &&
              nvcc_run(toolchain, folder.path, "-E -Xcompiler=-v kernel.cu", nvcc_options(&plain, arena),
                       &output, &succeeded, err);
    read_inputs(buf_finish(&output, arena), arena, inputs);
    buf_free(&text);
    scratch_close(&folder);
    return ok;
}
