/* Sequences: recording, host calls, runs in the background, and timing. Most tests record the one
 * kernel "u += s", and so share a build. */
#include "expect.h"

#include <semaphore.h>

static kw_array *u;
static kw_scalar *s;
static kw_kernel *add;
static kw_sequence *sequence;

static void record_add(void)
{
    u = zeros("u", KW_I32, kw_1d(3));
    s = scalar_of("s", KW_I32, 1);
    add = named_kernel("add", "u += s");
    sequence = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_kernel(sequence, add));
}

START_TEST(every_kind_of_step_replays_in_order)
{
    int32_t in[3] = {1, 2, 3};
    int32_t out[3] = {0};
    kw_array *a = zeros("a", KW_I32, kw_1d(3));
    kw_array *b = zeros("b", KW_I32, kw_1d(3));
    kw_array *kept = blank("kept", KW_I32, kw_halo(kw_1d(3), 1));
    kw_array *given = zeros("given", KW_I32, kw_1d(3));
    kw_sequence *steps = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_write(steps, given, in, sizeof in));
    ASSERT_OK(kw_sequence_kernel(steps, formula_kernel("b = 10*a + given")));
    ASSERT_OK(kw_sequence_merger(steps, MERGER_OF("given = 0", "b = b + 1")));
    ASSERT_OK(kw_sequence_copy(steps, kept, a));
    ASSERT_OK(kw_sequence_swap(steps, a, b));
    ASSERT_OK(kw_sequence_read(steps, a, out, sizeof out));
    ASSERT_OK(kw_sequence_run(steps, 3));
    ck_assert(out[0] == 222 && out[1] == 333 && out[2] == 444);
    in[0] = 8;
    ASSERT_OK(kw_sequence_run(steps, 0));
    ck_assert_int_eq(kw_sequence_completed(steps), 0);
    ASSERT_OK(kw_sequence_run(steps, 1));
    ck_assert_int_eq(kw_sequence_completed(steps), 1);
    ASSERT_CELLS(a, 2229, 3333, 4444);
    ASSERT_PADDED(kept, UNSET, 222, 333, 444, UNSET);
}
END_TEST

START_TEST(neighbours_merge_and_scalars_stay_on_the_device)
{
    kw_array *x = filled("x", KW_F64, kw_1d(8), 1);
    kw_array_temporary(ctx, "t", KW_F64, kw_1d(8));
    kw_scalar *total = scalar_of("total", KW_F64, 1);
    const formula_text formulas[] = {"t = x + total", "x = 2*t", "total = sum(x)/16"};
    kw_sequence *steps = kw_sequence_new(ctx, "steps");
    for (int n = 0; n < COUNT_OF(formulas); n++)
        ASSERT_OK(kw_sequence_kernel(steps, formula_kernel(formulas[n])));
    ASSERT_OK(kw_sequence_setup(steps));
    const int64_t waits = counted(KW_COUNT_WAITS);
    ASSERT_OK(kw_sequence_run(steps, 10));
    ck_assert_int_le(counted(KW_COUNT_WAITS) - waits, 1);
    ck_assert_int_le(counted(KW_COUNT_LAUNCHES), 20);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 1);
    ASSERT_EACH(x, 4 * 19683);
    ASSERT_VALUE(total, 2 * 19683);
}
END_TEST

START_TEST(scalars_and_ranges_change_between_runs)
{
    record_add();
    ASSERT_OK(kw_sequence_run(sequence, 2));
    ASSERT_OK(kw_scalar_set(s, 10));
    ASSERT_OK(kw_kernel_range(add, 0, 1, 3));
    ASSERT_OK(kw_sequence_run(sequence, 3));
    ASSERT_CELLS(u, 2, 32, 32);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 1);

    ASSERT_OK(kw_sequence_clear(sequence));
    ASSERT_OK(kw_sequence_run(sequence, 5));
    ASSERT_OK(kw_sequence_kernel(sequence, add));
    ASSERT_OK(kw_sequence_run(sequence, 1));
    ASSERT_CELLS(u, 2, 42, 42);
}
END_TEST

