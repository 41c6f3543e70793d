/* A body's operators, by those of the reference. The commonest ones spare its dispatch on types. */
#include "execute.h"
#include "reference/operators.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a designator and its value */
#define SAME(name) [KWG_##name] = OP_##name + 1

/* Plus 1. */
static const int COUNTERPARTS[KWG_OPERATOR_END] = {
    SAME(NEG),      SAME(ADD),      SAME(SUB),     SAME(MUL),    SAME(DIV),      SAME(REM),
    SAME(MOD),      SAME(FLOORDIV), SAME(FMA),     SAME(ABS),    SAME(SIGN),     SAME(MIN),
    SAME(MAX),      SAME(LT),       SAME(LE),      SAME(GT),     SAME(GE),       SAME(EQ),
    SAME(NE),       SAME(NOT),      SAME(BIT_AND), SAME(BIT_OR), SAME(BIT_XOR),  SAME(BIT_NOT),
    SAME(CLZ),      SAME(SHL),      SAME(SHR),     SAME(FLOOR),  SAME(POPCOUNT), SAME(CEIL),
    SAME(TRUNC),    SAME(ROUND),    SAME(RINT),    SAME(SQRT),   SAME(FMIN),     SAME(FMAX),
    SAME(COPYSIGN), SAME(FMOD)};

static ref_value value_in(nest_operand operand, int lane)
{
    return (ref_value){.type = operand.type, .u = nest_lane(operand, lane)};
}

static void on_reals(kwg_op op, ref_type type, const nest_operand *x, int lanes, uint64_t *result)
{
    for (int lane = 0; lane < lanes; lane++) {
        const double a = value_in(x[0], lane).f, b = value_in(x[1], lane).f;
        const double exact = op == KWG_ADD ? a + b : op == KWG_SUB ? a - b : a * b;
        result[lane] = (ref_value){.f = type == KW_F32 ? (float)exact : exact}.u;
    }
}

static void on_integers(kwg_op op, ref_type type, const nest_operand *x, int lanes,
                        uint64_t *result)
{
    const uint64_t mask = UINT64_MAX >> (64 - ref_bits(type));
    const uint64_t sign = ref_is_signed(type) ? mask / 2 + 1 : 0;
    for (int lane = 0; lane < lanes; lane++) {
        const uint64_t a = nest_lane(x[0], lane), b = nest_lane(x[1], lane);
        const uint64_t bits = op == KWG_ADD ? a + b : op == KWG_SUB ? a - b : a * b;
        result[lane] = ((bits & mask) ^ sign) - sign;
    }
}

static uint64_t in_one_lane(kwg_op op, ref_type type, const nest_operand *x, int lane)
{
    switch (op) {
    case KWG_SELECT:
        return nest_lane(x[nest_lane(x[0], lane) ? 1 : 2], lane);
    case KWG_AND:
        return nest_lane(x[0], lane) & nest_lane(x[1], lane);
    case KWG_OR:
        return nest_lane(x[0], lane) | nest_lane(x[1], lane);
    case KWG_CONVERT:
        return ref_convert(type, value_in(x[0], lane)).u;
    case KWG_REINTERPRET:
        return ref_reinterpret(type, value_in(x[0], lane)).u;
    default:
        break;
    }
    ref_value values[3] = {0};
    for (int n = 0; n < kwg_operators[op].arity && n < 3; n++)
        values[n] = value_in(x[n], lane);
    return ref_convert(type, ref_apply((ref_op)(COUNTERPARTS[op] - 1), values)).u;
}

bool nest_operate(kwg_op op, ref_type type, const nest_operand operand[3], int lanes,
                  uint64_t *result)
{
    if (op == KWG_ADD || op == KWG_SUB || op == KWG_MUL) {
        (ref_is_float(type) ? on_reals : on_integers)(op, type, operand, lanes, result);
        return true;
    }
    if (op != KWG_SELECT && op != KWG_AND && op != KWG_OR && op != KWG_CONVERT &&
        op != KWG_REINTERPRET && (op >= KWG_OPERATOR_END || !COUNTERPARTS[op]))
        return false;
    for (int lane = 0; lane < lanes; lane++)
        result[lane] = in_one_lane(op, type, operand, lane);
    return true;
}

uint64_t nest_combine(kwg_op op, ref_type type, uint64_t a, uint64_t b)
{
    const nest_operand operands[3] = {{&a, 0, type}, {&b, 0, type}, {&b, 0, type}};
    uint64_t result = 0;
    if (!nest_operate(op, type, operands, 1, &result))
        abort();
    return result;
}
