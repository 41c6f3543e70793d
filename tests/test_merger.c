/* Mergers: what shares a launch, temporaries, and the plan in words. */
#include "expect.h"

#define ASSERT_LAUNCHES(merger, expected)                                                          \
    do {                                                                                           \
        kw_merger *merger_ = (merger);                                                             \
        ck_assert_msg(kw_merger_launches(merger_) == (expected), "%.500s %.1500s", kw_error(),     \
                      kw_merger_explain(merger_));                                                 \
    } while (0)

static void make_arrays(void)
{
    letter_arrays("abcdxy", kw_halo(kw_2d(64, 32), 1));
    scalar_of("s", KW_F32, 0);
}

START_TEST(point_to_point_work_fuses)
{
    make_arrays();
    ASSERT_LAUNCHES(MERGER_OF("a = x + 1", "b = 2*a", "c = b*b"), 1);
    ASSERT_LAUNCHES(MERGER_OF("a = x + 1", "b = 2*a", "c = 3*a", "d = b - c"), 1);
    ASSERT_LAUNCHES(MERGER_OF("a = a + 1", "b = a", "a = a*b"), 1);
    ASSERT_LAUNCHES(MERGER_OF("a = x[i-1,j] + x[i,j+1]", "b = sqrt(a)"), 1);
    ASSERT_LAUNCHES(MERGER_OF("a = x + 1", "s = sum(a*a)"),
                    kw_merger_launches(MERGER_OF("s = sum(a*a)")));
}
END_TEST

START_TEST(other_dependences_split)
{
    make_arrays();
    ASSERT_LAUNCHES(MERGER_OF("a = x", "b = a[i+1,j]"), 2);
    ASSERT_LAUNCHES(MERGER_OF("b = a[i,j-1]", "a = x"), 2);
    ASSERT_LAUNCHES(MERGER_OF("a = x", "a[i+1,j] = y"), 2);
    ASSERT_LAUNCHES(MERGER_OF("a = x", "b = a[(int)y, j]"), 2);
    /* The diagonal meets the row and the column point to point, but those two cross. */
    zeros("square", KW_F32, kw_2d(8, 8));
    zeros("column", KW_F32, kw_1d(8));
    ASSERT_LAUNCHES(MERGER_OF("square[i,3] = 1", "square[i,i] = 2", "column = square[5,i]"), 2);
    ASSERT_LAUNCHES(MERGER_OF("s = sum(x)", "a = x/s"),
                    kw_merger_launches(MERGER_OF("s = sum(x)")) + 1);
}
END_TEST

START_TEST(members_move_past_independent_ones)
{
    make_arrays();
    ASSERT_LAUNCHES(MERGER_OF("a = x", "b = a[i+1,j]", "c = y", "d = c[i+1,j]"), 2);
}
END_TEST

START_TEST(the_argument_limit_splits)
{
    kw_close(ctx);
    ctx = kw_open_target(KW_GPU);
    kw_merger *merger = kw_merger_new(ctx, "many");
    for (int n = 0; n < 100; n++) {
        kw_kernel *kernel = kw_kernel_new(ctx, "member");
        kw_kernel_add(kernel, kw_assign(zeros(NULL, KW_F32, kw_1d(64)), n));
        ASSERT_OK(kw_merger_add(merger, kernel));
    }
    ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_MAX_ARGUMENTS, 256));
    ck_assert_int_ge(kw_merger_launches(merger), 4);
    ck_assert_int_le(kw_merger_launches(merger), 50);
    ck_assert_ptr_nonnull(strstr(kw_merger_explain(merger), "argument"));
}
END_TEST

/* Fused, their private arrays would add up, and could overrun a thread's stack. */
START_TEST(the_limit_on_private_memory_splits)
{
    make_arrays();
    ASSERT_LAUNCHES(MERGER_OF("float p[10]; a = p[i % 10]", "float p[10]; b = a + p[i % 10]"), 1);
    ASSERT_LAUNCHES(MERGER_OF("float p[9000]; a = p[i % 10]", "float p[9000]; b = a + p[i % 10]"),
                    2);
}
END_TEST

