/* The forms of a step formula that take more than expressions: over, swap and halo. */
#include "formula/step.h"

#include "step/record.h"

#include <inttypes.h>

static const char *const axes[] = {"i", "j", "k"};
static const char *const faces[] = {"i_low", "i_high", "j_low", "j_high", "k_low", "k_high"};
static const char *const rules[] = {[KW_CONSTANT] = "constant",
                                    [KW_PERIODIC] = "periodic",
                                    [KW_COPY] = "copy",
                                    [KW_MIRROR_CELL] = "mirror_cell",
                                    [KW_MIRROR_NODE] = "mirror_node"};

/* Takes the next token if it is one of the words, and gives its index; else -1. */
static int take_one_of(kwi_parser *p, const char *const *words, size_t count)
{
    for (size_t n = 0; n < count; n++)
        if (kwi_take_if(p, words[n]))
            return (int)n;
    return -1;
}

static int64_t parse_constant(kwi_parser *p)
{
    const char *at = p->token.start;
    int64_t value = 0;
    kwi_added(p, at, kwi_steps_constant(p->sequence, kwi_parse_expression(p), &value));
    return value;
}

static bool at_direction(const kwi_parser *p)
{
    return kwi_token_is(p->token, "up") || kwi_token_is(p->token, "down");
}

/* i = 1 to 62 by 2 up. Each of the three parts may be left out, and `to` for one point. */
static void parse_range(kwi_parser *p, kwi_ranges *ranges)
{
    const char *at = p->token.start;
    const int axis = take_one_of(p, axes, KWG_COUNT(axes));
    if (axis < 0)
        kwi_reject_token(p, "i, j or k, as in over (i = 1 to 62)");
    if (ranges->axis[axis].at)
        KWI_REJECT(p, at, "%s has a range already", axes[axis]);
    const bool bounded = !kwi_token_is(p->token, "by") && !at_direction(p);
    int64_t first = 0, last = 0;
    if (bounded) {
        kwi_expect(p, "=");
        first = parse_constant(p);
        if (kwi_token_is(p->token, ":") || kwi_token_is(p->token, "by") ||
            (kwi_token_is(p->token, ",") && kwi_token_after(p, p->token).kind != KWI_TOKEN_NAME))
            KWI_REJECT(p, p->token.start,
                       "a range is written i = 1 to 62 by 2, and includes both ends");
        last = kwi_take_if(p, "to") ? parse_constant(p) : first;
    }
    if (last < first - 1)
        KWI_REJECT_AS(p, KW_ERROR_ARGUMENT, at,
                      "the range from %" PRId64 " to %" PRId64
                      " ends before it begins; to run it backwards, write %s = %" PRId64
                      " to %" PRId64 " down",
                      first, last, axes[axis], last, first);
    ranges->axis[axis].at = at;
    ranges->axis[axis].bounded = bounded;
    ranges->axis[axis].begin = first;
    ranges->axis[axis].end = last + 1;
    ranges->axis[axis].step = kwi_take_if(p, "by") ? parse_constant(p) : 1;
    ranges->axis[axis].direction = kwi_take_if(p, "up") ? 1 : kwi_take_if(p, "down") ? -1 : 0;
}

kwi_ranges kwi_parse_ranges(kwi_parser *p)
{
    kwi_ranges ranges = {0};
    if (!kwi_at_call_of(p, "over"))
        return ranges;
    ranges.at = kwi_take(p).start;
    kwi_take(p);
    do
        parse_range(p, &ranges);
    while (kwi_take_if(p, ","));
    kwi_expect(p, ")");
    return ranges;
}

void kwi_apply_ranges(kwi_parser *p, const kwi_ranges *ranges)
{
    for (int axis = 0; axis < 3; axis++) {
        const char *at = ranges->axis[axis].at;
        if (ranges->axis[axis].bounded)
            kwi_added(
                p, at,
                kw_kernel_range(p->kernel, axis, ranges->axis[axis].begin, ranges->axis[axis].end));
        if (at)
            kwi_added(p, at, kw_kernel_stride(p->kernel, axis, ranges->axis[axis].step));
        if (at)
            kwi_added(p, at, kw_kernel_sweep(p->kernel, axis, ranges->axis[axis].direction));
    }
}

static kw_array *parse_array(kwi_parser *p, kwi_token call)
{
    const char *at = p->token.start;
    kw_array *array = kwi_steps_array(kwi_parse_expression(p));
    if (!array)
        KWI_REJECT(p, at, "%.*s takes a whole array, and no field, scalar or subscript",
                   KWI_TOKEN_TEXT(call));
    return array;
}

void kwi_parse_swap(kwi_step_parser *s)
{
    kwi_parser *p = &s->parser;
    const kwi_token call = kwi_take(p);
    kwi_take(p);
    kw_array *a = parse_array(p, call);
    kwi_expect(p, ",");
    kw_array *b = parse_array(p, call);
    kwi_expect(p, ")");
    kwi_added(p, call.start, kwi_steps_swap(s->sequence, a, b));
}

/* halo(u, periodic), or with an axis or a face before the rule, and a value after it. */
void kwi_parse_halo(kwi_step_parser *s)
{
    kwi_parser *p = &s->parser;
    const kwi_token call = kwi_take(p);
    kwi_take(p);
    kw_array *array = parse_array(p, call);
    kwi_expect(p, ",");
    const int axis = take_one_of(p, axes, KWG_COUNT(axes));
    const int face = axis < 0 ? take_one_of(p, faces, KWG_COUNT(faces)) : -1;
    const int first = face >= 0 ? face : axis >= 0 ? 2 * axis : KW_I_LOW;
    const int last = face >= 0 ? face : axis >= 0 ? 2 * axis + 1 : KW_K_HIGH;
    if (axis >= 0 || face >= 0)
        kwi_expect(p, ",");
    const int rule = take_one_of(p, rules, KWG_COUNT(rules));
    if (rule < 0)
        kwi_reject_token(p, "a rule (constant, periodic, copy, mirror_cell or mirror_node)");
    if (rule == KW_CONSTANT && kwi_token_is(p->token, ")"))
        KWI_REJECT(p, p->token.start, "a constant halo needs its value, as in constant, 0");
    const kw_expr value = kwi_take_if(p, ",") ? kwi_parse_expression(p) : kw_int(1);
    kwi_expect(p, ")");
    kwi_added(p, call.start,
              kwi_steps_halo(s->sequence, array, (kw_face)first, (kw_face)last, (kw_boundary)rule,
                             value));
}
