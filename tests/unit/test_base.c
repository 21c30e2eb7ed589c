#include "base/file.h"
#include "base/resources.h"
#include "base/scratch.h"
#include "base/text.h"
#include "unit.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

static void paths_join_and_relate(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"a/b", "../c.cu", "a/c.cu"}, {".", "./x", "x"}, {"..", "../x", "../../x"},
        {"a", "/x/./y", "/x/y"},      {"a", "..", "."},  {"/a", "b", "/a/b"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(path_join(&arena, rows[i][0], rows[i][1]), rows[i][2]);
    assert_string_equal(path_relative(&arena, "/no/such/folder", "/no/such/folders/file"), "../folders/file");
    arena_free(&arena);
}

static void quoted_text_stays_text(void **state)
{
    (void)state;
    struct buf out = {0};
    quote_c_string(&out, "\"\\\n?");
    quote_c_comment(&out, "*/\\\n");
    quote_shell(&out, "it's $HOME");
    quote_terminal(&out, "\033[2J");
    assert_string_equal(out.data, "\"\\\"\\\\\\012\\?\"* /__'it'\\''s $HOME'?[2J");
    buf_free(&out);
}

static void write_limit(struct arena *arena, const char *root, const char *path, const char *text)
{
    struct error err;
    path = path_join(arena, root, path);
    assert_true(folder_make(path_folder(arena, path), &err) && file_replace(path, text, strlen(text), &err));
}

static void control_groups_limit_cores_and_memory(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct scratch root = {0};
    struct error err;
    assert_true(scratch_open(&root, &arena, &err));
    write_limit(&arena, root.path, "job/cpu.max", "250000 100000\n");
    write_limit(&arena, root.path, "job/step/cpu.max", "max 100000\n");
    write_limit(&arena, root.path, "job/step/memory.max", "4096\n");
    write_limit(&arena, root.path, "cpu,cpuacct/old/cpu.cfs_quota_us", "500000\n");
    write_limit(&arena, root.path, "cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
    struct resources second = {64, 1 << 30}, first = second;
    resources_apply_groups(&second, root.path, "0::/job/step\n");
    resources_apply_groups(&first, root.path, "4:cpu,cpuacct:/old\n3:memory:/old\n");
    assert_true(second.cores == 3 && second.memory_bytes == 4096 && first.cores == 5 &&
                first.memory_bytes == 1 << 30);
    scratch_close(&root);
    arena_free(&arena);
}

static void the_sanitizer_sees_where_an_arenas_objects_end(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    struct arena arena = {0};
    for (size_t size = 0; size < 100; size++) {
        char *object = arena_new(&arena, size, 1);
        arena_new(&arena, 1, sizeof(int64_t));
        assert_ptr_equal(__asan_region_is_poisoned(object, size + 1), object + size);
    }
    arena_free(&arena);
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_join_and_relate),
        cmocka_unit_test(quoted_text_stays_text),
        cmocka_unit_test(control_groups_limit_cores_and_memory),
        cmocka_unit_test(the_sanitizer_sees_where_an_arenas_objects_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
