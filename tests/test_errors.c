/* NULL and poison pass through later calls, and the first cause is what the user sees. */
#include "expect.h"

#include <pthread.h>

START_TEST(null_is_accepted_everywhere_and_keeps_the_first_message)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(4));
    float host[4];
    double value = 0;
    int64_t cells[4] = {0};
    bool fuses = false;
    kw_error_set(KW_ERROR_STATE, "the first cause");
    ck_assert_ptr_null(kw_sequence_new(NULL, NULL));
    const kw_status statuses[] = {
        kw_finish(NULL),
        kw_scope_begin(NULL),
        kw_scope_end(NULL),
        kw_context_flush_denormals(NULL, true),
        kw_target_set(NULL, KW_PROPERTY_CORES, 1),
        kw_array_write(NULL, host, 16),
        kw_array_read(NULL, host, 16),
        kw_array_write_box(NULL, cells, cells, host, 0),
        kw_array_read_box(NULL, cells, cells, host, 0),
        kw_array_unmap(NULL),
        kw_array_fill(NULL, 0),
        kw_array_copy(u, NULL),
        kw_array_copy(NULL, u),
        kw_array_swap(u, NULL),
        kw_scalar_set(NULL, 0),
        kw_scalar_set_i64(NULL, 0),
        kw_scalar_set_u64(NULL, 0),
        kw_scalar_get(NULL, &value),
        kw_scalar_get_i64(NULL, cells),
        kw_scalar_constant(NULL, true),
        kw_kernel_clear(NULL),
        kw_kernel_formula(NULL, "u = 1"),
        kw_kernel_add(NULL, kw_assign(u, 1)),
        kw_kernel_bind(NULL, "u", u),
        kw_kernel_bindings_only(NULL, true),
        kw_kernel_width(NULL, 4),
        kw_kernel_strict(NULL, true),
        kw_kernel_checks(NULL, true),
        kw_kernel_independent(NULL, true),
        kw_kernel_extension(NULL, "x"),
        kw_kernel_setup(NULL),
        kw_kernel_compute(NULL),
        kw_kernel_domain(NULL, kw_1d(1)),
        kw_kernel_range(NULL, 0, 0, 1),
        kw_kernel_stride(NULL, 0, 1),
        kw_kernel_index_list(kw_kernel_new(ctx, NULL), NULL),
        kw_kernel_groups(NULL, kw_1d(1), kw_1d(1)),
        kw_kernel_barrier(NULL),
        kw_kernel_if(NULL, u),
        kw_kernel_else(NULL),
        kw_kernel_while(NULL, u),
        kw_kernel_step(NULL),
        kw_kernel_end(NULL),
        kw_kernel_break(NULL),
        kw_kernel_continue(NULL),
        kw_kernel_return(NULL),
        kw_kernel_print(NULL, "", NULL, 0),
        kw_merger_add(NULL, NULL),
        kw_merger_add(kw_merger_new(ctx, NULL), NULL),
        kw_merger_add_merger(kw_merger_new(ctx, NULL), NULL),
        kw_merger_split(NULL),
        kw_merger_clear(NULL),
        kw_merger_would_fuse(NULL, NULL, &fuses),
        kw_merger_setup(NULL),
        kw_merger_compute(NULL),
        kw_sequence_clear(NULL),
        kw_sequence_kernel(kw_sequence_new(ctx, NULL), NULL),
        kw_sequence_merger(NULL, NULL),
        kw_sequence_swap(kw_sequence_new(ctx, NULL), u, NULL),
        kw_sequence_copy(NULL, u, u),
        kw_sequence_write(NULL, u, host, 16),
        kw_sequence_read(NULL, u, host, 16),
        kw_sequence_setup(NULL),
        kw_sequence_run(NULL, 1),
        kw_sequence_start(NULL, 1),
        kw_sequence_await(NULL, 0),
        kw_sequence_stop(NULL),
        kw_sequence_tiling(NULL, true),
        kw_sequence_tile_size(NULL, 0, 0),
        kw_sequence_timing(NULL, true),
    };
    for (int n = 0; n < COUNT_OF(statuses); n++)
        ck_assert_msg(statuses[n] != KW_OK, "call %d", n);
    ASSERT_ERROR_HAS("is NULL; this failed earlier: the first cause");
}
END_TEST

