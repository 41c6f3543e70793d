/* Random kernels in the whole element language. See reference/property.h for longer runs. */
#include "expect.h"
#include "reference/generate.h"
#include "reference/property.h"

enum { SIZES = 48, SMALL_SIZES = 3 };

START_TEST(strict_kernels_give_the_interpreters_bits)
{
    static const int WIDTHS[] = {8, 1, 16, 4, 2, 0, 8};
    ref_program *program = ref_random_kernel((uint64_t)_i, true);
    ref_check(ctx, program, (ref_way){ONE_BY_ONE, WIDTHS[_i % COUNT_OF(WIDTHS)]}, SIZES);
    ref_program_free(program);
}
END_TEST

START_TEST(strict_kernels_give_them_on_small_grids)
{
    ref_program *program = ref_random_kernel((uint64_t)_i + 1, true);
    ref_check(ctx, program, (ref_way){ONE_BY_ONE, 0}, SMALL_SIZES);
    ref_program_free(program);
}
END_TEST

START_TEST(every_width_gives_the_bits_of_width_one)
{
    static const int WIDTHS[] = {8, 4, 16, 2};
    ref_program *program = ref_random_kernel((uint64_t)_i, false);
    ref_check(ctx, program, (ref_way){ONE_BY_ONE, WIDTHS[_i % COUNT_OF(WIDTHS)]}, SIZES);
    ref_program_free(program);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("random kernels");
    ref_add_seeds(device_case(suite, "strict"), strict_kernels_give_the_interpreters_bits, 4);
    ref_add_seeds(device_case(suite, "widths"), every_width_gives_the_bits_of_width_one, 2);
    ref_add_seeds(tagged_case(suite, "small", "quick oclgrind"),
                  strict_kernels_give_them_on_small_grids, 1);
    return suite;
}
