/* A space file or a T1 file, as far as its baseline's plans and the library's view of it. */
#include "api/interface.h"
#include "fuzz.h"
#include "space/instance.h"

static void build_baseline(const struct spec *spec, struct arena *arena)
{
    const struct target target = target_typical(90);
    struct error err;
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].file || spec->buffers[i].expect)
            return; /* it would name a file on this machine */
    struct instance *instance = instance_new(spec, spec_problem(spec, 0, arena), &target, &err);
    struct variant variant;
    struct result result;
    if (instance && instance_variant(instance, instance->written_baseline, arena, &variant, &result, &err))
        variant_key(&variant, (struct key){0});
    instance_free(instance);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char source[] =
        "#if A_IS_b\ntemplate <int T> __global__ void k(int *out) { *out = BLOCK; }\n#endif\n";
    static const char declared[] = "template <typename T, int N> __global__ void k(T *out, const uint4 *x, "
                                   "const int *at, T factor, size_t n, struct s by_value) {}\n";
    struct arena arena = {0};
    struct error err;
    const struct bundle_file files[] = {
        {size && data[0] == '{' ? "space.json" : "space.yaml", arena_copy(&arena, data, size), size},
        {"small.cu", source, sizeof source - 1},
        {"declared.cu", declared, sizeof declared - 1},
        {"k.ptx", "${n}", 4},
    };
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), &err);
    if (spec)
        build_baseline(spec, &arena);
    if (spec)
        interface_build(&(struct interface){0}, spec, &err);
    spec_free(spec);
    arena_free(&arena);
    return 0;
}
