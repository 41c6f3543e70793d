/* Grid transfers, red-black sweeps, and loops whose bounds differ by point. */
#include "expect.h"

static bool explains(const char *formula, const char *words)
{
    kw_kernel *kernel = formula_kernel(formula);
    ASSERT_OK(kw_kernel_setup(kernel));
    return strstr(kw_kernel_explain(kernel), words);
}

START_TEST(grid_transfers_are_judged_at_setup_and_gather_nothing)
{
    zeros("fine", KW_F32, kw_1d(64));
    zeros("coarse", KW_F32, kw_1d(32));
    zeros("index", KW_I32, kw_1d(64));
    static const char *const FORMULAS[] = {
        "fine = coarse[i >> 1]", "fine = coarse[i/2]", "fine = coarse[floordiv(i, 2)]",
        "fine = coarse[(i + 2 >> 1) - 1]", "if (fine > 0) fine = coarse[i/2]"};
    for (size_t n = 0; n < COUNT_OF(FORMULAS); n++) {
        ck_assert_msg(!explains(FORMULAS[n], "gather"), "%s", FORMULAS[n]);
        ck_assert_ptr_null(strstr(kw_kernel_source(formula_kernel(FORMULAS[n])), "kw_report"));
    }
    ck_assert(explains("fine = coarse[index]", "gather"));
    ASSERT_REFUSED("fine = coarse[i + 1 >> 1]", KW_ERROR_BOUNDS, "at 0 to 32 along i");
    ASSERT_REFUSED("fine = coarse[i - 1 >> 1]", KW_ERROR_BOUNDS, "at -1 to 31 along i");
    ASSERT_REFUSED("fine = coarse[i/3 + 11]", KW_ERROR_BOUNDS, "at 11 to 32 along i");
    ASSERT_ACCEPTED("fine = coarse[(i - 1)/2]");
    ASSERT_ACCEPTED("fine = i ? coarse[i - 1 >> 1] : 0");

    kw_kernel *moved = formula_kernel("fine[i] = coarse[(i >> 1) + 1]");
    ASSERT_OK(kw_kernel_range(moved, 0, 0, 62));
    ASSERT_OK(kw_kernel_setup(moved));
    ASSERT_OK(kw_kernel_range(moved, 0, 0, 63));
    ASSERT_FAILS(kw_kernel_setup(moved), KW_ERROR_BOUNDS, "at 1 to 32 along i");
}
END_TEST

START_TEST(a_red_black_sweep_skips_the_other_colour)
{
    letter_arrays("uv", kw_2d(64, 8));
    scalar_of("c", KW_I32, 0);
    ck_assert(explains("if ((i + j) % 2 == c) u = v", "one colour"));
    ck_assert(explains("if (mod(j - i + c, 2)) u = v > 0 ? v : u", "one colour"));
    static const char *const OTHERS[] = {
        "if ((i + j & 1) != c) u = v",  "if ((2*i + j & 1) == c) u = v",
        "if ((i - j) % 2 == c) u = v",  "if ((i + j) % 4 == c) u = v",
        "if (i & 1) u = v; else u = 0", "if (i & 1) u = v; c = sum(v > 0)"};
    for (size_t n = 0; n < COUNT_OF(OTHERS); n++)
        ck_assert_msg(!explains(OTHERS[n], "one colour"), "%s", OTHERS[n]);
}
END_TEST

START_TEST(lanes_follow_how_a_loop_reads)
{
    letter_arrays("xy", kw_1d(64));
    zeros("first", KW_I32, kw_1d(65));
    zeros("list", KW_I32, kw_2d(64, 64));
    static const struct {
        const char *loop;
        bool vectors;
    } CASES[] = {{"for (int q = first[i]; q < first[i+1]; q++) s += x[q];", false},
                 {"for (int q = 0; q < first[i]; q++) s += x[list[q,i]];", false},
                 {"for (int q = 0; q < first[i]; q++) s += x[list[i,q]];", true},
                 {"for (int q = 0; q < first[i]; q++) s += x[q];", true},
                 {"for (int q = 0; q < first[i]; q++) s = s*s + x;", true}};
    for (size_t n = 0; n < COUNT_OF(CASES); n++) {
        char formula[160];
        snprintf(formula, sizeof formula, "float s = 0; %s y = s", CASES[n].loop);
        const int lanes = kw_kernel_lanes(formula_kernel(formula));
        ck_assert_msg(lanes && (lanes > 1) == CASES[n].vectors, "%s: %d", formula, lanes);
    }
}
END_TEST

static const int WIDTHS[] = {0, 2};

static kw_kernel *at_width(const char *formula, int width)
{
    kw_kernel *kernel = formula_kernel(formula);
    ASSERT_OK(kw_kernel_width(kernel, width));
    return kernel;
}