/* Doubles s, and ends the run with `*ending` once u has reached 7. */
static kw_status steer(void *ending)
{
    int32_t cells[3];
    const kw_status status = kw_array_read(u, cells, sizeof cells);
    if (status || cells[0] < 7)
        return status ? status : kw_scalar_set(s, 2 * value_of(s));
    const kw_status result = *(kw_status *)ending;
    return result == KW_STOP ? result : kw_error_set(result, "it diverged");
}

START_TEST(a_host_call_sees_earlier_steps_and_can_end_the_run)
{
    kw_status ending = _i ? KW_ERROR_STATE : KW_STOP;
    int32_t later[3] = {0};
    record_add();
    ASSERT_OK(kw_sequence_call(sequence, steer, &ending));
    ASSERT_OK(kw_sequence_read(sequence, u, later, sizeof later));
    if (ending == KW_STOP)
        ASSERT_OK(kw_sequence_run(sequence, 100));
    else
        ASSERT_FAILS(kw_sequence_run(sequence, 100), ending, "it diverged");
    ck_assert_int_eq(kw_sequence_completed(sequence), 2);
    ck_assert_int_eq(later[0], 3);
    ASSERT_EACH(u, 7);
}
END_TEST

static kw_status meddle(void *refusals)
{
    *(int *)refusals += (kw_sequence_run(sequence, 1) == KW_ERROR_STATE) +
                        (kw_sequence_clear(sequence) == KW_ERROR_STATE) +
                        (kw_sequence_kernel(sequence, add) == KW_ERROR_STATE);
    return KW_OK;
}

START_TEST(a_host_call_cannot_change_or_run_its_sequence)
{
    int refusals = 0;
    record_add();
    ASSERT_OK((_i ? kw_sequence_overlap : kw_sequence_call)(sequence, meddle, &refusals));
    ASSERT_OK(kw_sequence_run(sequence, 2));
    ck_assert_int_eq(refusals, 6);
    ASSERT_EACH(u, 2);
}
END_TEST

static kw_status change_what_follows(void *spare)
{
    const kw_status status = kw_array_swap(u, spare);
    return status ? status : kw_kernel_range(add, 0, 0, 2);
}

START_TEST(later_steps_see_what_a_host_call_changed)
{
    record_add();
    kw_array *spare = filled("spare", KW_I32, kw_1d(3), 100);
    ASSERT_OK(kw_sequence_call(sequence, change_what_follows, spare));
    ASSERT_OK(kw_sequence_run(sequence, 3));
    ASSERT_CELLS(u, 101, 101, 100);
    ASSERT_CELLS(spare, 2, 2, 1);
}
END_TEST

typedef struct gate {
    sem_t reached, opened;
} gate;

static kw_status wait_at_gate(void *data)
{
    gate *g = data;
    sem_post(&g->reached);
    sem_wait(&g->opened);
    return KW_OK;
}

static void start_and_reach(gate *g, int64_t times)
{
    sem_init(&g->reached, 0, 0);
    sem_init(&g->opened, 0, 0);
    record_add();
    ASSERT_OK(kw_sequence_call(sequence, wait_at_gate, g));
    ck_assert(!kw_sequence_running(sequence));
    ASSERT_OK(kw_sequence_start(sequence, times));
    sem_wait(&g->reached);
}

START_TEST(a_time_out_leaves_the_run_going)
{
    gate g;
    start_and_reach(&g, 2);
    ck_assert_int_eq(kw_sequence_await(sequence, 0), KW_TIMEOUT);
    ck_assert_int_eq(kw_sequence_await(sequence, 0.02), KW_TIMEOUT);
    ck_assert(kw_sequence_running(sequence));
    sem_post(&g.opened);
    sem_post(&g.opened);
    ASSERT_OK(kw_sequence_await(sequence, -1));
    ck_assert(!kw_sequence_running(sequence));
    ck_assert_int_eq(kw_sequence_completed(sequence), 2);
    ASSERT_EACH(u, 2);
}
END_TEST

