/* Reductions: their terms at the points, and their totals after them. An integer sum or product
 * that could pass 64 bits has a second, coarse accumulator, which tells whether the first wrapped.
 */
#include "lower/lowerer.h"

#include <math.h>

/* A coarse sum adds the terms without these low bits. What it leaves out stays below 2^64 for 2^36
 * points, so it differs from the total by that much only if the total wrapped. */
enum { FINE_BITS = 28 };

static bool can_wrap(const kwg_lowerer *l, kwg_op op, const kwg_node *term)
{
    if (kwg_is_float(term->type) || l->kernel->options.unchecked)
        return false;
    if (op != KWG_ADD)
        return op == KWG_MUL;
    const kw_type from = l->unit->graph.nodes.at[term->operand[0]].type;
    const bool narrow = term->op == KWG_CONSTANT
                            ? term->bits <= INT32_MAX
                            : term->op == KWG_CONVERT && !kwg_is_float(from) &&
                                  kwg_type_size(from) < 8 &&
                                  kwg_is_signed(term->type) >= kwg_is_signed(from);
    return !narrow || (l->kernel->has_box && kwg_box_points(&l->kernel->box) > KWG_FEW_POINTS);
}

static kwg_value without_fine_bits(kwg_lowerer *l, kw_type type, kwg_value value)
{
    return kwg_make_op(l, KWG_SHR, type, value, kwg_make_constant(l, type, FINE_BITS));
}

static void accumulate(kwg_lowerer *l, int index, kwg_value term)
{
    kwg_make_effect(l, (kwg_instruction){.op = KWG_ACCUMULATE,
                                         .type = (uint8_t)l->body->accumulators.at[index].type,
                                         .operand = {term},
                                         .bits = (uint64_t)index});
}

void kwg_lower_reduction(kwg_lowerer *l)
{
    if (l->kernel->domain.kind == KWG_GROUPED)
        kwg_refuse_kernel(
            l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
            "a work-group kernel cannot hold a reduction; put it in a kernel of its own");
    if (kwg_is_swept(&l->kernel->domain))
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
                          "a sweep cannot hold a reduction; put it in a kernel of its own");
    if (l->loop_depth)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
                          "a reduction cannot be in a loop, since it has one result; let the loop "
                          "compute a local, and reduce that after it");
    const kwg_node *node = &l->unit->graph.nodes.at[l->statement->value];
    const kwg_op op = (kwg_op)l->statement->op;
    const kw_type type = node->type;
    const bool paired = op == KWG_ADD && type == KW_F32;
    const kwg_total total = {l->body->accumulators.count, can_wrap(l, op, node),
                             l->statement->yield};
    *KWG_PUSH(l->arena, l->totals) = total;
    *KWG_PUSH(l->arena, l->body->accumulators) =
        paired ? (kwg_accumulator){KWG_PAIR_ADD, KW_U64} : (kwg_accumulator){op, type};
    if (total.has_coarse)
        *KWG_PUSH(l->arena, l->body->accumulators) =
            (kwg_accumulator){op, op == KWG_ADD ? type : KW_F32};
    if (l->job->phase == KWG_ONCE)
        return;

    const kwg_result term = kwg_lower_expression(l, l->statement->value);
    kwg_report(l, term.fault);
    accumulate(l, total.accumulator,
               paired ? kwg_make_op(l, KWG_PAIR_MAKE, KW_U64, term.value, 0) : term.value);
    if (total.has_coarse)
        accumulate(l, total.accumulator + 1,
                   op == KWG_ADD ? without_fine_bits(l, type, term.value)
                                 : kwg_make_convert(l, KW_F32, term.value));
}

static kwg_value accumulated(kwg_lowerer *l, int index)
{
    return kwg_make(l, (kwg_instruction){.op = KWG_TOTAL,
                                         .type = (uint8_t)l->body->accumulators.at[index].type,
                                         .bits = (uint64_t)index,
                                         .has_total = true});
}

static kwg_value overflow_if(kwg_lowerer *l, kwg_value condition, kw_type type)
{
    const kwg_fault_site site = {.kind = KWG_FAULT_OVERFLOW, .type = type};
    return kwg_fault_at(l, condition, site, 0);
}

static kwg_value has_wrapped(kwg_lowerer *l, kwg_accumulator exact, kwg_value total,
                             kwg_value coarse)
{
    if (exact.op == KWG_ADD) {
        const kwg_value gap =
            kwg_make_op(l, KWG_SUB, exact.type, without_fine_bits(l, exact.type, total), coarse);
        const kwg_value unsigned_gap = kwg_make_convert(l, KW_U64, gap);
        return kwg_make_op(l, KWG_GE, KWG_BOOL, unsigned_gap,
                           kwg_make_constant(l, KW_U64, UINT64_C(1) << (64 - FINE_BITS)));
    }
    /* A product with a zero in it is right, and then the coarse one is 0 or NaN. */
    const kwg_value gap =
        kwg_make_op(l, KWG_SUB, KW_F32, kwg_make_convert(l, KW_F32, total), coarse);
    const kwg_value size = kwg_make_op(l, KWG_ABS, KW_F32, gap, 0);
    return kwg_make_op(l, KWG_GT, KWG_BOOL, size,
                       kwg_make_constant(l, KW_F32, kwg_real_bits(0x1p62)));
}

