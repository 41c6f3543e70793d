/* Values as OpenCL C: literals, the forms of an operand, operators and conversions. */
#include "opencl/writer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Indices with coefficients up to this are exact in a double. */
enum { EXACT_COEFFICIENT = 1024 };

int kwg_lanes_of(const kwg_writer *w, kwg_value value)
{
    return kwg_at(w, value)->variation == KWG_VARYING ? w->lanes : 1;
}

/* Most constants are short decimals, and one exact division proves it. NULL for the others. */
static const char *short_decimal(kwg_writer *w, bool single, double value)
{
    const double size = fabs(value);
    for (int scale = 10; scale <= 10000 && size * scale < 1e6; scale *= 10) {
        const int whole = (int)(size * scale + 0.5);
        if (size != (single ? (double)((float)whole / (float)scale) : (double)whole / scale))
            continue;
        const char *decimals = kwg_format(w->arena, "%d", scale + whole % scale) + 1;
        return kwg_format(w->arena, signbit(value) ? "(-%d.%s%s)" : "%d.%s%s", whole / scale,
                          decimals, single ? "f" : "");
    }
    return NULL;
}

/* The fewest digits that give the value back. */
static const char *real_literal(kwg_writer *w, kw_type type, double value)
{
    const bool single = type == KW_F32;
    if (isnan(value))
        return kwg_format(w->arena, "as_%s(%s)", kwg_opencl_type(type),
                          kwg_literal(w, single ? KW_U32 : KW_U64,
                                      (uint64_t)kwg_pack(type, kwg_real_bits(value))));
    if (isinf(value))
        return kwg_format(w->arena, "((%s)%sINFINITY)", kwg_opencl_type(type),
                          value < 0 ? "-" : "");
    const char *digits = short_decimal(w, single, value);
    if (digits)
        return digits;
    for (int precision = single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        digits = kwg_format(w->arena, "%.*g", precision, value);
        if (value ==
            (single ? (double)kwg_parse_float(digits, NULL) : kwg_parse_double(digits, NULL)))
            break;
    }
    return kwg_format(w->arena, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits,
                      strpbrk(digits, ".e") ? "" : ".0", single ? "f" : "");
}

const char *kwg_literal(kwg_writer *w, kw_type type, uint64_t bits)
{
    const int size = kwg_type_size(type);
    const char *suffix = size == 8 ? "L" : "";
    const int64_t value = (int64_t)bits;
    if (kwg_is_float(type))
        return real_literal(w, type, kwg_bits_real(bits));
    if (size < 4)
        return kwg_format(w->arena, "((%s)%" PRId64 ")", kwg_opencl_type(type), value);
    if (type == KW_U32 || type == KW_U64)
        return kwg_format(w->arena, "%" PRIu64 "U%s", bits, suffix);
    if (value == (size == 8 ? INT64_MIN : INT32_MIN))
        return kwg_format(w->arena, "(%" PRId64 "%s - 1)", value + 1, suffix);
    return kwg_format(w->arena, value < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value, suffix);
}

const char *kwg_first_lane(kwg_writer *w, kwg_value value)
{
    static const char *const coordinates[] = {"i", "j", "k"};
    const kwg_instruction *in = kwg_at(w, value);
    if (w->copy && in->level == KWG_AT_POINT)
        return kwg_format(w->arena, "t%d_%d", w->numbers[value], w->copy);
    switch (in->op) {
    case KWG_CONSTANT:
        return in->object ? kwg_format(w->arena, "c%d",
                                       (int)(kwg_find_parameter(w->routine, KWG_LITERAL, value, 0) -
                                             w->routine->parameters.at))
                          : kwg_literal(w, in->type, in->bits);
    case KWG_COORDINATE:
        return coordinates[in->aux];
    case KWG_SYMBOL:
        return kwg_object_name(w, in->object);
    case KWG_EXTENT:
        return kwg_parameter_name(w, KWG_EXTENT_OF, in->object, in->aux);
    case KWG_TOTAL:
        return kwg_format(w->arena, "%s[0]",
                          kwg_array_name(w, w->routine->first_accumulator + (int)in->bits));
    default:
        return kwg_format(w->arena, "t%d", w->numbers[value]);
    }
}

static kw_type unsigned_type(kw_type type)
{
    return kwg_integer_type(kwg_type_size(type), false);
}

const char *kwg_lane_numbers(kwg_writer *w, kw_type type, uint64_t stride)
{
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "(%s)(", kwg_vector_type(type, w->lanes));
    for (int lane = 0; lane < w->lanes; lane++)
        kwg_print(
            &text, "%s%s", lane ? ", " : "",
            kwg_literal(w, type, kwg_convert_constant((uint64_t)lane * stride, KW_I64, type)));
    kwg_print(&text, ")");
    return text.chars;
}