START_TEST(splits_nesting_and_clearing)
{
    make_arrays();
    kw_merger *inner = MERGER_OF("a = x");
    kw_merger *outer = MERGER_OF("c = y");
    ASSERT_OK(kw_merger_add_merger(outer, inner));
    ASSERT_LAUNCHES(outer, 1);
    ASSERT_OK(kw_merger_split(inner));
    ASSERT_OK(kw_merger_split(inner));
    ASSERT_OK(kw_merger_add(inner, formula_kernel("b = x")));
    ASSERT_LAUNCHES(inner, 2);
    ASSERT_LAUNCHES(outer, 2);

    ASSERT_OK(kw_merger_clear(outer));
    ASSERT_LAUNCHES(outer, 0);
    ASSERT_LAUNCHES(inner, 2);
}
END_TEST

START_TEST(a_long_chain_of_temporaries_is_cut_into_few_launches)
{
    kw_merger *merger = kw_merger_new(ctx, "chain");
    kw_array *from = zeros("x", KW_F32, kw_1d(4096));
    for (int n = 1; n <= 1000; n++) {
        kw_array *to =
            (n < 1000 ? kw_array_temporary : kw_array_new)(ctx, NULL, KW_F32, kw_1d(4096));
        kw_kernel *link = kw_kernel_new(ctx, "link");
        kw_kernel_add(link, kw_assign(to, kw_add(from, n)));
        ASSERT_OK(kw_merger_add(merger, link));
        from = to;
    }
    const int launches = kw_merger_launches(merger);
    ck_assert_msg(launches > 1 && launches < 16, "%d launches", launches);
}
END_TEST

static bool would_fuse(kw_merger *merger, const char *formula)
{
    bool fuses = false;
    ASSERT_OK(kw_merger_would_fuse(merger, formula_kernel(formula), &fuses));
    return fuses;
}

START_TEST(asking_whether_a_kernel_would_fuse_does_not_add_it)
{
    make_arrays();
    zeros("line", KW_F32, kw_1d(7));
    kw_merger *merger = MERGER_OF("a = x");
    ck_assert(would_fuse(merger, "b = a"));
    ck_assert(!would_fuse(merger, "b = a[i+1,j]"));
    ck_assert(!would_fuse(merger, "line = 1"));
    ck_assert(!would_fuse(kw_merger_new(ctx, "empty"), "b = a"));
    ASSERT_LAUNCHES(merger, 1);
    ASSERT_OK(kw_merger_split(merger));
    ck_assert(!would_fuse(merger, "b = a"));
}
END_TEST

START_TEST(editing_a_member_plans_again)
{
    make_arrays();
    kw_merger *merger = MERGER_OF("a = x");
    kw_kernel *member = formula_kernel("b = a");
    ASSERT_OK(kw_merger_add(merger, member));
    ASSERT_LAUNCHES(merger, 1);
    ASSERT_OK(kw_kernel_formula(member, "c = a[i+1,j]"));
    ASSERT_LAUNCHES(merger, 2);
    ck_assert_int_ne(kw_kernel_formula(member, "c = misspelt"), KW_OK);
    ASSERT_FAILS(kw_merger_setup(merger), KW_ERROR_EXPRESSION, "misspelt");
    ASSERT_OK(kw_kernel_clear(member));
    ASSERT_LAUNCHES(merger, 1);
}
END_TEST

START_TEST(the_plan_names_members_causes_width_and_bytes)
{
    letter_arrays("xy", kw_halo(kw_1d(1000), 1));
    zeros("between", KW_F32, kw_halo(kw_1d(1000), 1));
    kw_merger *merger = MERGER_OF("between = x", "x = 2*between");
    ASSERT_OK(kw_merger_add(merger, named_kernel("say \"last\"", "y = between[i+1]")));
    const char *const facts[] = {"member0", "member1", "last", "between", "width"};
    for (int n = 0; n < COUNT_OF(facts); n++)
        ck_assert_msg(strstr(kw_merger_explain(merger), facts[n]), "no %s in %s", facts[n],
                      kw_merger_explain(merger));
    const char *graph = kw_merger_graphviz(merger);
    ck_assert_msg(strncmp(graph, "digraph", 7) == 0 && strstr(graph, "member1") &&
                      strstr(graph, "->"),
                  "%s", graph);
    ck_assert_ptr_null(strstr(graph, "say \"last"));
}
END_TEST

