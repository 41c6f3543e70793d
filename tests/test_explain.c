/* What explanations and dumps say. Nothing here is built. */
#include "expect.h"
#include "runtime/helpers.h"

static void make_objects(void)
{
    const kw_shape grid = kw_halo(kw_2d(8192, 8192), 1);
    zeros("heat", KW_F32, grid);
    zeros("next", KW_F32, grid);
    zeros("index", KW_I32, grid);
    scalar_of("scale", KW_F32, 1);
}

static kw_sequence *swapped_after(const char *formula)
{
    kw_sequence *step = kw_sequence_new(ctx, "step");
    kw_sequence_kernel(step, named_kernel("diffuse", formula));
    ASSERT_OK(kw_sequence_formula(step, "swap(heat, next)"));
    return step;
}

START_TEST(a_declined_choice_names_its_cause)
{
    static const struct {
        const char *formula, *words;
    } cases[] = {
        {"next = heat/scale; scale = sum(next)", "'scale', which diffuse reduces"},
        {"next = heat[j,i]", "diffuse and diffuse meet in '"},
        {"next = heat; if (heat < 0) printf(\"cold\")", "because diffuse prints"},
    };
    make_objects();
    for (int n = 0; n < COUNT_OF(cases); n++)
        ASSERT_HAS(kw_sequence_explain(swapped_after(cases[n].formula)), cases[n].words);
    ASSERT_HAS(kw_sequence_explain(formula_sequence("next = 2*heat; heat = next[i-1,j]")),
               "heat depends on next through 'next', not point to point");
    ASSERT_HAS(kw_sequence_explain(formula_sequence("heat *= 2; until (maximum(heat) > 9)")),
               "the condition of until depends on the grid");
}
END_TEST

static const char *explained(const char *formula)
{
    return kw_kernel_explain(named_kernel("diffuse", formula));
}

START_TEST(a_kernel_counts_its_gathers_masked_loops_and_bytes)
{
    make_objects();
    const char *plain = explained("next = heat[i-1,j] + heat[i+1,j]");
    ASSERT_HAS(plain, "diffuse over 8192 x 8192 points, width");
    ASSERT_HAS(plain, "moves 536870912 bytes");
    ASSERT_HAS(explained("next[i,int(scale)] = heat[index[i,0],i]"), "moves 98304 bytes");
    ASSERT_LACKS(plain, "gather");
    ASSERT_LACKS(plain, "masked");
    ASSERT_HAS(explained("next = heat[index,j] + heat[i,index]"), ", 2 gathers");
    ASSERT_HAS(explained("float x = heat; while (x > 1) x /= 2; next = x"), ", 1 masked loop");
}
END_TEST

START_TEST(a_write_to_the_halo_hides_no_read_from_a_tiles_bytes)
{
    make_objects();
    kw_sequence *step =
        formula_sequence("heat[-1,j] = 0; next = heat[i-1,j] + heat; swap(heat, next)");
    ASSERT_HAS(kw_sequence_explain(step), "moves 536870912 bytes, as a wave");
}
END_TEST

START_TEST(repeats_are_folded)
{
    make_objects();
    kw_sequence *step = kw_sequence_new(ctx, "step");
    kw_kernel *diffuse = named_kernel("diffuse", "next = laplacian(heat)");
    for (int n = 0; n < 100; n++) {
        kw_sequence_kernel(step, diffuse);
        kw_sequence_swap(step, kw_array_find(ctx, "heat"), kw_array_find(ctx, "next"));
    }
    const char *plan = kw_sequence_explain(step);
    ASSERT_HAS(plan, "100 kernels in 100 launches");
    ASSERT_HAS(plan, "over and over");
    ASSERT_HAS(plan, "swap 'heat' and 'next' (100 times)");
    int lines = 0;
    for (const char *at = plan; *at; at++)
        lines += *at == '\n';
    ck_assert_msg(lines < 25, "%.3000s", plan);
}
END_TEST

START_TEST(statements_go_by_their_bound_names_and_fold)
{
    kw_sequence *step = kw_sequence_new(ctx, "step");
    kw_sequence_bind(step, "error", zeros(NULL, KW_F32, kw_halo(kw_2d(64, 64), 1)));
    for (int sweep = 0; sweep < 3; sweep++)
        kw_sequence_formula(step, "if ((i + j) % 2 == 0) error = laplacian(error);"
                                  "if ((i + j) % 2 == 1) error = laplacian(error);");
    const char *plan = kw_sequence_explain(step);
    ASSERT_HAS(plan, "error #2 depends on error through 'error'");
    ASSERT_HAS(plan, "Launches 3 to 6: as launch 2, over and over");
}
END_TEST

START_TEST(streaming_stores_are_claimed_only_where_the_source_has_them)
{
    ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_NATIVE, 1));
    make_objects();
    letter_arrays("ab", kw_2d(64, 64));
    static const struct {
        const char *formula;
        bool streams;
    } cases[] = {{"next = 2*heat", true}, {"next += heat", false}, {"a = 2*b", false}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        kw_kernel *kernel = formula_kernel(cases[n].formula);
        expect_words(kw_kernel_explain(kernel), "streaming stores", cases[n].streams, __LINE__);
        expect_words(kw_kernel_source(kernel), "nontemporal", cases[n].streams, __LINE__);
    }
    const char *plan = kw_sequence_explain(swapped_after("next = laplacian(heat)"));
    ASSERT_HAS(plan, "streaming stores");
    ASSERT_LACKS(strstr(plan, "Time tiling: on"), "streaming stores");
}
END_TEST

START_TEST(a_dump_shows_every_pass_in_order)
{
    static const char *const PASSES[] = {"Plan of 'step'",
                                         "== dependences",
                                         "== fused",
                                         "== with temporaries inlined",
                                         "== with pipelines",
                                         "== schedule 0",
                                         "== commands of schedule 0"};
    static char text[1 << 18];
    enter_scratch_folder();
    setenv("KW_DUMP", "dump", 1);
    make_objects();
    ASSERT_OK(kw_sequence_setup(
        formula_sequence("field cheap = 2*heat, dear = exp(sin(cheap[i-1,j]))*log(cos(heat));"
                         "next = dear[i,j-1] + dear[i,j+1] + dear[i+1,j]")));
    FILE *file = fopen(only_match("dump/step-*.txt"), "r");
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    fclose(file);
    const char *rest = text;
    for (int n = 0; n < COUNT_OF(PASSES); n++) {
        ASSERT_HAS(rest, PASSES[n]);
        rest = strstr(rest, PASSES[n]);
    }
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("explain");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "quick native");
    tcase_add_test(plans, a_declined_choice_names_its_cause);
    tcase_add_test(plans, a_kernel_counts_its_gathers_masked_loops_and_bytes);
    tcase_add_test(plans, a_write_to_the_halo_hides_no_read_from_a_tiles_bytes);
    tcase_add_test(plans, repeats_are_folded);
    tcase_add_test(plans, statements_go_by_their_bound_names_and_fold);
    tcase_add_test(plans, streaming_stores_are_claimed_only_where_the_source_has_them);
    tcase_add_test(plans, a_dump_shows_every_pass_in_order);
    return suite;
}