const char *kwg_one_lane(kwg_writer *w, kwg_value value, int lane)
{
    const kwg_instruction *in = kwg_at(w, value);
    const char *first = kwg_first_lane(w, value);
    if (in->variation == KWG_VARYING)
        return kwg_format(w->arena, "%s%s", first, kwg_lane(lane, w->lanes));
    if (in->variation == KWG_UNIFORM || !lane)
        return first;
    return kwg_format(w->arena, "((%s)(%s + %s))", kwg_opencl_type(in->type), first,
                      kwg_literal(w, KW_U64, (uint64_t)lane * (uint64_t)in->stride));
}

const char *kwg_all_lanes(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const char *first = kwg_first_lane(w, value), *type = kwg_vector_type(in->type, w->lanes);
    if (kwg_lanes_of(w, value) == w->lanes)
        return first;
    if (in->variation == KWG_UNIFORM)
        return kwg_format(w->arena, "((%s)(%s%s))", type, in->type == KWG_BOOL ? "-" : "", first);
    const kw_type wrapping = unsigned_type(in->type);
    return kwg_format(w->arena, "as_%s((%s)%s + %s)", type, kwg_opencl_type(wrapping), first,
                      kwg_lane_numbers(w, wrapping, (uint64_t)in->stride));
}

const char *kwg_function_for(kwg_writer *w, const char *function, kw_type type)
{
    return kwg_library_use(&w->library, function, type, w->lanes);
}

const char *kwg_any_lane(kwg_writer *w, kwg_value condition)
{
    const char *name = kwg_first_lane(w, condition);
    return kwg_lanes_of(w, condition) == 1
               ? name
               : kwg_format(w->arena, "%s(%s)", kwg_function_for(w, "any", KW_I32), name);
}

static const char *cast(kwg_writer *w, kw_type type, int lanes, const char *operand)
{
    const char *name = kwg_vector_type(type, lanes);
    if (lanes == 1)
        return kwg_format(w->arena, "(%s)(%s)", name, operand);
    return w->target->clang ? kwg_format(w->arena, "__builtin_convertvector(%s, %s)", operand, name)
                            : kwg_format(w->arena, "convert_%s(%s)", name, operand);
}

const char *kwg_blend(kwg_writer *w, kwg_value condition, kw_type type, const char *a,
                      const char *b)
{
    const char *mask = kwg_first_lane(w, condition);
    if (kwg_lanes_of(w, condition) > 1 && kwg_type_size(type) != 4)
        mask = cast(w, kwg_integer_type(kwg_type_size(type), true), w->lanes, mask);
    return kwg_format(w->arena, "%s ? %s : %s", mask, a, b);
}

static const char *fill(kwg_writer *w, const char *pattern, const char *type,
                        const char *const operand[3])
{
    kwg_text text = {.arena = w->arena};
    for (const char *at = pattern; *at;) {
        const char *piece = *at != '$' ? at : at[1] == 'T' ? type : operand[at[1] - 'a'];
        const size_t length = *at == '$' ? strlen(piece) : strcspn(at, "$");
        kwg_append(&text, piece, length);
        at += *at == '$' ? 2 : length;
    }
    return text.chars;
}

/* `type` is the operands'. */
static const char *apply(kwg_writer *w, kwg_op op, kw_type type, int lanes,
                         const char *const operand[3])
{
    const kwg_operator *entry = &kwg_operators[op];
    const char *pattern = kwg_is_float(type) ? entry->real : entry->integer;
    const char *name = kwg_vector_type(type, lanes);
    if (*pattern == '@')
        return fill(w, entry->arity == 1 ? "$T($a)" : "$T($a, $b)",
                    kwg_library_use(&w->library, entry->name, type, lanes), operand);
    if (!entry->wraps || !kwg_is_signed(type))
        return fill(w, pattern, name, operand);
    const char *wrapping[3] = {"", "", ""};
    for (int n = 0; n < entry->arity && n < 3; n++)
        wrapping[n] = kwg_format(w->arena, "as_%s(%s)", kwg_vector_type(unsigned_type(type), lanes),
                                 operand[n]);
    return kwg_format(w->arena, "as_%s(%s)", name, fill(w, pattern, name, wrapping));
}

const char *kwg_apply(kwg_writer *w, kwg_op op, kw_type type, int lanes, const char *a,
                      const char *b)
{
    return apply(w, op, type, lanes, (const char *const[3]){a, b, ""});
}

