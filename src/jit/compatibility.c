#include "jit/compatibility.h"

#include "base/key.h"
#include "source/elf.h"
#include "source/ptx.h"

#include <stdlib.h>

enum { STUB_BYTES_LIMIT = 16384, LIBRARY_CONTAINERS = 16, LIBRARY_TARGETS = 3 };

struct judging {
    struct audience audience;
    struct arena *arena;
    struct binary_report *report;
    struct map positions; /* of each kind and target among the report's counts */
    enum fate *parts;     /* by architecture: the worst fate among the relocatable parts */
    uint64_t containers;
};

static bool code_suits(const struct code *code, int32_t arch, int64_t cuda_version)
{
    return code->kind == CODE_CUBIN ? arch_cubin_runs_on(code->arch, arch, cuda_version)
                                    : arch_ptx_runs_on(code->arch, arch);
}

const struct code *container_ptx_for(const struct container *container, int32_t arch)
{
    const struct code *nearest = NULL;
    for (const struct code *code = container->code; code < container->code + container->count; code++)
        if (code->kind == CODE_PTX && arch_ptx_runs_on(code->arch, arch) &&
            (!nearest || code->arch.number > nearest->arch.number))
            nearest = code;
    return nearest;
}

static bool holds_suitable(const struct container *container, enum code_kind kind, int32_t arch,
                           int64_t cuda_version)
{
    for (size_t i = 0; i < container->count; i++)
        if (container->code[i].kind == kind && code_suits(&container->code[i], arch, cuda_version))
            return true;
    return false;
}

static enum fate judge_container(const struct container *container, int64_t cuda_version,
                                 struct judgement *judgement)
{
    if (container->unread || container->linkage == LINKAGE_LOOSE)
        return FATE_UNKNOWN;
    if (holds_suitable(container, CODE_CUBIN, judgement->arch, cuda_version))
        return FATE_NATIVE;
    const struct code *ptx = container_ptx_for(container, judgement->arch);
    if (ptx && cuda_version && ptx->ptx_version > newest_ptx_version(cuda_version)) {
        judgement->ptx_too_new++;
        judgement->ptx_version = MAX(judgement->ptx_version, ptx->ptx_version);
        return FATE_CANNOT_RUN;
    }
    return ptx || holds_suitable(container, CODE_LTO_IR, judgement->arch, cuda_version) ? FATE_JIT
                                                                                        : FATE_CANNOT_RUN;
}

static bool has_code_or_variables(const struct elf *cubin)
{
    return elf_find(cubin, ".text.").name[0] || elf_find(cubin, ".nv.global").name[0] ||
           elf_find(cubin, ".nv.constant3").name[0];
}

/* nvcc links a cubin with no code into every program. It has no PTX, and does no harm. */
static bool is_stub(const struct container *container)
{
    if (container->unread)
        return false;
    for (size_t i = 0; i < container->count; i++)
        if (container->code[i].kind != CODE_CUBIN || container->code[i].size > STUB_BYTES_LIMIT)
            return false;
    struct buf cubin = {0};
    struct error ignored;
    struct elf elf;
    bool readable = code_unpack(container->code, &cubin, &ignored) &&
                    elf_open(&elf, (struct mapping){(const unsigned char *)cubin.data, cubin.size}, &ignored);
    bool empty = readable && !has_code_or_variables(&elf);
    buf_free(&cubin);
    return empty;
}

static void count_code(struct judging *judging, const struct code *code)
{
    struct binary_report *report = judging->report;
    struct key key = key_of_text(code_name(code->kind, code->arch).text);
    size_t position = report->code_count;
    if (!map_find(&judging->positions, key, &position)) {
        map_put(&judging->positions, key, position);
        *ARENA_PUSH(judging->arena, report->code, report->code_count) =
            (struct code_count){code->kind, code->arch, 0};
    }
    report->code[position].count++;
    report->debug |= code->debug;
}

static bool holds_kernel_that_ran(const struct judging *judging, const struct code *code)
{
    struct buf ptx = {0};
    struct arena arena = {0};
    struct texts symbols = {0};
    if (code && code_unpack(code, &ptx, &(struct error){0}))
        symbols = ptx_kernel_symbols(&arena, buf_text(&ptx));
    bool holds = false;
    for (size_t i = 0; i < symbols.count; i++)
        holds |= map_find(judging->audience.kernels, key_of_text(symbols.items[i]), NULL);
    arena_free(&arena);
    buf_free(&ptx);
    return holds;
}

