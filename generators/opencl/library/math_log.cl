##
Logarithms and powers.

log_reduce writes x as 2^e * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). Where log(x) is not
finite, e is that value and f is finite, so callers need no special cases of their own.

## log_reduce
$S $T @($T x, $T *e)
{
    const $U sqrt_half = $[0x3f3504f3|0x3fe6a09e667f3bcd], smallest = as_$U(($T)$[FLT|DBL]_MIN);
    const $T shift = $[0x1p23f|0x1p52];
    $T bias = shift + $[127|1023];
    if (@rarely(as_$I(as_$U(x) + smallest) < as_$I(smallest + smallest))) {
        const $I denormal = x < $[FLT|DBL]_MIN;
        bias = denormal ? bias + $[23|52] : bias;
        bias = x > 0 ? (x < INFINITY ? bias : -x) : x == 0 ? ($T)INFINITY : ($T)NAN;
        x = denormal ? x * shift : x;
    }
    const $U bits = as_$U(x) + (as_$U(($T)1) - sqrt_half);
    *e = as_$T(bits >> $[23|52] | as_$U(shift)) - bias;
    return as_$T((bits & (smallest - 1)) + sqrt_half) - 1;
}

##
log(1 + f) - f, from the series of 2 atanh(s).

## log_excess
$S $T @($T f)
{
    const $T s = f / (f + 2), z = s * s;
    return s * @mad(z, @log_tail(z), -f);
}

## log
$S $T @($T x)
{
    $T e;
    const $T f = @log_reduce(x, &e);
    return @mad(e, ($T)@ln2_high, @mad(e, ($T)@ln2_low, @log_excess(f)) + f);
}

## log2
$S $T @($T x)
{
    $T e;
    const $T f = @log_reduce(x, &e);
    return @mad(f, ($T)M_LOG2E$[_F|], @log_excess(f) * M_LOG2E$[_F|]) + e;
}

## log10
$S $T @($T x)
{
    $T e;
    const $T f = @log_reduce(x, &e);
    const $T small = @mad(e, ($T)@log10_2_low, @log_excess(f) * M_LOG10E$[_F|]);
    return @mad(e, ($T)@log10_2_high, @mad(f, ($T)M_LOG10E$[_F|], small));
}

## log1p
$S $T @($T x)
{
    const $T sum = x + 1, lost = (x - (sum - 1)) / sum;
    return x == 0 ? x : @log(sum) + (lost == lost ? lost : ($T)0);
}

##
log(x) as the result plus *low, with about 10 more bits than the type has: pow magnifies its error
by as much as the largest exponent.

## log_extended
$S $T @($T x, $T *low)
{
    $T e;
    const $T f = @log_reduce(x, &e), inverse = 1 / (f + 2);
    const $T s = f * inverse, s_low = @cancel(-s, f, @mad(($T)-2, s, f)) * inverse;
    const $T z = s * s, z_low = @cancel(s, s, -z);
    const $T cube = s * z, cube_low = @mad(s, z_low, @cancel(s, z, -cube));
    const $T q = @pow_tail(z), w = @mad(z, q, ($T)@two_thirds_high);
    const $T w_low = @cancel(z, q, @two_thirds_high - w) + @two_thirds_low;
    const $T head = @mad(e, ($T)@ln2_high, s + s), sum = @mad(cube, w, head);
    const $T lost = (@mad(e, ($T)@ln2_high, -head) + (s + s)) + @cancel(cube, w, head - sum);
    const $T slope = @mad(@mad(z, z, z), ($T)2, ($T)2);
    *low = @mad(s_low, slope, @mad(cube, w_low, @mad(cube_low, w, e * @ln2_low))) + lost;
    return sum;
}

##
pow(x, y) from pow(|x|, y), which is NaN where y * log|x| is zero times infinity.

## pow_special
$S $T @($T x, $T y, $T r)
{
    const $I whole = trunc(y) == y, odd = whole & (trunc(y * 0.5$f) != y * 0.5$f);
    r = (y == 0) | (x == 1) | ((x == -1) & whole) ? ($T)1 : r;
    r = (x < 0) & (x > -INFINITY) & !whole ? ($T)NAN : r;
    return odd ? @copysign(r, x) : r;
}

## pow
$S $T @($T x, $T y)
{
    $T low;
    const $T high = @log_extended(fabs(x), &low), product = y * high;
    const $T clamped = @exp_clamp(product);
    low = clamped == product ? @mad(y, low, @cancel(y, high, -product)) : ($T)0;
    const $T r = @exp_of_sum(clamped, low);
    return @rarely(!((x > 0) & (product == product))) ? @pow_special(x, y, r) : r;
}

