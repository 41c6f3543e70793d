/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and two distributions drawn from it. */
#include "expr/random.h"

#include "context/context.h"
#include "expr/algebra.h"
#include "expr/value.h"

#include <math.h>

enum { ROUNDS = 10 };

static const int64_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
static const int64_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};

/* The counter has 64 bits for the point: i + j*J + k*K. With these factors no two points share a
 * value in a square 2^31 wide, or in a cube 2^21 wide. */
static const int64_t axis_factors[2] = {0x546126A144EF7FEB, 0x4DF1E7658C497C69};

/* Keeps a normal draw independent of the uniform one that has its seed and step. */
static const int64_t normal_stream = 0x6A09E667F3BCC908;

typedef struct block {
    kw_expr word[4];
} block;

static kw_expr low_word(kw_expr wide)
{
    return kw_convert(KW_U32, wide);
}

static kw_expr high_word(kw_expr wide)
{
    return kw_convert(KW_U32, kw_shr(wide, 32));
}

static block philox(block c, kw_expr key0, kw_expr key1)
{
    for (int round = 0; round < ROUNDS; round++) {
        const kw_expr first = kw_mul(kw_convert(KW_U64, c.word[0]), multipliers[0]);
        const kw_expr second = kw_mul(kw_convert(KW_U64, c.word[2]), multipliers[1]);
        c = (block){{kw_bit_xor(kw_bit_xor(high_word(second), c.word[1]), key0), low_word(second),
                     kw_bit_xor(kw_bit_xor(high_word(first), c.word[3]), key1), low_word(first)}};
        key0 = kw_add(key0, key_steps[0]);
        key1 = kw_add(key1, key_steps[1]);
    }
    return c;
}

static bool unpack_integers(kw_expr e, const char *what, kwi_matrix *m)
{
    if (!kwi_unpack(e, m))
        return false;
    if (kwi_has_floats(m))
        kwi_fail(KW_ERROR_EXPRESSION, "the %s of a random number must be of an integer type", what);
    return !kwi_has_floats(m);
}

kw_expr(kw_philox)(kw_expr counter, kw_expr key)
{
    kwi_matrix c, k;
    if (!unpack_integers(counter, "counter", &c) || !unpack_integers(key, "key", &k))
        return kwi_poison();
    if (kwi_entry_count(&c) != 4 || kwi_entry_count(&k) != 2)
        return kwi_mismatch("philox", "a counter of 4 words and a key of 2", &c, &k);
    const block start = {
        {low_word(c.at[0]), low_word(c.at[1]), low_word(c.at[2]), low_word(c.at[3])}};
    const block result = philox(start, low_word(k.at[0]), low_word(k.at[1]));
    return kw_vector(c.context, result.word, 4);
}

static bool check_draw(kw_type type, kw_expr seed, kw_expr step)
{
    kwi_matrix entries;
    if (!unpack_integers(seed, "seed", &entries) || !unpack_integers(step, "step", &entries))
        return false;
    if (!kwg_is_float(type))
        kwi_fail(KW_ERROR_ARGUMENT,
                 "a random number is KW_F32 or KW_F64; kw_philox gives integers");
    return kwg_is_float(type);
}

uint64_t kwi_draw_serial(const kw_context *context)
{
    return (uint64_t)context->pool.graph.era << 32 | (uint64_t)context->pool.graph.nodes.count;
}

/* Tells this draw from an equal one, so that a formula with both can be refused. */
static kw_expr number_draw(kwi_pool *pool, const kw_expr *word, const void *data)
{
    (void)data;
    const kwg_node fence = {
        .op = KWG_FENCE, .type = KW_U32, .bits = kwi_draw_serial(pool->context)};
    return kwi_make(pool, fence, word, 1);
}

int64_t kwi_point_number(const int64_t cell[3])
{
    return (int64_t)((uint64_t)cell[0] + (uint64_t)cell[1] * (uint64_t)axis_factors[0] +
                     (uint64_t)cell[2] * (uint64_t)axis_factors[1]);
}

/* Operators work entry by entry, so a vector of steps draws a vector. */
static block draw(kw_context *context, kw_expr seed, kw_expr step)
{
    kw_expr point = kwi_coordinate(context, 0, KWG_OPTIONAL);
    for (int axis = 1; axis < 3; axis++)
        point = kw_add(point,
                       kw_mul(kwi_coordinate(context, axis, KWG_OPTIONAL), axis_factors[axis - 1]));
    const kwg_node fence = {.op = KWG_FENCE, .type = KW_I64, .aux = KWI_POINT_NUMBER};
    if (!kwi_is_poison(point))
        point = kwi_make(&context->pool, fence, &point, 1);
    const kw_expr time = kw_convert(KW_U64, step), key = kw_convert(KW_U64, seed);
    const block counter = {{low_word(point), high_word(point), low_word(time), high_word(time)}};
    block bits = philox(counter, low_word(key), high_word(key));
    if (!kwi_is_poison(bits.word[0]))
        bits.word[0] = kwi_map(&context->pool, bits.word, 1, number_draw, NULL);
    return bits;
}

/* The top `bits` of a word. A signed integer converts in one instruction. */
static kw_expr top_bits(kw_type type, kw_expr word, int bits)
{
    return kw_convert(type, kw_convert(KW_I32, kw_shr(word, 32 - bits)));
}

/* A multiple of 2^-24 or 2^-53 in [0, 1). Every operation is exact. */
static kw_expr fraction(kw_type type, const kw_expr words[2])
{
    const kw_expr coarse = kw_mul(top_bits(type, words[0], 24), 0x1p-24);
    return type == KW_F32 ? coarse : kw_add(coarse, kw_mul(top_bits(type, words[1], 29), 0x1p-53));
}

kw_expr(kw_uniform)(kw_context *context, kw_type type, kw_expr seed, kw_expr step)
{
    if (!check_draw(type, seed, step))
        return kwi_poison();
    const block bits = draw(context, seed, step);
    return fraction(type, bits.word);
}

/* Box and Muller's transform. The logarithm's argument is in (0, 1], and has steps of 2^-48 near
 * zero for a float too, so that the tails reach 8 standard deviations. */
kw_expr(kw_normal)(kw_context *context, kw_type type, kw_expr seed, kw_expr step)
{
    if (!check_draw(type, seed, step))
        return kwi_poison();
    const block bits = draw(context, kw_bit_xor(kw_convert(KW_U64, seed), normal_stream), step);
    const kw_expr last_step = type == KW_F32
                                  ? kw_mul(kw_add(top_bits(type, bits.word[1], 24), 1), 0x1p-48)
                                  : kw_real(0x1p-53);
    const kw_expr positive = kw_add(fraction(type, bits.word), last_step);
    const kw_expr radius = kw_sqrt(kw_mul(-2, kw_log(positive)));
    return kw_mul(radius, kw_cos(kw_mul(2 * M_PI, fraction(type, &bits.word[2]))));
}
