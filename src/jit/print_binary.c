#include "jit/fix.h"
#include "jit/print.h"

#include <inttypes.h>

static void print_line(const struct style *style, struct buf *out, const char *colour, const char *label,
                       const char *text)
{
    struct arena arena = {0};
    style_paragraph(style, out, colour, arena_printf(&arena, "  %-9s", label), text);
    arena_free(&arena);
}

/* Empty if the verdict is that of every container. */
static const char *share_text(const struct judgement *judgement, struct arena *arena)
{
    const uint64_t *containers = judgement->containers;
    uint64_t total = containers[FATE_NATIVE] + containers[FATE_UNKNOWN] + containers[FATE_JIT] +
                     containers[FATE_CANNOT_RUN];
    uint64_t affected = containers[judgement->fate];
    if (affected >= total)
        return "";
    return arena_printf(arena, " in %" PRIu64 " of %" PRIu64 " fat binary containers", affected, total);
}

static const char *library_note(const struct binary_report *report, const struct judgement *judgement,
                                struct arena *arena)
{
    uint64_t unusable = judgement->containers[FATE_CANNOT_RUN];
    if (!report->is_library || !unusable)
        return "";
    return arena_printf(
        arena,
        ". %" PRIu64
        " hold only other GPUs' code, which is normal in a library with separate kernels for each GPU",
        unusable);
}

static const char *unknown_text(const struct binary_report *report, const char *share, struct arena *arena)
{
    const char *cause =
        report->unread_entries
            ? arena_printf(arena, "gputune cannot read %" PRIu64 " of its fat binary entries%s",
                           report->unread_entries, share)
            : "it holds PTX as plain text, which is compiled if the program loads it";
    return arena_printf(arena, "unknown: %s. gputune jit -- PROGRAM shows what a run does", cause);
}

static const char *verdict_text(const struct binary_report *report, const struct judgement *judgement,
                                struct arena *arena)
{
    const char *share = share_text(judgement, arena), *others = library_note(report, judgement, arena);
    if (judgement->fate == FATE_NATIVE)
        return arena_printf(arena, "native: it has machine code for this GPU%s%s", share, others);
    if (judgement->fate == FATE_UNKNOWN)
        return unknown_text(report, share, arena);
    if (judgement->fate == FATE_JIT)
        return arena_printf(
            arena, "JIT: it has no machine code for this GPU%s, so that code is compiled when first used%s",
            share, others);
    if (judgement->ptx_too_new)
        return arena_printf(arena,
                            "cannot run: it has no machine code for this GPU%s, and its PTX (ISA %d.%d) is "
                            "newer than the driver",
                            share, judgement->ptx_version / 10, judgement->ptx_version % 10);
    return arena_printf(arena, "cannot run: it has neither machine code nor PTX for this GPU%s", share);
}

static void print_code(const struct binary_report *report, const struct style *style, struct arena *arena,
                       struct buf *out)
{
    static const char *const labels[] = {"cubins", "PTX", "LTO IR"};
    for (enum code_kind kind = CODE_CUBIN; kind <= CODE_LTO_IR; kind++) {
        struct texts listed = {0};
        for (size_t i = 0; i < report->code_count; i++)
            if (report->code[i].kind == kind)
                texts_add(&listed, arena,
                          arena_printf(arena, "%s (%" PRIu64 ")", code_name(kind, report->code[i].arch).text,
                                       report->code[i].count));
        if (listed.count || kind != CODE_LTO_IR)
            print_line(style, out, style->dim, labels[kind],
                       listed.count ? texts_join(&listed, arena, ", ") : "none");
    }
}

static const char *cost_text(const struct binary_report *report, struct arena *arena)
{
    if (!report->modules_timed && !report->modules_refused)
        return "it has no PTX that this GPU could use";
    struct buf text = {0};
    buf_printf(&text, "the driver took %s to compile %" PRIu64 " PTX module%s",
               format_duration((double)report->jit_ns).text, report->modules_timed,
               plural(report->modules_timed));
    if (report->modules_refused)
        buf_printf(&text, "; it rejected %" PRIu64 ", which may need linking", report->modules_refused);
    if (report->modules_left)
        buf_printf(&text, "; %" PRIu64 " more were skipped when --budget ran out", report->modules_left);
    return buf_finish(&text, arena);
}

static void print_verdicts(const struct binary_report *report, const struct style *style, struct arena *arena,
                           struct buf *out)
{
    const char *const colours[FATE_COUNT] = {"", style->good, style->caution, style->caution, style->bad};
    for (size_t i = 0; i < report->judgement_count; i++) {
        const struct judgement *judgement = &report->judgements[i];
        print_line(style, out, colours[judgement->fate], arena_printf(arena, "sm_%d", judgement->arch),
                   verdict_text(report, judgement, arena));
    }
}