static bool is_exact_in_double(const kwg_affine *index)
{
    for (int axis = 0; axis < 3; axis++)
        if (abs(index->coefficient[axis]) > EXACT_COEFFICIENT)
            return false;
    return index->unknown == KWG_EXACT;
}

static const char *conversion(kwg_writer *w, const kwg_instruction *in, int lanes,
                              const char *operand)
{
    const kwg_instruction *from = kwg_at(w, in->operand[0]);
    if (from->type == KWG_BOOL)
        return lanes > 1 ? kwg_format(w->arena, "-%s", operand) : operand;
    if (from->type == KW_F16 || in->type == KW_F16)
        return kwg_format(w->arena, "%s(%s)",
                          kwg_library_use(&w->library, in->type == KW_F16 ? "to_half" : "from_half",
                                          KW_F32, lanes),
                          operand);
    /* Most processors convert 64-bit integers one at a time. */
    if (lanes > 1 && from->variation == KWG_LINEAR && kwg_is_float(in->type) && w->target->clang &&
        w->target->property[KW_PROPERTY_FP64] && is_exact_in_double(&from->affine))
        operand = kwg_format(w->arena, "(double)%s + %s", kwg_first_lane(w, in->operand[0]),
                             kwg_lane_numbers(w, KW_F64, (uint64_t)from->stride));
    return cast(w, in->type, lanes, operand);
}

/* C's own operators, where they can neither overflow, trap nor lose a NaN: the compiler makes more
 * of them. */
static const char *plain_pattern(const kwg_writer *w, const kwg_instruction *in)
{
    const kwg_instruction *right = kwg_at(w, in->operand[1]);
    if (kwg_is_float(in->type)) {
        const bool number = right->op == KWG_CONSTANT && !isnan(kwg_bits_real(right->bits));
        if (!number || (in->op != KWG_MIN && in->op != KWG_MAX))
            return NULL;
        return in->op == KWG_MIN ? "$a >= $b ? $b : $a" : "$a <= $b ? $b : $a";
    }
    if (in->op == KWG_NOT && in->variation == KWG_VARYING && w->lanes > 1)
        return "~$a";
    if (in->affine.unknown == KWG_EXACT && kwg_operators[in->op].wraps)
        return kwg_operators[in->op].integer;
    if (right->op != KWG_CONSTANT || (int64_t)right->bits <= 0)
        return NULL;
    if (in->op == KWG_DIV || in->op == KWG_REM)
        return in->op == KWG_DIV ? "$a / $b" : "$a % $b";
    return in->op == KWG_MOD && !(right->bits & (right->bits - 1)) ? "$a & ($b - 1)" : NULL;
}

const char *kwg_operation(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const int lanes = kwg_lanes_of(w, value);
    const kw_type type = kwg_at(w, in->operand[0])->type;
    const char *operand[3] = {"", "", ""};
    for (int n = 0; n < 3 && in->operand[n]; n++)
        operand[n] =
            lanes > 1 ? kwg_all_lanes(w, in->operand[n]) : kwg_first_lane(w, in->operand[n]);
    if (in->op == KWG_CONVERT)
        return conversion(w, in, lanes, operand[0]);
    if (in->op == KWG_REINTERPRET)
        return fill(w, "as_$T($a)", kwg_vector_type(in->type, lanes), operand);
    if (in->op == KWG_SELECT)
        return kwg_blend(w, in->operand[0], in->type, operand[1], operand[2]);
    if (kwg_operators[in->op].rule == KWG_RULE_SHIFT && kwg_at(w, in->operand[1])->type != type)
        operand[1] = cast(w, type, lanes, operand[1]);
    const char *plain = plain_pattern(w, in);
    const char *result =
        plain ? fill(w, plain, "", operand) : apply(w, in->op, type, lanes, operand);
    return in->type == KWG_BOOL && lanes > 1 && kwg_type_size(type) != 4
               ? cast(w, KW_I32, lanes, result)
               : result;
}

const char *kwg_packed(kwg_writer *w, kw_type type, const char *value)
{
    return kwg_format(w->arena, "%s(%s)",
                      type == KW_F32   ? "as_uint"
                      : type == KW_F64 ? "as_long"
                                       : "(long)",
                      value);
}

const char *kwg_unpacked(kwg_writer *w, kw_type type, const char *bits)
{
    if (kwg_is_float(type))
        return kwg_format(w->arena, type == KW_F32 ? "as_float((uint)%s)" : "as_double(%s)", bits);
    return kwg_format(w->arena, "(%s)%s", kwg_opencl_type(type), bits);
}
