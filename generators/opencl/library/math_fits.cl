##
Made by math_fits.py. Do not edit.

## quarter_pi_bits
#define @ 0xc90fdaa22168c235UL
## ln2_high f32
#define @ 0x1.62e4p-1f
## ln2_low f32
#define @ 0x1.7f7d1cp-20f
## log10_2_high f32
#define @ 0x1.344p-2f
## log10_2_low f32
#define @ 0x1.3509f6p-18f
## two_thirds_high f32
#define @ 0x1.555554p-1f
## two_thirds_low f32
#define @ 0x1.555554p-25f
## half_pi_high f32
#define @ 0x1.921fb4p+0f
## half_pi_middle f32
#define @ 0x1.4442dp-24f
## half_pi_low f32
#define @ 0x1.846988p-48f
## two_over_pi_bits f32
constant ulong @[] = {
    0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, 0xdb6295993c439041UL,
    0xfe5163abdebbc561UL, 0xb7246e3a424dd2e0UL,
};

##
Before rounding, this adds a relative error of 2^-26.2.
## exp_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.6bebd2p-10f;
    p = @mad(p, xx, @mad(x, ($T)0x1.122886p-7f, ($T)0x1.555676p-5f));
    p = @mad(p, xx, @mad(x, ($T)0x1.5554aep-3f, ($T)0x1.fffffep-2f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-30.2.
## log_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.31e352p-2f;
    p = @mad(p, xx, @mad(x, ($T)0x1.995eb6p-2f, ($T)0x1.55557ap-1f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-36.8.
## pow_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.df9d84p-3f;
    p = @mad(p, xx, @mad(x, ($T)0x1.245296p-2f, ($T)0x1.999ap-2f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-27.9.
## sin_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)-0x1.9920bep-13f;
    p = @mad(p, xx, @mad(x, ($T)0x1.1106d4p-7f, ($T)-0x1.555544p-3f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-33.7.
## cos_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = @mad(x, ($T)0x1.98f22p-16f, ($T)-0x1.6c0754p-10f);
    p = @mad(p, xx, @mad(x, ($T)0x1.55553ap-5f, ($T)-0x1p-1f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-25.2.
## sinh_tail f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.ab5862p-13f;
    p = @mad(p, xx, @mad(x, ($T)0x1.10f6ep-7f, ($T)0x1.55559ap-3f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-25.4.
## erf_exponent f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.796fa4p-18f;
    p = @mad(p, xx, @mad(x, ($T)-0x1.649a9ep-14f, ($T)0x1.100758p-11f));
    p = @mad(p, xx, @mad(x, ($T)-0x1.80ead2p-10f, ($T)-0x1.86b9f4p-16f));
    p = @mad(p, xx, @mad(x, ($T)0x1.3b3f86p-6f, ($T)-0x1.a50f24p-4f));
    p = @mad(p, xx, @mad(x, ($T)-0x1.45f2c4p-1f, ($T)-0x1.20dd76p+0f));
    return p;
}

##
Before rounding, this adds a relative error of 2^-27.3.
## erfc_scaled f32
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.0ba8bcp-5f;
    p = @mad(p, xx, @mad(x, ($T)0x1.d46baep-3f, ($T)0x1.76183ap-1f));
    p = @mad(p, xx, @mad(x, ($T)0x1.3cd3ccp+0f, ($T)0x1p+0f));
    $T q = @mad(x, ($T)0x1.da6862p-5f, ($T)0x1.9f276ap-2f);
    q = @mad(q, xx, @mad(x, ($T)0x1.52d5c2p+0f, ($T)0x1.333f82p+1f));
    q = @mad(q, xx, @mad(x, ($T)0x1.2ed8a4p+1f, ($T)0x1p+0f));
    return p / q;
}

## ln2_high f64
#define @ 0x1.62e42fefa38p-1
## ln2_low f64
#define @ 0x1.ef35793c7673p-45
## log10_2_high f64
#define @ 0x1.34413509f78p-2
## log10_2_low f64
#define @ 0x1.fef311f12b358p-46
## two_thirds_high f64
#define @ 0x1.5555555555555p-1
## two_thirds_low f64
#define @ 0x1.5555555555555p-55
## half_pi_high f64
#define @ 0x1.921fb54442d18p+0
## half_pi_middle f64
#define @ 0x1.1a62633145c06p-54
## half_pi_low f64
#define @ 0x1.c1cd129024e08p-107
## two_over_pi_bits f64
constant ulong @[] = {
    0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, 0xdb6295993c439041UL,
    0xfe5163abdebbc561UL, 0xb7246e3a424dd2e0UL, 0x06492eea09d1921cUL, 0xfe1deb1cb129a73eUL,
    0xe88235f52ebb4484UL, 0xe99c7026b45f7e41UL, 0x3991d639835339f4UL, 0x9c845f8bbdf9283bUL,
    0x1ff897ffde05980fUL, 0xef2f118b5a0a6d1fUL, 0x6d367ecf27cb09b7UL, 0x4f463f669e5fea2dUL,
    0x7527bac7ebe5f17bUL, 0x3d0739f78a5292eaUL, 0x6bfb5fb11f8d5d08UL, 0x56033046fc7b6babUL,
};

##
Before rounding, this adds a relative error of 2^-55.6.
## exp_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = @mad(x, ($T)0x1.ae6b6c0f8c8ffp-26, ($T)0x1.28a2977508c03p-22);
    p = @mad(p, xx, @mad(x, ($T)0x1.71de88ca6e11fp-19, ($T)0x1.a019a6bfbf233p-16));
    p = @mad(p, xx, @mad(x, ($T)0x1.a01a017482b73p-13, ($T)0x1.6c16c17f12951p-10));
    p = @mad(p, xx, @mad(x, ($T)0x1.11111111191d3p-7, ($T)0x1.55555555521f2p-5));
    p = @mad(p, xx, @mad(x, ($T)0x1.5555555555539p-3, ($T)0x1.0000000000005p-1));
    return p;
}

##
Before rounding, this adds a relative error of 2^-59.5.
## log_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.2f06397def667p-3;
    p = @mad(p, xx, @mad(x, ($T)0x1.39a1a66da4ffcp-3, ($T)0x1.74663fa80ba0bp-3));
    p = @mad(p, xx, @mad(x, ($T)0x1.c71c5205e7897p-3, ($T)0x1.24924941f529cp-2));
    p = @mad(p, xx, @mad(x, ($T)0x1.999999997fd73p-2, ($T)0x1.5555555555592p-1));
    return p;
}

##
Before rounding, this adds a relative error of 2^-66.3.
## pow_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.0e4306d6ee68fp-3;
    p = @mad(p, xx, @mad(x, ($T)0x1.0f7fe01f74de8p-3, ($T)0x1.3b1eec70ae679p-3));
    p = @mad(p, xx, @mad(x, ($T)0x1.745ce9e12fe29p-3, ($T)0x1.c71c722d6cb8p-3));
    p = @mad(p, xx, @mad(x, ($T)0x1.2492492457d12p-2, ($T)0x1.9999999999b3p-2));
    return p;
}

##
Before rounding, this adds a relative error of 2^-57.7.
## sin_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = @mad(x, ($T)0x1.5d7d6a298b33fp-33, ($T)-0x1.ae5e1c4d79b6p-26);
    p = @mad(p, xx, @mad(x, ($T)0x1.71de351a07e66p-19, ($T)-0x1.a01a019ba6764p-13));
    p = @mad(p, xx, @mad(x, ($T)0x1.111111110f529p-7, ($T)-0x1.5555555555547p-3));
    return p;
}

##
Before rounding, this adds a relative error of 2^-64.2.
## cos_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)-0x1.8f5fd796ff6d4p-37;
    p = @mad(p, xx, @mad(x, ($T)0x1.1ee941605177p-29, ($T)-0x1.27e4f6e6f53dep-22));
    p = @mad(p, xx, @mad(x, ($T)0x1.a01a019ac39f9p-16, ($T)-0x1.6c16c16c1368p-10));
    p = @mad(p, xx, @mad(x, ($T)0x1.5555555555535p-5, ($T)-0x1p-1));
    return p;
}

##
Before rounding, this adds a relative error of 2^-63.2.
## sinh_tail f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)0x1.b4cf7a45bc604p-41;
    p = @mad(p, xx, @mad(x, ($T)0x1.611a3a1a7691fp-33, ($T)0x1.ae6467669b3b8p-26));
    p = @mad(p, xx, @mad(x, ($T)0x1.71de3a45f70aap-19, ($T)0x1.a01a01a0291fep-13));
    p = @mad(p, xx, @mad(x, ($T)0x1.11111111110a1p-7, ($T)0x1.5555555555556p-3));
    return p;
}

##
Before rounding, this adds a relative error of 2^-59.0.
## erf_exponent f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = ($T)-0x1.f029dcb74bcd6p-14;
    p = @mad(p, xx, @mad(x, ($T)-0x1.b971ae3179a1ep-9, ($T)-0x1.1e7968849137dp-5));
    p = @mad(p, xx, @mad(x, ($T)-0x1.99592250b604ap-3, ($T)-0x1.70d78e2697c5cp-1));
    p = @mad(p, xx, @mad(x, ($T)-0x1.b6e2835804ef7p+0, ($T)-0x1.55c33dfe67ebcp+1));
    p = @mad(p, xx, @mad(x, ($T)-0x1.42f8fb7da16c9p+1, ($T)-0x1.20dd750429b6dp+0));
    $T q = @mad(x, ($T)0x1.f04072366cdf2p-14, ($T)0x1.b91fc768718ccp-9);
    q = @mad(q, xx, @mad(x, ($T)0x1.19e51fde2164bp-5, ($T)0x1.82924c01c7446p-3));
    q = @mad(q, xx, @mad(x, ($T)0x1.43e2bdddb0969p-1, ($T)0x1.54f4f4585c20cp+0));
    q = @mad(q, xx, @mad(x, ($T)0x1.ac057f408efcdp+0, ($T)0x1p+0));
    return p / q;
}

##
Before rounding, this adds a relative error of 2^-54.1.
## erfc_scaled f64
$S $T @($T x)
{
    const $T xx = x * x;
    $T p = @mad(x, ($T)0x1.06b175eb128bep-14, ($T)0x1.38346dc717cd2p-10);
    p = @mad(p, xx, @mad(x, ($T)0x1.6b5703063850fp-7, ($T)0x1.0bd4e6011aaeep-4));
    p = @mad(p, xx, @mad(x, ($T)0x1.1189d6a7d1ce2p-2, ($T)0x1.900707fae02b5p-1));
    p = @mad(p, xx, @mad(x, ($T)0x1.a2e26546b247ep+0, ($T)0x1.3018c807c0a1ep+1));
    p = @mad(p, xx, @mad(x, ($T)0x1.188222ed05699p+1, ($T)0x1p+0));
    $T q = ($T)0x1.d19c90c0f6076p-14;
    q = @mad(q, xx, @mad(x, ($T)0x1.14af2e4a2d4e7p-9, ($T)0x1.42e936b80cc01p-6));
    q = @mad(q, xx, @mad(x, ($T)0x1.df0adaf97fd9p-4, ($T)0x1.eed707c79f4a2p-2));
    q = @mad(q, xx, @mad(x, ($T)0x1.711472578e68ap+0, ($T)0x1.9049ef22574d9p+1));
    q = @mad(q, xx, @mad(x, ($T)0x1.3645c777fa31fp+2, ($T)0x1.47cbada872cadp+2));
    q = @mad(q, xx, @mad(x, ($T)0x1.a8f0dd6f1a43bp+1, ($T)0x1p+0));
    return p / q;
}