static void print_fix(const struct binary_report *report, const struct style *style, struct arena *arena,
                      struct buf *out)
{
    struct fix fix = fix_for(report, 1, arena);
    if (!fix.gencode[0])
        return;
    if (report->is_library)
        print_line(
            style, out, style->bold, "fix",
            "to see which of the library's kernels are used, run gputune jit -- PROGRAM. If they need JIT, "
            "install a release built for this GPU, or build it with:");
    /* The commands are not wrapped, so that they can be copied. */
    buf_printf(out, "  %s%-9s%snvcc %s\n", style->bold, report->is_library ? "" : "fix", style->plain,
               fix.gencode);
    buf_printf(out, "  %-9scmake -DCMAKE_CUDA_ARCHITECTURES=\"%s\"\n", "", fix.cmake);
}

void binary_print(const struct binary_report *report, bool measured, const struct style *style,
                  struct buf *out)
{
    struct arena arena = {0};
    bool has_code = binary_fate(report) != FATE_NO_GPU_CODE;
    style_paragraph(
        style, out, "", "",
        arena_printf(&arena, has_code ? "%s" : "%s: no GPU code. The libraries that it loads may have some",
                     report->path));
    if (report->debug)
        print_line(style, out, style->bad, "debug",
                   "built with -G: its kernels are not optimised, and can be 20 times slower. Remove -G; "
                   "-lineinfo gives line numbers at no cost");
    if (has_code) {
        print_verdicts(report, style, &arena, out);
        print_code(report, style, &arena, out);
        if (measured)
            print_line(style, out, style->dim, "cost", cost_text(report, &arena));
    }
    print_fix(report, style, &arena, out);
    arena_free(&arena);
}

static void add_count(json_t *counts, const char *name, uint64_t count)
{
    json_object_set_new(counts, name,
                        json_integer(json_integer_value(json_object_get(counts, name)) + (json_int_t)count));
}

static json_t *add_containers(json_t *counts, const struct judgement *judgement)
{
    for (enum fate fate = FATE_NATIVE; fate < FATE_COUNT; fate++)
        if (fate != FATE_UNKNOWN || judgement->containers[fate])
            add_count(counts, fate_name(fate), judgement->containers[fate]);
    return counts;
}

/* The fields that one file and all the files share. For several architectures, containers are counted on the
 * worst. */
static json_t *summary_json(const struct binary_report *reports, size_t count, bool measured)
{
    struct arena arena = {0};
    json_t *code[] = {json_object(), json_object(), json_object()}, *containers = json_object();
    enum fate worst = FATE_NO_GPU_CODE;
    bool debug = false;
    uint64_t jit_ns = 0, timed = 0, untimed = 0;
    for (const struct binary_report *report = reports; report < reports + count; report++) {
        const struct judgement *judgement = report->judgements;
        while (judgement->fate != binary_fate(report))
            judgement++;
        add_containers(containers, judgement);
        for (size_t i = 0; i < report->code_count; i++)
            add_count(code[report->code[i].kind], code_name(report->code[i].kind, report->code[i].arch).text,
                      report->code[i].count);
        worst = MAX(worst, judgement->fate);
        debug |= report->debug;
        jit_ns += report->jit_ns;
        timed += report->modules_timed;
        untimed += report->modules_refused + report->modules_left;
    }
    struct fix fix = fix_for(reports, count, &arena);
    json_t *summary =
        json_pack("{s:s, s:b, s:s, s:s, s:o, s:o, s:o, s:o}", "verdict", fate_name(worst), "debug", debug,
                  "fix", fix.gencode, "cmake_architectures", fix.cmake, "cubins", code[CODE_CUBIN], "ptx",
                  code[CODE_PTX], "lto_ir", code[CODE_LTO_IR], "containers", containers);
    if (measured)
        json_object_update_new(summary,
                               json_pack("{s:f, s:I, s:I}", "jit_us", (double)jit_ns / 1e3, "modules_timed",
                                         (json_int_t)timed, "modules_untimed", (json_int_t)untimed));
    arena_free(&arena);
    return summary;
}

json_t *binaries_json(const struct binary_report *reports, size_t count, bool measured)
{
    json_t *all = summary_json(reports, count, measured), *files = json_array();
    for (const struct binary_report *report = reports; report < reports + count; report++) {
        json_t *file = summary_json(report, 1, measured), *archs = json_array();
        for (const struct judgement *at = report->judgements;
             at < report->judgements + report->judgement_count; at++)
            json_array_append_new(archs, json_pack("{s:i, s:s, s:o}", "arch", at->arch, "verdict",
                                                   fate_name(at->fate), "containers",
                                                   add_containers(json_object(), at)));
        json_object_update_new(file,
                               json_pack("{s:o, s:o}", "path", json_text(report->path), "archs", archs));
        json_array_append_new(files, file);
    }
    json_object_set_new(all, "files", files);
    return all;
}