static void visit(void *context, const struct container *container)
{
    struct judging *judging = context;
    for (size_t i = 0; i < container->count; i++)
        count_code(judging, &container->code[i]);
    if (is_stub(container))
        return;
    struct binary_report *report = judging->report;
    report->unread_entries += container->unread;
    judging->containers += container->linkage != LINKAGE_LOOSE;
    for (size_t i = 0; i < judging->audience.count; i++) {
        struct judgement *judgement = &judging->report->judgements[i];
        enum fate fate = judge_container(container, judging->audience.cuda_version, judgement);
        bool may_jit = fate == FATE_JIT || container->linkage == LINKAGE_LOOSE;
        if (may_jit && judging->audience.kernels && !report->ran_through_jit)
            report->ran_through_jit =
                holds_kernel_that_ran(judging, container_ptx_for(container, judgement->arch));
        /* If the linked cubin does not run on this GPU, the driver links the parts again. */
        if (container->linkage == LINKAGE_LINKED && fate == FATE_CANNOT_RUN &&
            (judging->parts[i] == FATE_JIT || judging->parts[i] == FATE_UNKNOWN))
            fate = judging->parts[i];
        if (container->linkage == LINKAGE_PART)
            judging->parts[i] = MAX(judging->parts[i], fate);
        else
            judgement->containers[fate]++;
    }
}

static int compare_counts(const void *left, const void *right)
{
    const struct code_count *a = left, *b = right;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->arch.number != b->arch.number)
        return a->arch.number - b->arch.number;
    return a->arch.suffix - b->arch.suffix;
}

/* The worst of its containers' fates. But a library picks kernels by GPU, so its containers for other GPUs
 * count only if it has no others. */
static enum fate file_fate(const uint64_t containers[FATE_COUNT], bool is_library)
{
    if (containers[FATE_CANNOT_RUN] && !is_library)
        return FATE_CANNOT_RUN;
    if (containers[FATE_JIT])
        return FATE_JIT;
    if (containers[FATE_UNKNOWN])
        return FATE_UNKNOWN;
    if (containers[FATE_NATIVE])
        return FATE_NATIVE;
    return containers[FATE_CANNOT_RUN] ? FATE_CANNOT_RUN : FATE_NO_GPU_CODE;
}

static void conclude(const struct judging *judging)
{
    struct binary_report *report = judging->report;
    size_t cubin_targets = 0;
    if (report->code_count)
        qsort(report->code, report->code_count, sizeof *report->code, compare_counts);
    while (cubin_targets < report->code_count && report->code[cubin_targets].kind == CODE_CUBIN)
        cubin_targets++;
    report->is_library = judging->containers >= LIBRARY_CONTAINERS && cubin_targets >= LIBRARY_TARGETS;
    for (size_t i = 0; i < report->judgement_count; i++)
        report->judgements[i].fate = file_fate(report->judgements[i].containers, report->is_library);
}

bool binary_judge(struct mapping file, struct audience audience, struct arena *arena,
                  struct binary_report *report, struct error *err)
{
    struct judging judging = {.audience = audience,
                              .arena = arena,
                              .report = report,
                              .parts = arena_new(arena, audience.count, sizeof(enum fate))};
    *report = (struct binary_report){.judgements = arena_new(arena, audience.count, sizeof(struct judgement)),
                                     .judgement_count = audience.count};
    for (size_t i = 0; i < audience.count; i++)
        report->judgements[i].arch = audience.archs[i];
    bool ok = fatbin_scan(file, (struct visitor){visit, &judging}, err);
    map_free(&judging.positions);
    conclude(&judging);
    return ok;
}

bool binary_judge_path(const char *path, struct audience audience, struct arena *arena,
                       struct binary_report *report, struct error *err)
{
    struct mapping file;
    bool ok = file_map(path, &file, err) &&
              (binary_judge(file, audience, arena, report, err) || error_prefix(err, "%s: ", path));
    file_unmap(&file);
    report->path = path;
    return ok;
}
