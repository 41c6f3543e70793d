/* In every schedule, an until leaves arrays, scalars and the count of replays as if the run had
 * stopped there. Three arrays rotate, with a swap on each side of the until. */
#include "expect.h"

enum { CELLS = 90 };

typedef struct model {
    uint32_t cells[3][CELLS + 2];
    uint32_t *a, *b, *c;
    uint32_t n, late;
    uint64_t total;
} model;

static const char STEP[] = "b = a[i-1] + 3*a[i+1] + c + n; total = sum(b); swap(a, b); n++;"
                           "until (n == last);"
                           "c += a[i+1]; swap(b, c); late += n";

static void exchange(uint32_t **a, uint32_t **b)
{
    uint32_t *const first = *a;
    *a = *b;
    *b = first;
}

/* Returns the whole replays. */
static int64_t run_model(model *m, int64_t times, uint32_t last)
{
    for (int64_t replay = 0; replay < times; replay++) {
        m->total = 0;
        for (int i = 1; i <= CELLS; i++)
            m->total += m->b[i] = m->a[i - 1] + 3 * m->a[i + 1] + m->c[i] + m->n;
        exchange(&m->a, &m->b);
        if (++m->n == last)
            return replay;
        for (int i = 1; i <= CELLS; i++)
            m->c[i] += m->a[i + 1];
        exchange(&m->b, &m->c);
        m->late += m->n;
    }
    return times;
}

enum { PLAIN, SHARED, TILED, SCHEDULES };

START_TEST(the_run_ends_exactly_there)
{
    model m = {.a = m.cells[0], .b = m.cells[1], .c = m.cells[2]};
    const kw_shape line = kw_halo(kw_1d(CELLS), 1);
    kw_array *a = zeros("a", KW_U32, line), *b = zeros("b", KW_U32, line);
    kw_array *third = zeros("c", KW_U32, line);
    kw_scalar *n = scalar_of("n", KW_U32, 0), *late = scalar_of("late", KW_U32, 0);
    kw_scalar *total = scalar_of("total", KW_U64, 0), *last = scalar_of("last", KW_U32, 0);
    kw_sequence *step = formula_sequence(STEP);
    ASSERT_OK(kw_sequence_tuning(step, false));
    ASSERT_OK(kw_sequence_tiling(step, _i != PLAIN));
    if (_i == TILED)
        ASSERT_OK(kw_sequence_tile_size(step, 16, 4));
    if (_i != PLAIN && has_cpu_schedule())
        ASSERT_HAS(kw_sequence_explain(step), _i == TILED ? "Time tiling: on" : "launches: on");
    ASSERT_OK(kw_sequence_setup(step));

    /* The end falls on each place in a pass and in the rotation, and twice it is not reached. */
    static const struct {
        int64_t times;
        uint32_t ahead;
    } runs[] = {{1000, 1}, {1000, 2}, {1000, 3}, {1000, 4}, {1000, 5},  {1000, 6},
                {7, 7},    {7, 8},    {1, 1},    {1, 9},    {1000, 47}, {INT64_MAX, 200}};
    for (int run = 0; run < COUNT_OF(runs); run++) {
        const uint32_t end = m.n + runs[run].ahead;
        const int64_t waits = counted(KW_COUNT_WAITS);
        ASSERT_OK(kw_scalar_set(last, end));
        ASSERT_OK(kw_sequence_run(step, runs[run].times));
        ck_assert_int_le(counted(KW_COUNT_WAITS) - waits, 4 + runs[run].ahead / 4);
        ck_assert_int_eq(kw_sequence_completed(step), run_model(&m, runs[run].times, end));
        ASSERT_EACH_PADDED(a, m.a[i + 1]);
        ASSERT_EACH_PADDED(b, m.b[i + 1]);
        ASSERT_EACH_PADDED(third, m.c[i + 1]);
        ASSERT_VALUE(n, m.n);
        ASSERT_VALUE(late, m.late);
        ASSERT_VALUE(total, m.total);
    }
}
END_TEST

static kw_status count_call(void *calls)
{
    ++*(int *)calls;
    return KW_OK;
}

START_TEST(no_host_call_follows_the_end_and_a_last_until_completes_its_replay)
{
    int calls = 0;
    int32_t memory[] = {1, 0, 0, 0, 0, 0, 0, 0};
    kw_array_wrap(ctx, "u", KW_I32, kw_halo(kw_1d(6), 1), memory);
    kw_sequence *step = kw_sequence_new(ctx, "step");
    ASSERT_OK(kw_sequence_call(step, count_call, &calls));
    ASSERT_OK(kw_sequence_formula(step, "u = u[i-1]; until (sum(u) >= 3)"));
    ASSERT_OK(kw_sequence_run(step, 100));
    ck_assert_int_eq(calls, 3);
    ck_assert_int_eq(kw_sequence_completed(step), 3);
    ck_assert_mem_eq(memory, ((const int32_t[]){1, 1, 1, 1, 0, 0, 0, 0}), sizeof memory);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("until");
    tcase_add_loop_test(device_case(suite, "schedules"), the_run_ends_exactly_there, 0, SCHEDULES);
    tcase_add_test(tagged_case(suite, "calls", "quick"),
                   no_host_call_follows_the_end_and_a_last_until_completes_its_replay);
    return suite;
}
