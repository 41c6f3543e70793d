/* What step formulas are arranged into, and what they refuse. Nothing here is built. */
#include "expect.h"

#include "kernel/kernel.h"
#include "run/sequence.h"

static kw_array *u;

static void make_objects(void)
{
    static float cells[42][66];
    const kw_shape grid = kw_halo(kw_2d(64, 40), 1);
    u = kw_array_new(ctx, "u", KW_F32, grid);
    kw_array_new(ctx, "v", KW_F32, grid);
    kw_array_new(ctx, "p", KW_F32, kw_2d(64, 40));
    kw_array_new(ctx, "small", KW_F32, kw_2d(8, 8));
    kw_array_new(ctx, "h", KW_I32, kw_1d(5));
    kw_array_wrap(ctx, "w", KW_F32, grid, cells);
    kw_array_view(u, "part", kw_2d(64, 40), NULL, NULL);
    kw_scalar_new(ctx, "s", KW_F64);
    kw_scalar_new(ctx, "n", KW_I32);
}

static kw_sequence *step_of(const char *text)
{
    kw_sequence *step = kw_sequence_new(ctx, "step");
    kw_sequence_formula(step, text);
    return step;
}

static const char *source_of(kw_sequence *step)
{
    const char *source = kw_sequence_source(step);
    ck_assert_msg(source, "%s", kw_error());
    return source;
}

/* The steps in order: each kernel's name, with the ranges of a field's, and without plain copies.
 */
static const char *outline(kw_sequence *sequence)
{
    static char text[1000];
    source_of(sequence);
    FILE *out = fmemopen(text, sizeof text, "w");
    for (int n = 0; n < sequence->executable.step_count; n++) {
        const kwi_step *step = &sequence->executable.steps[n];
        const kwg_kernel *kernel = step->kernel ? &step->kernel->ir : NULL;
        if (kernel && strstr(kernel->name, "rest of"))
            continue;
        fprintf(out, "%s%s", n ? "; " : "",
                kernel                   ? kernel->name
                : step->kind == KWI_SWAP ? "swap"
                                         : "stop");
        for (int axis = 0; kernel && strchr("fg", *kernel->name) && axis < kernel->domain.rank;
             axis++)
            fprintf(out, " %d:%d", (int)kernel->domain.begin[axis], (int)kernel->domain.end[axis]);
    }
    fclose(out);
    return text;
}

static const struct {
    const char *text, *steps;
} arrangements[] = {
    {"u += 1; u = 2*u; n++, s = 2; printf(\"%d\", n)", "u; u #2; n; s; line 1"},
    {"u = u[i-1,j]; v = u", "u; swap; v"},
    {"over (i = -1) u = u[i+1,j]", "u"},
    {"over (i = -1) u = u[i,j+1]", "u; u"},
    {"over (i by 2) u = u[i+1,j]", "u"},
    {"part = u[i-1,j]", "part; part"},
    {"w = w[i-1,j]", "w; swap"},
    {"w = w[i-1,j]; swap(w, v)", "w; w; swap"},
    {"h[n] = sum(u); until (h[n] > 3)", "h; h #2; until; stop"},
    {"field f = u[i+9,j], g = f; v = 1", "v"},
    {"field f = u[i+1,j] - u; p = f - f[i-1,j]", "f -1:64 0:40; p"},
    {"field f = u, g = f[i,j-1]; p = g[i+1,j+1] + f", "f 0:65 0:40; g 1:65 1:41; p"},
    {"field f = u; over (i = 3 to 5, j = 7) p = f[2*i,j]", "f 6:11 7:8; p"},
    {"field f = u; small = f[i,j]", "f 0:8 0:8; small"},
    {"field f = u; v[-1,j] = f[0,j]; p[n,n] = f[3,4]", "f 0:4 0:40; v; p"},
    {"field f = u; h = f[h,3]", "f -1:65 3:4; h"},
    {"field f = p; v = i > 0 ? f[i-1,j] : 0", "f 0:63 0:40; v"},
    /* What a field reads stands until its last reader. */
    {"field f = 2*u; u += f; v = f", "f 0:64 0:40; u; v"},
    {"field f = 2*u; u += f[i-1,j]; p = u", "f -1:63 0:40; u; swap; p"},
    {"field f = u[i-1,j]; u += f; v = f + u; p = u", "f 0:64 0:40; u; v; swap; p"},
    {"field f = u, g = f[i-1,j]; u = 0; v = g", "f -1:63 0:40; g 0:64 0:40; u; v; swap"},
    {"field f = u[i-1,j]; u += f; v = f + part", "f 0:64 0:40; u; swap; v"},
    {"field f = u[i-1,j]; v = f; u += 1", "f 0:64 0:40; v; u"},
};

