/* Step formulas that run: each test puts many statements into one program. */
#include "expect.h"

static kw_sequence *step_of(const char *text)
{
    kw_sequence *step = kw_sequence_new(ctx, "step");
    ASSERT_OK(kw_sequence_formula(step, text));
    return step;
}

enum { NX = 12, NY = 9, PROBES = 2, STEPS = 6 };

/* The model of the test below; cell [j + 1][i + 1] is u[i,j]. */
static void wave_in_c(double u[NY + 2][NX + 2], double *energy, double trace[][PROBES])
{
    static double p[NY][NX];
    double old[NY + 2][NX + 2];
    for (int n = 0; n < STEPS; n++) {
        memcpy(old, u, sizeof old);
        for (int j = 1; j <= NY; j++)
            for (int i = 1; i <= NX; i++) {
                p[j - 1][i - 1] +=
                    0.25 * (2 * (old[j][i + 1] - old[j][i]) - 2 * (old[j][i] - old[j][i - 1]));
                u[j][i] += 0.25 * p[j - 1][i - 1] +
                           0.125 * (old[j][i - 1] + old[j][i + 1] + old[j - 1][i] + old[j + 1][i] -
                                    4 * old[j][i]);
            }
        for (int j = 1; j <= NY; j++)
            u[j][0] = u[j][1];
        u[4 + 1][1 + 1] += n + 1;
        trace[n][0] = u[4 + 1][0 + 1];
        trace[n][1] = u[5 + 1][2 + 1];
        for (int j = 1; j <= NY; j++)
            for (int i = 1; i <= NX; i++)
                energy[n] += u[j][i] * u[j][i];
    }
}

/* Every value is a short binary fraction, so nothing rounds. */
START_TEST(a_wave_with_a_wall_a_source_probes_and_an_end)
{
    kw_array *u = zeros("u", KW_F64, kw_halo(kw_2d(NX, NY), 1));
    zeros("p", KW_F64, kw_2d(NX, NY));
    ARRAY_OF("wavelet", KW_F64, 1, 2, 3, 4, 5, 6, 7, 8);
    ARRAY_OF("px", KW_I32, 0, 2);
    ARRAY_OF("py", KW_I32, 4, 5);
    kw_array *trace = zeros("trace", KW_F64, kw_2d(PROBES, 8));
    kw_array *energy = zeros("energy", KW_F64, kw_1d(8));
    kw_scalar *n = scalar_of("n", KW_I32, 0);
    scalar_of("sx", KW_I32, 1), scalar_of("sy", KW_I32, 4);
    scalar_of("c", KW_F64, 2), scalar_of("nu", KW_F64, 0.125), scalar_of("dt", KW_F64, 0.25);
    scalar_of("t", KW_F64, 0), scalar_of("t_end", KW_F64, 0.25 * STEPS);
    kw_sequence *run = step_of("let ddx(f) = f[i+1,j] - f;"
                               "field flux = c*ddx(u);"
                               "p += dt*(flux - flux[i-1,j]);"
                               "u += dt*p + nu*laplacian(u);"
                               "u[-1,j] = u[0,j];"
                               "u[sx,sy] += wavelet[n];"
                               "trace[i,n] = u[px,py];"
                               "energy[n] = sum(u*u);"
                               "n += 1; t += dt;"
                               "until (t >= t_end);");
    ASSERT_OK(kw_sequence_run(run, 1000000));
    double cells[NY + 2][NX + 2] = {{0}}, energies[8] = {0}, traces[8][PROBES] = {{0}};
    wave_in_c(cells, energies, traces);
    ck_assert_int_eq(kw_sequence_completed(run), STEPS);
    ASSERT_VALUE(n, STEPS);
    ASSERT_EACH_PADDED(u, cells[j + 1][i + 1]);
    ASSERT_EACH(trace, traces[j][i]);
    ASSERT_EACH(energy, energies[i]);
}
END_TEST

static bool inside(int i, int j)
{
    return i >= 0 && i < NX && j >= 0 && j < NY;
}

