#include "measure/blind_spots.h"

static bool has_doubt(const struct doubt *doubts, size_t count)
{
    for (const struct doubt *doubt = doubts; doubt < doubts + count; doubt++)
        if (doubt->constant_passes || doubt->start_passes || doubt->copy_passes || doubt->is_ignored)
            return true;
    return false;
}

static const char *output_warning(const struct workload *workload, size_t index, const struct doubt *doubt,
                                  struct arena *arena)
{
    const struct buffer *buffer = &workload->buffers[index];
    if (doubt->start_passes)
        return arena_printf(arena,
                            "%s would pass unchanged, so a variant that does nothing to it would too. If the "
                            "kernel only reads it, give it `role: in`. Otherwise give it data that the "
                            "kernel changes, or set a smaller `rtol` and `atol`",
                            buffer->name);
    if (doubt->copy_passes)
        return arena_printf(arena,
                            "the unchanged input %s would pass for %s, as the kernel changes it by less than "
                            "the tolerance. Set a smaller `rtol` and `atol`, or make the change larger",
                            workload->buffers[doubt->copied].name, buffer->name);
    if (!doubt->constant_passes)
        return NULL;
    uint64_t bits = doubt->constant & number_mask(scalar_encoding(buffer->type.scalar));
    return arena_printf(arena,
                        "the constant %s would pass for %s, so the check proves little. Give the inputs a "
                        "range or a file that makes it vary, or set a smaller `rtol` and `atol`",
                        scalar_format(buffer->type.scalar, bits).text, buffer->name);
}

bool warn_of_blind_spots(struct checker *checker, struct texts *warnings, struct error *err)
{
    const struct checker_setup *setup = checker_setup(checker);
    const struct workload *workload = &setup->workloads[0];
    size_t count = workload->buffer_count;
    struct doubt *doubts = arena_new(setup->arena, count, sizeof *doubts);
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT && (kind == DATA_TIMING || has_doubt(doubts, count));
         kind++) {
        struct result failure = {0};
        bool is_usable = false;
        if (kind != DATA_TIMING && !data_kind_row(kind)->varies)
            continue;
        if (!checker_use_kind(checker, kind, &is_usable, err) ||
            (is_usable && !session_examine(setup->session, doubts, count, setup->arena, &failure, err)))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const char *warning = output_warning(workload, i, &doubts[i], setup->arena);
        if (warning)
            texts_add_once(warnings, setup->arena, warning);
        if (doubts[i].is_ignored)
            texts_add_once(
                warnings, setup->arena,
                arena_printf(
                    setup->arena,
                    "changing the input %s does not change the outputs, so a variant that never reads it "
                    "would pass. Check the sizes, the scalar arguments and its `min` and `max`",
                    workload->buffers[i].name));
    }
    return true;
}