START_TEST(halved_and_doubled_subscripts_read_their_cells)
{
    ramp("a", KW_F32, kw_halo(kw_2d(19, 2), 1));
    ramp("b", KW_I16, kw_2d(74, 3));
    kw_array *out = blank("out", KW_I32, kw_components(kw_2d(37, 3), 5));
    ASSERT_OK(run_kernel(at_width("out = {a[i/2,j/2], a[i-1 >> 1,j-1 >> 1], a[(i - 1)/2 + 1,0],"
                                  "       b[2*i + 1,j], i > 2 ? a[(i - 3)/2 - 1,1] : 7}",
                                  WIDTHS[_i])));
    ASSERT_EACH(out, c == 0   ? i / 2 + 100 * (j / 2)
                     : c == 1 ? (i + 1) / 2 - 1 + 100 * ((j + 1) / 2 - 1)
                     : c == 2 ? (i - 1) / 2 + 1
                     : c == 3 ? 2 * i + 1 + 100 * j
                     : i > 2  ? (i - 3) / 2 + 99
                              : 7);
}
END_TEST

START_TEST(a_strided_domain_reads_its_cells)
{
    ramp("a", KW_F64, kw_1d(42));
    kw_array *out = blank("out", KW_F64, kw_1d(41));
    kw_kernel *kernel = formula_kernel("out = a[i+1] + 100*a[i >> 1] + 10000*(i & 3)");
    ASSERT_OK(kw_kernel_stride(kernel, 0, 2));
    ASSERT_OK(run_kernel(kernel));
    if (has_cpu_schedule() && kw_context_property(ctx, KW_PROPERTY_NATIVE))
        ck_assert_ptr_nonnull(strstr(kw_kernel_source(kernel), "load_every_other"));
    ASSERT_EACH(out, i % 2 ? (double)NAN : i + 1 + 50 * i + 10000 * (i & 3));
}
END_TEST

START_TEST(a_sweep_visits_each_point_of_its_colour_once)
{
    kw_array *u = ramp("u", KW_F64, kw_halo(kw_2d(37, 4), 2));
    kw_scalar *colour = scalar_of("colour", KW_I32, 0);
    kw_kernel *sweep =
        at_width("if ((i + 3*j & 1) == colour) u += u[i-1,j] + u[i,j+1] + 1", WIDTHS[_i]);
    for (int first = -1; first < 2; first++) {
        for (int active = 0; active < 3; active++) {
            const int end = 37 - 6 * (first + 1) - active;
            kw_array_free(u);
            u = ramp("u", KW_F64, kw_halo(kw_2d(37, 4), 2));
            ASSERT_OK(kw_kernel_bind(sweep, "u", u));
            ASSERT_OK(kw_scalar_set(colour, active));
            ASSERT_OK(kw_kernel_range(sweep, 0, first, end));
            ASSERT_OK(run_kernel(sweep));
            ASSERT_EACH_PADDED(u,
                               i >= first && i < end && j >= 0 && j < 4 && (i + j + 2) % 2 == active
                                   ? 3 * (i + 100 * j) + 100
                                   : i + 100 * j);
        }
    }
}
END_TEST

START_TEST(a_remainder_keeps_its_sign_in_a_colouring)
{
    kw_array *u = zeros("u", KW_I32, kw_2d(37, 2));
    RUN("if ((i + j - 9) % 2 == 1) u = 1");
    RUN("if ((i + j) % 2) u += 2");
    ASSERT_EACH(u, ((i + j - 9) % 2 == 1) + 2 * ((i + j) % 2));
}
END_TEST

static void write_integers(kw_array *array, const int32_t *values, int count)
{
    ASSERT_OK(kw_array_write(array, values, (size_t)count * sizeof *values));
}

START_TEST(a_sparse_row_is_summed_or_its_fault_is_named)
{
    kw_array *row = ARRAY_OF("row", KW_I32, 0, 2, 2, 3, 6);
    kw_array *col = ARRAY_OF("col", KW_I32, 1, 3, 0, 2, 1, 0);
    ARRAY_OF("val", KW_F64, 1, 2, 3, 4, 5, 6);
    ARRAY_OF("x", KW_F64, 1, 10, 100, 1000);
    kw_array *y = blank("y", KW_F64, kw_1d(4));
    kw_kernel *product = at_width("double s = 0; int trips = 0;"
                                  "for (int q = row[i]; q < row[i+1]; q++) {"
                                  "    trips++; s += val[q]*x[col[q]]; }"
                                  "y = s + trips/8.0",
                                  WIDTHS[_i]);
    ASSERT_OK(run_kernel(product));
    ASSERT_CELLS(y, 2010.25, 0, 3.125, 456.375);

    write_integers(col, LIST(int32_t, 1, 3, 0, 2, 4, 0));
    ASSERT_FAILS(run_kernel(product), KW_ERROR_BOUNDS, "'x'");
    ASSERT_CELLS(y, 2010.25, 0, 3.125, 406.375);
    write_integers(col, LIST(int32_t, 1, 3, 0, 2, 1, 0));
    write_integers(row, LIST(int32_t, 0, 2, 2, 3, 7));
    ASSERT_FAILS(run_kernel(product), KW_ERROR_BOUNDS, "'val'");
    ASSERT_CELLS(y, 2010.25, 0, 3.125, 456.5);
    write_integers(row, LIST(int32_t, -1, 2, 2, 3, 6));
    ASSERT_FAILS(run_kernel(product), KW_ERROR_BOUNDS, "'val'");
    ASSERT_CELLS(y, 2010.375, 0, 3.125, 456.375);
    write_integers(row, LIST(int32_t, 9, 9, -4, -4, -5));
    ASSERT_OK(run_kernel(product));
    ASSERT_EACH(y, 0);
}
END_TEST

