#include "export/header_embed.h"

#include "base/embedded.h"
#include "export/header_launch.h"

#include <inttypes.h>
#include <string.h>

enum { BYTES_PER_LINE = 32 };

/* Returns N for the array code_N, which is written only once however many entries share it. PTX is written as
 * bytes too, because C99 guarantees only short string literals. */
static size_t write_array(struct header *header, struct map *written, const char *bytes, size_t size)
{
    size_t number = written->count;
    if (map_find(written, key_of(bytes, size), &number))
        return number;
    map_put(written, key_of(bytes, size), number);
    buf_printf(header->out, "    static const unsigned char code_%zu[] __attribute__((aligned(16))) = {",
               number);
    for (size_t i = 0; i < size; i++)
        buf_printf(header->out, i % BYTES_PER_LINE ? "%u," : "\n        %u,", (unsigned char)bytes[i]);
    buf_puts(header->out, "0};\n");
    return number;
}

static void write_name(struct buf *out, const struct texts *names, size_t index)
{
    if (index < names->count && names->items[index][0])
        quote_c_string(out, names->items[index]);
    else
        buf_puts(out, "0");
    buf_puts(out, ", ");
}

/* Every entry has the same number of rows in the table. `image` is null for a row that is only padding. */
static void write_image(struct header *header, struct map *written, const struct stored_image *image,
                        struct buf *table)
{
    const struct spec *spec = header->spec;
    if (!image) {
        buf_puts(table, "        {0, 0, {0}, {0}},\n");
        return;
    }
    size_t cubin = write_array(header, written, image->code, image->code_size),
           ptx = write_array(header, written, image->ptx, strlen(image->ptx));
    buf_printf(table, "        {code_%zu, code_%zu, {", cubin, ptx);
    for (size_t i = 0; i < spec->steps.count; i++)
        write_name(table, &image->kernels, texts_find(&image->steps, spec->steps.items[i].name));
    buf_puts(table, "}, {");
    for (size_t i = 0; i < spec->symbols.count; i++)
        write_name(table, &image->symbols, i);
    buf_puts(table, "0}},\n");
}

static void write_images(struct header *header, size_t limit)
{
    struct map written = {0};
    struct buf table = {0};
    header_put(header,
               "@_HOST_ const struct $_image_ *$_image_of_(const struct $_config *config, int index)\n{\n");
    for (size_t i = 0; i < header->count; i++) {
        const struct entry *entry = header->entries[i].winner.entry;
        for (size_t k = 0; k < limit; k++)
            write_image(header, &written, k < entry->image_count ? &entry->images[k] : NULL, &table);
    }
    header_put(header, "    static const struct $_image_ images[] = {\n");
    buf_puts(header->out, buf_text(&table));
    header_put(header,
               "    };\n    return &images[config->index * @_IMAGE_LIMIT_ + index];\n}\n\n"
               "@_HOST_ const char *$_symbol_name_(int index)\n{\n    static const char *const names[] = {");
    for (size_t i = 0; i < header->spec->symbols.count; i++)
        write_name(header->out, &header->spec->symbols, i);
    buf_puts(header->out, "0};\n    return names[index];\n}\n\n");
    buf_free(&table);
    map_free(&written);
}

static bool write_limit(struct header *header, size_t index, const struct expr *given, const char *limit,
                        struct error *err)
{
    int64_t bytes = 0;
    if (!given)
        return true;
    if (!expr_size(given, &header->entries[index].winner.entry->bindings, &bytes, err))
        return false;
    buf_printf(header->out,
               "    if (!status && config->index == %zu && !cuCtxGetLimit(&present, %s) && present < %" PRId64
               "ull)\n"
               "        status = cuCtxSetLimit(%s, %" PRId64 "ull);\n",
               index, limit, bytes, limit, bytes);
    return true;
}

/* The space's `limits`, and whether it has a `carveout`. */
static bool write_settings(struct header *header, struct error *err)
{
    const struct spec *spec = header->spec;
    bool sets_carveout = false;
    for (size_t i = 0; i < spec->steps.count; i++)
        sets_carveout |= spec->steps.items[i].carveout != NULL;
    header_printf(header,
                  "#define @_SETS_CARVEOUT_ %d\n\n"
                  "@_HOST_ CUresult $_raise_limits_(const struct $_config *config)\n{\n"
                  "    CUresult status = CUDA_SUCCESS;\n%s",
                  sets_carveout,
                  spec->heap_limit || spec->stack_limit ? "    size_t present = 0;\n"
                                                        : "    (void)config;\n");
    for (size_t i = 0; i < header->count; i++)
        if (!write_limit(header, i, spec->heap_limit, "CU_LIMIT_MALLOC_HEAP_SIZE", err) ||
            !write_limit(header, i, spec->stack_limit, "CU_LIMIT_STACK_SIZE", err))
            return false;
    buf_puts(header->out, "    return status;\n}\n\n");
    return true;
}

static void note_steps_by_size(struct header *header, struct texts *notes)
{
    const struct c_printer printer = {.problem = header->sizes};
    for (size_t i = 0; i < header->spec->steps.count; i++) {
        const struct step_spec *step = &header->spec->steps.items[i];
        if (step->kernel && step->when && expr_stays_variable(&printer, step->when))
            texts_add(
                notes, header->arena,
                arena_printf(header->arena,
                             "the step %s is embedded only for entries that ran it at their tuned size; with "
                             "any other entry, %s_launch returns CUDA_ERROR_NOT_FOUND at sizes that need it",
                             step->name, header->lower));
    }
}

bool header_write_embedded(struct header *header, struct texts *notes, struct error *err)
{
    size_t limit = 1;
    for (size_t i = 0; i < header->count; i++) {
        const struct entry *entry = header->entries[i].winner.entry;
        limit = MAX(limit, entry->image_count);
        if (entry->run->row.has_lost_winner && !entry->image_count) {
            error_write(err, ERROR_ANSWER, "the stored code for %s %s is that of a disqualified variant",
                        entry->run->task.target.name, task_problem_text(&entry->run->task, header->arena));
            return error_hint(err, "tune that size again");
        }
    }
    note_steps_by_size(header, notes);
    header_printf(header,
                  "\n#ifndef __CUDACC_RTC__\n"
                  "#include <cuda.h>\n"
                  "#include <string.h>\n\n"
                  "#define @_IMAGE_LIMIT_ %zu\n"
                  "#define @_STEP_COUNT_ %zu\n\n"
                  "struct $_image_ {\n"
                  "    const unsigned char *cubin, *ptx;\n"
                  "    const char *kernels[@_STEP_COUNT_], *symbols[%zu];\n"
                  "};\n\n",
                  limit, header->spec->steps.count, header->spec->symbols.count + 1);
    write_images(header, limit);
    if (!write_settings(header, err))
        return false;
    header_put(header, embedded_text("src/export/embedded_loader.txt"));
    bool ok = header_write_embedded_launch(header, err);
    buf_puts(header->out, "#endif\n");
    return ok;
}
