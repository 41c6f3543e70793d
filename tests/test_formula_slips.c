/* Text from other languages: what would run with another meaning, its innocent look-alikes, and
 * the hints for the rest. Nothing here is built. */
#include "mistakes.h"

#include "support/arena.h"

static const mistake slips[] = {
    /* floor division */
    {"y = n @// 3", "floordiv(a, b), and for a comment /*"},
    {"y = n@//3; v = 1", "floordiv"},
    {"y = (n + 1) @// (2*m) % 4  # thirds", "floordiv"},
    {"y = n @// -3\r\n;", "floordiv"},
    {"y = n @// max(m, y[i-1]) + f.x", "floordiv"},
    {"y = min(n @// 2,\n 3)", "floordiv"},
    {"y = n @// 2 +\n 1", "floordiv"},
    {"y = n @// 2 // 3", "floordiv"},
    {"n @//= 2", "floordiv"},
    {"v = u[i@//2]", "floordiv"},
    {"if (n@//2 == 1) v = 1", "floordiv"},
    /* powers */
    {"v = (-1)@^n", "write **"},
    {"v = -1 @^ (i + n)", "write **"},
    {"v = 3@^n", "write **"},
    {"v = 2*16@^n", "write **"},
    {"v = 1 + (256) @^ n", "write **"},
    {"v = n@^(2)", "hexadecimal"},
    {"v = n @^ 10", "write **"},
    {"v = n@^12*y", "write **"},
    {"v = n@^-1", "write **"},
    {"v = n@^(-2)", "write **"},
    /* negation */
    {"v = @~(u > 0) ? 1 : 2", "write !"},
    {"v = @~((u > 0) & (u < 1) | (n == 2))", "bit_not"},
    {"v = @~isnan(u)", "write !"},
    {"v = @~(m > 0 && m < 9)", "write !"},
    {"let wet = u > 0; if (@~wet) v = 0", "write !"},
    {"int wet; wet = u > 0; v = @~wet", "write !"},
    /* continuation */
    {"y = n @&\n + 1", "drop the &"},
    {"y = n @& // more\r\n - 1", "a & (-b)"},
    {"y = n @& ! u\n + 1", "drop the &"},
    {"y = n\n @& + 1", "drop the &"},
    {"v = u @&\n & * 2", "drop the &"},
    {"v = u + @&\n 1", "continues"},
    /* quotients; m is a bound 7 */
    {"y @= 1/2", "floordiv(a, b), and for the real one double(a)/b"},
    {"y @= m/2*2", "int(a)/b"},
    {"let h = 7; y @= h/2*2", "int(a)/b"},
    {"let h = m/2; y @= i - h", "int(a)/b"},
    {"let h = i - m/2; y @= 2*h", "int(a)/b"},
    {"y @+= m/2", "int(a)/b"},
    {"v = i @== m/2", "int(a)/b"},
    {"v = abs(i - m/2) @< 2", "int(a)/b"},
    {"v = i/(8/2) @== 1", "int(a)/b"},
    {"v = i @% (m/2)", "int(a)/b"},
    {"v = u@[m/2*2]", "int(a)/b"},
    {"v = u@[i + m/2]", "int(a)/b"},
    {"v = n @>> m/2", "int(a)/b"},
    {"v = @(int)(m/2*2)", "int(a)/b"},
    {"float t@[m/2*2]", "int(a)/b"},
    {"v = sum(a = 0 to @m/2*2: u)", "int(a)/b"},
    {"int @h = m/2*2", "int(a)/b"},
    {"y @= 2*(u > 0 ? m/2 : 1)", "int(a)/b"},
    {"for (int q = 0; q @< m/2; q++) v += q", "int(a)/b"},
    /* truncated quotients in reals */
    {"v @= i/n", "write double(a)/b, and for the truncated one long(a/b)"},
    {"v @= 1/n", "double(a)/b"},
    {"v @= 1/(y + 1)", "double(a)/b"},
    {"v @= i/extent(u, 0)", "double(a)/b"},
    {"v @= 1 - 2*((2*i + 1)/(2*n))", "double(a)/b"},
    {"v = @sin((i - n/2)/n)", "double(a)/b"},
    {"v = i/n @< 0.5", "double(a)/b"},
    {"v @= u > 0 ? i/n : 0", "double(a)/b"},
    {"let dx = m/n; v @= i*dx - 1", "double(a)/b"},
    {"let x = i/n; v = u@*x**2", "double(a)/b"},
    {"float @x = i/n", "double(a)/b"},
    {"float twice(float a) { return 2*a; } v = @twice(i/n)", "double(a)/b"},
    {"v = 0.5@*(sum(u > 0)/m)", "double(a)/b"},
    /* literals that do not fit */
    {"const int t[] = {1, 300}; b @= t[1]", "300 does not fit u8"},
    {"b @= 300", "300 does not fit u8"},
    {"b @= -1", "-1 does not fit u8"},
    {"b @= 300l", "does not fit u8"},
    {"b @= u > 0 ? 256 : 0", "256 does not fit u8"},
    {"{b, y} @= {256, 256}", "does not fit u8"},
    {"y @= 0.5", "round it, or convert it with i32(...)"},
    {"y @= 2.5f", "does not fit i32"},
    {"y @= 3e9", "does not fit i32"},
    {"y @= NAN", "does not fit i32"},
    {"y @= 1/0", "used as an integer"},
    {"n @= 1e10", "does not fit i32"},
    {"v @= DBL_MAX", "does not fit f32"},
    {"@atomic_add(y, 0.5)", "does not fit i32"},
    {"v = (i + 7)@/0", "divided by zero"},
    {"v = 7 @% 0", "divided by zero"},
    {"v = @floordiv(n, m - 7)", "divided by zero"},
    /* draws */
    {"v = uniform(1, 0) - @uniform(1, 0)", "a step of its own"},
    {"v = normalf(n, y); u = @normal(n, y)", "name it with let"},
    {"v = uniform(1, n); if (u > 0) u = @uniform(1, n)", "same number"},
    {"f = @uniform(1, {0, 1, 0})", "same number"},
    {"f = uniform(1, {0, 1, 2}); v = @uniform(1, 2)", "same number"},
    {"for (int q = 0; q < 99; q++) v += @normal(1, 0)", "every trip"},
    {"for (int q = 0; q < 9; q++) { let s = 2*n; v += @normal(1, s); }", "every trip"},
    {"do v = @uniform(1, n); while (v > 0.5)", "every trip"},
    {"for (int p = 0; p < 3; p++) for (int q = 0; q < 3; q++) v += @normal(1, q)", "every trip"},
    {"for (int p = 0; p < 3; p++) for (int q = 0; q < 3; q++) v += @normal(1, p)", "every trip"},
    /* Fortran */
    {"v = u @.gt. 0", "write >"},
    {"v = (u > 0) @.AND. (u < 2)", "write &&"},
    {"v = u > 0@.or.u < 2", "write ||"},
    {"v = @.not. u", "write !"},
    {"if (u @/= 0) v = 1", "write !="},
    {"v = @1.0_dp*u", "kind suffix"},
    {"@! u is the speed\nv = u", "a comment starts with //"},
    {"v = u @! note", "a comment starts with //"},
    {"v = @nint(u)", "write round"},
    {"v = @merge(u, v, n > 0)", "condition first"},
    {"v = @sign(u, v)", "copysign"},
    {"@IF (u > 0) v = 1", "write 'if'"},
    {"if (u > 0) @then\n v = 1", "{ ... }"},
    {"@do q = 0, 3\n v += q\nend do", "for (int q"},
    {"@DO q = 0, 3", "for (int q"},
    {"@real(8) :: x", "write double"},
    {"@integer :: x", "float or int"},
    {"double precision @x", "write double"},
    {"f = (@/ 1, 2, 3 /)", "{a, b}"},
    /* MATLAB */
    {"v = u@.*u", "write *"},
    {"v = u@./n", "write /"},
    {"v = u@.^2", "write **"},
    {"v = u @~= 0", "write !="},
    {"v = u; @% note", "a comment starts with //"},
    {"v = u @% the speed", "a comment starts with //"},
    {"v = u + @...\n 1", "continues"},
    {"f = @[1, 2, 3]", "{a, b}"},
    {"f = f@'", "transpose(m)"},
    {"v = u[@end]", "extent(u, axis) - 1"},
    {"v = @derivative(u, 1)", "axes count from 0"},
    {"v = u; @end", "braces"},
    /* NumPy */
    {"v = @np.sqrt(u)", "write sqrt"},
    {"v = @np.where(u > 0, u, 0)", "write select"},
    {"v = @maximum(u, 0)", "max(a, b)"},
    {"v[1@:-1] = u[2:]", "no slices"},
    {"v[@:] = u", "no slices"},
    {"n = u@.sum()", "write sum(u)"},
    {"v = u@.shape[0]", "extent(u, axis)"},
    {"for @q in range(3): v += q", "for (int q"},
    {"if @u > 0: v = 1", "parentheses"},
    {"if (u > 0)@: v = 1", "braces"},
    /* C, C++ and OpenCL */
    {"v = @select(u, v, n > 0)", "condition ? a : b"},
    {"v = @std::sqrt(u)", "write sqrt"},
    {"v = @static_cast<float>(n)", "float(x)"},
    {"v = @1.0l*u", "long double"},
    {"v = 1e@\xE2\x88\x92"
     "3",
     "Unicode minus"},
    {"for (i @= 0; i < 5; i++) v[i] = u[i];", "a coordinate cannot be assigned"},
};

