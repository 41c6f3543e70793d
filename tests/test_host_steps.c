/* What host steps see of twins and temporaries, and what they may change in the middle of a run. */
#include "expect.h"

enum { CELLS = 6, REPLAYS = 5 };

static const char SHIFT[] = "u = u[i-1] + 1";

/* SHIFT in C, on an array with its halo. */
static void shift(int32_t *u)
{
    for (int n = CELLS; n > 0; n--)
        u[n] = u[n - 1] + 1;
}

static kw_shape line(void)
{
    return kw_halo(kw_1d(CELLS), 1);
}

static int32_t memory[CELLS + 2], expected[2][CELLS + 2];
static int calls;

static void start_afresh(void)
{
    memcpy(memory, (const int32_t[]){3, 14, 15, 92, 65, 35, 89, 79}, sizeof memory);
    memcpy(expected[0], memory, sizeof memory);
    memset(expected[1], 0, sizeof memory);
    calls = 0;
}

/* The steps shift the storages in turn; the first is the caller's memory. */
static int shifted;

static kw_status check_and_swap(void *other)
{
    shift(expected[shifted]);
    ck_assert_mem_eq(memory, expected[0], sizeof memory);
    shifted = !shifted;
    return kw_array_swap(kw_array_find(ctx, "u"), other);
}

START_TEST(a_host_call_can_swap_a_twinned_array_with_a_wrap)
{
    start_afresh();
    shifted = _i;
    kw_array *wrap = kw_array_wrap(ctx, shifted ? "other" : "u", KW_I32, line(), memory);
    kw_array *owned = zeros(shifted ? "u" : "other", KW_I32, line());
    kw_sequence *step = formula_sequence(SHIFT);
    ASSERT_OK(kw_sequence_call(step, check_and_swap, shifted ? wrap : owned));
    ASSERT_OK(kw_sequence_run(step, REPLAYS));
    ck_assert_int_eq(kw_sequence_completed(step), REPLAYS);
    ck_assert_mem_eq(memory, expected[0], sizeof memory);
    ASSERT_EACH_PADDED(wrap, expected[1][i + 1]);
    ASSERT_EACH_PADDED(owned, expected[0][i + 1]);
}
END_TEST

/* With a second wrap the array can have no twin, so the steps around this call change. */
static kw_status wrap_again(void *alias)
{
    return ++calls == 2 ? kw_array_swap(alias, kw_array_wrap(ctx, NULL, KW_I32, line(), memory))
                        : KW_OK;
}

START_TEST(a_host_call_can_wrap_the_memory_of_a_twinned_array_again)
{
    kw_array *total = zeros("total", KW_I32, kw_1d(CELLS));
    start_afresh();
    kw_array_wrap(ctx, "u", KW_I32, line(), memory);
    kw_array *alias = zeros("alias", KW_I32, line());
    kw_sequence *step = formula_sequence("field kept = 2*u; u = u[i-1] + 1");
    ASSERT_OK(kw_sequence_call(step, wrap_again, alias));
    ASSERT_OK(kw_sequence_formula(step, "u = u[i-1] + 1; total += kept + alias"));
    ASSERT_OK(kw_sequence_run(step, 3));

    int32_t sums[CELLS] = {0};
    for (int replay = 0; replay < 3; replay++) {
        for (int n = 0; n < CELLS; n++)
            sums[n] += 2 * expected[0][n + 1];
        shift(expected[0]);
        shift(expected[0]);
        for (int n = 0; replay && n < CELLS; n++)
            sums[n] += expected[0][n + 1];
    }
    ck_assert_mem_eq(memory, expected[0], sizeof memory);
    ASSERT_EACH(total, sums[i]);
}
END_TEST

START_TEST(recorded_reads_and_writes_see_the_memory_of_a_twinned_wrap)
{
    start_afresh();
    kw_array *u = kw_array_wrap(ctx, "u", KW_I32, line(), memory);
    kw_array *copy = zeros("copy", KW_I32, kw_1d(CELLS));
    kw_sequence *step = formula_sequence(SHIFT);
    ASSERT_OK(kw_sequence_write(step, copy, &memory[1], CELLS * sizeof *memory));
    ASSERT_OK(kw_sequence_formula(step, SHIFT));
    ASSERT_OK(kw_sequence_read(step, copy, &memory[1], CELLS * sizeof *memory));
    ASSERT_OK(kw_sequence_run(step, 1));
    shift(expected[0]);
    ASSERT_EACH(copy, expected[0][i + 1]);
    ASSERT_EACH_PADDED(u, expected[0][i + 1]);
}
END_TEST

static kw_status overwrite_and_edit(void *reader)
{
    if (++calls == 2)
        kw_kernel_formula(reader, "v += 1000");
    return kw_array_fill(kw_array_find(ctx, "u"), calls);
}

START_TEST(a_temporary_is_kept_across_a_host_call_that_changes_its_input_and_the_plan)
{
    start_afresh();
    ramp("u", KW_I32, kw_1d(CELLS));
    kw_array *v = zeros("v", KW_I32, kw_1d(CELLS));
    kw_array_temporary(ctx, "t", KW_I32, line());
    kw_kernel *reader = formula_kernel("v += t[i+1] + u");
    kw_sequence *step = kw_sequence_new(ctx, "step");
    ASSERT_OK(kw_sequence_kernel(step, formula_kernel("t = 10*u")));
    ASSERT_OK(kw_sequence_call(step, overwrite_and_edit, reader));
    ASSERT_OK(kw_sequence_kernel(step, reader));
    ASSERT_HAS(kw_sequence_explain(step), "'t' is in scratch");
    ASSERT_OK(kw_sequence_run(step, 3));
    ASSERT_EACH(v, (i + 1 < CELLS ? 10 * (i + 1) + 10 + 20 : 0) + 1 + 2 + 3 + 2000);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("host steps");
    TCase *twins = tagged_case(suite, "twins", "quick");
    tcase_add_loop_test(twins, a_host_call_can_swap_a_twinned_array_with_a_wrap, 0, 2);
    tcase_add_test(twins, a_host_call_can_wrap_the_memory_of_a_twinned_array_again);
    tcase_add_test(twins, recorded_reads_and_writes_see_the_memory_of_a_twinned_wrap);
    tcase_add_test(device_case(suite, "temporaries"),
                   a_temporary_is_kept_across_a_host_call_that_changes_its_input_and_the_plan);
    return suite;
}
