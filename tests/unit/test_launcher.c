#include "cli/launcher.h"
#include "unit.h"

#include <string.h>

static void a_rank_with_few_of_many_cores_is_warned(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_non_null(strstr(placement_warning(1, 64, &arena), "1 of the machine's 64 cores"));
    assert_null(placement_warning(8, 64, &arena));
    assert_null(placement_warning(2, 2, &arena));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_rank_with_few_of_many_cores_is_warned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
