/* The findings on the driver's JIT cache, for invented processes and temporary folders. */
#include "base/file.h"
#include "jit/cache_health.h"
#include "unit.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

struct fixture {
    struct arena arena;
    const char *folder;
};

/* A test cannot mount NFS or fill a disk, so this takes the place of the C library's, and goes by the path.
 */
int statfs(const char *path, struct statfs *system)
{
    *system = (struct statfs){.f_type = strstr(path, "/on_nfs") ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC,
                              .f_bavail = strstr(path, "/on_full_disk") ? 0 : 1000};
    return 0;
}

static int set_up(void **state)
{
    struct fixture *fixture = memory_new(1, sizeof *fixture);
    fixture->folder = mkdtemp(arena_text(&fixture->arena, "/tmp/gputune-test-XXXXXX"));
    *state = fixture;
    return fixture->folder ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    folder_remove(fixture->folder);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

static const char *path_in(struct fixture *fixture, const char *name)
{
    return path_join(&fixture->arena, fixture->folder, name);
}

static void add_file(struct fixture *fixture, const char *name, off_t bytes)
{
    struct error err;
    const char *path = path_in(fixture, name);
    assert_true(folder_make(path_folder(&fixture->arena, path), &err));
    assert_true(file_replace_unsynced(path, "", 0, &err));
    assert_int_equal(truncate(path, bytes), 0);
}

/* It compiled one module, and stored it in the cache. */
static struct process_record process_with_cache(struct fixture *fixture, const char *name)
{
    return (struct process_record){.path = path_in(fixture, name), .compiles = 1, .stores = 1};
}

static void expect(struct process_record process, const char *ids, const char *words)
{
    struct arena arena = {0};
    struct observation observation = {0};
    struct texts found = {0};
    cache_health_check(&process, &arena, &observation);
    for (size_t i = 0; i < observation.finding_count; i++) {
        texts_add(&found, &arena, observation.findings[i].id);
        assert_contains(observation.findings[i].advice, "CUDA_");
    }
    assert_string_equal(texts_join(&found, &arena, " "), ids);
    if (observation.finding_count)
        assert_contains(observation.findings->evidence, words);
    arena_free(&arena);
}

static void test_a_healthy_cache(void **state)
{
    struct fixture *fixture = *state;
    expect((struct process_record){.home = fixture->folder}, "", ""); /* not yet needed, so not yet created */
    add_file(fixture, ".nv/ComputeCache/a/b/code", 5000);
    expect((struct process_record){.home = fixture->folder, .compiles = 1, .stores = 1}, "", "");
    expect(process_with_cache(fixture, ".nv/ComputeCache"), "", "");
}

static void test_switches_in_the_environment(void **state)
{
    add_file(*state, "cache/code", 5000);
    struct process_record process = process_with_cache(*state, "cache");
    process.disable = process.force_jit = "0";
    expect(process, "", "");
    process.disable = "1";
    expect(process, "cache_disabled", "CUDA_CACHE_DISABLE is set");
    process.force_jit = "1";
    process.path = NULL; /* a disabled cache needs no folder */
    expect(process, "force_ptx_jit cache_disabled", "CUDA_FORCE_PTX_JIT is set");
}

static void test_folders_that_even_root_cannot_write(void **state)
{
    struct fixture *fixture = *state;
    expect((struct process_record){0}, "cache_unwritable", "neither HOME nor CUDA_CACHE_PATH");
    expect(process_with_cache(fixture, "absent"), "cache_unwritable", "absent, cannot be written");

    add_file(fixture, "file", 0);
    assert_int_equal(chmod(path_in(fixture, "file"), 0777), 0);
    expect((struct process_record){.path = path_in(fixture, "file/cache"), .home = fixture->folder},
           "cache_unwritable", "file/cache, cannot be written");
    expect((struct process_record){.home = path_in(fixture, "file")}, "cache_unwritable",
           "file/.nv/ComputeCache");

    add_file(fixture, "on_full_disk/code", 5000);
    expect(process_with_cache(fixture, "on_full_disk"), "cache_unwritable", "cannot be written");
}

/* Runs in a child, which gives up root's rights so that permissions apply to it. */
static bool is_unwritable_for_a_user(struct fixture *fixture)
{
    enum { WRITABLE, UNWRITABLE, STILL_ROOT };
    pid_t child = fork();
    if (child == 0) {
        struct observation observation = {0};
        if (getuid() == 0 && setuid(NOBODY) != 0)
            _exit(STILL_ROOT);
        cache_health_check(&(struct process_record){.path = fixture->folder}, &fixture->arena, &observation);
        bool found = observation.finding_count && text_equal(observation.findings->id, "cache_unwritable");
        _exit(found ? UNWRITABLE : WRITABLE);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    if (WEXITSTATUS(status) == STILL_ROOT)
        skip();
    return WEXITSTATUS(status) == UNWRITABLE;
}

static void test_a_read_only_folder(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(chmod(fixture->folder, 0555), 0);
    assert_true(is_unwritable_for_a_user(fixture));
    assert_int_equal(chmod(fixture->folder, 0777), 0);
    assert_false(is_unwritable_for_a_user(fixture));
}

static void test_a_cache_on_the_network(void **state)
{
    add_file(*state, "on_nfs/code", 5000);
    expect(process_with_cache(*state, "on_nfs"), "cache_on_network", "is on NFS");
    expect(process_with_cache(*state, "on_nfs/absent"), "cache_on_network cache_unwritable", "is on NFS");
}

static void test_a_full_cache(void **state)
{
    struct fixture *fixture = *state;
    struct process_record process = process_with_cache(fixture, "cache");
    process.max_size = "10000";
    add_file(fixture, "cache/a/code", 4500);
    add_file(fixture, "cache/b/c/code", 4500);
    add_file(fixture, "elsewhere/large", 50000);
    assert_int_equal(symlink("../elsewhere", path_in(fixture, "cache/link")), 0);
    expect(process, "", "");
    add_file(fixture, "cache/index", 1);
    expect(process, "cache_too_small", "is full");
    assert_int_equal(symlink("cache", path_in(fixture, "linked")), 0);
    struct process_record linked = process_with_cache(fixture, "linked");
    linked.max_size = process.max_size;
    expect(linked, "cache_too_small", "is full");

    process.max_size = NULL;
    expect(process, "", "");
    add_file(fixture, "cache/sparse", 1 << 30);
    expect(process, "cache_too_small", "is full");
    process.compiles = process.stores = 0; /* it still held all that this process needed */
    expect(process, "", "");
}

static void test_a_cache_that_drops_code(void **state)
{
    struct process_record process = process_with_cache(*state, "cache");
    process.max_size = "10000";
    add_file(*state, "cache/index", 40);
    expect(process, "cache_too_small", "did not keep all");
    add_file(*state, "cache/code", 1000);
    expect(process, "", "");
    process.compiles = 2;
    expect(process, "cache_too_small", "did not keep all");
    process.max_size = NULL;
    expect(process, "", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_healthy_cache, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_switches_in_the_environment, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_folders_that_even_root_cannot_write, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_read_only_folder, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_cache_on_the_network, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_full_cache, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_cache_that_drops_code, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