START_TEST(a_list_by_columns_may_be_padded_with_anything)
{
    zeros("count", KW_I32, kw_1d(37));
    zeros("list", KW_I32, kw_2d(37, 4));
    ramp("x", KW_F32, kw_1d(40));
    kw_array *y = blank("y", KW_F32, kw_1d(37));
    RUN("count = i % 5; for (int q = 0; q < 4; q++) list[i,q] = q < i % 5 ? i + q : i < 16 ? 0 : "
        "-1");
    kw_kernel *total =
        formula_kernel("float s = 0; for (int q = 0; q < count; q++) s += x[list[i,q]]; y = s");
    ASSERT_OK(run_kernel(total));
    ASSERT_EACH(y, i % 5 * (2 * i + i % 5 - 1) * 0.5);
    RUN("list[3,1] = 40");
    ASSERT_FAILS(run_kernel(total), KW_ERROR_BOUNDS, "'x'");
    ASSERT_EACH(y, i % 5 * (2 * i + i % 5 - 1) * 0.5 - 4 * (i == 3));
}
END_TEST

START_TEST(a_trip_that_stores_is_not_repeated)
{
    ARRAY_OF("row", KW_I32, 0, 2, 5);
    ARRAY_OF("col", KW_I32, 0, 1, 1, 9, 0);
    ARRAY_OF("x", KW_I32, 10, 20);
    kw_array *hits = zeros("hits", KW_I32, kw_1d(5)), *y = blank("y", KW_I32, kw_1d(2));
    RUN("int s = 0; for (int q = row[i]; q < row[i+1]; q++) {"
        "    atomic_add(hits[q], 1); s += col[q] < 2 ? x[col[q]] : 1; }"
        "y = s");
    ASSERT_EACH(hits, 1);
    ASSERT_CELLS(y, 30, 31);
}
END_TEST

START_TEST(a_counter_keeps_its_own_value_past_its_loop)
{
    ramp("a", KW_I32, kw_2d(37, 5));
    kw_array *out = blank("out", KW_I32, kw_components(kw_1d(37), 3));
    RUN("int s = 0, n = 0, last = -1;"
        "for (int q = 0; q < i % 6; q++) { if (q == i % 4) continue; s += a[i,q]; }"
        "for (; n < i % 5; n++) last = 7;"
        "out = {s, n, last}");
    ASSERT_EACH(out, c == 1   ? i % 5
                     : c == 2 ? (i % 5 ? 7 : -1)
                              : i % 6 * i + 50 * (i % 6) * (i % 6 - 1) -
                                    (i % 4 < i % 6 ? i + 100 * (i % 4) : 0));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("sparse");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "native");
    tcase_add_test(plans, grid_transfers_are_judged_at_setup_and_gather_nothing);
    tcase_add_test(plans, a_red_black_sweep_skips_the_other_colour);
    tcase_add_test(plans, lanes_follow_how_a_loop_reads);
    TCase *grids = tagged_case(suite, "grids", "quick oclgrind");
    tcase_add_loop_test(grids, halved_and_doubled_subscripts_read_their_cells, 0, COUNT_OF(WIDTHS));
    tcase_add_test(grids, a_strided_domain_reads_its_cells);
    /* Masked vectors load cells that their idle lanes discard, which Oclgrind takes for races. */
    TCase *colours = device_case(suite, "colours");
    tcase_add_loop_test(colours, a_sweep_visits_each_point_of_its_colour_once, 0, COUNT_OF(WIDTHS));
    tcase_add_test(colours, a_remainder_keeps_its_sign_in_a_colouring);
    TCase *rows = tagged_case(suite, "rows", "oclgrind");
    tcase_add_loop_test(rows, a_sparse_row_is_summed_or_its_fault_is_named, 0, COUNT_OF(WIDTHS));
    tcase_add_test(rows, a_list_by_columns_may_be_padded_with_anything);
    tcase_add_test(rows, a_trip_that_stores_is_not_repeated);
    tcase_add_test(rows, a_counter_keeps_its_own_value_past_its_loop);
    return suite;
}
