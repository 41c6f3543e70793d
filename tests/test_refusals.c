/* A merger or sequence that refused a step never runs without it. */
#include "expect.h"

enum { MAX_STEPS = 1 << 14 };

/* As ASSERT_STICKS, for a merger. */
#define ASSERT_SPOILS(merger, call, expected, words)                                               \
    do {                                                                                           \
        ASSERT_FAILS(call, expected, words);                                                       \
        ASSERT_FAILS(kw_merger_add(merger, formula_kernel("u = 1")), expected, words);             \
        ASSERT_FAILS(kw_merger_compute(merger), expected, words);                                  \
        ASSERT_OK(kw_merger_clear(merger));                                                        \
        ASSERT_OK(kw_merger_setup(merger));                                                        \
    } while (0)

static kw_kernel *faulty_kernel(void)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "faulty");
    kw_kernel_formula(kernel, "u = misspelt");
    return kernel;
}

START_TEST(a_refused_kernel_sticks_to_its_merger)
{
    kw_array *u = zeros("u", KW_F32, kw_halo(kw_1d(3), 1));
    kw_context *other = kw_open_target(KW_CPU);
    kw_merger *m = MERGER_OF("u = 2"), *outer = kw_merger_new(ctx, "outer");
    ASSERT_OK(kw_merger_setup(m));
    ASSERT_SPOILS(m, kw_merger_add(m, faulty_kernel()), KW_ERROR_EXPRESSION, "faulty");
    ASSERT_SPOILS(m, kw_merger_add(m, kw_kernel_new(other, "stranger")), KW_ERROR_ARGUMENT,
                  "stranger");
    ASSERT_SPOILS(m, kw_merger_add_merger(m, kw_merger_new(other, "visitors")), KW_ERROR_ARGUMENT,
                  "visitors");
    ASSERT_SPOILS(m, kw_merger_halo(m, u, (kw_boundary)9, 1), KW_ERROR_ARGUMENT, "kw_boundary");
    ASSERT_SPOILS(m, kw_merger_add_merger(m, m), KW_ERROR_ARGUMENT, "itself");
    ASSERT_OK(kw_merger_add_merger(outer, m));
    ASSERT_SPOILS(m, kw_merger_add_merger(m, outer), KW_ERROR_ARGUMENT, "itself");
    kw_close(other);

    bool fuses;
    ASSERT_FAILS(kw_merger_would_fuse(m, faulty_kernel(), &fuses), KW_ERROR_EXPRESSION, "misspelt");
    ASSERT_OK(kw_merger_setup(m));
}
END_TEST