START_TEST(an_assignment_reads_all_of_its_right_side_first)
{
    const kw_shape grid = kw_halo(kw_2d(NX, NY), 1);
    kw_array *u = ramp("u", KW_F32, grid), *square = ramp("square", KW_I32, kw_2d(5, 5));
    kw_array *f = ramp("f", KW_F32, kw_components(grid, 3));
    kw_array *g = ramp("g", KW_F32, kw_components(grid, 3));
    kw_array *face = ramp("face", KW_F32, grid), *line = ramp("line", KW_I32, kw_1d(7));
    kw_array *corner = kw_array_view(u, "corner", kw_2d(2, 2), (const int64_t[]){3, 4}, NULL);
    ASSERT_OK(kw_sequence_run(step_of("u = u[i-1,j+1]; square = square[j,i];"
                                      "{f.x, f.z} = {f[i+1,j].z, f[i,j-1].x};"
                                      "g.y = g[i-1,j].y;"
                                      "over (i = -1) face = face[i,j+1];"
                                      "line = line[6 - i] + line[0];"),
                              1));
    ASSERT_EACH_PADDED(u, i + 100 * j + (inside(i, j) ? 99 : 0));
    ASSERT_EACH(corner, i + 3 + 100 * (j + 4) + 99);
    ASSERT_EACH(square, j + 100 * i);
    ASSERT_EACH_PADDED(f, i + 100 * j +
                              (!inside(i, j) || c == 1 ? 1000000 * c
                               : c                     ? -100
                                                       : 2000001));
    ASSERT_EACH_PADDED(g, i + 100 * j + 1000000 * c - (inside(i, j) && c == 1));
    ASSERT_EACH_PADDED(face, i + 100 * j + (i == -1 && inside(0, j) ? 100 : 0));
    ASSERT_EACH(line, 6 - i);
}
END_TEST

static kw_status note_first_cell(void *cells)
{
    float *line = cells;
    line[5] = 10 * line[5] + line[1];
    return KW_OK;
}

START_TEST(a_wraps_result_is_in_the_callers_memory)
{
    float line[] = {1, 2, 3, 4, 5, 0}, owned[] = {9, 8, 7, 6, 5, 4};
    float spare[] = {1, 2, 3, 4, 5, 6};
    struct {
        float x, y;
    } pairs[] = {{1, 2}, {3, 4}, {5, 6}};
    kw_array *u = kw_array_wrap(ctx, "u", KW_F32, kw_halo(kw_1d(4), 1), line);
    kw_array_wrap_strided(ctx, "y", KW_F32, kw_1d(3), &pairs[0].y, sizeof *pairs);
    kw_sequence *step = step_of("u = u[i-1] + 1; y = y[2 - i]");
    ASSERT_OK(kw_sequence_call(step, note_first_cell, line));
    ASSERT_OK(kw_sequence_formula(step, "u = u[i-1]"));
    ASSERT_OK(kw_sequence_run(step, 1));
    ck_assert_mem_eq(line, ((const float[]){1, 1, 2, 3, 4, 2}), sizeof line);
    ck_assert(pairs[0].x == 1 && pairs[0].y == 6 && pairs[2].x == 5 && pairs[2].y == 2);

    /* A second wrap of the same memory, made later, sees the results too. */
    kw_array *alias = kw_array_wrap(ctx, "alias", KW_F32, kw_1d(6), line);
    ASSERT_OK(kw_evaluate(ctx, "u = alias[i] + 1"));
    ASSERT_CELLS(alias, 1, 2, 2, 3, 4, 2);
    ASSERT_OK(kw_sequence_run(step, 1));
    ASSERT_CELLS(alias, 1, 1, 2, 3, 3, 22);
    kw_array_free(alias);
    ASSERT_OK(kw_array_swap(u, kw_array_wrap(ctx, NULL, KW_F32, kw_array_shape(u), owned)));
    ASSERT_OK(kw_evaluate(ctx, "u = u[i+1]"));
    ck_assert_mem_eq(owned, ((const float[]){9, 7, 6, 5, 4, 4}), sizeof owned);

    /* The sequence keeps a wrap whose handle is freed. */
    kw_array *gone = kw_array_wrap(ctx, "gone", KW_F32, kw_array_shape(u), spare);
    step = step_of("gone = gone[i+1]");
    kw_array_free(gone);
    ASSERT_OK(kw_sequence_run(step, 3));
    ck_assert_mem_eq(spare, ((const float[]){1, 5, 6, 6, 6, 6}), sizeof spare);
}
END_TEST