static const char *const innocent[] = {
    "y = n; // 3",
    "y = n /* 3 */",
    "y = n // 3 cells\n + 1 // 2nd order\n - m // unknown\n + 2 // 50%\n + y // u*\n",
    "v = u // u = 0 at the wall\n + 1 // ---\n + 2 // n: the count\n + 3 // 1) first\n + 4 //",
    "v = u // it's \xCF\x81 \"\n + 1 // +u\n + 2 // u, v\n + 3 // u?\n + 4 // 2D",
    "y = n + // 3\n 1",
    "y = n\n // 3\n",
    "if (n) // 3\n y = 1",
    "const int c[] = {1, // 0\n 2, // 1\n}",
    "y = (n ^ y) + (n ^ 1) + (1 ^ n) + (n ^ 61) + (12345 ^ n) + (n ^ 0x10) + (0x3 ^ n) + (n ^ m)",
    "y = (n >> 16 ^ n) + (n<<2^n) + (n*31 ^ y) + (n ^ 31*y) + (n ^ 3 << y) + (n ^ (2*y)); y ^= 2",
    "y = ~n + ~(n & 3) + ~-(u > 0) + bit_not(u > 0) + ~((u > 0) << 2)",
    "int bits = u > 0; bits |= 4; y = ~bits",
    "y = (n &\n y) + (n\n & ~y) + (n & -n) + (n &\n (-n)) + (n & !y) + (n &\n 3)",
    "v = m/2*u + (i - m/2)*0.5 + i*(1/3) + (u < 1/2) + (1/2 == 0.5) + i/(8/2)",
    "y = int(m)/2*2 + floordiv(m, 2) + int(m/2) + floor(m/2) + (i == 8/2) + (i < double(m)/2)",
    "y = 8/2; y = i + 8/2; v = u[8/2]; y = 2.0/3*n; int h = m/2; double d = i - m/2; y = d",
    "v = double(i)/n + long(i/n) + floordiv(i, n) + float(1/n) + i/n*n + i/n%2 + u[i/n] + y/n",
    "let q = i/n; int r = q; y = q; v = long(q) + r; n = sum(y)/2",
    "b = 255; b = uchar(300); b += 300; y = 1e3; y = int(0.5); y = -2147483648; v = 16777217",
    "v = select(u > 0, n > 1, n > 2) + select(n, u, v)",
    "v = u/0 + 1/0 + fmod(u, 0)",
    "let r = uniform(1, 0); v = r - r + uniform(1, 1) + uniform(2, 0) + normal(1, 0)",
    "v = uniform(1, 0) - uniform(1, 0)[i+1,j,k]",
    "int s; v = uniform(1, s); s++; u = uniform(1, s)",
    "if (u > 0) v = uniform(1, n); else if (u < 0) v = -uniform(1, n); else v = 2*uniform(1, n)",
    "if (u > 0) { v = uniform(1, n); return; } v = -uniform(1, n)",
    "v = u > 0 ? uniform(1, n) : -uniform(1, n)",
    "for (int q = 0; q < 9; q++) { let s = 9*n + q; v += normal(1, s); }",
    "for (int p = 0; p < 3; p++) for (int q = 0; q < 3; q++) v += normal(1, 3*p + q)",
    "for (int p = 0; p < 2; p++) { int s = 0; if (p) s = 1; v += normal(1, s); }",
    "do { v = uniform(1, y); y++; } while (v > 0.5)",
    "for (int q = 0; q < 3; q++) if (u[q] > 0) { v = uniform(1, n); break; }",
};

