##
Integer division, with x/0 and x%0 as 0, and a wrap where the quotient does not fit. Processors
divide integers one at a time, but doubles as vectors, and exactly for 32-bit operands.

## divisor signed
$S $T @($T b) { return ((b == 0) | (b == -1)) ? ($T)1 : b; }

## divisor
$S $T @($T b) { return b == 0 ? ($T)1 : b; }

## quotient 32 vector clang fp64
$S $T @($T a, $T b)
{
    return __builtin_convertvector(
        __builtin_convertvector(a, double$N) / __builtin_convertvector(b, double$N), $T);
}

## quotient 64 vector clang
$S $T @($T a, $T b)
{
    if (@any:i64(as_$U(a | b) >> 31 != 0))
        return a / b;
    return __builtin_convertvector(
        @quotient:i32(__builtin_convertvector(a, int$N), __builtin_convertvector(b, int$N)), $T);
}

## quotient
$S $T @($T a, $T b) { return a / b; }

## div signed
$S $T @($T a, $T b)
{
    const $T q = @quotient(a, @divisor(b));
    return b == 0 ? ($T)0 : b == -1 ? as_$T(-as_$U(a)) : q;
}

## div
$S $T @($T a, $T b)
{
    const $T q = @quotient(a, @divisor(b));
    return b == 0 ? ($T)0 : q;
}

## rem integer
$S $T @($T a, $T b) { return a - @quotient(a, @divisor(b)) * @divisor(b); }

## rem
#define @ @fmod

## mod unsigned
#define @ @rem

## mod signed
$S $T @($T a, $T b)
{
    const $T r = @rem(a, b);
    return r + (((r != 0) & ((r ^ b) < 0)) ? b : ($T)0);
}

## mod
$S $T @($T a, $T b)
{
    const $T r = @fmod(a, b);
    return ((r != 0) & ((r < 0) != (b < 0))) ? r + b : r;
}

## floordiv unsigned
#define @ @div

## floordiv signed
$S $T @($T a, $T b)
{
    const $T r = @rem(a, b);
    return @div(a, b) - (((r != 0) & ((r ^ b) < 0)) ? ($T)1 : ($T)0);
}

## floordiv
$S $T @($T a, $T b) { return @floor(a / b); }

##
PoCL's abs overflows for the lowest value, and the compiler takes its result to be positive.

## abs signed
$S $T @($T x) { return x < 0 ? as_$T(-as_$U(x)) : x; }

## abs
$S $T @($T x) { return x; }

##
These pass NaN on. The plain choice is one vector instruction, which passes on that of b, and a mask
of ones makes a NaN of its result.

## min vector clang
$S $T @($T a, $T b) { return as_$T(as_$I(a < b ? a : b) | (a != a)); }

## min
$S $T @($T a, $T b) { return ((a < b) | (a != a)) ? a : b; }

## max vector clang
$S $T @($T a, $T b) { return as_$T(as_$I(a > b ? a : b) | (a != a)); }

## max
$S $T @($T a, $T b) { return ((a > b) | (a != a)) ? a : b; }

## sign
$S $T @($T x) { return x > 0 ? ($T)1 : x < 0 ? ($T)-1 : x == 0 ? ($T)0 : x; }

##
a*b + c. On an x86 without the instruction, fma() is a slow call, so there `mad` rounds twice.
`cancel` is for sums that need the low half of the product, which it finds by Dekker's method.

## mad
#if defined __x86_64__ && !defined __FMA__ && !defined __FMA4__
$S $T @($T a, $T b, $T c) { return a * b + c; }
#else
#define @ fma
#endif

## cancel
#if defined __x86_64__ && !defined __FMA__ && !defined __FMA4__
$S $T @($T a, $T b, $T c)
{
    const $U upper = $[0xfffff000|0xfffffffff8000000];
    const $T a1 = as_$T(as_$U(a) & upper), a2 = a - a1, b1 = as_$T(as_$U(b) & upper), b2 = b - b1;
    const $T product = a * b;
    return (product + c) - (product - a1 * b1 - a1 * b2 - a2 * b1 - a2 * b2);
}
#else
#define @ fma
#endif

##
Without doubles, a sum is carried as a float and its rounding error, the float in the low half.

## pair_make
$S ulong$N @($T x) { return convert_ulong$N(as_uint$N(x)); }

## pair_half
$S float$N @($T pair) { return as_float$N(convert_uint$N(pair)); }

## pair_add
$S $T @($T a, $T b)
{
    const float$N x = @pair_half(a), y = @pair_half(b), sum = x + y, taken = sum - x;
    const float$N error = (x - (sum - taken)) + (y - taken) + (@pair_half(a >> 32) + @pair_half(b >> 32));
    const float$N high = isfinite(sum) ? sum + error : sum;
    const float$N low = isfinite(high) ? error - (high - sum) : (float$N)0;
    return @pair_make:f32(high) | @pair_make:f32(low) << 32;
}

## pair_round
$S float$N @($T pair) { return @pair_half(pair) + @pair_half(pair >> 32); }

