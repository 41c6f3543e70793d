/* Random lists of kernels, merged against unmerged. See reference/property.h for longer runs. */
#include "expect.h"
#include "reference/generate.h"
#include "reference/property.h"

enum { SIZES = 8, SMALL_SIZES = 2 };

static void check_list(int seed, bool strict, int sizes)
{
    static const int WIDTHS[] = {0, 0, 4, 1, 0, 16, 2};
    const ref_way way = {seed % 4 == 3 ? SEQUENCE : MERGED, WIDTHS[seed % COUNT_OF(WIDTHS)]};
    ref_program *program = ref_random_list((uint64_t)seed, strict);
    ref_check(ctx, program, way, sizes);
    ref_program_free(program);
}

START_TEST(merged_lists_give_the_interpreters_bits)
{
    check_list(_i + 2, true, SIZES);
}
END_TEST

START_TEST(merged_lists_give_them_on_small_grids)
{
    check_list(_i, true, SMALL_SIZES);
}
END_TEST

START_TEST(merged_lists_give_the_bits_of_their_members)
{
    check_list(_i, false, SIZES);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("random lists");
    ref_add_seeds(device_case(suite, "strict"), merged_lists_give_the_interpreters_bits, 2);
    ref_add_seeds(device_case(suite, "unmerged"), merged_lists_give_the_bits_of_their_members, 1);
    ref_add_seeds(tagged_case(suite, "small", "quick oclgrind"),
                  merged_lists_give_them_on_small_grids, 1);
    return suite;
}
