#!/usr/bin/env python3
"""Derives the constants and minimax fits of the math functions. Needs mpmath.

python3 math_fits.py > math_fits.cl
"""

from collections import namedtuple

from mpmath import mp, mpf

mp.prec = 320
POINTS, ROUNDS = 120, 40

Type = namedtuple("Type", "name bits exponent_bits suffix")
TYPES = Type("f32", 24, 8, "f"), Type("f64", 53, 11, "")

# `function` is fitted on [low, high]. An error of e in it is a relative error of e * weight(x) in
# the final result. There are `above` coefficients in the numerator and `below` in the denominator,
# whose constant term is 1. The numerator's constant term is `at_zero`, if that is given.
Fit = namedtuple("Fit", "function weight low high above below at_zero", defaults=(0, None))


def log_tail(z):
    return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(x):
    return mp.erfc(x) * mp.exp(x * x)


def fits(wide):
    """The intervals leave room for the rounding errors of argument reduction."""
    exp_end = mp.ln2 / 2 * 1.002
    log_end = (3 - mp.sqrt(8)) ** 2 * 1.0001
    trig_end = (mp.pi / 4 * 1.01) ** 2
    erf_floor = 1e-13 if wide else 1e-4  # so that erf still rounds to 1 at the interval's end
    return {
        "exp_tail": Fit(
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / abs(mp.expm1(r)),
            -exp_end,
            exp_end,
            10 if wide else 5,
        ),
        "log_tail": Fit(log_tail, lambda z: z / 2, 0, log_end, 7 if wide else 3),
        "pow_tail": Fit(
            lambda z: (log_tail(z) - mpf(2) / 3) / z,
            lambda z: z * z / 2,
            0,
            log_end,
            7 if wide else 3,
        ),
        "sin_tail": Fit(
            lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.sinc(mp.sqrt(z)),
            0,
            trig_end,
            6 if wide else 3,
        ),
        "cos_tail": Fit(
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)),
            0,
            trig_end,
            7 if wide else 4,
        ),
        "sinh_tail": Fit(
            lambda z: (mp.sinh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            lambda z: z,
            0,
            1,
            7 if wide else 3,
        ),
        "erf_exponent": Fit(
            lambda x: mp.log(mp.erfc(x)) / x,
            lambda x: x * max(mp.erfc(x), erf_floor) / mp.erf(x),
            0,
            6 if wide else 4,
            *((9, 7) if wide else (9, 0)),
        ),
        "erfc_scaled": Fit(
            scaled_erfc,
            lambda x: 1 / scaled_erfc(x),
            0,
            *((27.5, 10, 10) if wide else (10.25, 5, 5)),
            at_zero=1,
        ),
    }


def constants(kind):
    short = kind.bits - kind.exponent_bits  # its product with any exponent is exact
    half_pi = split(mp.pi / 2, kind.bits, kind.bits, kind.bits)
    return {
        **dict(zip(("ln2_high", "ln2_low"), split(mp.ln2, short, kind.bits))),
        **dict(zip(("log10_2_high", "log10_2_low"), split(mp.log10(2), short, kind.bits))),
        **dict(zip(("two_thirds_high", "two_thirds_low"), split(mpf(2) / 3, kind.bits, kind.bits))),
        **dict(zip(("half_pi_high", "half_pi_middle", "half_pi_low"), half_pi)),
    }


def split(value, *widths):
    """Positive parts of these many bits, whose sum is nearly the value."""
    parts = []
    for bits in widths:
        parts.append(mp.fadd(value - sum(parts), 0, prec=bits, rounding="d"))
    return parts


def evaluate(coefficients, x):
    return mp.polyval(coefficients[::-1], x)


def least_squares(rows, targets):
    columns = list(zip(*rows))
    normal = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
    return list(mp.lu_solve(normal, mp.matrix([mp.fdot(a, targets) for a in columns])))


def minimax(fit):
    """Lawson's iteration: least squares, with ever more emphasis where the error is largest."""
    middle, radius = mpf(fit.high + fit.low) / 2, mpf(fit.high - fit.low) / 2
    xs = [middle + radius * mp.cospi(mpf(2 * n + 1) / (2 * POINTS)) for n in range(POINTS)]
    samples = [(x, fit.function(x), fit.weight(x)) for x in xs]
    fixed = [] if fit.at_zero is None else [mpf(fit.at_zero)]
    free = fit.above - len(fixed)
    emphasis, below = [mpf(1)] * POINTS, [mpf(1)]
    for step in range(ROUNDS):
        rows, targets = [], []
        for (x, y, weight), stress in zip(samples, emphasis):
            scale = weight * mp.sqrt(stress) / evaluate(below, x)
            rows.append(
                [scale * x**n for n in range(len(fixed), fit.above)]
                + [-scale * y * x**n for n in range(1, fit.below + 1)]
            )
            targets.append(scale * (y - sum(fixed)))
        solution = least_squares(rows, targets)
        above, below = fixed + solution[:free], [mpf(1)] + solution[free:]
        errors = [abs(evaluate(above, x) / evaluate(below, x) - y) * w for x, y, w in samples]
        if step >= 3:  # once the denominator has settled
            worst = max(errors)
            emphasis = [stress * error / worst for stress, error in zip(emphasis, errors)]
    return above, below, max(errors)


def literal(value, kind):
    digits, exponent = float(mp.fadd(value, 0, prec=kind.bits)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{kind.suffix}"


def polynomial(name, coefficients, kind):
    """Horner's rule in x*x over pairs of terms, which halves the chain of dependent operations."""
    terms = [f"($T){literal(c, kind)}" for c in coefficients]
    pairs = [
        f"@mad(x, {terms[n + 1]}, {terms[n]})" if n + 1 < len(terms) else terms[n]
        for n in range(0, len(terms), 2)
    ]
    return [f"    $T {name} = {pairs[-1]};"] + [
        f"    {name} = @mad({name}, xx, {pair});" for pair in reversed(pairs[:-1])
    ]


def print_fit(name, fit, kind):
    above, below, error = minimax(fit)
    body = polynomial("p", above, kind) + (polynomial("q", below, kind) if fit.below else [])
    print(f"##\nBefore rounding, this adds a relative error of 2^{float(mp.log(error, 2)):.1f}.")
    print(f"## {name} {kind.name}\n$S $T @($T x)\n{{\n    const $T xx = x * x;")
    print(*body, f"    return {'p / q' if fit.below else 'p'};\n}}\n", sep="\n")


def print_two_over_pi(kind):
    """A word of zeros, then the bits after the point, as far as the largest argument needs."""
    count = (2 ** (kind.exponent_bits - 1) - kind.bits + 62) // 64 + 4
    with mp.workprec(64 * count + 64):
        words = [f"{int(mp.ldexp(2 / mp.pi, 64 * n)) % 2**64:#018x}UL," for n in range(count)]
    print(f"## two_over_pi_bits {kind.name}\nconstant ulong @[] = {{")
    for n in range(0, count, 4):
        print("   ", *words[n : n + 4])
    print("};\n")


def main():
    print("##\nMade by math_fits.py. Do not edit.\n")
    print(f"## quarter_pi_bits\n#define @ {int(mp.nint(mp.ldexp(mp.pi, 62))):#x}UL")
    for kind in TYPES:
        for name, value in constants(kind).items():
            print(f"## {name} {kind.name}\n#define @ {literal(value, kind)}")
        print_two_over_pi(kind)
        for name, fit in fits(kind.bits > 24).items():
            print_fit(name, fit, kind)


if __name__ == "__main__":
    main()
