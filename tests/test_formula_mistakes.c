/* What formulas refuse, where the caret goes, and their limits. Nothing here is built. */
#include "mistakes.h"

#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>

static const mistake mistakes[] = {
    /* numbers */
    {"v = @2u", "for a product write 2*u"},
    {"v = @2L", "for a product write 2*L"},
    {"v = @2d0", "for a product write 2*d0"},
    {"v = @0.5u", "for a product write 0.5*u"},
    {"v = @3velocity", "for a product write 3*velocity"},
    {"v = @2F", "a float is written 2.0f"},
    {"v = @2f", "for a product write 2*f"},
    {"v = @1.2.3", "not a number"},
    {"v = @1_000", "not a number"},
    {"v = @010", "octal"},
    {"v = @18446744073709551616", "out of the range of 64 bits"},
    {"v = @9223372036854775808l", "out of the range of a long"},
    {"v = @1e309", "out of the range of a double"},
    {"v = @1e-400", "out of the range of a double"},
    {"v = @1e39f", "out of the range of a float"},
    {"v = 0@,5*u", "decimal point"},
    {"v = (0@,5)*u", "decimal point"},
    {"let a = 0@,5;", "decimal point"},
    {"v = pow(u, 0@,5)", "decimal point"},
    {"v = max(u, 0@,5)", "decimal comma"},
    {"float t[2] = {0,5, 1@,5}", "decimal point"},
    /* operators */
    {"v = u@^2", "for a power write **"},
    {"v = u@^0.5", "for a power write **"},
    {"v = n@^v", "for a power write **"},
    {"v = n@^2 + 1", "in hexadecimal"},
    {"v = 10@^n", "for a power write **"},
    {"v = 0 < u @<= 1", "write a < b && b <= c"},
    {"v = u == v + 1 @== 1", "comparisons do not chain"},
    {"if (u @= 0) v = 1", "to compare write =="},
    {"v = u @= 0", "a statement of its own"},
    {"v = n@++", "++ and -- are statements"},
    {"v = 2 @u", "an operator is missing"},
    {"v = 2@(u + 1)", "an operator is missing"},
    {"v = u <@> 0", "write !="},
    {"if (u > 0 @and u < 1) v = 1", "write &&"},
    {"v = @not u", "write !"},
    {"v = 1 @if u else 0", "condition ? a : b"},
    {"v = u ? 1@;", "expected ':'"},
    {"v = u +@", "expected a value, but the formula ends"},
    {"v = (u@;", "expected ')'"},
    {"v = u@)", "expected ';'"},
    {"v = u @& 1", "integer"},
    {"v = @\"u\"", "only printf takes a string"},
    /* characters */
    {"v = u @\xE2\x88\x92 1", "Unicode minus; type - instead"},
    {"v = u @\xE2\x80\x93 1", "type - instead"},
    {"v = 2@\xC3\x97u", "type * instead"},
    {"v = u@\xC2\xB2", "type **2 instead"},
    {"v = @\xEF\xBC\x88u)", "type ( instead"},
    {"v = @\xCF\x81", "U+03C1"},
    {"v = @\xA0u", "byte 0xA0"},
    {"v = u @$", "unexpected character '$'"},
    {"v = u; @# halve", "a comment starts with //"},
    {"v = u @/* halve", "no closing */"},
    {"printf(@\"u\\\");", "no closing \""},
    {"printf(\"u@\\q\");", "unknown escape"},
    {"printf(@u);", "a format in double quotes"},
    /* names */
    {"v = @velocty", "did you mean 'velocity'?"},
    {"v = @veolcity", "did you mean 'velocity'?"},
    {"v = @U", "did you mean 'u'?"},
    {"v = @PI", "did you mean 'pi'?"},
    {"let flux = u; v = @flx", "did you mean 'flux'?"},
    {"v = @sqr(u)", "did you mean 'sqrt'?"},
    {"@barier()", "did you mean 'barrier'?"},
    {"v = @q", "no local, binding, array or scalar"},
    {"v = @frobnicate(u)", "unknown function 'frobnicate'"},
    {"v = @ln(u)", "logarithm is log"},
    {"v = @modf(u, 1)", "trunc"},
    {"v = @sqrt u", "write sqrt(...)"},
    {"@t = u", "write let t = ..."},
    {"@real t = u", "'real' is not a type"},
    {"@bool t = u", "a truth value is an int"},
    {"{ let t = u; } v = @t", "unknown name 't'"},
    {"for (int q = 0; q < 2; q++) v = q; v = @q", "unknown name 'q'"},
    {"for (int q = 0; q < 2; q += @s) { int s = 1; }", "unknown name 's'"},
    {"v = @twin", "several arrays or scalars"},
    {"v = @k", "it is a coordinate"},
    {"let @for = 1", "reserved word"},
    /* subscripts, components and calls */
    {"v = @u(i-1)", "as in u[i-1]"},
    {"v = u[j]@[i]", "C's u[j][i] is u[i,j]"},
    {"v = u@[]", "1 to 3 subscripts"},
    {"v = u@[i]", "subscript"},
    {"v = u@[i/2.0, j]", "subscript"},
    {"let w = {1, 2}; v = w@[n]", "declare const float w[]"},
    {"v = {1, 2}@[n]", "subscripts follow a name"},
    {"v = f@.q", "a component is .x"},
    {"v = f@.9999999999", "a component is .x"},
    {"v = f@.9", "9"},
    {"v = @{}", "at least one entry"},
    {"let a = @{{1, 2}, {3}}", "item 2 does not fit"},
    {"v = @sqrt(u, v)", "sqrt takes 1 argument, not 2"},
    {"v = @min(u)", "over all points, write minimum"},
    {"v = @extent(u, n)", "the axis must be a constant whole number"},
    {"v = @dot(f, {1, 2})", "not 9x1 and 2x1"},
    {"v = 1 + @atomic_add(u[0,0], 1)", "whole right side"},
    {"v = @atomic_add(u[0,0], 1) + 1", "whole right side"},
    {"v = @barrier()", "has no value"},
    /* declarations */
    {"let @t;", "needs a value"},
    {"let @t[3];", "needs a type"},
    {"@long double t;", "widest float is double"},
    {"@static int t;", "only a const"},
    {"const float t = u; t @= 1", "'t'"},
    {"let t = 0; t @+= u", "'t'"},
    {"float t@[n];", "constant whole number"},
    {"float t@[-1];", "out of range"},
    {"float t@[0];", "at least 1"},
    {"float t@[2][2];", "one axis"},
    {"float @t[];", "a length or its entries"},
    {"const float @t[2];", "needs its entries"},
    {"float @t[1] = {1, 2};", "room for 1"},
    {"float t[2] = @1;", "in braces"},
    {"float @t[] = {f};", "single values"},
    {"local float @t;", "needs its extents"},
    {"local float t@[4][4];", "one pair of brackets"},
    {"local float t[4] @= {1};", "starts as zeros"},
    {"local float t[4, 4] @halo(1, 1, 1);", "one for each axis"},
    {"local float t[4, 4] halo @1;", "in parentheses"},
    /* statements */
    {"@u + 1", "has no effect"},
    {"@v == u;", "has no effect"},
    {"u + 1 @= v", "assign"},
    {"if (u)@; v = 1", "whole body"},
    {"if @u > 0 { v = 1 }", "expected '('"},
    {"if (u) v = 1; u = 0; @else v = 2", "follows no if"},
    {"if (u) @{ v = 1;", "no closing '}'"},
    {"v = 1; @}", "not '}'"},
    {"do v = 1; @until (u)", "expected 'while'"},
    {"for (int q = 0; q < 2@) v = q", "expected ';'"},
    {"@break;", "loop"},
    {"return @u;", "takes no value"},
    {"@switch (n) { }", "write if"},
};

