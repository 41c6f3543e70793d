/* Setup refuses a kernel in which one point could touch what another writes. */
#include "expect.h"

static void make_arrays(void)
{
    letter_arrays("uv", kw_halo(kw_1d(16), 2));
    letter_arrays("gh", kw_halo(kw_2d(16, 16), 1));
    zeros("f", KW_F32, kw_components(kw_halo(kw_1d(16), 1), 2));
    zeros("twice", KW_F32, kw_1d(34));
    zeros("index", KW_I32, kw_1d(16));
    scalar_of("s", KW_I32, 1);
}

START_TEST(conflicts_are_refused)
{
    static const char *const FORMULAS[] = {
        "u = u[i-1]",
        "u = u[i+2]",
        "u = 1; u[i+1] = 2",
        "u = v; v = u[i+1]",
        "v = u[i+1]; u = 0",
        "u = i > 0 ? u[i-1] : 0",
        "if (v > 0) u = u[i+1]",
        "for (int n = 0; n < 2; n++) u += u[i+n]",
        "u = u[0]",
        "u = u[15-i]",
        "u = u[i+s]",
        "u = u[index]",
        "u[index] = v",
        "u[0] = v",
        "u[i/2] = v",
        "g = g[i,j-1]",
        "g = g[j,i]",
        "g = h; u[15-i] = h",
        "g = h; u[j] = h",
        "f.0 = f[i+1].0",
        "f = {f[i-1].1, f.0}",
        "f.0 = component(f[i+1], index)",
        "v = 0; twice[2*i] = twice[2*i+2]",
        "v = 0; twice[2*i] = twice[i]",
        "u = 1; s = sum(u[i+1])",
        "atomic_add(u[index], 1); v = u",
        "atomic_add(u[index], 1); u = 0",
    };
    make_arrays();
    for (int n = 0; n < COUNT_OF(FORMULAS); n++)
        ck_assert_msg(kw_kernel_setup(formula_kernel(FORMULAS[n])) == KW_ERROR_HAZARD, "%s: %s",
                      FORMULAS[n], kw_error());
    ASSERT_REFUSED("g = h; u[i] = h", KW_ERROR_SHAPE, "must agree");
}
END_TEST

START_TEST(accesses_that_are_provably_apart_are_accepted)
{
    static const char *const FORMULAS[] = {
        "u = 2*u + v[i-1] + v[index]",
        "u[i+1] = u[i+1] + 1",
        "let t = f[i+1].0; f[i+1].0 = f[i-1].1; f[i-1].1 = t",
        "f.0 = f[i+1].1",
        "u = u[-1] + u[16]",
        "twice[2*i] = v; twice[2*i+1] = twice[2*i]",
        "twice[2*i] = twice[2*i+1] + twice[2*i+3] + v",
        "twice[i] = v; twice[i+16] = v",
        "g[i,0] = g[i+1,1] + v",
        "atomic_add(u[index], v)",
    };
    make_arrays();
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        kw_kernel *kernel = formula_kernel(FORMULAS[n]);
        kw_kernel_domain(kernel, kw_1d(16));
        ck_assert_msg(kw_kernel_setup(kernel) == KW_OK, "%s: %s", FORMULAS[n], kw_error());
    }
}
END_TEST

static kw_status set_up_as_independent(const char *formula)
{
    kw_kernel *kernel = formula_kernel(formula);
    kw_kernel_independent(kernel, true);
    return kw_kernel_setup(kernel);
}