START_TEST(a_stop_ends_the_run_after_a_whole_replay)
{
    gate g;
    start_and_reach(&g, INT64_MAX);
    ASSERT_OK(kw_sequence_stop(sequence));
    sem_post(&g.opened);
    ASSERT_OK(kw_sequence_await(sequence, 1e300));
    ck_assert_int_eq(kw_sequence_completed(sequence), 1);

    sem_post(&g.opened);
    sem_post(&g.opened);
    ASSERT_OK(kw_sequence_run(sequence, 2));
    ASSERT_EACH(u, 3);
}
END_TEST

START_TEST(other_calls_wait_for_a_started_run_and_closing_stops_it)
{
    record_add();
    ASSERT_OK(kw_sequence_start(sequence, 3000));
    ASSERT_OK(kw_scalar_set(s, 0));
    ASSERT_EACH(u, 3000);
    ASSERT_OK(kw_sequence_await(sequence, 0));
    ASSERT_OK(kw_sequence_start(sequence, INT64_MAX));
    ASSERT_OK(kw_sequence_start(sequence, INT64_MAX));
}
END_TEST

START_TEST(the_error_of_a_started_run_reaches_the_waiting_thread)
{
    kw_status ending = KW_ERROR_LIMIT;
    record_add();
    ASSERT_OK(kw_sequence_call(sequence, steer, &ending));
    ASSERT_OK(kw_sequence_start(sequence, 100));
    ASSERT_FAILS(kw_sequence_await(sequence, -1), KW_ERROR_LIMIT, "it diverged");
}
END_TEST

START_TEST(a_started_run_fails_the_next_call_that_waits)
{
    kw_status ending = KW_ERROR_LIMIT;
    int32_t cells[3] = {0};
    double value = 0;
    record_add();
    ASSERT_OK(kw_sequence_call(sequence, steer, &ending));
    ASSERT_OK(kw_sequence_start(sequence, 100));
    kw_kernel_free(formula_kernel("u = 0"));
    ASSERT_FAILS(_i == 0   ? kw_finish(ctx)
                 : _i == 1 ? kw_array_read(u, cells, sizeof cells)
                 : _i == 2 ? kw_scalar_get(s, &value)
                           : kw_sequence_start(sequence, 1),
                 KW_ERROR_LIMIT, "the started run of 'steps' failed: it diverged");
    ASSERT_OK(kw_finish(ctx));
    ASSERT_FAILS(kw_sequence_await(sequence, 0), KW_ERROR_LIMIT, "it diverged");
}
END_TEST

/* A sequence that adds s to u, made before the gate is reached. */
static kw_sequence *start_beside(gate *g, kw_host_call *then, void *data)
{
    sem_init(&g->reached, 0, 0);
    sem_init(&g->opened, 0, 0);
    record_add();
    kw_sequence *second = kw_sequence_new(ctx, "second");
    ASSERT_OK(kw_sequence_kernel(second, add));
    ASSERT_OK(kw_sequence_call(sequence, wait_at_gate, g));
    if (then)
        ASSERT_OK(kw_sequence_call(sequence, then, data));
    ASSERT_OK(kw_sequence_start(sequence, 2));
    sem_wait(&g->reached);
    return second;
}

