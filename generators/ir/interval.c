#include "ir/interval.h"

/* Instructions that one query looks at, since shared operands could multiply them. */
enum { MAX_VISITS = 256, MAX_SHIFT = 20 };

static bool reads(const kwg_instruction *in, int variable, kwg_value loop)
{
    return in->op == KWG_READ && in->object == variable && in->region == loop;
}

static bool small_constant(const kwg_instruction *in, int64_t limit)
{
    return in->op == KWG_CONSTANT && -limit <= (int64_t)in->bits && (int64_t)in->bits <= limit;
}

/* Takes the bound from a loop's condition, or from one of the conditions that it joins. */
static bool find_bound(const kwg_instruction *code, kwg_value condition, int variable,
                       kwg_loop_counter *counter)
{
    for (int depth = 0; depth < 4; depth++) {
        const bool joins = code[condition].op == KWG_AND;
        const kwg_instruction *test = &code[joins ? code[condition].operand[1] : condition];
        const bool up = test->op == KWG_LT || test->op == KWG_LE;
        const bool down = test->op == KWG_GT || test->op == KWG_GE;
        if ((counter->step > 0 ? up : down) &&
            reads(&code[test->operand[0]], variable, counter->loop)) {
            counter->bound = test->operand[1];
            counter->inclusive = test->op == KWG_LE || test->op == KWG_GE;
            return true;
        }
        if (!joins)
            break;
        condition = code[condition].operand[0];
    }
    return false;
}

bool kwg_find_counter(const kwg_body *body, kwg_value read, kwg_loop_counter *counter)
{
    const kwg_instruction *code = body->code.at;
    if (code[read].op != KWG_READ || kwg_is_float(code[read].type))
        return false;
    const int variable = code[read].object;
    const kwg_value stepped = body->variables.at[variable].last_write;
    const kwg_value declared = code[stepped].link, loop = code[stepped].region;
    const kwg_instruction *next = &code[code[stepped].operand[0]], *by = &code[next->operand[1]];
    if (!declared || code[declared].link || code[declared].predicate || code[loop].op != KWG_LOOP ||
        declared > loop || read < loop || read > stepped ||
        (next->op != KWG_ADD && next->op != KWG_SUB) ||
        !reads(&code[next->operand[0]], variable, loop) || !small_constant(by, KWG_MAX_STEP) ||
        !by->bits)
        return false;
    *counter = (kwg_loop_counter){.loop = loop,
                                  .first = code[declared].operand[0],
                                  .step = (next->op == KWG_ADD ? 1 : -1) * (int64_t)by->bits};
    for (counter->exit = code[loop].link; counter->exit; counter->exit = code[counter->exit].link)
        if (counter->exit < stepped &&
            find_bound(code, code[counter->exit].operand[0], variable, counter))
            return true;
    return false;
}

typedef struct query {
    const kwg_body *body;
    int visits;
} query;

static const kwg_interval unbounded = {1, 0};

static bool is_bounded(kwg_interval range)
{
    return range.low <= range.high;
}

/* Outside its type a result wraps, and nothing is known of it. */
static kwg_interval fitted(kwg_interval range, kw_type type)
{
    const int size = type == KWG_BOOL ? 4 : kwg_type_size(type);
    const bool is_signed = type == KWG_BOOL || kwg_is_signed(type);
    const int64_t limit = size == 8 ? KWG_MAX_EXTENT : INT64_C(1) << (8 * size - is_signed);
    return range.low >= (is_signed ? -limit : 0) && range.high < limit ? range : unbounded;
}

static kwg_interval hull(kwg_interval a, kwg_interval b)
{
    return (kwg_interval){kwg_min(a.low, b.low), kwg_max(a.high, b.high)};
}

static kwg_interval product(kwg_interval a, kwg_interval b)
{
    kwg_interval range = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (__builtin_mul_overflow(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low,
                                   &value))
            return unbounded;
        range = hull(range, (kwg_interval){value, value});
    }
    return range;
}

static int64_t divide(int64_t a, int64_t b, bool truncates)
{
    return a / b - (!truncates && a % b < 0);
}

/* What an instruction divides by, if that is a positive constant; otherwise 0. */
static int64_t divisor_of(const kwg_instruction *code, const kwg_instruction *in)
{
    const kwg_instruction *by = &code[in->operand[1]];
    if (in->op == KWG_SHR)
        return by->op == KWG_CONSTANT && by->bits <= MAX_SHIFT ? INT64_C(1) << by->bits : 0;
    return (in->op == KWG_DIV || in->op == KWG_FLOORDIV) && small_constant(by, KWG_MAX_EXTENT)
               ? kwg_max(0, (int64_t)by->bits)
               : 0;
}

/* These are bounded by their right operand alone, or a mask by either. */
static kwg_interval remainder_range(kwg_op op, kwg_interval a, kwg_interval b)
{
    const bool left = is_bounded(a) && a.low >= 0, right = is_bounded(b) && b.low >= 0;
    if (op == KWG_BIT_AND)
        return left || right
                   ? (kwg_interval){0, kwg_min(left ? a.high : b.high, right ? b.high : a.high)}
                   : unbounded;
    if (!right || !b.low)
        return unbounded;
    return (kwg_interval){op == KWG_MOD || left ? 0 : 1 - b.high, b.high - 1};
}

