#include "optimize/binary/stored.h"

#include <string.h>

static json_t *hex_json(const void *bytes, size_t size)
{
    struct buf digits = {0};
    buf_add_hex(&digits, bytes, size);
    json_t *json = json_string(buf_text(&digits));
    buf_free(&digits);
    return json;
}

/* Damaged machine code could do anything, so it has a checksum. */
static struct key_text checksum_of(const struct replacement *replacement)
{
    const struct key settings =
        key_join(key_of_text(replacement->conditions), key_of_number(replacement->table_offset));
    return key_format(key_join(key_of(replacement->code, replacement->code_size), settings));
}

static json_t *replacement_json(const struct replacement *replacement)
{
    return json_pack(
        "{s:o, s:o, s:I, s:o, s:o, s:I, s:o, s:o, s:I, s:s}", "symbol", json_text(replacement->symbol),
        "module", hex_json(&replacement->module, sizeof replacement->module), "module_bytes",
        (json_int_t)replacement->module_bytes, "gpu", json_text(replacement->gpu), "driver",
        json_text(replacement->driver), "cuda_version", (json_int_t)replacement->cuda_version, "conditions",
        json_text(replacement->conditions), "code", hex_json(replacement->code, replacement->code_size),
        "table_offset", (json_int_t)replacement->table_offset, "checksum", checksum_of(replacement).text);
}

static struct key_text kernel_key(const struct replacement *replacement)
{
    return key_format(key_join(replacement->module, key_of_text(replacement->symbol)));
}

bool replacements_save(struct store *store, const char *subject, const struct rewritten_program *program,
                       struct error *err)
{
    json_t *list = json_array(), *wrong = json_object();
    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct rewritten_kernel *kernel = &program->kernels[i];
        for (size_t k = 0; k < kernel->replacements.count; k++)
            json_array_append_new(list, replacement_json(&kernel->replacements.items[k]));
        if (kernel->wrong)
            json_object_set_new(wrong, kernel_key(kernel->wrong).text, json_text(kernel->symbol));
    }
    json_t *details =
        json_pack("{s:i, s:o, s:o}", "method", REWRITING_METHOD, "replacements", list, "wrong", wrong);
    const bool ok = store_save_snapshot(store, SNAPSHOT_REPLACEMENTS, subject, details, err);
    json_decref(details);
    return ok;
}

static bool read_replacement(json_t *json, struct arena *arena, struct replacement *replacement)
{
    const char *symbol = NULL, *module = NULL, *gpu = NULL, *driver = NULL, *conditions = NULL, *code = NULL,
               *checksum = NULL;
    json_int_t module_bytes = 0, cuda_version = 0, table_offset = 0;
    size_t key_size = 0, code_size = 0;
    if (json_unpack(json, "{s:s, s:s, s:I, s:s, s:s, s:I, s:s, s:s, s:I, s:s}", "symbol", &symbol, "module",
                    &module, "module_bytes", &module_bytes, "gpu", &gpu, "driver", &driver, "cuda_version",
                    &cuda_version, "conditions", &conditions, "code", &code, "table_offset", &table_offset,
                    "checksum", &checksum) != 0)
        return false;
    const unsigned char *key = hex_decode(module, arena, &key_size),
                        *bytes = hex_decode(code, arena, &code_size);
    *replacement = (struct replacement){arena_text(arena, symbol),
                                        {0},
                                        (uint64_t)module_bytes,
                                        arena_text(arena, gpu),
                                        arena_text(arena, driver),
                                        cuda_version,
                                        arena_text(arena, conditions),
                                        (const char *)bytes,
                                        code_size,
                                        (uint64_t)table_offset};
    memcpy(&replacement->module, key, MIN(key_size, sizeof replacement->module));
    return text_equal(checksum, checksum_of(replacement).text);
}

static bool read_subject(const json_t *details, const json_t *wrong, struct arena *arena,
                         struct replacements *replacements)
{
    const json_t *list = json_object_get(details, "replacements");
    const bool is_current = json_integer_value(json_object_get(details, "method")) == REWRITING_METHOD;
    for (size_t i = 0; is_current && i < json_array_size(list); i++) {
        struct replacement replacement;
        if (!read_replacement(json_array_get(list, i), arena, &replacement))
            return false;
        if (!json_object_get(wrong, kernel_key(&replacement).text))
            *ARENA_PUSH(arena, replacements->items, replacements->count) = replacement;
    }
    return true;
}

bool replacements_load(struct store *store, struct arena *arena, struct replacements *replacements,
                       struct error *err)
{
    json_t *subjects = store_load_snapshots(store, SNAPSHOT_REPLACEMENTS, err), *details = NULL,
           *wrong = json_object();
    const char *subject = NULL;
    bool ok = subjects != NULL;
    *replacements = (struct replacements){0};
    json_object_foreach (subjects, subject, details)
        json_object_update(wrong, json_object_get(details, "wrong"));
    json_object_foreach (subjects, subject, details)
        ok = ok &&
             (read_subject(details, wrong, arena, replacements) ||
              error_set(err, ERROR_INPUT, "%s is damaged: the rewrites for %s are not as they were saved",
                        store_path(store), subject));
    json_decref(wrong);
    json_decref(subjects);
    return ok;
}