START_TEST(a_temporary_is_for_members_alone)
{
    float host[8];
    kw_array *t = kw_array_temporary(ctx, "passing", KW_F32, kw_1d(8));
    kw_array *u = zeros("u", KW_F32, kw_1d(8));
    const kw_status statuses[] = {kw_array_read(t, host, sizeof host),
                                  kw_array_write(t, host, sizeof host),
                                  kw_array_fill(t, 1),
                                  kw_array_swap(t, u),
                                  kw_array_copy(u, t),
                                  kw_kernel_setup(formula_kernel("u = passing")),
                                  kw_merger_setup(MERGER_OF("passing = passing + 1")),
                                  kw_merger_setup(MERGER_OF("u = passing", "passing = 1"))};
    for (int n = 0; n < COUNT_OF(statuses); n++)
        ck_assert_msg(statuses[n] != KW_OK, "call %d", n);
    ASSERT_ERROR_HAS("passing");
    ASSERT_NULL(kw_array_view(t, NULL, kw_1d(4), NULL, NULL), "passing");
    ck_assert_ptr_null(kw_array_map(t, (int64_t[4]){0}));
}
END_TEST

START_TEST(an_empty_merger_does_nothing)
{
    ASSERT_OK(kw_merger_compute(kw_merger_new(ctx, "empty")));
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES) + counted(KW_COUNT_BUILDS), 0);
}
END_TEST

START_TEST(members_of_any_size_rank_type_and_domain_share_one_launch)
{
    kw_array *line = blank("line", KW_U8, kw_1d(203));
    kw_array *box = blank("box", KW_F64, kw_3d(5, 4, 3));
    kw_array *plane = blank("plane", KW_F32, kw_halo(kw_2d(9, 7), 1));
    kw_array *spots = blank("spots", KW_I32, kw_1d(5));
    zeros("none", KW_F32, kw_1d(0));
    kw_merger *merger = MERGER_OF("line = i", "none = 1", "box = i*j*k", "plane = 1");
    kw_kernel *face = formula_kernel("plane = j");
    kw_kernel *listed = formula_kernel("spots = -i");
    kw_kernel_range(face, 0, -1, 0);
    kw_kernel_index_list(listed, kw_index_list_new(ctx, kw_1d(5), (int64_t[]){4, 1}, 2));
    ASSERT_OK(kw_merger_add(merger, face));
    ASSERT_OK(kw_merger_add(merger, listed));
    ASSERT_OK(kw_merger_compute(merger));
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES), 1);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 1);
    ASSERT_EACH(line, i);
    ASSERT_EACH(box, i * j * k);
    ASSERT_EACH_PADDED(plane, j < 0 || j == 7 || i == 9 ? NAN : i < 0 ? j : 1);
    ASSERT_CELLS(spots, UNSET, -1, UNSET, UNSET, -4);
}
END_TEST

enum { LONG = 100003 };

/* Bytes that a compute adds to those of the arrays. */
static int64_t scratch_of(kw_merger *merger)
{
    const int64_t before = counted(KW_COUNT_BYTES);
    ASSERT_OK(kw_merger_compute(merger));
    return counted(KW_COUNT_BYTES) - before;
}

START_TEST(temporaries_inside_a_group_take_no_memory_and_keep_their_type)
{
    ramp("x", KW_F32, kw_1d(LONG));
    kw_array *y = blank("y", KW_F32, kw_1d(LONG));
    kw_array_temporary(ctx, "a", KW_I32, kw_1d(LONG));
    kw_array_temporary(ctx, "b", KW_U8, kw_1d(LONG));
    ck_assert_int_lt(scratch_of(MERGER_OF("a = x/2", "if (i%3) b = a", "y = a + b")), LONG / 10);
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES), 1);
    ASSERT_EACH(y, i / 2 + (i % 3 ? i / 2 % 256 : 0));
}
END_TEST

