#include "ir/type.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name, *opencl;
    int size;
} types[] = {
    [KW_I8] = {"i8", "char", 1},     [KW_I16] = {"i16", "short", 2},
    [KW_I32] = {"i32", "int", 4},    [KW_I64] = {"i64", "long", 8},
    [KW_U8] = {"u8", "uchar", 1},    [KW_U16] = {"u16", "ushort", 2},
    [KW_U32] = {"u32", "uint", 4},   [KW_U64] = {"u64", "ulong", 8},
    [KW_F32] = {"f32", "float", 4},  [KW_F64] = {"f64", "double", 8},
    [KW_F16] = {"f16", "ushort", 2}, [KWG_BOOL] = {"bool", "int", 4},
};

typedef union element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} element;

bool kwg_type_is_valid(kw_type type)
{
    return (unsigned)type < KWG_TYPE_COUNT;
}

kw_type kwg_value_type(kw_type cell)
{
    return cell == KW_F16 ? KW_F32 : cell;
}

const char *kwg_type_fault(kw_type type)
{
    if (type == KW_NO_TYPE)
        return "is KW_NO_TYPE, the type of a NULL array or scalar";
    return type == KW_F16 ? "is KW_F16, a kw_type for arrays only; use KW_F32" : "is not a kw_type";
}

bool kwg_is_float(kw_type type)
{
    return type == KW_F32 || type == KW_F64;
}

bool kwg_is_signed(kw_type type)
{
    return type <= KW_I64;
}

int kwg_type_size(kw_type type)
{
    return types[type].size;
}

const char *kwg_type_name(kw_type type)
{
    return types[type].name;
}

const char *kwg_opencl_type(kw_type type)
{
    return types[type].opencl;
}

kw_type kwg_integer_type(int size, bool is_signed)
{
    kw_type type = is_signed ? KW_I8 : KW_U8;
    while (types[type].size < size)
        type++;
    return type;
}

kw_type kwg_promote(kw_type type)
{
    return types[type].size < 4 ? KW_I32 : type;
}

kw_type kwg_common_type(kw_type a, kw_type b)
{
    a = kwg_promote(a);
    b = kwg_promote(b);
    if (kwg_is_float(a) || kwg_is_float(b))
        return a == KW_F64 || b == KW_F64 ? KW_F64 : KW_F32;
    if (types[a].size != types[b].size)
        return types[a].size > types[b].size ? a : b;
    return kwg_is_signed(a) ? b : a;
}

uint64_t kwg_real_bits(double value)
{
    return (element){.f64 = value}.u64;
}

double kwg_bits_real(uint64_t bits)
{
    return (element){.u64 = bits}.f64;
}

static uint64_t wrap(uint64_t bits, kw_type type)
{
    const uint64_t sign = UINT64_C(1) << (8 * types[type].size - 1);
    bits &= sign | (sign - 1);
    return kwg_is_signed(type) ? (bits ^ sign) - sign : bits;
}

static uint64_t saturate(double value, kw_type type)
{
    const int digits = 8 * types[type].size - kwg_is_signed(type);
    const uint64_t highest = UINT64_MAX >> (64 - digits);
    const double limit = ldexp(1, digits);
    if (isnan(value))
        return 0;
    if (value >= limit)
        return highest;
    if (!kwg_is_signed(type))
        return value <= 0 ? 0 : (uint64_t)value;
    return value <= -limit ? ~highest : (uint64_t)(int64_t)value;
}

enum {
    HALF_FRACTION = 10,
    HALF_BIAS = 15,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000
};

/* A fraction that rounds up to 2 carries into the exponent, and from the last one to infinity. */
static uint64_t to_half(double value)
{
    const uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    if (!(fabs(value) < ldexp(2, HALF_BIAS)))
        return sign | (isnan(value) ? HALF_NAN : HALF_INFINITY);
    const int exponent = ilogb(fmax(fabs(value), ldexp(2, -HALF_BIAS)));
    return sign | (((uint64_t)(exponent + HALF_BIAS - 1) << HALF_FRACTION) +
                   (uint64_t)rint(ldexp(fabs(value), HALF_FRACTION - exponent)));
}

static double from_half(uint64_t bits)
{
    const int size = (int)(bits % HALF_SIGN), one = 1 << HALF_FRACTION;
    const int exponent = size < one ? 1 : size / one;
    const double value = size > HALF_INFINITY    ? (double)NAN
                         : size == HALF_INFINITY ? HUGE_VAL
                                                 : ldexp(size - (exponent - 1) * one,
                                                         exponent - HALF_BIAS - HALF_FRACTION);
    return bits & HALF_SIGN ? -value : value;
}

uint64_t kwg_convert_constant(uint64_t bits, kw_type from, kw_type to)
{
    if (from == KW_F16)
        return kwg_convert_constant(kwg_real_bits(from_half(bits)), KW_F64, to);
    if (to == KW_F16)
        return to_half(kwg_bits_real(kwg_convert_constant(bits, from, KW_F32)));
    if (!kwg_is_float(to))
        return kwg_is_float(from) ? saturate(kwg_bits_real(bits), to) : wrap(bits, to);
    if (kwg_is_float(from))
        return to == KW_F32 ? kwg_real_bits((double)(float)kwg_bits_real(bits)) : bits;
    if (to == KW_F32)
        return kwg_real_bits((double)(kwg_is_signed(from) ? (float)(int64_t)bits : (float)bits));
    return kwg_real_bits(kwg_is_signed(from) ? (double)(int64_t)bits : (double)bits);
}

uint64_t kwg_load_constant(const void *from, kw_type type)
{
    element value = {.u64 = 0};
    const int size = types[type].size;
    memcpy(&value, from, (size_t)size);
    if (kwg_is_float(type))
        return type == KW_F32 ? kwg_real_bits((double)value.f32) : value.u64;
    return wrap(size == 1   ? value.u8
                : size == 2 ? value.u16
                : size == 4 ? value.u32
                            : value.u64,
                type);
}

void kwg_store_constant(void *to, kw_type type, uint64_t bits)
{
    element value = {.u64 = bits};
    const int size = types[type].size;
    if (type == KW_F32)
        value.f32 = (float)kwg_bits_real(bits);
    else if (size == 1)
        value.u8 = (uint8_t)bits;
    else if (size == 2)
        value.u16 = (uint16_t)bits;
    else if (size == 4)
        value.u32 = (uint32_t)bits;
    memcpy(to, &value, (size_t)size);
}