START_TEST(what_is_made_from_null_is_null_or_poison)
{
    int64_t cells[4] = {0};
    kw_error_set(KW_ERROR_STATE, "the first cause");
    const void *const results[] = {
        kw_array_new(NULL, "u", KW_F32, kw_1d(1)),
        kw_array_new(ctx, "u", KW_F32, kw_halo(kw_array_shape(NULL), 1)),
        kw_array_wrap(NULL, "u", KW_I64, kw_1d(1), cells),
        kw_array_temporary(NULL, "u", KW_F32, kw_1d(1)),
        kw_array_view(NULL, "u", kw_1d(1), NULL, NULL),
        kw_array_component(NULL, "u", 0),
        kw_array_map(NULL, cells),
        kw_array_context(NULL),
        kw_scalar_new(NULL, "s", KW_F32),
        kw_kernel_new(NULL, "k"),
        kw_merger_new(NULL, "m"),
        kw_sequence_new(NULL, "s"),
        kw_index_list_new(NULL, kw_1d(1), cells, 1),
        kw_function_new(NULL, "f", KW_F32, NULL, 0, ""),
        kw_kernel_source(NULL),
        kw_merger_source(NULL),
        kw_merger_explain(NULL),
        kw_merger_graphviz(NULL),
        kw_sequence_source(NULL),
        kw_sequence_explain(NULL),
        kw_sequence_profile(NULL),
    };
    const kw_expr poisons[] = {
        kw_of_array(NULL),
        kw_of_scalar(NULL),
        kw_coordinate(NULL, 0),
        kw_extent(NULL, 0),
        kw_call(NULL, NULL, 0),
        kw_let(NULL, "t", 1),
        kw_private_array(NULL, "t", KW_F32, 1),
        kw_table(NULL, "t", KW_I64, cells, 1),
        kw_kernel_for(NULL, "n", 0, 1),
        kw_group_id(NULL, 0),
        kw_local_array(NULL, "t", KW_F32, kw_1d(1)),
        kw_atomic(NULL, KW_ATOMIC_ADD, 1, 1),
    };
    for (int n = 0; n < COUNT_OF(results); n++)
        ck_assert_msg(!results[n], "call %d", n);
    for (int n = 0; n < COUNT_OF(poisons); n++)
        ck_assert_msg(kw_expr_status(poisons[n]) != KW_OK, "builder %d", n);
    ck_assert(kw_kernel_id(NULL) == 0 && kw_kernel_lanes(NULL) == 0 &&
              kw_array_shape(NULL).rank == 0);
    ck_assert(kw_merger_launches(NULL) == -1 && kw_sequence_completed(NULL) == -1 &&
              !kw_sequence_running(NULL));
    ck_assert(kw_context_count(NULL, KW_COUNT_BUILDS) == -1 &&
              kw_context_property(NULL, KW_PROPERTY_CORES) == -1);
    kw_close(NULL);
    kw_array_free(NULL);
    kw_scalar_free(NULL);
    kw_kernel_free(NULL);
    kw_merger_free(NULL);
    kw_sequence_free(NULL);
    kw_function_free(NULL);
    kw_index_list_free(NULL);
    ASSERT_ERROR_HAS("is NULL; this failed earlier: the first cause");
}
END_TEST

START_TEST(a_failed_constructor_is_what_setup_reports)
{
    kw_array *missing = kw_array_new(ctx, "pressure", KW_F32, kw_1d(-7));
    kw_kernel *kernel = kw_kernel_new(ctx, "k");
    kw_kernel_add(kernel,
                  kw_assign(zeros("u", KW_F32, kw_1d(4)), kw_sqrt(kw_shift(missing, 1, 0, 0))));
    kw_error_set(KW_ERROR_STATE, "something else");
    ck_assert_int_ne(kw_kernel_setup(kernel), KW_OK);
    ASSERT_ERROR_HAS("-7");
}
END_TEST

START_TEST(null_reports_only_a_constructor_of_its_kind)
{
    kw_kernel_width(kw_kernel_new(ctx, NULL), 13);
    ck_assert_int_eq(kw_kernel_compute(NULL), KW_ERROR_ARGUMENT);
    ck_assert_str_eq(kw_error(), "the kernel is NULL");

    kw_array *missing = kw_array_new(ctx, "pressure", KW_F32, kw_1d(-7));
    ck_assert_int_eq(kw_scalar_set(NULL, 1), KW_ERROR_ARGUMENT);
    ck_assert_str_eq(kw_error(), "the scalar is NULL");
    ASSERT_FAILS(kw_array_fill(missing, 1), KW_ERROR_SHAPE,
                 "the array is NULL; this failed earlier: cannot make 'pressure'");
    kw_merger *merger = kw_merger_new(kw_array_context(missing), NULL);
    ASSERT_FAILS(kw_merger_setup(merger), KW_ERROR_SHAPE,
                 "the merger is NULL; this failed earlier: cannot make 'pressure'");

    kw_close(kw_open(NULL));
    ck_assert_int_eq(kw_array_fill(NULL, 1), KW_ERROR_ARGUMENT);
    ck_assert_str_eq(kw_error(), "the array is NULL");
}
END_TEST