START_TEST(fields_hold_their_values_wherever_they_are_read)
{
    const kw_shape grid = kw_halo(kw_2d(NX, NY), 2);
    kw_array *u = ramp("u", KW_F32, grid), *v = zeros("v", KW_F32, grid);
    kw_array *w = zeros("w", KW_F32, grid), *looped = zeros("looped", KW_F32, grid);
    kw_array *guarded = zeros("guarded", KW_F32, kw_2d(NX, NY));
    kw_array *coarse = zeros("coarse", KW_F32, kw_2d(NX / 2, NY / 2));
    ramp("bare", KW_F32, kw_2d(NX, NY)), ramp("faces", KW_F32, kw_2d(NX + 1, NY));
    kw_scalar *total = scalar_of("total", KW_F64, 0), *probe = scalar_of("probe", KW_F32, 0);
    scalar_of("dx", KW_F32, 0.5);
    kw_sequence *step =
        step_of("const float weights[] = {1, 10, 100};\n"
                "field twice = 2*u, mixed = {twice[i+1,j], i + 0*int(u), 7}, x = i*dx;\n"
                "field unread = u[i+9,j], inner = bare + 1, divergence = faces[i+1,j] - bare;\n"
                "let largest = maximum(u);\n"
                "u = -1;\n"
                "v = mixed[i,j-2].x + mixed.y/2 + mixed.z + x[i+3,j] + largest;\n"
                "for (int n = -1; n <= 1; n++) looped += weights[n + 1]*twice[i+n,j];\n"
                "guarded = i > 0 ? inner[i-1,j] : 0;\n"
                "coarse = inner[2*i+1,2*j];\n"
                "total = sum(divergence); probe = twice[-2,3];\n");
    ck_assert_msg(kw_sequence_explain(step), "%s", kw_error());
    ASSERT_OK(kw_sequence_formula(step, "field twice = twice + 1; w = twice[i,j+2]"));
    ASSERT_OK(kw_sequence_run(step, 1));
    ASSERT_EACH(u, -1);
    ASSERT_EACH(v,
                2 * (i + 1 + 100 * (j - 2)) + i / 2 + 7 + 0.5 * (i + 3) + NX - 1 + 100 * (NY - 1));
    ASSERT_EACH(w, 2 * (i + 100 * (j + 2)) + 1);
    ASSERT_EACH(looped, 222 * (i + 100 * j) + 198);
    ASSERT_EACH(guarded, i ? i + 100 * j : 0);
    ASSERT_EACH(coarse, 2 * i + 2 + 200 * j);
    ASSERT_VALUE(total, NX * NY);
    ASSERT_VALUE(probe, 2 * 298);
}
END_TEST

START_TEST(functions_serve_later_calls_fields_twins_and_stages)
{
    const kw_shape line = kw_halo(kw_1d(6), 2);
    kw_array *u = ramp("u", KW_F32, line), *v = ramp("v", KW_F32, line);
    kw_array *w = zeros("w", KW_F32, line), *rho = zeros("rho", KW_F32, line);
    ARRAY_OF("x", KW_F32, 0.5, 2.25);
    kw_sequence *step = step_of("float triangle(float a) { float t = 0;"
                                "    for (int n = 1; n <= a; n++) t += n; return t; }"
                                "float around() { return u[i-1] + u[i+1]; }");
    ASSERT_OK(kw_sequence_formula(step, "field f = triangle(u) + around(); w = f[i+1];"
                                        "u = around() + triangle(u);"
                                        "over (i = 1 to 2) v = triangle(v[i+1]);"
                                        "deposit(rho, interpolate(f, x), x);"));
    ASSERT_OK(kw_sequence_run(step, 1));
    ASSERT_EACH(w, (i + 1) * (i + 2) / 2 + 2 * (i + 1));
    ASSERT_EACH(u, i * (i + 1) / 2 + 2 * i);
    ASSERT_CELLS(v, 0, 3, 6, 3, 4, 5);
    ASSERT_CELLS(rho, 0.75, 0.75, 0.75 * 8.25, 0.25 * 8.25, 0, 0);
}
END_TEST

