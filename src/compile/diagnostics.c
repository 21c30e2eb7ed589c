#include "compile/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { STATIC_SHARED_LIMIT = 48 << 10, REASON_LIMIT = 400 };

enum cause { CAUSE_MISSING_HEADER, CAUSE_HOST_CODE, CAUSE_LAUNCH, CAUSE_KERNEL_NAME, CAUSE_OPTION };

/* Compilers have one status for every failure, so only their words tell these apart. */
static const struct sign {
    const char *text;
    enum cause cause;
} signs[] = {
    {"open source file", CAUSE_MISSING_HEADER},
    {"No such file or directory", CAUSE_MISSING_HEADER},
    {"without execution space annotations", CAUSE_HOST_CODE},
    {"without memory space annotations", CAUSE_HOST_CODE},
    {"not allowed in JIT mode", CAUSE_HOST_CODE},
    {"kernel launch from __device__", CAUSE_LAUNCH},
    {"__nv_name_map", CAUSE_KERNEL_NAME},
    {"unrecognized option", CAUSE_OPTION},
    {"Unknown option", CAUSE_OPTION},
};

static const char host_code_hint[] =
    "NVRTC compiles device code only. Put the host code and its headers inside "
    "`#ifndef __CUDACC_RTC__`, or add `compiler: nvcc` to the space file";

static const char *first_error(struct arena *arena, const char *log)
{
    static const char *const marks[] = {"error:", "error #", "error :", "error   :", "fatal", "error", ""};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *line = strstr(log, marks[i]);
        while (line && line > log && line[-1] != '\n')
            line--;
        if (line && *line)
            return text_trim(arena, line, MIN(strcspn(line, "\n"), REASON_LIMIT));
    }
    return "the compiler failed, and gave no message";
}

static const char *missing_header_hint(const struct compiling *compiling)
{
    struct arena *arena = compiling->arena;
    const struct source *source = compiling->unit->source;
    const struct texts *toolkit = &compiling->toolchain->header_folders;
    const char *folders = texts_join(&source->folders, arena, ", ");
    if (source->compiler != COMPILER_NVRTC)
        return arena_printf(arena, "searched %s, and nvcc's own folders. List other folders under `include`.",
                            folders);
    const char *toolkit_folders = toolkit->count ? texts_join(toolkit, arena, ", ")
                                                 : "no toolkit folder, as none was found beside NVRTC";
    return arena_printf(
        arena, "searched %s, and %s. List other folders under `include`.\nIf the header is for the host: %s",
        folders, toolkit_folders, host_code_hint);
}

static const char *hint_for(const struct compiling *compiling, enum cause cause)
{
    switch (cause) {
    case CAUSE_MISSING_HEADER:
        return missing_header_hint(compiling);
    case CAUSE_HOST_CODE:
        return host_code_hint;
    case CAUSE_LAUNCH:
        return arena_printf(
            compiling->arena,
            "for a child launch, add -rdc=true to `options`.\nIf the launch is in host code: %s",
            host_code_hint);
    case CAUSE_KERNEL_NAME:
        return "write `kernel` as in the source, with its namespace and template arguments; "
               "for an overloaded kernel, give its mangled name";
    case CAUSE_OPTION:
        break;
    }
    return "check the space file's `options`";
}

unsigned long log_excess_shared_bytes(const char *log)
{
    const char *end = strstr(log, " bytes smem"), *digits = end;
    while (digits && digits > log && isdigit((unsigned char)digits[-1]))
        digits--;
    unsigned long bytes = digits ? strtoul(digits, NULL, 10) : 0;
    return bytes > STATIC_SHARED_LIMIT ? bytes : 0;
}

/* NVRTC 13 leaves ptxas's error for too much static shared memory out of its log. */
static const char *unlogged_error(struct arena *arena, const char *log)
{
    unsigned long bytes = log_excess_shared_bytes(log);
    return bytes
               ? arena_printf(arena,
                              "%lu bytes of static shared memory; the limit is %d, and more must be dynamic",
                              bytes, STATIC_SHARED_LIMIT)
               : "ptxas failed, and gave no message";
}

void explain_failure(struct compiling *compiling)
{
    struct image *image = compiling->image;
    const struct unit *unit = compiling->unit;
    image->reason = first_error(compiling->arena, image->log);
    if (text_starts(image->reason, "ptxas info"))
        image->reason = unlogged_error(compiling->arena, image->log);
    for (size_t i = 0; i < COUNT_OF(signs) && !image->source_at_fault; i++) {
        if (!strstr(image->reason, signs[i].text))
            continue;
        image->source_at_fault = true;
        image->hint = hint_for(compiling, signs[i].cause);
        const char *detail = strstr(image->reason, "error");
        if (signs[i].cause == CAUSE_KERNEL_NAME)
            image->reason =
                arena_printf(compiling->arena, "%s has no kernel %s: %s", unit->source->name,
                             texts_join(&unit->kernels, compiling->arena, " or "), detail ? detail : "");
    }
}