START_TEST(a_formula_names_why_its_object_could_not_be_made)
{
    zeros("u", KW_F32, kw_1d(4));
    kw_array_new(ctx, "huge", KW_F32, kw_2d(1 << 20, 1 << 20));
    kw_scalar_new(ctx, "s", (kw_type)99);
    kw_array_component(kw_array_new(ctx, NULL, KW_F32, kw_1d(-7)), "view", 0);
    ASSERT_FAILS(kw_kernel_formula(kw_kernel_new(ctx, NULL), "huge = u"), KW_ERROR_LIMIT,
                 "too large");
    ASSERT_FAILS(kw_kernel_formula(kw_kernel_new(ctx, NULL), "u = s"), KW_ERROR_ARGUMENT,
                 "cannot make 's'");
    ASSERT_FAILS(kw_kernel_formula(kw_kernel_new(ctx, NULL), "u = view"), KW_ERROR_SHAPE, "-7");

    kw_array *smaller = zeros("huge", KW_F32, kw_1d(4));
    ASSERT_ACCEPTED("huge = u");
    kw_array_free(smaller);
    ASSERT_FAILS(kw_kernel_formula(kw_kernel_new(ctx, NULL), "u = huge"), KW_ERROR_EXPRESSION,
                 "unknown name");
}
END_TEST

START_TEST(the_version_is_the_same_in_numbers_and_in_text)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", KW_VERSION_NUMBER / 10000,
             KW_VERSION_NUMBER / 100 % 100, KW_VERSION_NUMBER % 100);
    ck_assert_str_eq(kw_version(), text);
}
END_TEST

START_TEST(a_mistake_sticks_to_its_kernel_until_it_is_cleared)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(4));
    kw_kernel *kernel = kw_kernel_new(ctx, "k");
    const int64_t id = kw_kernel_id(kernel);
    ASSERT_FAILS(kw_kernel_width(kernel, 13), KW_ERROR_ARGUMENT, "13");
    ASSERT_FAILS(kw_kernel_formula(kernel, "u = unknown"), KW_ERROR_ARGUMENT, "13");
    ASSERT_FAILS(kw_kernel_add(kernel, kw_assign(u, 1)), KW_ERROR_ARGUMENT, "13");
    ASSERT_REFUSED("u = other", KW_ERROR_EXPRESSION, "other");
    ASSERT_ACCEPTED("u = 2");
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_ARGUMENT, "13");
    ASSERT_NULL(kw_kernel_source(kernel), "13");
    ck_assert_int_eq(kw_kernel_lanes(kernel), 0);

    ASSERT_OK(kw_kernel_clear(kernel));
    ASSERT_OK(kw_kernel_formula(kernel, "u = 1"));
    ASSERT_OK(kw_kernel_setup(kernel));
    ck_assert(id >= 1 && kw_kernel_id(kernel) == id);
    kw_kernel_free(kernel);
    ck_assert_int_gt(kw_kernel_id(kw_kernel_new(ctx, "k")), id);
}
END_TEST

START_TEST(clearing_forgets_options_domain_and_bindings)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(64));
    kw_kernel *kernel = formula_kernel("u = 1");
    kw_kernel_width(kernel, 2);
    kw_kernel_strict(kernel, true);
    kw_kernel_stride(kernel, 0, 3);
    kw_kernel_range(kernel, 0, 0, 999);
    kw_kernel_bind(kernel, "u", kw_mul(u, 2));
    kw_kernel_bindings_only(kernel, true);
    ASSERT_OK(kw_kernel_clear(kernel));
    ASSERT_OK(kw_kernel_formula(kernel, "u = u*u + 1"));
    ASSERT_OK(kw_kernel_setup(kernel));
    ck_assert_str_eq(kw_kernel_source(kernel), kw_kernel_source(formula_kernel("u = u*u + 1")));
}
END_TEST