START_TEST(a_refused_step_sticks_to_its_sequence)
{
    int32_t host[4];
    kw_array *u = zeros("u", KW_I32, kw_1d(3)), *longer = zeros("longer", KW_I32, kw_1d(4));
    kw_sequence *s = kw_sequence_new(ctx, "run");
    ASSERT_OK(kw_sequence_kernel(s, formula_kernel("u = 1")));
    ASSERT_OK(kw_sequence_setup(s));
    ck_assert_ptr_nonnull(strstr(kw_sequence_graphviz(s), "digraph \"run\""));
    ASSERT_STICKS(s, kw_sequence_kernel(s, faulty_kernel()), KW_ERROR_EXPRESSION, "misspelt");
    ASSERT_STICKS(s, kw_sequence_swap(s, u, longer), KW_ERROR_SHAPE, "longer");
    ASSERT_STICKS(s, kw_sequence_copy(s, u, longer), KW_ERROR_SHAPE, "longer");
    ASSERT_STICKS(s, kw_sequence_write(s, u, host, sizeof host), KW_ERROR_SHAPE, "12");
    ASSERT_STICKS(s, kw_sequence_read(s, u, NULL, 12), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_STICKS(s, kw_sequence_call(s, NULL, NULL), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_STICKS(s, kw_sequence_overlap(s, NULL, NULL), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_STICKS(s, kw_sequence_swap(s, u, kw_array_new(ctx, "bad", KW_I32, kw_1d(-1))),
                  KW_ERROR_SHAPE, "'bad'");
    ASSERT_OK(kw_sequence_setup(s));

    kw_sequence_swap(s, u, longer);
    kw_sequence_call(s, NULL, NULL);
    ASSERT_FAILS(kw_sequence_run(s, 1), KW_ERROR_SHAPE, "sequence 'run': cannot swap");
    ASSERT_FAILS(kw_sequence_start(s, 1), KW_ERROR_SHAPE, "sequence 'run': cannot swap");
    ASSERT_NULL(kw_sequence_source(s), "sequence 'run': cannot swap");
}
END_TEST

START_TEST(the_mistake_of_a_merger_reaches_all_that_hold_it)
{
    zeros("u", KW_F32, kw_1d(3));
    kw_merger *inner = kw_merger_new(ctx, "inner"), *outer = kw_merger_new(ctx, "outer");
    kw_sequence *early = kw_sequence_new(ctx, NULL), *late = kw_sequence_new(ctx, NULL);
    ASSERT_OK(kw_merger_add_merger(outer, inner));
    ASSERT_OK(kw_sequence_merger(early, outer));
    ASSERT_OK(kw_sequence_setup(early));
    kw_merger_add(inner, faulty_kernel());
    ASSERT_FAILS(kw_sequence_setup(early), KW_ERROR_EXPRESSION, "merger 'inner'");
    ASSERT_STICKS(late, kw_sequence_merger(late, outer), KW_ERROR_EXPRESSION, "misspelt");
    ASSERT_OK(kw_merger_clear(inner));
    ASSERT_OK(kw_sequence_setup(early));
}
END_TEST

START_TEST(the_step_past_the_limit_is_refused)
{
    zeros("u", KW_F32, kw_1d(3));
    kw_merger *inner = kw_merger_new(ctx, "inner"), *outer = kw_merger_new(ctx, "outer");
    int added = 0;
    while (added <= MAX_STEPS && !kw_merger_split(inner))
        added++;
    ck_assert_int_eq(added, MAX_STEPS);
    ASSERT_SPOILS(inner, kw_merger_setup(inner), KW_ERROR_LIMIT, "16384 steps");

    /* Steps that are gone no longer count. */
    for (int n = 0; n < MAX_STEPS - 1; n++)
        kw_merger_split(inner);
    ASSERT_OK(kw_merger_add_merger(outer, inner));
    ASSERT_OK(kw_merger_clear(inner));
    ASSERT_OK(kw_merger_split(outer));
}
END_TEST

/* Wraps `merger` in new ones, each holding the last `times` over, and counts those that work. */
static int levels_around(kw_merger *merger, int times)
{
    for (int level = 0; level < 1000; level++) {
        kw_merger *outer = kw_merger_new(ctx, NULL);
        for (int n = 0; n < times; n++)
            if (kw_merger_add_merger(outer, merger))
                return level;
        merger = outer;
    }
    return -1;
}

START_TEST(the_merger_that_passes_a_limit_is_refused)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(3));
    ck_assert_int_eq(levels_around(kw_merger_new(ctx, NULL), 1), 100);
    ASSERT_ERROR_HAS("nest at most 100 deep");
    ck_assert_int_eq(levels_around(kw_merger_new(ctx, NULL), 2), 13);
    ASSERT_ERROR_HAS("16384 steps");

    kw_kernel *wordy = kw_kernel_new(ctx, "wordy");
    for (int n = 0; n < 1024; n++)
        kw_kernel_add(wordy, kw_assign(u, 1));
    kw_merger *merger = kw_merger_new(ctx, NULL);
    ASSERT_OK(kw_merger_add(merger, wordy));
    ck_assert_int_gt(levels_around(merger, 2), 0);
    ASSERT_ERROR_HAS("operations in all");
}
END_TEST

/* Built from the outside in, no merger passes a limit when it is added. */
START_TEST(mergers_that_grew_past_a_limit_are_refused_and_freed)
{
    kw_merger *top = kw_merger_new(ctx, "top"), *outer = top;
    for (int depth = 0; depth < (_i ? 50 : 100000); depth++) {
        kw_merger *inner = kw_merger_new(ctx, NULL);
        if (kw_merger_add_merger(outer, inner) || (_i && kw_merger_add_merger(outer, inner)))
            ck_abort_msg("%s", kw_error());
        kw_merger_free(inner);
        outer = inner;
    }
    ASSERT_FAILS(kw_merger_setup(top), KW_ERROR_LIMIT, _i ? "16384 steps" : "100 deep");
    ASSERT_FAILS(kw_merger_add_merger(outer, top), _i ? KW_ERROR_ARGUMENT : KW_ERROR_LIMIT,
                 _i ? "itself" : "100 deep");
    kw_merger_free(top);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("refusals");
    TCase *mistakes = target_case(suite, "mistakes");
    tcase_add_test(mistakes, a_refused_kernel_sticks_to_its_merger);
    tcase_add_test(mistakes, a_refused_step_sticks_to_its_sequence);
    tcase_add_test(mistakes, the_mistake_of_a_merger_reaches_all_that_hold_it);

    TCase *limits = target_case(suite, "limits");
    tcase_add_test(limits, the_step_past_the_limit_is_refused);
    tcase_add_test(limits, the_merger_that_passes_a_limit_is_refused);
    tcase_add_loop_test(limits, mergers_that_grew_past_a_limit_are_refused_and_freed, 0, 2);
    return suite;
}