START_TEST(statements_become_these_steps)
{
    make_objects();
    for (int n = 0; n < COUNT_OF(arrangements); n++)
        ck_assert_str_eq(outline(step_of(arrangements[n].text)), arrangements[n].steps);
}
END_TEST

START_TEST(a_later_call_widens_a_field_and_clearing_forgets_it)
{
    make_objects();
    kw_sequence *step = step_of("field f = u; p = f");
    ck_assert_str_eq(outline(step), "f 0:64 0:40; p");
    ASSERT_OK(kw_sequence_kernel(step, named_kernel("own", "s = 1")));
    ASSERT_OK(kw_sequence_formula(step, "v = f[i+1,j-1]"));
    ck_assert_str_eq(outline(step), "f 0:65 -1:40; p; own; v");
    ASSERT_OK(kw_sequence_clear(step));
    ASSERT_FAILS(kw_sequence_formula(step, "v = f"), KW_ERROR_EXPRESSION, "unknown name 'f'");
}
END_TEST

static const kw_array *twin_in(kw_sequence *sequence, int nth)
{
    source_of(sequence);
    for (int n = 0; n < sequence->executable.step_count; n++)
        if (sequence->executable.steps[n].kind == KWI_SWAP && !nth--)
            return sequence->executable.steps[n].other;
    ck_abort_msg("too few swaps");
}

START_TEST(twins_are_shared_and_swap_without_a_new_plan)
{
    make_objects();
    kw_sequence *step = step_of("u = u[i-1,j]; v = v[i-1,j]; w = w[i-1,j]");
    ck_assert_ptr_eq(twin_in(step, 0), twin_in(step, 1));
    ck_assert_ptr_eq(twin_in(step, 0), twin_in(step_of("v = v[i,j+1]"), 0));
    ck_assert_ptr_ne(twin_in(step, 0), twin_in(step, 2));
    ck_assert(!step->executable.current->has_host_steps);
    kw_sequence *both = step_of("{u, v} = {u[i-1,j], v[i-1,j]}");
    ck_assert_ptr_ne(twin_in(both, 0), twin_in(both, 1));
}
END_TEST