START_TEST(poison_carries_its_cause)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(4));
    const kw_expr poison = kw_add(zeros("whole", KW_I32, kw_1d(4)), INT64_C(5000000000));
    const kw_expr later =
        kw_select(u, kw_at1(u, kw_convert(KW_I32, poison)), kw_sum(kw_neg(poison)));
    for (int n = 0; n < 100; n++)
        kw_bit_and(u, 1);
    ASSERT_FAILS(kw_expr_status(later), KW_ERROR_EXPRESSION, "5000000000");
    ASSERT_FAILS(kw_kernel_add(kw_kernel_new(ctx, "k"), kw_assign(u, later)), KW_ERROR_EXPRESSION,
                 "5000000000");
    ck_assert_int_ne(kw_expr_status(kw_add(u, (kw_expr){0})), KW_OK);
    ck_assert_int_ne(kw_expr_status(kw_coordinate(ctx, 3)), KW_OK);
    ck_assert_int_ne(kw_expr_status(kw_convert((kw_type)-1, u)), KW_OK);
    ck_assert_int_ne(kw_expr_status(kw_add(kw_assign(u, 1), 1)), KW_OK);
    ck_assert_int_ne(kw_kernel_add(kw_kernel_new(ctx, "k"), kw_add(u, 1)), KW_OK);
    ck_assert_int_ne(kw_kernel_formula(kw_kernel_new(ctx, "k"), NULL), KW_OK);
}
END_TEST

START_TEST(contexts_do_not_mix)
{
    kw_context *other = kw_open_target(KW_CPU);
    kw_array *u = zeros("u", KW_F32, kw_1d(4));
    kw_array *foreign = kw_array_new(other, "foreign", KW_F32, kw_1d(4));
    const kw_expr twice = kw_mul(foreign, 2);
    ck_assert_int_ne(kw_expr_status(kw_add(u, twice)), KW_OK);
    ASSERT_ERROR_HAS("context");
    ck_assert_int_ne(kw_kernel_add(kw_kernel_new(ctx, "k"), kw_assign(foreign, 1)), KW_OK);
    ASSERT_FAILS(kw_array_swap(u, foreign), KW_ERROR_ARGUMENT, "context");
    ASSERT_FAILS(kw_array_copy(u, foreign), KW_ERROR_ARGUMENT, "context");
    ASSERT_FAILS(
        kw_kernel_index_list(kw_kernel_new(ctx, "k"), kw_index_list_new(other, kw_1d(4), NULL, 0)),
        KW_ERROR_ARGUMENT, "context");
    kw_close(other);
    ck_assert_int_ne(kw_expr_status(kw_add(twice, 1)), KW_OK);
}
END_TEST

static void *fail_elsewhere(void *started_clean)
{
    *(bool *)started_clean = kw_error()[0] == 0;
    kw_error_set(KW_ERROR_STATE, "another thread");
    return NULL;
}

START_TEST(each_thread_has_its_own_message)
{
    pthread_t thread;
    bool started_clean = false;
    ck_assert_int_eq(kw_error_set(KW_ERROR_LIMIT, "100%s mine"), KW_ERROR_LIMIT);
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_elsewhere, &started_clean), 0);
    pthread_join(thread, NULL);
    ck_assert(started_clean);
    kw_error_set(KW_ERROR_LIMIT, kw_error());
    ck_assert_str_eq(kw_error(), "100%s mine");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("errors");
    TCase *tests = target_case(suite, "errors");
    tcase_add_test(tests, null_is_accepted_everywhere_and_keeps_the_first_message);
    tcase_add_test(tests, what_is_made_from_null_is_null_or_poison);
    tcase_add_test(tests, a_failed_constructor_is_what_setup_reports);
    tcase_add_test(tests, null_reports_only_a_constructor_of_its_kind);
    tcase_add_test(tests, a_formula_names_why_its_object_could_not_be_made);
    tcase_add_test(tests, the_version_is_the_same_in_numbers_and_in_text);
    tcase_add_test(tests, a_mistake_sticks_to_its_kernel_until_it_is_cleared);
    tcase_add_test(tests, clearing_forgets_options_domain_and_bindings);
    tcase_add_test(tests, poison_carries_its_cause);
    tcase_add_test(tests, contexts_do_not_mix);
    tcase_add_test(tests, each_thread_has_its_own_message);
    return suite;
}
