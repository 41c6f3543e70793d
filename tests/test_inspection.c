/* Kernels, mergers and sequences can be looked into alike, and a failure never passes for an
 * answer.
 */
#include "expect.h"

static void assert_texts(const char *source, const char *plan, const char *drawing)
{
    ck_assert_msg(source && plan && drawing, "%s", kw_error());
    ck_assert(strstr(source, "__kernel ") && strstr(plan, "ramp"));
    ck_assert(strstr(drawing, "digraph") && strstr(drawing, "ramp"));
}

START_TEST(all_three_give_their_source_plan_and_launches)
{
    zeros("u", KW_F32, kw_halo(kw_1d(100), 1));
    zeros("v", KW_F32, kw_1d(100));
    kw_kernel *kernel = kw_kernel_new(ctx, "ramp");
    kw_merger *merger = kw_merger_new(ctx, "m");
    kw_sequence *sequence = kw_sequence_new(ctx, "s");
    ck_assert_int_eq(kw_kernel_launches(kernel), 0);
    ck_assert_int_eq(kw_merger_launches(merger), 0);
    ck_assert_int_eq(kw_sequence_launches(sequence), 0);

    ASSERT_OK(kw_kernel_formula(kernel, "u = i"));
    ASSERT_OK(kw_merger_add(merger, kernel));
    ASSERT_OK(kw_sequence_merger(sequence, merger));
    ck_assert_int_eq(kw_kernel_launches(kernel), 1);
    ck_assert_int_eq(kw_merger_launches(merger), 1);
    ck_assert_int_eq(kw_sequence_launches(sequence), 1);
    assert_texts(kw_kernel_source(kernel), kw_kernel_explain(kernel), kw_kernel_graphviz(kernel));
    assert_texts(kw_merger_source(merger), kw_merger_explain(merger), kw_merger_graphviz(merger));
    assert_texts(kw_sequence_source(sequence), kw_sequence_explain(sequence),
                 kw_sequence_graphviz(sequence));

    ASSERT_OK(kw_sequence_kernel(sequence, formula_kernel("v = u[i-1]")));
    ck_assert_int_eq(kw_sequence_launches(sequence), 2);
}
END_TEST

START_TEST(a_mistake_is_no_count_and_no_text)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "k");
    kw_sequence *sequence = kw_sequence_new(ctx, "s");
    kw_kernel_formula(kernel, "misspelt = 1");
    kw_sequence_kernel(sequence, kernel);
    ASSERT_NULL(kw_kernel_graphviz(kernel), "misspelt");
    ASSERT_NULL(kw_kernel_graphviz(NULL), "the kernel is NULL");
    ck_assert_int_eq(kw_kernel_launches(kernel), -1);
    ASSERT_ERROR_HAS("misspelt");
    ck_assert_int_eq(kw_kernel_launches(NULL), -1);
    ck_assert_int_eq(kw_sequence_launches(sequence), -1);
    ASSERT_ERROR_HAS("misspelt");
    ck_assert_int_eq(kw_sequence_launches(NULL), -1);
    ASSERT_ERROR_HAS("the sequence is NULL");
}
END_TEST

START_TEST(a_null_handle_has_no_type_and_no_name)
{
    kw_array *bad = kw_array_new(ctx, "bad", KW_F64, kw_1d(-1));
    ck_assert_int_eq(kw_array_type(bad), KW_NO_TYPE);
    ck_assert_uint_eq(kw_type_size(KW_NO_TYPE), 0);
    ASSERT_NULL(kw_array_name(bad), "'bad'");
    ASSERT_NULL(kw_array_new(ctx, "like", kw_array_type(bad), kw_array_shape(bad)), "'bad'");
    ASSERT_NULL(kw_array_new(ctx, "row", kw_array_type(bad), kw_1d(4)), "a NULL array");
    ASSERT_NULL(kw_scalar_new(ctx, "total", kw_array_type(bad)), "a NULL array");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("inspection");
    TCase *described = target_case(suite, "described");
    tcase_add_test(described, all_three_give_their_source_plan_and_launches);
    tcase_add_test(described, a_mistake_is_no_count_and_no_text);
    tcase_add_test(described, a_null_handle_has_no_type_and_no_name);
    return suite;
}