START_TEST(builders_say_what_the_text_does)
{
    make_objects();
    kw_array *v = kw_array_find(ctx, "v");
    kw_sequence *built = kw_sequence_new(ctx, "step");
    kw_kernel *odd_rows = kw_kernel_new(ctx, NULL), *block = kw_kernel_new(ctx, NULL);
    kw_kernel_range(odd_rows, 1, 1, 40);
    kw_kernel_stride(odd_rows, 1, 2);
    kw_sequence_halo(built, u, KW_PERIODIC, 1);
    const kw_expr f = kw_sequence_field(built, "f", kw_mul(2, u));
    kw_sequence_assign(built, u, kw_shift(f, 1, 0, 0), NULL);
    kw_sequence_assign(built, v, 3, odd_rows);
    kw_kernel_if(block, kw_gt(f, 0));
    kw_kernel_add(block, kw_assign(v, f));
    kw_kernel_end(block);
    kw_sequence_block(built, block);
    kw_sequence_bind(built, "other", v);
    kw_sequence_formula(built, "swap(u, other)");
    ASSERT_OK(kw_sequence_until(built, kw_lt(kw_maximum(u), 1)));
    kw_sequence *parsed = step_of("halo(u, periodic); field f = 2*u; u = f[i+1,j];"
                                  "over (j = 1 to 39 by 2) v = 3; if (f > 0) v = f;"
                                  "swap(u, v); until (maximum(u) < 1)");
    ck_assert_str_eq(source_of(built), source_of(parsed));

    kw_sequence *other = kw_sequence_new(ctx, NULL);
    ASSERT_OK(kw_sequence_assign(other, v, f, NULL));
    ASSERT_NULL(kw_sequence_source(other), "'f' is a field of another sequence");
    ASSERT_FAILS(kw_sequence_assign(other, f, f, block), KW_ERROR_ARGUMENT, "must be empty");
    ASSERT_OK(kw_sequence_kernel(built, block));
    ASSERT_NULL(kw_sequence_source(built), "append it with kw_sequence_block");
    ASSERT_FAILS(kw_sequence_bind(parsed, "2x", f), KW_ERROR_ARGUMENT, "cannot be bound");
    ASSERT_FAILS(kw_sequence_formula(kw_sequence_new(ctx, NULL), NULL), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(kw_evaluate(ctx, NULL), KW_ERROR_ARGUMENT, "NULL");
}
END_TEST

/* A @ marks where the caret goes. */
static const struct {
    const char *text, *words;
} mistakes[] = {
    {"u = 1; v = @alhpa", "unknown name 'alhpa'"},
    {"field flux = u; v = @flix", "did you mean 'flux'"},
    {"field f = u; f @= 1", "define the field again"},
    {"let m = sum(u); m @+= 1", "a variable needs a type"},
    {"field f@[i,j] = u", "takes no subscripts"},
    {"let @s = maximum(u)", "hide the context's scalar 's'"},
    {"field f = u, @v = f", "to assign that write v = ..."},
    {"int @n = 0", "hide the context's scalar 'n'"},
    {"field @f = cumsum(u, 0)", "assign it to an array"},
    {"field wet = u > 0; v = @~wet", "write !"},
    {"let middle = n - 7/2; h @= middle", "int(a)/b"},
    {"let dx = 1/n; u @= i*dx", "double(a)/b"},
    {"field x = i/n; u @= x[i+1,j]", "double(a)/b"},
    {"s @= sum(u*sum(u*sum(u*sum(u*sum(u)))))", "nest at most 4 deep"},
    {"until @s > 1", "as in until (t >= end)"},
    {"over @i = 1 u = 1", "parentheses are missing"},
    {"field f@;", "expected '='"},
    {"field @if = u", "reserved"},
    {"float @t[3];", "put 't' and its uses in { }"},
    {"{ let t = u; } v = @t", "unknown name 't'"},
    {"u = 1 @}", "no opening '{'"},
    {"u = 1@\nv = 2", "';' is missing"},
    {"swap(u, @u[i+1,j])", "takes a whole array"},
    {"field f = u; swap(@f, u)", "no field"},
    {"@swap(u, p)", "cannot swap"},
    {"@swap(part, p)", "is a view"},
    {"@until ({s, s})", "single value"},
    {"over (@x = 1) u = 1", "expected i, j or k"},
    {"over (i = 1@:5) u = 1", "i = 1 to 62"},
    {"over (i = 1@, 5) u = 1", "i = 1 to 62"},
    {"over (i = 1, @i = 2) u = 1", "has a range already"},
    {"over (@i = 5 to 2) u = 1", "ends before it begins"},
    {"over (i = 0 to @n) u = 1", "use if"},
    {"over (i = @0.5) u = 1", "whole numbers"},
    {"over (@i by 0) u = 1", "a stride is from 1"},
    {"over (@i = 0 to 1e30) u = 1", "limit"},
    {"@over (i = 1) field f = u", "before an assignment"},
    {"@over (i = 1);", "before an assignment"},
    {"halo(u, @wrap)", "constant, periodic, copy"},
    {"halo(u, constant@)", "needs its value"},
    {"@halo(p, periodic)", "has no halo"},
    {"@halo(u, k, copy)", "no halo along k"},
};

START_TEST(a_mistake_gets_a_caret_and_sticks)
{
    make_objects();
    for (int n = 0; n < COUNT_OF(mistakes); n++) {
        const char *marked = mistakes[n].text, *mark = strchr(marked, '@');
        char text[100], place[60];
        snprintf(text, sizeof text, "%.*s%s", (int)(mark - marked), marked, mark + 1);
        snprintf(place, sizeof place,
                 "sequence 'step': line 1, column %d: ", (int)(mark - marked) + 1);
        kw_sequence *step = step_of(text);
        kw_error_set(KW_OK, "");
        ck_assert_msg(kw_sequence_formula(step, "u = 1") && kw_sequence_run(step, 1) &&
                          strstr(kw_error(), place) && strstr(kw_error(), mistakes[n].words),
                      "%s: %s", marked, kw_error());
    }
}
END_TEST

static const struct {
    const char *text;
    kw_status status;
    const char *words;
} refusals[] = {
    {"field f = u[i+1,j]; v = f[i+1,j]", KW_ERROR_BOUNDS,
     "field 'f', line 1 (field f = u[i+1,j]): for the points at which later statements read it, it "
     "needs 'u' (64 x 40, halo 1) at 2 to 65 along i; widen the halo of 'u' to 2 along i"},
    {"field f = u, g = f[i-2,j]; v = g[i-1,j] + u[i,j+3]", KW_ERROR_BOUNDS, "of 'u' to 3"},
    {"field f = p; v = f[i-1,j+2]", KW_ERROR_BOUNDS, "of 'p' to 1 along i and 2 along j"},
    {"field f = u; v = f[i+3000000000,j]", KW_ERROR_BOUNDS, "far outside"},
    {"field x = i*s; s = sum(x)", KW_ERROR_SHAPE, "kernel 's'"},
    {"field f = u[i,j]*small; s = sum(f)", KW_ERROR_SHAPE, "kernel 's'"},
    {"field f = u*small; small = f", KW_ERROR_SHAPE,
     "'u' is 64 x 40, halo 1, but the other arrays give 8 x 8"},
    {"field f = 2*u; small = f", KW_ERROR_SHAPE, "'f' is 64 x 40, but the other arrays give 8 x 8"},
    {"field f = small*h; small = f", KW_ERROR_SHAPE, "do not match"},
    {"field x = i*s; h = x[h]", KW_ERROR_SHAPE, "assign it to an array"},
    {"field f = u; h = f", KW_ERROR_SHAPE, "kernel 'h'"},
    {"{ u = u[i-1,j]; }", KW_ERROR_HAZARD, "kernel 'u', line 1"},
    {"{ u -= mean(u); }", KW_ERROR_HAZARD, "as in let m = mean(u)"},
    {"h += sum(u)", KW_ERROR_HAZARD, "as in m[j] = sum(u)"},
    {"u[h,h] += 1", KW_ERROR_HAZARD, "atomic"},
    {"u = u[i-2,j]", KW_ERROR_BOUNDS, "'u'"},
    {"field f = u; atomic_add(f, 1)", KW_ERROR_EXPRESSION, "cannot be assigned"},
    {"until (u > 0)", KW_ERROR_EXPRESSION, "kernel 'until'"},
};

START_TEST(setup_names_the_statement_and_the_remedy)
{
    make_objects();
    for (int n = 0; n < COUNT_OF(refusals); n++) {
        kw_sequence *step = kw_sequence_new(ctx, NULL);
        ASSERT_OK(kw_sequence_formula(step, refusals[n].text));
        ck_assert_msg(kw_sequence_setup(step) == refusals[n].status &&
                          strstr(kw_error(), refusals[n].words),
                      "%s: %s", refusals[n].text, kw_error());
    }
}
END_TEST

START_TEST(too_many_statements_are_refused)
{
    make_objects();
    enum { STATEMENTS = 100000 };
    static char text[4 * STATEMENTS + 1];
    for (size_t n = 0; n < STATEMENTS; n++)
        memcpy(text + 4 * n, "n++;", 5);
    ASSERT_FAILS(kw_sequence_formula(kw_sequence_new(ctx, NULL), text), KW_ERROR_LIMIT,
                 "column 65538: a sequence has at most 16384 steps");
}
END_TEST

/* There are 2^40 paths through these fields, which the planner must not follow one by one. */
START_TEST(a_pipeline_can_end_in_a_long_chain)
{
    kw_array_new(ctx, "u", KW_F32, kw_halo(kw_2d(2048, 2048), 2));
    kw_array_new(ctx, "v", KW_F32, kw_2d(2048, 2048));
    kw_sequence *step = step_of("field f = exp(u[i+1,j])*sin(u[i,j+1])/cos(u);"
                                "field a0 = f[i-1,j] - f[i,j-1], b0 = f*f[i-1,j-1];");
    for (int n = 0; n < 40; n++) {
        char text[80];
        snprintf(text, sizeof text, "field a%d = a%d/b%d, b%d = b%d/a%d", n + 1, n, n, n + 1, n, n);
        kw_sequence_formula(step, text);
    }
    ASSERT_OK(kw_sequence_formula(step, "v = a40 + b40"));
    ck_assert_ptr_nonnull(strstr(kw_sequence_explain(step), "into a ring"));
    ck_assert_int_eq(kw_sequence_launches(step), 1);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("step plans");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "quick");
    tcase_add_test(plans, statements_become_these_steps);
    tcase_add_test(plans, a_later_call_widens_a_field_and_clearing_forgets_it);
    tcase_add_test(plans, twins_are_shared_and_swap_without_a_new_plan);
    tcase_add_test(plans, builders_say_what_the_text_does);
    tcase_add_test(plans, a_mistake_gets_a_caret_and_sticks);
    tcase_add_test(plans, setup_names_the_statement_and_the_remedy);
    tcase_add_test(plans, too_many_statements_are_refused);
    TCase *rings = target_case(suite, "rings");
    tcase_set_tags(rings, "quick native");
    tcase_add_test(rings, a_pipeline_can_end_in_a_long_chain);
    return suite;
}