static void open_target(void)
{
    ctx = kw_open_target(KW_CPU);
    static const char *const names[] = {"u", "v", "velocity", "twin", "twin", "L", "d0", "k"};
    const kw_shape grid = kw_halo(kw_2d(8, 8), 1);
    for (size_t n = 0; n < KWG_COUNT(names); n++)
        kw_array_new(ctx, names[n], KW_F32, grid);
    kw_array_new(ctx, "f", KW_F32, kw_components(grid, 9));
    kw_scalar_new(ctx, "n", KW_I32);
}

static void close_target(void)
{
    kw_close(ctx);
}

static kw_status parse(const char *formula)
{
    return kw_kernel_formula(kw_kernel_new(ctx, "test"), formula);
}

START_TEST(a_mistake_has_its_column_and_its_hint)
{
    check_mistake(kw_kernel_new(ctx, "test"), mistakes[_i]);
}
END_TEST

START_TEST(the_ways_out_that_hints_name_are_accepted)
{
    ASSERT_OK(parse("v = uint(2) + 2U + 0xFu + 1.0f*f.0 + (n ^ 0x2) + max(u, 0, 5) + max(0,1)"));
    ASSERT_OK(parse("v = (0 < u) < 1; v = u[0,5] + {0,5}.y"));
    ASSERT_OK(parse("for (int k = 0; k < 2; k++) v += k"));
}
END_TEST