/* The first run stands at the gate meanwhile, so a call that waited would never return. */
START_TEST(starts_and_values_queue_behind_a_run)
{
    gate g;
    kw_sequence *second = start_beside(&g, NULL, NULL);
    ASSERT_OK(kw_sequence_start(second, INT64_MAX));
    ASSERT_OK(kw_sequence_stop(second));
    ASSERT_OK(kw_scalar_set(s, 7));
    ASSERT_OK(kw_scalar_set(s, 10));
    ASSERT_FAILS(kw_scalar_set(s, 0.5), KW_ERROR_ARGUMENT, "0.5");
    ASSERT_OK(kw_sequence_start(second, 3));
    ASSERT_OK(kw_scalar_set(s, 100));
    ASSERT_OK(kw_sequence_start(second, 4));
    ASSERT_OK(kw_scalar_set(s, 5));
    ck_assert(kw_sequence_running(second));
    ck_assert_int_eq(kw_sequence_await(second, 0), KW_TIMEOUT);
    sem_post(&g.opened);
    sem_post(&g.opened);
    ASSERT_OK(kw_sequence_await(second, -1));
    ASSERT_OK(kw_sequence_await(sequence, 0));
    ck_assert_int_eq(kw_sequence_completed(second), 4);
    ASSERT_EACH(u, 432);
    ASSERT_VALUE(s, 5);
}
END_TEST

static kw_status diverge(void *data)
{
    (void)data;
    return kw_error_set(KW_ERROR_LIMIT, "it diverged");
}

START_TEST(a_failed_run_takes_the_queued_ones_with_it)
{
    gate g;
    kw_sequence *second = start_beside(&g, diverge, NULL);
    ASSERT_OK(kw_scalar_set(s, 10));
    ASSERT_OK(kw_sequence_start(second, 3));
    sem_post(&g.opened);
    ASSERT_FAILS(kw_sequence_await(second, -1), KW_ERROR_LIMIT, "'steps' failed: it diverged");
    ASSERT_EACH(u, 1);
    ASSERT_OK(kw_sequence_start(second, 3));
    ASSERT_OK(kw_sequence_await(second, -1));
    ASSERT_EACH(u, 31);
}
END_TEST

START_TEST(the_profile_has_a_row_for_the_step)
{
    record_add();
    ASSERT_OK(kw_sequence_timing(sequence, true));
    ASSERT_OK(kw_sequence_tiling(sequence, false));
    ASSERT_OK(kw_sequence_run(sequence, 137));
    const char *table = kw_sequence_profile(sequence);
    ck_assert_msg(table && strstr(table, "GB/s") && strstr(table, "add") && strstr(table, " 137"),
                  "%s", table);
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES), 137);
    ASSERT_EACH(u, 137);
    double all = 0, own = 0;
    ASSERT_OK(kw_sequence_time(sequence, NULL, &all));
    ASSERT_OK(kw_sequence_time(sequence, "add", &own));
    ck_assert(own > 0 && own == all);
    ASSERT_FAILS(kw_sequence_time(sequence, "other", &own), KW_ERROR_ARGUMENT, "'other'");
}
END_TEST

START_TEST(a_refused_run_or_option_leaves_the_sequence_as_it_was)
{
    record_add();
    ASSERT_FAILS(kw_sequence_run(sequence, -1), KW_ERROR_ARGUMENT, "-1");
    ASSERT_FAILS(kw_sequence_tile_size(sequence, -4, 2), KW_ERROR_ARGUMENT, "-4");
    ASSERT_OK(kw_sequence_run(sequence, 2));
    ASSERT_EACH(u, 2);
}
END_TEST

/* Only in the second replay do the kernel's two arrays overlap. */
START_TEST(a_hazard_that_a_recorded_swap_brings_is_refused)
{
    int32_t host[2][8] = {{1, 2, 3, 4, 5, 6, 7, 8}};
    kw_array_wrap(ctx, "from", KW_I32, kw_1d(7), host[0]);
    kw_array *to = kw_array_wrap(ctx, "to", KW_I32, kw_1d(7), host[1]);
    kw_sequence *steps = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_kernel(steps, formula_kernel("to = from")));
    ASSERT_OK(
        kw_sequence_swap(steps, to, kw_array_wrap(ctx, "next", KW_I32, kw_1d(7), host[0] + 1)));
    ASSERT_FAILS(kw_sequence_run(steps, 2), KW_ERROR_HAZARD, "from");
    ck_assert_int_eq(host[0][7], 8);
}
END_TEST