static kwg_interval binary_range(const kwg_instruction *code, const kwg_instruction *in,
                                 kwg_interval a, kwg_interval b)
{
    const int64_t divisor = divisor_of(code, in);
    if (in->op == KWG_BIT_AND || in->op == KWG_MOD || in->op == KWG_REM)
        return remainder_range(in->op, a, b);
    if (!is_bounded(a) || !is_bounded(b))
        return unbounded;
    if (divisor)
        return (kwg_interval){divide(a.low, divisor, in->op == KWG_DIV),
                              divide(a.high, divisor, in->op == KWG_DIV)};
    switch (in->op) {
    case KWG_ADD:
        return (kwg_interval){a.low + b.low, a.high + b.high};
    case KWG_SUB:
        return (kwg_interval){a.low - b.high, a.high - b.low};
    case KWG_MUL:
        return product(a, b);
    case KWG_MIN:
        return (kwg_interval){kwg_min(a.low, b.low), kwg_min(a.high, b.high)};
    case KWG_MAX:
        return (kwg_interval){kwg_max(a.low, b.low), kwg_max(a.high, b.high)};
    default:
        return unbounded;
    }
}

static kwg_interval range_of(query *q, kwg_value value, kwg_value user);

static kwg_interval counter_range(query *q, kwg_value read, kwg_value user)
{
    const kwg_instruction *code = q->body->code.at;
    kwg_loop_counter counter;
    /* A lane that has left the loop would keep a counter that has passed the bound. */
    if (!kwg_find_counter(q->body, read, &counter) || user < counter.exit ||
        code[read].variation != KWG_UNIFORM)
        return unbounded;
    const kwg_interval first = range_of(q, counter.first, counter.loop);
    const kwg_interval bound = range_of(q, counter.bound, counter.loop);
    const kwg_interval past = {bound.low + counter.step, bound.high + counter.step};
    if (!is_bounded(first) || !is_bounded(fitted(past, code[read].type)))
        return unbounded;
    return counter.step > 0 ? (kwg_interval){first.low, bound.high - !counter.inclusive}
                            : (kwg_interval){bound.low + !counter.inclusive, first.high};
}

static kwg_interval range_of(query *q, kwg_value value, kwg_value user)
{
    const kwg_instruction *code = q->body->code.at, *in = &code[value];
    kwg_interval range = unbounded;
    if (in->type == KWG_BOOL)
        return (kwg_interval){0, 1};
    if (!value || kwg_is_float(in->type) || ++q->visits > MAX_VISITS)
        return unbounded;
    if (in->op == KWG_CONSTANT) {
        range = (kwg_interval){(int64_t)in->bits, (int64_t)in->bits};
    } else if (in->op == KWG_READ) {
        range = counter_range(q, value, user);
    } else if (in->op == KWG_CONVERT) {
        range = range_of(q, in->operand[0], user);
    } else if (in->op == KWG_NEG) {
        range = range_of(q, in->operand[0], user);
        range = (kwg_interval){-range.high, -range.low};
    } else if (in->op == KWG_SELECT) {
        const kwg_interval a = range_of(q, in->operand[1], user);
        const kwg_interval b = range_of(q, in->operand[2], user);
        range = is_bounded(a) && is_bounded(b) ? hull(a, b) : unbounded;
    } else if (in->op < KWG_OPERATOR_END && kwg_operators[in->op].arity == 2) {
        const kwg_interval b = range_of(q, in->operand[1], user);
        range = binary_range(code, in, range_of(q, in->operand[0], user), b);
    }
    return is_bounded(range) ? fitted(range, in->type) : unbounded;
}

bool kwg_interval_of(const kwg_body *body, kwg_value value, kwg_value user, kwg_interval *interval)
{
    *interval = range_of(&(query){body, 0}, value, user);
    return is_bounded(*interval);
}

kwg_quotient kwg_quotient_of(const kwg_body *body, kwg_value value)
{
    const kwg_instruction *code = body->code.at, *in = &code[value];
    int64_t offset = 0;
    for (int depth = 0; depth < 4 && (in->op == KWG_ADD || in->op == KWG_SUB); depth++) {
        const int side = in->op == KWG_ADD && code[in->operand[0]].op == KWG_CONSTANT;
        const kwg_instruction *term = &code[in->operand[!side]];
        if (!small_constant(term, KWG_MAX_EXTENT))
            break;
        offset += in->op == KWG_ADD ? (int64_t)term->bits : -(int64_t)term->bits;
        in = &code[in->operand[side]];
    }
    const kwg_affine *numerator = &code[in->operand[0]].affine;
    if (in->type != KW_I64 || numerator->unknown != KWG_EXACT || !kwg_affine_moves(numerator))
        return (kwg_quotient){.divisor = 0};
    return (kwg_quotient){*numerator, in->operand[0], divisor_of(code, in), offset,
                          in->op == KWG_DIV};
}

kwg_interval kwg_quotient_range(const kwg_quotient *quotient, const kwg_box *box)
{
    const kwg_interval range = kwg_affine_range(&quotient->numerator, box);
    return (kwg_interval){
        quotient->offset + divide(range.low, quotient->divisor, quotient->truncates),
        quotient->offset + divide(range.high, quotient->divisor, quotient->truncates)};
}