static void check_excerpt(const char *formula, const char *place, const char *excerpt)
{
    ASSERT_FAILS(parse(formula), KW_ERROR_EXPRESSION, place);
    ck_assert_str_eq(strchr(kw_error(), '\n') + 1, excerpt);
}

START_TEST(the_caret_stands_under_the_mistake)
{
    static const char plain[] = "    v = q\n        ^";
    check_excerpt("v = u;\nv = q\n", "line 2, column 5", plain);
    check_excerpt("v = u;\r\n/* a\r\nb */\r\nv = q\r\n", "line 4, column 5", plain);
    check_excerpt("v = u;\r\rv = q\rv = u", "line 3, column 5", plain);
    check_excerpt("\xEF\xBB\xBFv\xC2\xA0=\tq", "line 1, column 5", plain);
    check_excerpt("/*\xC3\xA9\xE9\x1B*/q = 1", "column 8",
                  "    /*\xC3\xA9?\?*/q = 1\n           ^");
    check_excerpt("/*\xE7\x86\xB1*/q = 1", "column 6", "    /*\xE7\x86\xB1*/q = 1\n          ^");
    check_excerpt("/*e\xCC\x81*/q = 1", "column 7", "    /*e\xCC\x81*/q = 1\n         ^");
    check_excerpt("v = u // copy\r\nu = 0", "line 1, column 6: a ';' is missing",
                  "    v = u // copy\n         ^");
}
END_TEST

/* start, then `count` times opening, then middle, then `count` times closing. */
static char *repeated(const char *start, const char *opening, const char *middle,
                      const char *closing, size_t count)
{
    char *text =
        malloc(strlen(start) + strlen(middle) + count * (strlen(opening) + strlen(closing)) + 1);
    char *end = stpcpy(text, start);
    for (size_t n = 0; n < count; n++)
        end = stpcpy(end, opening);
    end = stpcpy(end, middle);
    for (size_t n = 0; n < count; n++)
        end = stpcpy(end, closing);
    return text;
}

static kw_status parse_and_free(char *formula)
{
    const kw_status status = parse(formula);
    free(formula);
    return status;
}

START_TEST(a_long_line_is_cut_round_the_caret)
{
    ASSERT_FAILS(parse_and_free(repeated("v = ", "u + ", "q", " + u", 5000)), KW_ERROR_EXPRESSION,
                 "line 1, column 20005");
    const char *line = strchr(kw_error(), '\n') + 1, *caret_line = strchr(line, '\n') + 1;
    ck_assert_int_lt(caret_line - line, 120);
    ck_assert_int_eq(line[strlen(caret_line) - 1], 'q');
}
END_TEST