static kw_status negate_last(void *cells)
{
    ((int32_t *)cells)[2] *= -1;
    return KW_OK;
}

/* The two layouts take turns, so the plan changes in the middle of every replay. */
START_TEST(a_wrap_swaps_with_an_owned_array_and_host_calls_see_it)
{
    int32_t host[3] = {1, 2, 3};
    kw_array *a = kw_array_wrap(ctx, "a", KW_I32, kw_1d(3), host);
    kw_array *b = zeros("b", KW_I32, kw_1d(3));
    kw_sequence *steps = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_kernel(steps, formula_kernel("b = 2*a")));
    ASSERT_OK(kw_sequence_swap(steps, a, b));
    ASSERT_OK(kw_sequence_call(steps, negate_last, host));
    ASSERT_OK(kw_sequence_kernel(steps, formula_kernel("a += 1")));
    ASSERT_OK(kw_sequence_run(steps, 4));
    ck_assert(host[0] == 31 && host[1] == 47 && host[2] == 51);
    ASSERT_CELLS(b, 15, 23, -25);
    ck_assert_int_le(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 2);
}
END_TEST

static kw_status replace_members(void *merger)
{
    kw_kernel *kernel = formula_kernel("u = 10*u");
    const kw_status status =
        kw_merger_clear(merger) ? KW_ERROR_STATE : kw_merger_add(merger, kernel);
    kw_kernel_free(kernel);
    return status;
}

START_TEST(a_replay_goes_on_from_the_host_call_that_changed_its_merger)
{
    record_add();
    kw_merger *merger = MERGER_OF("u = -u", "u = u[i] - 1");
    ASSERT_OK(kw_sequence_merger(sequence, merger));
    ASSERT_OK(kw_sequence_call(sequence, replace_members, merger));
    ASSERT_OK(kw_sequence_merger(sequence, merger));
    ASSERT_OK(kw_sequence_run(sequence, 2));
    ASSERT_EACH(u, -1900);
}
END_TEST

START_TEST(a_fault_is_reported_when_the_run_is_complete)
{
    int32_t cells[3] = {0};
    record_add();
    zeros("far", KW_I32, kw_1d(3));
    ASSERT_OK(kw_sequence_kernel(sequence, formula_kernel("u += far[u + 9]")));
    ASSERT_OK(kw_sequence_read(sequence, u, cells, sizeof cells));
    ASSERT_FAILS(kw_sequence_run(sequence, 5), KW_ERROR_BOUNDS, "far");
    ck_assert_int_eq(cells[0], 5);
    ASSERT_OK(kw_finish(ctx));
}
END_TEST

static kw_status start_another(void *other)
{
    return kw_sequence_start(other, 1);
}

static kw_status await_itself(void *data)
{
    (void)data;
    return kw_sequence_await(sequence, -1);
}

START_TEST(waits_that_could_never_end_are_refused)
{
    record_add();
    ASSERT_FAILS(kw_sequence_await(sequence, -1), KW_ERROR_STATE, "not been started");
    ASSERT_NULL(kw_sequence_profile(sequence), "kw_sequence_timing");
    kw_sequence *outer = kw_sequence_new(ctx, "outer");
    ASSERT_OK(kw_sequence_call(outer, start_another, sequence));
    ASSERT_FAILS(kw_sequence_run(outer, 1), KW_ERROR_STATE, "cannot start");
    ASSERT_OK(kw_sequence_call(sequence, await_itself, NULL));
    ASSERT_OK(kw_sequence_start(sequence, 1));
    ASSERT_FAILS(kw_sequence_await(sequence, -1), KW_ERROR_STATE, "its own host calls");
}
END_TEST