START_TEST(a_cheap_temporary_is_recomputed_and_its_halo_is_zero)
{
    ramp("x", KW_F32, kw_halo(kw_1d(LONG), 1));
    kw_array *y = blank("y", KW_F32, kw_1d(LONG));
    kw_array_temporary(ctx, "flux", KW_F32, kw_halo(kw_1d(LONG), 1));
    ck_assert_int_lt(scratch_of(MERGER_OF("flux = 2*x + 1", "y = flux[i+1] - flux[i-1]")),
                     LONG / 10);
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES), 1);
    ASSERT_EACH(y, i == 0 ? 3 : i == LONG - 1 ? 1 - 2 * i : 4);
}
END_TEST

START_TEST(a_temporary_is_not_recomputed_from_what_has_changed)
{
    kw_array *x = ramp("x", KW_F32, kw_1d(5));
    kw_array_temporary(ctx, "old", KW_F32, kw_halo(kw_1d(5), 1));
    kw_merger *merger = MERGER_OF("old = x + 1", "x = old[i-1]");
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_CELLS(x, 0, 1, 2, 3, 4);
    ASSERT_OK(kw_array_write(x, (float[]){5, 0, 7, 0, 9}, 20));
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_CELLS(x, 0, 6, 1, 8, 1);
}
END_TEST

START_TEST(scratch_is_reused_and_reads_as_zero_where_nothing_wrote)
{
    const char *const names[] = {"a", "b", "c", "d"};
    kw_array *y = blank("y", KW_I32, kw_1d(LONG));
    kw_scalar *s = scalar_of("s", KW_I32, LONG);
    for (int n = 0; n < COUNT_OF(names); n++)
        kw_array_temporary(ctx, names[n], KW_I32, kw_1d(LONG));
    const formula_text steps[] = {"a = i + 1", "b = a[100002 - i]", "if (i < s) c = b[100002 - i]",
                                  "d = c[100002 - i]", "y = d[100002 - i]"};
    kw_merger *merger = kw_merger_new(ctx, "crossing");
    for (int n = 0; n < COUNT_OF(steps); n++) {
        ASSERT_OK(kw_merger_add(merger, formula_kernel(steps[n])));
        ASSERT_OK(kw_merger_split(merger));
    }
    const int64_t before = counted(KW_COUNT_BYTES);
    ck_assert_int_lt(scratch_of(merger), INT64_C(15) * LONG);
    ASSERT_EACH(y, i + 1);
    ASSERT_OK(kw_scalar_set(s, 1000));
    ck_assert_int_eq(scratch_of(merger), 0);
    ASSERT_EACH(y, i < 1000 ? i + 1 : 0);
    kw_merger_free(merger);
    ck_assert_int_lt(counted(KW_COUNT_BYTES) - before, LONG / 10);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("merger");
    TCase *plans = target_case(suite, "plans");
    tcase_add_test(plans, point_to_point_work_fuses);
    tcase_add_test(plans, other_dependences_split);
    tcase_add_test(plans, members_move_past_independent_ones);
    tcase_add_test(plans, the_argument_limit_splits);
    tcase_add_test(plans, the_limit_on_private_memory_splits);
    tcase_add_test(plans, splits_nesting_and_clearing);
    tcase_add_test(plans, a_long_chain_of_temporaries_is_cut_into_few_launches);
    tcase_add_test(plans, asking_whether_a_kernel_would_fuse_does_not_add_it);
    tcase_add_test(plans, editing_a_member_plans_again);
    tcase_add_test(plans, the_plan_names_members_causes_width_and_bytes);

    TCase *batches = tagged_case(suite, "batches", "quick oclgrind");
    tcase_add_test(batches, an_empty_merger_does_nothing);
    tcase_add_test(batches, members_of_any_size_rank_type_and_domain_share_one_launch);
    tcase_add_test(batches, a_temporary_is_not_recomputed_from_what_has_changed);

    TCase *temporaries = device_case(suite, "temporaries");
    tcase_add_test(temporaries, a_temporary_is_for_members_alone);
    tcase_add_test(temporaries, temporaries_inside_a_group_take_no_memory_and_keep_their_type);
    tcase_add_test(temporaries, a_cheap_temporary_is_recomputed_and_its_halo_is_zero);
    tcase_add_test(temporaries, scratch_is_reused_and_reads_as_zero_where_nothing_wrote);
    return suite;
}
