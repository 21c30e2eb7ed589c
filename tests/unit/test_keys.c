/* Changing any input changes the keys, and changing nothing that matters does not. */
#include "space/instance.h"
#include "unit.h"

static const char space_text[] =
    "source: k.cu\nkernel: k\nproblem: {n: 100}\nparameters: {A: [1], B: [32]}\noptions: [-lineinfo]\n"
    "launch: {block: B, grid: 2, shared: 4}\nverify: {rtol: 1e-3, also_at: [{n: 7}]}\narguments:\n"
    "  - {name: y, type: float, count: n, role: out}\n  - {name: x, type: int, count: 5, max: 9}\n"
    "  - {name: s, type: int, value: 3}  # remark\n";
static const char source_text[] = "#include \"h.h\"\n__global__ void k() { A; }\n",
                  header_text[] = "// one\n";

static const char *edited(struct arena *arena, const char *text, const char *from, const char *to)
{
    const char *at = strstr(text, from);
    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from)) : text;
}

struct keys {
    struct key image, result;
};

static struct keys keys_after(const char *from, const char *to, int64_t arch)
{
    struct arena arena = {0};
    struct bundle_file files[] = {
        {"k.yaml", space_text, 0}, {"k.cu", source_text, 0}, {"h.h", header_text, 0}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        files[i].text = edited(&arena, files[i].text, from, to);
        files[i].size = strlen(files[i].text);
    }
    const struct target target = target_typical(arch);
    struct error err;
    struct variant variant;
    struct result result;
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), &err);
    struct instance *instance = instance_new(spec, spec_problem(spec, 0, &arena), &target, &err);
    assert_true(instance_variant(instance, instance->written_baseline, &arena, &variant, &result, &err));
    struct keys keys = {unit_key(variant.plans->units, (struct key){0}),
                        variant_key(&variant, (struct key){0})};
    for (size_t i = 0; i < instance->size_count; i++)
        keys.result = key_join(keys.result, workload_key(&instance->workloads[i], (struct key){0}));
    instance_free(instance);
    spec_free(spec);
    arena_free(&arena);
    return keys;
}

static void keys_cover_every_input(void **state)
{
    (void)state;
    static const struct {
        const char *from, *to;
        bool image_changes, result_changes;
    } rows[] = {
        {"// one", "// two", true, true},
        {"{ A; }", "{ A + 1; }", true, true},
        {"A: [1]", "A: [2]", true, true},
        {"-lineinfo", "-G", true, true},
        {"kernel: k", "kernel: j", true, true},
        {"B: [32]", "B: [64]", false, true},
        {"n: 100", "n: 101", false, true},
        {"n: 7", "n: 8", false, true},
        {"grid: 2", "grid: 3", false, true},
        {"shared: 4", "shared: 8", false, true},
        {"1e-3", "1e-4", false, true},
        {"max: 9", "max: 8", false, true},
        {"max: 9", "max: 9, align: 4", false, true},
        {"role: out", "role: out, ulps: 1", false, true},
        {"role: out", "role: out, compare: sum", false, true},
        {"value: 3", "value: 4", false, true},
        {"role: out", "role: inout", false, true},
        {"type: float", "type: half", false, true},
        {"remark", "comment", false, false},
        {"A: [1]", "A: [1, 2]", false, false},
        {"n: 100", "n: 1e2", false, false},
    };
    const struct keys original = keys_after("", "", 90);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct keys keys = keys_after(rows[i].from, rows[i].to, 90);
        if (key_equal(keys.image, original.image) == rows[i].image_changes ||
            key_equal(keys.result, original.result) == rows[i].result_changes)
            fail_msg("changing %s to %s", rows[i].from, rows[i].to);
    }
    assert_false(key_equal(keys_after("", "", 80).image, original.image));
}

/* It has every role, and every kind of argument. */
static const char pinned_space_text[] =
    "source: k.cu\nkernel: k\nlaunch: {block: 32, grid: 2}\nverify: {reference: {kernel: r, block: 1, grid: "
    "1}}\n"
    "arguments:\n"
    "  - {name: y, type: float4, count: 8, role: out}\n"
    "  - {name: x, type: bfloat16, count: 8, role: inout, fill: 1.5}\n"
    "  - {name: z, same_as: x}\n"
    "  - {name: t, type: uint8, count: 8, role: scratch}\n"
    "  - {name: p, into: y, offset: 16}\n"
    "  - {name: table, pointers: [x, 0]}\n"
    "  - {name: s, fields: [{name: a, type: int16, value: 3}, {name: b, type: int64, count: 2, max: 9}]}\n";

/*
 * Reordering or extending an enum must leave these as they are. Change them only with a change that is meant
 * to make every stored result stale.
 */
static void keys_are_the_same_in_every_build(void **state)
{
    (void)state;
    static const char source[] = "__global__ void k() {}\n__global__ void r() {}\n";
    const struct bundle_file files[] = {{"k.yaml", pinned_space_text, strlen(pinned_space_text)},
                                        {"k.cu", source, strlen(source)}};
    const struct target target = target_typical(90);
    struct arena arena = {0};
    struct error err;
    struct variant variant;
    struct result result;
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), &err);
    assert_non_null(spec);
    struct instance *instance = instance_new(spec, spec_problem(spec, 0, &arena), &target, &err);
    assert_true(instance_variant(instance, instance->written_baseline, &arena, &variant, &result, &err));
    const struct value values[] = {value_integer(1), value_real(0.5), value_word("a")};

    assert_string_equal(key_format(workload_key(instance->workloads, (struct key){0})).text,
                        "6e332893b52a65812f2076af61833c18");
    assert_string_equal(key_format(variant_key(&variant, (struct key){0})).text,
                        "492adad97de09711082fe9682b4217a2");
    assert_string_equal(key_format(values_key(values, COUNT_OF(values))).text,
                        "b1055657c368974c0eb95f2423eec379");
    instance_free(instance);
    spec_free(spec);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_cover_every_input),
        cmocka_unit_test(keys_are_the_same_in_every_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