static kw_sequence *around_swap(kw_array *a, kw_array *b, const char *formula)
{
    kw_sequence *stages = kw_sequence_new(ctx, "stages");
    ASSERT_OK(kw_sequence_kernel(stages, formula_kernel("t = 5")));
    ASSERT_OK(kw_sequence_swap(stages, a, b));
    ASSERT_OK(kw_sequence_kernel(stages, formula_kernel(formula)));
    return stages;
}

START_TEST(a_swap_never_drops_a_temporary_silently)
{
    static float memory[8];
    const kw_shape shape = kw_1d(4);
    kw_array *wrap = kw_array_wrap_strided(ctx, "wrap", KW_F32, shape, memory, 2 * sizeof *memory);
    kw_array *a = zeros("a", KW_F32, shape), *b = zeros("b", KW_F32, shape);
    kw_array *out = zeros("out", KW_F32, shape);
    kw_array_temporary(ctx, "t", KW_F32, shape);
    static const char partly[] = "if (i == 0) t = 1; out = t";
    ASSERT_OK(kw_sequence_run(around_swap(a, b, partly), 1));
    ASSERT_CELLS(out, 1, 5, 5, 5);
    ASSERT_OK(kw_sequence_run(around_swap(wrap, b, "out = t"), 1));
    ASSERT_CELLS(out, 5, 5, 5, 5);
    ASSERT_OK(kw_sequence_run(around_swap(wrap, b, partly), 3));
    ASSERT_CELLS(out, 1, 5, 5, 5);
    ASSERT_OK(kw_sequence_run(around_swap(wrap, b, "t = i; out = t"), 1));
    ASSERT_CELLS(out, 0, 1, 2, 3);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("sequence");
    TCase *replays = tagged_case(suite, "replays", "quick oclgrind");
    tcase_add_test(replays, every_kind_of_step_replays_in_order);
    tcase_add_test(replays, neighbours_merge_and_scalars_stay_on_the_device);
    tcase_add_test(replays, a_wrap_swaps_with_an_owned_array_and_host_calls_see_it);

    TCase *calls = device_case(suite, "calls");
    tcase_add_test(calls, scalars_and_ranges_change_between_runs);
    tcase_add_loop_test(calls, a_host_call_sees_earlier_steps_and_can_end_the_run, 0, 2);
    tcase_add_loop_test(calls, a_host_call_cannot_change_or_run_its_sequence, 0, 2);
    tcase_add_test(calls, later_steps_see_what_a_host_call_changed);
    tcase_add_test(calls, a_replay_goes_on_from_the_host_call_that_changed_its_merger);
    tcase_add_test(calls, a_fault_is_reported_when_the_run_is_complete);
    tcase_add_test(calls, the_profile_has_a_row_for_the_step);
    tcase_add_test(calls, a_refused_run_or_option_leaves_the_sequence_as_it_was);
    tcase_add_test(calls, a_hazard_that_a_recorded_swap_brings_is_refused);

    TCase *started = device_case(suite, "started");
    tcase_set_tags(started, "threads");
    tcase_add_test(started, a_time_out_leaves_the_run_going);
    tcase_add_test(started, a_stop_ends_the_run_after_a_whole_replay);
    tcase_add_test(started, other_calls_wait_for_a_started_run_and_closing_stops_it);
    tcase_add_test(started, the_error_of_a_started_run_reaches_the_waiting_thread);
    tcase_add_loop_test(started, a_started_run_fails_the_next_call_that_waits, 0, 4);
    tcase_add_test(started, starts_and_values_queue_behind_a_run);
    tcase_add_test(started, a_failed_run_takes_the_queued_ones_with_it);
    tcase_add_test(started, waits_that_could_never_end_are_refused);
    tcase_add_test(device_case(suite, "temporaries"), a_swap_never_drops_a_temporary_silently);
    return suite;
}