START_TEST(ranges_halo_rules_and_variables_in_the_text)
{
    const kw_shape grid = kw_halo(kw_2d(NX, NY), 1);
    kw_array *u = ramp("u", KW_I32, grid), *v = zeros("v", KW_I32, grid);
    kw_array *field = zeros("field", KW_I32, kw_1d(3)), *swap = ramp("swap", KW_I32, kw_1d(3));
    kw_scalar *over = scalar_of("over", KW_I32, 0), *until = scalar_of("until", KW_I32, 0);
    ASSERT_OK(kw_sequence_run(
        step_of(
            "let last = extent(v, 0) - 1;"
            "over (i = 1 to last - 1 by 2, j by 3) v = 1, v += 1;"
            "over (j = -1) { let t = i; v = t; }"
            "over (i = 2 to 3, j = 0) over = sum(u);"
            "halo(u, i, periodic); halo(u, j_low, mirror_cell, -1); halo(u, j_high, constant, 7);"
            "int count = 2; count++; until = count;"
            "swap(field, swap); field += 1; swap = field;"),
        1));
    ASSERT_EACH_PADDED(v, j == -1 && inside(i, 0)                             ? i
                          : inside(i, j) && i % 2 && i < NX - 1 && j % 3 == 0 ? 2
                                                                              : 0);
    ASSERT_EACH_PADDED(u, j == NY ? 7 : j < 0 ? -((i + NX) % NX) : (i + NX) % NX + 100 * j);
    ASSERT_CELLS(field, 1, 2, 3);
    ASSERT_CELLS(swap, 1, 2, 3);
    ASSERT_VALUE(over, 5);
    ASSERT_VALUE(until, 3);
}
END_TEST

START_TEST(a_total_must_fit_its_cell)
{
    kw_array *n = filled("n", KW_I32, kw_1d(5), 51), *counts = zeros("counts", KW_U8, kw_1d(3));
    kw_sequence *run = step_of("{counts[0], counts[2]} = sum(n)");
    ASSERT_OK(kw_sequence_run(run, 1));
    ASSERT_CELLS(counts, 255, 0, 255);
    ASSERT_OK(kw_array_fill(n, 52));
    ASSERT_FAILS(kw_sequence_run(run, 1), KW_ERROR_BOUNDS, "overflowed u8");

    kw_scalar *small = scalar_of("small", KW_I8, 0);
    run = step_of("let m = sum(n); counts[1] = m; small = m - 10");
    ASSERT_FAILS(kw_sequence_run(run, 1), KW_ERROR_BOUNDS, "overflowed");
    ASSERT_OK(kw_array_fill(n, 27));
    ASSERT_OK(kw_sequence_run(run, 1));
    ASSERT_VALUE(small, 125);
    ASSERT_OK(kw_array_fill(n, 28));
    ASSERT_FAILS(kw_sequence_run(run, 1), KW_ERROR_BOUNDS, "overflowed i8");
    ASSERT_OK(kw_array_fill(n, -1));
    ASSERT_FAILS(kw_sequence_run(run, 1), KW_ERROR_BOUNDS, "overflowed u8");
}
END_TEST

START_TEST(totals_are_ready_for_the_points_that_read_them)
{
    kw_array *u = ramp("u", KW_F64, kw_2d(4, 2)), *v = ramp("v", KW_F64, kw_1d(5));
    kw_array *p = ARRAY_OF("p", KW_F64, 1, 3, 4), *x = zeros("x", KW_F64, kw_1d(5));
    kw_scalar *variance = scalar_of("variance", KW_F64, 0), *gap = scalar_of("gap", KW_F64, 0);
    ASSERT_OK(kw_evaluate(ctx, "variance = mean((v - mean(v))**2); gap = mean(v - mean(u));"
                               "u -= mean(u); p = cumsum(p, 0)/sum(p);"
                               "field scaled = v/maximum(v); x = scaled;"
                               "over (i = 1 to 2) v = sum(v);"));
    ASSERT_VALUE(variance, 2);
    ASSERT_VALUE(gap, 2 - 51.5);
    ASSERT_EACH(u, i + 100 * j - 51.5);
    ASSERT_CELLS(p, 0.125, 0.5, 1);
    ASSERT_EACH(x, i / 4.0);
    ASSERT_CELLS(v, 0, 3, 3, 3, 4);
}
END_TEST

