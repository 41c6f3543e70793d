##
Sine, cosine and tangent. x is n*pi/2 + r, and the low two bits of n are its quadrant.

The high word of a pair of words shifted left. Two shifts would become an operation that Oclgrind
lacks.

## shift_pair
$S ulong @(ulong high, ulong low, int n) { return high << n | mul_hi(low, 1UL << n); }

##
Payne and Hanek's reduction, for any size: of the bits of 2/pi, only 192 affect the last two bits of
n and the fraction that is left.

## trig_reduce_exactly
$C $t @($t x, $U *quadrant)
{
    const $U bits = as_$U(fabs(x)), one = as_$U($[FLT|DBL]_MIN);
    const ulong mantissa = (bits & (one - 1)) | one;
    const int start = (int)(bits >> $[23|52]) - $[150|1075] + 62;
    constant ulong *word = @two_over_pi_bits + start / 64;
    ulong window[3];
    for (int n = 0; n < 3; n++)
        window[n] = @shift_pair(word[n], word[n + 1], start % 64);
    const ulong middle = mantissa * window[1], low = middle + mul_hi(mantissa, window[2]);
    const ulong high = mantissa * window[0] + mul_hi(mantissa, window[1]) + (low < middle);
    const ulong past_half = -(high >> 61 & 1);
    const ulong fraction = @shift_pair(high, low, 2) ^ past_half;
    const int zeros = clz(fraction);
    const ulong top = @shift_pair(fraction, low << 2 ^ past_half, zeros);
    const $t r = ($t)mul_hi(top, @quarter_pi_bits) * as_$t(($U)($[127|1023] - 63 - zeros) * one);
    *quadrant = ((high >> 62) - past_half) * (x < 0 ? -1 : 1);
    return !isfinite(x) ? NAN : (x < 0) != (past_half != 0) ? -r : r;
}

## trig_limit
#define @ $[0x1p17f|0x1p36]

## trig_lanes
typedef union { struct { $T x, r; $U quadrant; } all; struct { $t x[$L], r[$L]; $[uint|ulong] quadrant[$L]; } each; } @;

## trig_reduce_large
$C void @(@trig_lanes *lanes)
{
    for (int n = 0; n < $L; n++)
        if (fabs(lanes->each.x[n]) > @trig_limit/1)
            lanes->each.r[n] = @trig_reduce_exactly/1(lanes->each.x[n], lanes->each.quadrant + n);
}

## trig_reduce
$S $T @($T x, $U *quadrant)
{
    const $T shift = $[0x1.8p23f|0x1.8p52];
    const $T shifted = @mad(x, ($T)M_2_PI$[_F|], shift), n = shifted - shift;
    $T r = @cancel(n, ($T)-@half_pi_high, x);
    r = @mad(n, ($T)-@half_pi_low, @cancel(n, ($T)-@half_pi_middle, r));
    *quadrant = as_$U(shifted);
    if (@rarely(fabs(x) > @trig_limit/1)) {
        @trig_lanes lanes = {{x, r, *quadrant}};
        @trig_reduce_large(&lanes);
        r = lanes.all.r;
        *quadrant = lanes.all.quadrant;
    }
    return r;
}

##
Adding zero to the inner product keeps the sign of sin(-0).

## sin_reduced
$S $T @($T r) { return @mad(r, @mad(r * r, @sin_tail(r * r), ($T)0), r); }

## cos_reduced
$S $T @($T r) { return @mad(r * r, @cos_tail(r * r), ($T)1); }

##
The quadrant's two bits become a sign and the top bit of an exponent: 0, 2, -0 or -2.

## quadrant_as_real
$S $T @($U quadrant) { return as_$T(quadrant << $[30|62]); }

## sin_in_quadrant
$S $T @($T r, $U quadrant)
{
    const $T turn = @quadrant_as_real(quadrant);
    const $T y = turn == 0 ? @sin_reduced(r) : @cos_reduced(r);
    return as_$T(as_$U(y) ^ (as_$U(turn) & as_$U(($T)-0.0$f)));
}

## sin
$S $T @($T x)
{
    $U quadrant;
    const $T r = @trig_reduce(x, &quadrant);
    return @sin_in_quadrant(r, quadrant);
}

## cos
$S $T @($T x)
{
    $U quadrant;
    const $T r = @trig_reduce(x, &quadrant);
    return @sin_in_quadrant(r, quadrant + 1);
}

## tan
$S $T @($T x)
{
    $U quadrant;
    const $T r = @trig_reduce(x, &quadrant), s = @sin_reduced(r), c = @cos_reduced(r);
    const $I odd = @quadrant_as_real(quadrant) != 0;
    return (odd ? -c : s) / (odd ? s : c);
}

