#include "reduction.h"

ref_type ref_reduction_type(ref_op op, ref_type operand)
{
    const ref_type type = ref_promoted(operand);
    if (op == OP_MIN || op == OP_MAX)
        return type;
    if (ref_is_float(type))
        return KW_F64;
    return ref_is_signed(type) ? KW_I64 : KW_U64;
}

static void reset(const ref_reduction *reduction, ref_value *slots, int count)
{
    for (int slot = 0; slot < count; slot++)
        slots[slot] = reduction->identity;
}

void ref_reduction_start(ref_reduction *reduction, ref_op op, ref_type type)
{
    reduction->op = op;
    reduction->block = 0;
    reduction->exact = op == OP_MUL;
    if (op == OP_MIN || op == OP_MAX)
        reduction->identity = op == OP_MIN ? ref_highest(type) : ref_lowest(type);
    else
        reduction->identity = ref_convert(type, ref_integer(KW_I32, op == OP_MUL));
    reset(reduction, reduction->points, POINT_SLOTS);
    reset(reduction, reduction->blocks, BLOCK_SLOTS);
}

static ref_value halve(ref_op op, ref_value *slots, int count)
{
    for (int half = count / 2; half > 0; half /= 2)
        for (int slot = 0; slot < half; slot++)
            slots[slot] = ref_apply2(op, slots[slot], slots[slot + half]);
    return slots[0];
}

static void close_block(ref_reduction *reduction)
{
    ref_value *slot = &reduction->blocks[reduction->block % BLOCK_SLOTS];
    *slot = ref_apply2(reduction->op, *slot, halve(reduction->op, reduction->points, POINT_SLOTS));
    reset(reduction, reduction->points, POINT_SLOTS);
}

/* A block is a piece of one long row, or whole short rows of one plane. */
static int64_t block_of(const int64_t count[3], const int64_t place[3])
{
    const int64_t pieces = (count[0] + BLOCK_POINTS - 1) / BLOCK_POINTS;
    const int64_t rows = pieces > 1 ? 1 : BLOCK_POINTS / count[0];
    const int64_t bands = (count[1] + rows - 1) / rows;
    return (place[2] * bands + place[1] / rows) * pieces + place[0] / BLOCK_POINTS;
}

static ref_wide widened(ref_value value)
{
    return ref_is_signed(value.type) ? (ref_wide)value.i : (ref_wide)value.u;
}

static void take_exactly(ref_reduction *reduction, ref_wide term)
{
    if (reduction->op == OP_ADD)
        reduction->exact += term;
    else if (reduction->op == OP_MUL &&
             __builtin_mul_overflow(reduction->exact, term, &reduction->exact))
        reduction->exact = (ref_wide)1 << 64;
}

bool ref_reduction_overflowed(const ref_reduction *reduction)
{
    const ref_type type = reduction->identity.type;
    return !ref_is_float(type) && (reduction->exact < widened(ref_lowest(type)) ||
                                   reduction->exact > widened(ref_highest(type)));
}

void ref_reduction_take(ref_reduction *reduction, const int64_t count[3], const int64_t place[3],
                        ref_value value)
{
    const int64_t block = block_of(count, place);
    if (block != reduction->block)
        close_block(reduction);
    reduction->block = block;
    if (!ref_is_float(reduction->identity.type))
        take_exactly(reduction, widened(ref_convert(reduction->identity.type, value)));
    ref_value *slot = &reduction->points[place[0] % POINT_SLOTS];
    *slot = ref_apply2(reduction->op, *slot, ref_convert(reduction->identity.type, value));
}

ref_value ref_reduction_result(ref_reduction *reduction)
{
    close_block(reduction);
    return halve(reduction->op, reduction->blocks, BLOCK_SLOTS);
}