static void open_target(void)
{
    ctx = kw_open_target(KW_CPU);
    const kw_shape line = kw_halo(kw_1d(8), 1);
    kw_array_new(ctx, "u", KW_F32, line);
    kw_array_new(ctx, "v", KW_F32, line);
    kw_array_new(ctx, "f", KW_F32, kw_components(line, 3));
    kw_array_new(ctx, "y", KW_I32, line);
    kw_array_new(ctx, "b", KW_U8, line);
    kw_scalar_new(ctx, "n", KW_I32);
}

static void close_target(void)
{
    kw_close(ctx);
}

static kw_kernel *with_m(void)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "test");
    ASSERT_OK(kw_kernel_bind(kernel, "m", 7));
    return kernel;
}

START_TEST(a_slip_is_refused_with_what_to_write)
{
    check_mistake(with_m(), slips[_i]);
}
END_TEST

START_TEST(what_only_looks_like_a_slip_is_accepted)
{
    ASSERT_OK(kw_kernel_formula(with_m(), innocent[_i]));
}
END_TEST

START_TEST(a_constant_divisor_is_judged_by_the_domain)
{
    static const char *const fractions[] = {"v = i/8", "v = i/m", "v = 2*i/8 - 1", "v = u*(i/100)",
                                            "let x = (i + 1)/9; v = sqrt(1 - x*x)"};
    for (size_t n = 0; n < KWG_COUNT(fractions); n++) {
        kw_kernel *kernel = with_m();
        ASSERT_OK(kw_kernel_formula(kernel, fractions[n]));
        ck_assert_msg(!kw_kernel_source(kernel), "accepted: %s", fractions[n]);
        ASSERT_ERROR_HAS("double(a)/b, and for the truncated one long(a/b)");
    }
    kw_kernel *meant = formula_kernel("v = i/2 + u*(i/4) + u*long(i/8) + float(i/9); y = i/8");
    ck_assert_msg(kw_kernel_source(meant), "%s", kw_error());
}
END_TEST

START_TEST(equal_draws_are_found_across_formulas)
{
    kw_kernel *kernel = with_m();
    ASSERT_OK(kw_kernel_formula(kernel, "v = uniform(1, n)"));
    check_mistake(kernel, (mistake){"u = @uniform(1, n)", "same number"});
    kernel = with_m();
    ASSERT_OK(kw_kernel_bind(kernel, "r", kw_uniform(ctx, KW_F32, 1, 0)));
    ASSERT_OK(kw_kernel_formula(kernel, "v = r; u = r + uniform(1, 1)"));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("formula slips");
    TCase *text = plain_case(suite, "text");
    tcase_add_checked_fixture(text, open_target, close_target);
    tcase_add_loop_test(text, a_slip_is_refused_with_what_to_write, 0, KWG_COUNT(slips));
    tcase_add_loop_test(text, what_only_looks_like_a_slip_is_accepted, 0, KWG_COUNT(innocent));
    tcase_add_test(text, a_constant_divisor_is_judged_by_the_domain);
    tcase_add_test(text, equal_draws_are_found_across_formulas);
    return suite;
}