kwg_result kwg_lower_total(kwg_lowerer *l, int reduction, kw_type type)
{
    /* Such a kernel is only analysed; others run in its place. */
    if (l->statement->folds)
        return (kwg_result){kwg_make(l, (kwg_instruction){.op = KWG_TOTAL,
                                                          .type = (uint8_t)type,
                                                          .bits = (uint64_t)reduction}),
                            0};
    if (l->totals.at[reduction].yield)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
                          "argmax, argmin and cumsum stand only in an assignment to arrays or "
                          "scalars, as in {x, y} = argmax(u)");
    if (l->job->phase == KWG_POINTS)
        return (kwg_result){KWG_AFTER_POINTS, 0};
    const kwg_total total = l->totals.at[reduction];
    const kwg_accumulator exact = l->body->accumulators.at[total.accumulator];
    const kwg_value value = accumulated(l, total.accumulator);
    if (exact.op == KWG_PAIR_ADD)
        return (kwg_result){kwg_make_op(l, KWG_PAIR_ROUND, KW_F32, value, 0), 0};
    if (!total.has_coarse)
        return (kwg_result){value, 0};
    const kwg_value wrapped = has_wrapped(l, exact, value, accumulated(l, total.accumulator + 1));
    return (kwg_result){value, overflow_if(l, wrapped, exact.type)};
}

static kwg_value is_negative(kwg_lowerer *l, kw_type type, kwg_value value)
{
    return kwg_make_op(l, KWG_LT, KWG_BOOL, value, kwg_make_constant(l, type, 0));
}

/* Any other unsigned value may be a negative one that has wrapped, on its way to the right sum. */
static bool is_natural(const kwg_instruction *in)
{
    return in->op == KWG_TOTAL || in->op == KWG_SYMBOL;
}

/* A product along an axis grows in a cell. */
static kwg_value check_running_product(kwg_lowerer *l, kwg_value cell, kwg_value factor,
                                       kwg_value result)
{
    const kw_type type = l->body->code.at[result].type;
    if (l->body->code.at[cell].op != KWG_LOAD || !l->body->code.at[cell].has_total)
        return 0;
    const kwg_value left = kwg_make_convert(l, KW_F32, cell);
    const kwg_value coarse =
        kwg_make_op(l, KWG_MUL, KW_F32, left, kwg_make_convert(l, KW_F32, factor));
    return overflow_if(l, has_wrapped(l, (kwg_accumulator){KWG_MUL, type}, result, coarse), type);
}

kwg_value kwg_check_running_total(kwg_lowerer *l, kwg_op op, kwg_value a, kwg_value b,
                                  kwg_value result)
{
    const kwg_instruction *code = l->body->code.at;
    if (result <= 0 || result == a || !code[result].has_total)
        return 0;
    if (op == KWG_MUL)
        return check_running_product(l, a, b, result);
    if (code[result].type == KW_U64 && op == KWG_ADD && is_natural(&code[a]) &&
        is_natural(&code[b]))
        return overflow_if(l, kwg_make_op(l, KWG_LT, KWG_BOOL, result, a), KW_U64);
    if (code[result].type != KW_I64)
        return 0;
    /* x + y wraps if its sign differs from both of theirs, and a - b = r means r + b = a. */
    const kwg_value sum = op == KWG_ADD ? result : a, x = op == KWG_ADD ? a : result;
    const kwg_value left = kwg_make_op(l, KWG_BIT_XOR, KW_I64, sum, x);
    const kwg_value right = kwg_make_op(l, KWG_BIT_XOR, KW_I64, sum, b);
    return overflow_if(l, is_negative(l, KW_I64, kwg_make_op(l, KWG_BIT_AND, KW_I64, left, right)),
                       KW_I64);
}

kwg_value kwg_check_real_total(kwg_lowerer *l, kwg_value real, kw_type type)
{
    const kw_type from = l->body->code.at[real].type;
    const double limit = ldexp(1, 8 * kwg_type_size(type) - kwg_is_signed(type));
    const kwg_value lowest =
        kwg_make_constant(l, from, kwg_real_bits(kwg_is_signed(type) ? -limit : 0));
    const kwg_value highest = kwg_make_constant(l, from, kwg_real_bits(limit));
    const kwg_value whole = kwg_make_op(l, KWG_TRUNC, from, real, 0);
    const kwg_value fits = kwg_make_and(l, kwg_make_op(l, KWG_GE, KWG_BOOL, whole, lowest),
                                        kwg_make_op(l, KWG_LT, KWG_BOOL, whole, highest));
    const kwg_fault_site site = {.kind = KWG_FAULT_CLAMPED, .type = type};
    return kwg_fault_at(l, kwg_make_not(l, fits), site, 0);
}

kwg_value kwg_check_assigned_total(kwg_lowerer *l, kwg_value value)
{
    const kwg_instruction to = l->body->code.at[value], from = l->body->code.at[to.operand[0]];
    if (to.op != KWG_CONVERT || from.type == KWG_BOOL)
        return 0;
    kwg_value lost =
        kwg_make_op(l, KWG_NE, KWG_BOOL, kwg_make_convert(l, from.type, value), to.operand[0]);
    /* A difference of unsigned totals has wrapped on its way to the right signed value. */
    if (kwg_is_signed(from.type) != kwg_is_signed(to.type) &&
        (kwg_is_signed(from.type) || from.op == KWG_TOTAL)) {
        const kwg_value negative = kwg_is_signed(to.type)
                                       ? is_negative(l, to.type, value)
                                       : is_negative(l, from.type, to.operand[0]);
        lost = kwg_make_op(l, KWG_OR, KWG_BOOL, lost, negative);
    }
    return overflow_if(l, lost, to.type);
}
