##
Exponentials. Each writes x as n*ln(2) + r, and finds e^r - 1 by a polynomial. None branches.

Adding `exp_shift` rounds a number to the integer n, and leaves n plus twice the exponent's bias in
the low bits of the sum, which is called `shifted` below.

## exp_shift
#define @ $[0x1.8001fcp23f|0x1.80000000007fep52]

##
Unlike clamp(), these pass NaN on.

## at_most
$S $T @($T x, $T limit) { return x > limit ? limit : x; }

## at_least
$S $T @($T x, $T limit) { return x < limit ? limit : x; }

## exp_clamp
$S $T @($T x) { return @at_most(@at_least(x, $[-105.0f|-746.0]), $[90.0f|711.0]); }

## exp_reduce
$S $T @($T x, $T *shifted)
{
    *shifted = @mad(x, ($T)M_LOG2E$[_F|], ($T)@exp_shift);
    const $T n = *shifted - @exp_shift;
    return @mad(n, ($T)-@ln2_low, @mad(n, ($T)-@ln2_high, x));
}

##
(1 + p) * 2^n. In two factors, so that the last product overflows or underflows as it should.

## exp_scale
$S $T @($T p, $T shifted)
{
    const $U both = as_$U(shifted), first = both >> 1;
    const $T factor = as_$T(first << $[23|52]);
    return @mad(p, factor, factor) * as_$T((both - first) << $[23|52]);
}

## expm1_reduced
$S $T @($T r) { return @mad(r * r, @exp_tail(r), r); }

## exp
$S $T @($T x)
{
    $T shifted;
    const $T r = @exp_reduce(@exp_clamp(x), &shifted);
    return @exp_scale(@expm1_reduced(r), shifted);
}

##
e^(x + low), where x is in exp_clamp's range and low is small.

## exp_of_sum
$S $T @($T x, $T low)
{
    $T shifted;
    const $T r = @exp_reduce(x, &shifted) + low;
    return @exp_scale(@expm1_reduced(r), shifted);
}

## exp2
$S $T @($T x)
{
    x = @at_most(@at_least(x, $[-152.0f|-1077.0]), $[129.0f|1025.0]);
    const $T shifted = x + @exp_shift;
    return @exp_scale(@expm1_reduced((x - (shifted - @exp_shift)) * M_LN2$[_F|]), shifted);
}

##
For |x| up to 40, beyond which either term of e^x - 1 hides the other.

## expm1_moderate
$S $T @($T x)
{
    $T shifted;
    const $T r = @exp_reduce(x, &shifted);
    const $T power = as_$T((as_$U(shifted) - $[127|1023]) << $[23|52]);
    return @mad(@expm1_reduced(r), power, power - 1);
}

## expm1
$S $T @($T x)
{
    x = @at_most(@at_least(x, -40), $[90.0f|711.0]);
    $T shifted;
    const $T p = @expm1_reduced(@exp_reduce(x, &shifted));
    return x > 40 ? @exp_scale(p, shifted) : x == 0 ? x : @expm1_moderate(x);
}

##
e^|x| / 2, which is finite for longer than e^|x|.

## half_exp
$S $T @($T x)
{
    $T shifted;
    const $T r = @exp_reduce(@at_most(fabs(x), $[90.0f|711.0]), &shifted);
    return @exp_scale(@expm1_reduced(r), shifted - 1);
}

## cosh
$S $T @($T x)
{
    const $T h = @half_exp(x);
    return h + 0.25$f / h;
}

## sinh
$S $T @($T x)
{
    const $T h = @half_exp(x), z = x * x;
    return z < 1 ? @mad(x * z, @sinh_tail(z), x) : @copysign(h - 0.25$f / h, x);
}

## tanh
$S $T @($T x)
{
    const $T t = @expm1_moderate(@at_most(fabs(x + x), 40));
    return @copysign(t / (t + 2), x);
}

##
erf(a) = 1 - e^(a * q(a)), where q is smooth from 0 to the point at which erf rounds to 1.

## erf
$S $T @($T x)
{
    const $T a = @at_most(fabs(x), $[4|6]);
    return @copysign(@expm1_moderate(a * @erf_exponent(a)), x);
}

## erfc
$S $T @($T x)
{
    const $T a = @at_most(fabs(x), $[10.25f|27.5]), square = -a * a;
    const $T tail = @exp_of_sum(square, @cancel(-a, a, -square)) * @erfc_scaled(a);
    return x < 0 ? 2 - tail : tail;
}