START_TEST(a_certain_race_cannot_be_declared_away)
{
    static const char *const CERTAIN[] = {
        "u = u[i-1]",
        "u = 1; u[i+1] = 2",
        "u = u[7]",
        "u = u[15-i]",
        "u[0] = v",
        "u[s] += v",
        "g = g[j,i]",
        "g = h; u[j] = h",
        "odd = whole[2*i+3]",
        "v = 0; twice[2*i] = twice[i]",
        "atomic_add(u[i+1], 1); v = u",
        "for (int n = 0; n < 2; n++) u += u[i+n]",
        "for (int n = 0; n < 1000; n++) { let left = u[i-1]; u = left; }",
        "u = i > 0 ? u[i-1] : 0",
        "if (i == 0) return; u = u[i-1]",
        "u[i/2] = v",
        "u = u[mod(i - 1, extent(u, 0))]",
        "if ((i + j)%2 == 0) g = g[i+1,j+1]",
    };
    static const char *const POSSIBLE[] = {
        "u[index] = v",         "u = u[i+s]",   "if (v > 0) u = u[i+1]",
        "if (i == 3) u[0] = v", "u = u[index]", "let left = u[i-1]; if (i%2 == 1) u = left"};
    /* Only some values of the scalar could keep these points apart. */
    static const char *const LIKELY[] = {"for (int n = 0; n < s; n++) u = u[i-1]",
                                         "if ((i + j)%2 == s) g = g[i+1,j+1]"};
    make_arrays();
    kw_array_view(zeros("whole", KW_F32, kw_1d(34)), "odd", kw_1d(16), (int64_t[]){1},
                  (int64_t[]){2});
    for (int n = 0; n < COUNT_OF(CERTAIN); n++) {
        ASSERT_REFUSED(CERTAIN[n], KW_ERROR_HAZARD, "the point");
        ck_assert_msg(!strstr(kw_error(), "independent"), "%s", kw_error());
        ASSERT_FAILS(set_up_as_independent(CERTAIN[n]), KW_ERROR_HAZARD, "not independent");
    }
    for (int n = 0; n < COUNT_OF(POSSIBLE); n++) {
        ASSERT_REFUSED(POSSIBLE[n], KW_ERROR_HAZARD, "kw_kernel_independent");
        ASSERT_OK(set_up_as_independent(POSSIBLE[n]));
    }
    for (int n = 0; n < COUNT_OF(LIKELY); n++) {
        ASSERT_REFUSED(LIKELY[n], KW_ERROR_HAZARD, "second array");
        ASSERT_LACKS(kw_error(), "independent");
        ASSERT_OK(set_up_as_independent(LIKELY[n]));
    }
    ASSERT_REFUSED("u = u[i+2]", KW_ERROR_HAZARD,
                   "(i = 2) writes a cell of 'u' that the point (i = 0) reads");
}
END_TEST

START_TEST(a_colouring_must_keep_neighbours_apart)
{
    static const char *const CROSS = "g = g[i-1,j] + g[i+1,j] + g[i,j-1] + g[i,j+1] + g";
    static const char *const CORNERS = "g = g[i-1,j] + g[i,j+1] + g[i+1,j+1] + g[i+1,j-1]";
    const struct {
        const char *head, *update;
        bool safe;
    } cases[] = {
        {"if ((i + j)%2 == s)", CROSS, true},
        {"if (1 == ((i + j) & 1))", CROSS, true},
        {"if ((i + j + s)%2)", CROSS, true},
        {"if (!((i ^ j) & 1) && h > 0)", CROSS, true},
        {"if (h > 0) if (mod(i - j, 3) == s)", CROSS, true},
        {"int colour = i + j; if (colour%2 == 0) h = 0; else", CROSS, true},
        {"if (i%2 == s && j%2 == 0)", CORNERS, true},
        {"if ((i + 2*j & 3) == s)", CORNERS, true},
        {"if ((i + j)%2 == s)", CORNERS, false},
        {"if (i%2 == s)", CROSS, false},
        {"if ((i + j)%3 != 0)", CROSS, false},
        {"if ((i + j)%2 != s)", CROSS, false},
        {"if ((i - j)%2 != 1)", CROSS, false},
        {"if ((i + j & 2) == 0)", CROSS, false},
        {"if ((i + j)%2 == j%2)", CROSS, false},
        {"if ((i + j)%2 == s || h > 0)", CROSS, false},
        {"for (int c = 0; c < 2; c++) if ((i + j)%2 == c)", CROSS, false},
        {"if ((i + j)%2 == 0) g = 0; else", CROSS, false},
        {"h = g[i+1,j]; if ((i + j)%2 == 0)", CROSS, false},
    };
    make_arrays();
    for (int n = 0; n < COUNT_OF(cases); n++) {
        char formula[256];
        snprintf(formula, sizeof formula, "%s %s", cases[n].head, cases[n].update);
        const kw_status status = kw_kernel_setup(formula_kernel(formula));
        ck_assert_msg(status == (cases[n].safe ? KW_OK : KW_ERROR_HAZARD), "%s: %s", formula,
                      kw_error());
    }
}
END_TEST