START_TEST(long_chains_need_no_stack)
{
    enum { LINKS = 50000 };
    ASSERT_OK(parse_and_free(repeated("v = ", "u + ", "u", "", LINKS)));
    ASSERT_OK(parse_and_free(repeated("v = ", "-(float)", "u", "", LINKS)));
    ASSERT_OK(parse_and_free(repeated("v = ", "u ** -", "u", "", LINKS)));
    ASSERT_OK(parse_and_free(repeated("v = ", "u ? v : ", "u", "", LINKS)));
    ASSERT_OK(parse_and_free(repeated("v = ", "u ? ", "u", " : v", LINKS)));
    ASSERT_OK(parse_and_free(repeated("", "if (u > v) v = u; else ", "v = 0", "", LINKS / 10)));
}
END_TEST

START_TEST(limits_are_refused_by_name)
{
    ASSERT_OK(parse_and_free(repeated("v = ", "abs(", "u", ")", 256)));
    ASSERT_FAILS(parse_and_free(repeated("v = ", "(", "u", ")", 257)), KW_ERROR_LIMIT, "256 deep");
    ASSERT_FAILS(parse_and_free(repeated("v = ", "{", "", "", 100000)), KW_ERROR_LIMIT, "256 deep");
    ASSERT_FAILS(parse_and_free(repeated("", "{", "", "", 100000)), KW_ERROR_LIMIT, "100");
    ASSERT_FAILS(parse_and_free(repeated("", "if (u) ", "v = 0", "", 100000)), KW_ERROR_LIMIT,
                 "100");
    ASSERT_FAILS(parse_and_free(repeated("", "do ", "", "", 100000)), KW_ERROR_LIMIT, "100");
    ASSERT_FAILS(parse_and_free(repeated("let a = {", "1, ", "1}", "", 256)), KW_ERROR_LIMIT,
                 "256 entries");
    ASSERT_OK(parse_and_free(repeated("const int a[] = {", "1, ", "1}", "", 1000)));
    ASSERT_OK(parse_and_free(repeated("let ", "a", " = 1", "", 255)));
    ASSERT_FAILS(parse_and_free(repeated("let ", "a", " = 1", "", 256)), KW_ERROR_LIMIT,
                 "255 characters");
    ASSERT_OK(parse_and_free(repeated("//", "--------", "      ", "", (2 << 20) - 1)));
    ASSERT_FAILS(parse_and_free(repeated(" ", "        ", "", "", 2 << 20)), KW_ERROR_LIMIT,
                 "16 MiB");
}
END_TEST

START_TEST(the_first_mistake_sticks_until_the_kernel_is_cleared)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "test");
    ASSERT_FAILS(kw_kernel_formula(kernel, "if (u) { v = q; }"), KW_ERROR_EXPRESSION, "'q'");
    ASSERT_FAILS(kw_kernel_formula(kernel, "v = 2u"), KW_ERROR_EXPRESSION, "'q'");
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_EXPRESSION, "column 14");
    ASSERT_OK(kw_kernel_clear(kernel));
    ASSERT_OK(kw_kernel_formula(kernel, "v = u"));
    ASSERT_OK(kw_kernel_setup(kernel));
    ASSERT_FAILS(kw_kernel_formula(kernel, NULL), KW_ERROR_ARGUMENT, "the formula is NULL");
}
END_TEST

START_TEST(setup_names_a_statement_by_its_text_and_line)
{
    kw_kernel *kernel = formula_kernel("v = 0;\n/* shift */\nu = u[i-1,j]; v = 1");
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_HAZARD, "u = u[i-1,j]");
    ASSERT_ERROR_HAS("line 3");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("formula mistakes");
    TCase *refusals = plain_case(suite, "refusals");
    tcase_add_checked_fixture(refusals, open_target, close_target);
    tcase_add_loop_test(refusals, a_mistake_has_its_column_and_its_hint, 0, KWG_COUNT(mistakes));
    tcase_add_test(refusals, the_ways_out_that_hints_name_are_accepted);
    tcase_add_test(refusals, the_caret_stands_under_the_mistake);
    tcase_add_test(refusals, a_long_line_is_cut_round_the_caret);
    tcase_add_test(refusals, long_chains_need_no_stack);
    tcase_add_test(refusals, limits_are_refused_by_name);
    tcase_add_test(refusals, the_first_mistake_sticks_until_the_kernel_is_cleared);
    tcase_add_test(refusals, setup_names_a_statement_by_its_text_and_line);
    return suite;
}