START_TEST(a_field_of_draws_has_the_numbers_that_its_text_gives)
{
    const kw_shape grid = kw_2d(NX, NY);
    kw_array *gaps = blank("gaps", KW_F64, kw_components(grid, 3));
    kw_scalar *x = scalar_of("x", KW_I64, -1), *y = scalar_of("y", KW_I64, -1);
    zeros("spike", KW_F64, grid), ramp("u", KW_F64, grid), scalar_of("n", KW_I32, 5);
    ASSERT_OK(kw_evaluate(ctx, "let noise = uniform(1, n); field scaled = u*uniform(2, n); n += 1;"
                               "gaps.x = noise - uniform(1, 5);"
                               "gaps.y = noise[i+1,j] - uniform(1, 5)[i+1,j];"
                               "gaps.z = scaled != u*uniform(2, 5);"
                               "spike[3,4] = 9; {x, y} = argmax(spike + noise);"));
    ASSERT_EACH(gaps, 0);
    ASSERT_VALUE(x, 3);
    ASSERT_VALUE(y, 4);
}
END_TEST

START_TEST(evaluate_keeps_what_it_built_while_the_names_hold)
{
    const char *const text = "u += u[i-1] + pi";
    kw_array *u = zeros("u", KW_F64, kw_halo(kw_1d(2), 1));
    kw_scalar *pi = scalar_of("pi", KW_F64, 1);
    const int64_t bytes = counted(KW_COUNT_BYTES);
    ASSERT_OK(kw_evaluate(ctx, text));
    const int64_t kernels = kw_kernel_id(kw_kernel_new(ctx, NULL));
    ASSERT_OK(kw_evaluate(ctx, text));
    zeros("unrelated", KW_F64, kw_1d(0));
    ASSERT_OK(kw_evaluate(ctx, text));
    ck_assert_int_eq(kw_kernel_id(kw_kernel_new(ctx, NULL)), kernels + 1);
    ASSERT_CELLS(u, 3, 6);

    kw_array *rival = zeros("u", KW_F64, kw_halo(kw_1d(2), 1));
    ASSERT_FAILS(kw_evaluate(ctx, text), KW_ERROR_EXPRESSION, "'u' is ambiguous");
    kw_array_free(u);
    ASSERT_OK(kw_evaluate(ctx, text));
    ASSERT_CELLS(rival, 1, 1);
    ASSERT_FAILS(kw_evaluate(ctx, "u = 5; u = v"), KW_ERROR_EXPRESSION, "unknown name 'v'");
    ASSERT_FAILS(kw_evaluate(ctx, "u = 5; u = u[i+2]"), KW_ERROR_BOUNDS, "halo");
    ASSERT_CELLS(rival, 1, 1);
    kw_scalar_free(pi);
    ASSERT_OK(kw_evaluate(ctx, text));
    ASSERT_CELLS(rival, 1 + M_PI, 1 + (1 + M_PI));
    kw_array_free(rival);
    ck_assert_int_lt(counted(KW_COUNT_BYTES), bytes);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("steps");
    tcase_add_test(tagged_case(suite, "wave", "quick oclgrind"),
                   a_wave_with_a_wall_a_source_probes_and_an_end);
    TCase *statements = tagged_case(suite, "statements", "quick");
    tcase_add_test(statements, an_assignment_reads_all_of_its_right_side_first);
    tcase_add_test(statements, a_wraps_result_is_in_the_callers_memory);
    tcase_add_test(statements, fields_hold_their_values_wherever_they_are_read);
    tcase_add_test(statements, functions_serve_later_calls_fields_twins_and_stages);
    tcase_add_test(statements, ranges_halo_rules_and_variables_in_the_text);
    tcase_add_test(statements, a_total_must_fit_its_cell);
    tcase_add_test(statements, totals_are_ready_for_the_points_that_read_them);
    tcase_add_test(statements, a_field_of_draws_has_the_numbers_that_its_text_gives);
    tcase_add_test(statements, evaluate_keeps_what_it_built_while_the_names_hold);
    return suite;
}