START_TEST(a_coloured_update_reads_the_other_colour)
{
    kw_array *u = ramp("u", KW_I32, kw_halo(kw_3d(37, 5, 3), 1));
    scalar_of("c", KW_I32, 1);
    RUN("if ((i + j + k)%2 == c) u = u[i-1,j,k] + u[i+1,j,k] + u[i,j-1,k] + u[i,j+1,k] + "
        "u[i,j,k+1]");
    ASSERT_EACH(u,
                (i + j + k) % 2 ? 5 * (i + 100 * j + 10000 * k) + 10000 : i + 100 * j + 10000 * k);
}
END_TEST

START_TEST(the_message_names_the_kernel_and_both_statements)
{
    zeros("heat", KW_F32, kw_halo(kw_1d(8), 1));
    zeros("flux", KW_F32, kw_1d(8));
    ASSERT_FAILS(kw_kernel_setup(named_kernel("advance", "heat = 3;\nflux = heat[i+1]")),
                 KW_ERROR_HAZARD, "advance");
    ASSERT_ERROR_HAS("heat = 3");
    ASSERT_ERROR_HAS("flux = heat[i+1]");
}
END_TEST

START_TEST(a_new_range_or_stride_is_judged_again)
{
    make_arrays();
    kw_kernel *face = formula_kernel("u = u[i+1]");
    ASSERT_FAILS(kw_kernel_setup(face), KW_ERROR_HAZARD, "u");
    ASSERT_OK(kw_kernel_range(face, 0, -1, 0));
    ASSERT_OK(kw_kernel_setup(face));
    ASSERT_OK(kw_kernel_range(face, 0, -1, 1));
    ASSERT_FAILS(kw_kernel_setup(face), KW_ERROR_HAZARD, "u");
    ASSERT_OK(kw_kernel_range(face, 0, 0, 16));
    ASSERT_OK(kw_kernel_stride(face, 0, 2));
    ASSERT_OK(kw_kernel_setup(face));

    kw_kernel *far = formula_kernel("u = u[i+2]");
    ASSERT_OK(kw_kernel_stride(far, 0, 2));
    ASSERT_FAILS(kw_kernel_setup(far), KW_ERROR_HAZARD, "u");
}
END_TEST

START_TEST(views_are_judged_by_the_memory_that_they_touch)
{
    kw_array *u = zeros("u", KW_F32, kw_1d(20));
    kw_array_view(u, "low", kw_1d(10), NULL, NULL);
    kw_array_view(u, "same", kw_1d(10), NULL, NULL);
    kw_array_view(u, "next", kw_1d(10), (int64_t[]){9}, NULL);
    kw_array_view(u, "high", kw_1d(10), (int64_t[]){10}, NULL);
    kw_array_view(u, "even", kw_1d(10), NULL, (int64_t[]){2});
    kw_array_view(u, "odd", kw_1d(10), (int64_t[]){1}, (int64_t[]){2});
    ASSERT_ACCEPTED("low = high");
    ASSERT_ACCEPTED("low = same");
    ASSERT_ACCEPTED("even = odd[9-i]");
    ASSERT_REFUSED("low = next", KW_ERROR_HAZARD, "next");
    ASSERT_REFUSED("low = even", KW_ERROR_HAZARD, "even");
    ASSERT_REFUSED("high = u[i+1]", KW_ERROR_HAZARD, "high");
}
END_TEST

START_TEST(wraps_are_judged_by_the_memory_that_they_touch)
{
    float host[40] = {0};
    kw_array_wrap(ctx, "first", KW_F32, kw_1d(10), host);
    kw_array_wrap(ctx, "later", KW_F32, kw_1d(10), host + 9);
    kw_array_wrap(ctx, "bytes", KW_U8, kw_1d(10), host);
    kw_array_wrap_strided(ctx, "x", KW_F32, kw_1d(10), host + 20, 8);
    kw_array_wrap_strided(ctx, "y", KW_F32, kw_1d(10), host + 21, 8);
    ASSERT_REFUSED("first = later", KW_ERROR_HAZARD, "later");
    ASSERT_REFUSED("first = bytes", KW_ERROR_HAZARD, "bytes");
    ck_assert_msg(kw_kernel_source(formula_kernel("x = y[9-i] + first")), "%s", kw_error());
}
END_TEST

START_TEST(a_swap_is_judged_again)
{
    float host[3][8] = {{1, 2, 3, 4, 5, 6, 7, 8}};
    kw_array_wrap(ctx, "from", KW_F32, kw_1d(7), host[0]);
    kw_array *to = kw_array_wrap(ctx, "to", KW_F32, kw_1d(7), host[1]);
    kw_array *overlapping = kw_array_wrap(ctx, "overlapping", KW_F32, kw_1d(7), host[0] + 1);
    kw_kernel *kernel = formula_kernel("to = 2*from");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_OK(kw_array_swap(to, overlapping));
    ASSERT_FAILS(kw_kernel_compute(kernel), KW_ERROR_HAZARD, "from");
    ck_assert(host[0][1] == 2 && host[1][6] == 14);
    ASSERT_OK(kw_array_swap(to, overlapping));
    ASSERT_OK(run_kernel(kernel));
}
END_TEST

START_TEST(two_names_for_one_cell_see_each_others_stores)
{
    float host[19] = {0};
    kw_array *u = ramp("u", KW_F32, kw_1d(19));
    kw_array_view(u, "alias", kw_1d(19), NULL, NULL);
    kw_array_wrap(ctx, "first", KW_F32, kw_1d(19), host);
    kw_array_wrap(ctx, "second", KW_F32, kw_1d(19), host);
    RUN("let old = alias; u = old + 1; alias = 2*alias; u += old; first = u; second += 1; first += "
        "second");
    ASSERT_EACH(u, 3 * i + 2);
    ck_assert(host[0] == 6 && host[18] == 114);
}
END_TEST

START_TEST(a_scatter_runs_once_declared_independent)
{
    ARRAY_OF("index", KW_U8, 4, 0, 5, 2);
    ramp("v", KW_F32, kw_1d(4));
    kw_array *u = blank("u", KW_F32, kw_1d(6));
    kw_kernel *kernel = formula_kernel("u[index] = v; u[index] += 10");
    ASSERT_FAILS(kw_kernel_compute(kernel), KW_ERROR_HAZARD, "independent");
    ASSERT_OK(kw_kernel_independent(kernel, true));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(u, 11, NAN, 13, NAN, 10, 12);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("hazards");
    TCase *judged = target_case(suite, "judged");
    tcase_add_test(judged, conflicts_are_refused);
    tcase_add_test(judged, accesses_that_are_provably_apart_are_accepted);
    tcase_add_test(judged, a_certain_race_cannot_be_declared_away);
    tcase_add_test(judged, a_colouring_must_keep_neighbours_apart);
    tcase_add_test(judged, the_message_names_the_kernel_and_both_statements);
    tcase_add_test(judged, a_new_range_or_stride_is_judged_again);
    tcase_add_test(judged, views_are_judged_by_the_memory_that_they_touch);

    TCase *run = device_case(suite, "run");
    tcase_add_test(run, wraps_are_judged_by_the_memory_that_they_touch);
    tcase_add_test(run, a_coloured_update_reads_the_other_colour);
    tcase_add_test(run, a_swap_is_judged_again);
    tcase_add_test(run, a_scatter_runs_once_declared_independent);
    tcase_add_test(tagged_case(suite, "aliases", "quick"),
                   two_names_for_one_cell_see_each_others_stores);
    return suite;
}
