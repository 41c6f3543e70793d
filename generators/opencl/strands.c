/* A long chain of dependent operations waits on their latency. Several vectors of points, the
 * strands, go through such a body side by side. */
#include "opencl/writer.h"

enum {
    FEWEST_STRANDS = 4,
    CHAINS_IN_FLIGHT = 8, /* two units, each with a latency of four cycles */
    SHORTEST_CHAIN = 16,  /* the processor overlaps shorter ones by itself */
    LONGEST_BODY = 512,
    STEPS_BETWEEN_PINS = 4
};

static bool is_at_point(const kwg_instruction *in)
{
    return in->live && in->level == KWG_AT_POINT;
}

static bool is_real_operation(const kwg_instruction *in)
{
    return in->op < KWG_OPERATOR_END && in->variation == KWG_VARYING && kwg_is_float(in->type);
}

static bool can_interleave(const kwg_writer *w, const kwg_instruction *in)
{
    if (in->op == KWG_LOAD || in->op == KWG_STORE)
        return !in->predicate && kwg_is_contiguous(w->unit, w->body, in);
    return in->op <= KWG_COORDINATE && kwg_op_cost(in->op) <= kwg_op_cost(KWG_DIV);
}

/* Whether one chain holds most of the work of a body without control. */
static bool is_long_chain(kwg_writer *w)
{
    int64_t longest = 0, work = 0;
    int64_t *depth = KWG_NEW(w->arena, int64_t, w->body->code.count);
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (!is_at_point(in))
            continue;
        if (!can_interleave(w, in))
            return false;
        for (int n = 0; n < KWG_OPERANDS; n++)
            depth[value] = kwg_max(depth[value], depth[in->operand[n]]);
        depth[value] += is_real_operation(in);
        longest = kwg_max(longest, depth[value]);
        work += in->op == KWG_LOAD ? 2 : kwg_op_cost(in->op);
    }
    return longest >= SHORTEST_CHAIN && 2 * longest > work && work <= LONGEST_BODY;
}

/* A strand that takes several native vectors is that many chains already. */
static int strand_count(const kwg_writer *w)
{
    const int64_t native_bytes = w->target->property[KW_PROPERTY_F32_WIDTH] * kwg_type_size(KW_F32);
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (is_at_point(in) && is_real_operation(in) &&
            (int64_t)w->part->lanes * kwg_type_size(in->type) > native_bytes)
            return FEWEST_STRANDS;
    }
    return CHAINS_IN_FLIGHT;
}

static void emit_pin(kwg_writer *w, kwg_value value, int strands)
{
    for (w->strand = 0; w->strand < strands; w->strand++)
        kwg_line(w->out, "%s(%s);", kwg_use(w, "pin", kwg_at(w, value)->type),
                 kwg_first_lane(w, value));
}

const char *kwg_emit_strands(kwg_writer *w, const char *first)
{
    const bool listed = w->part->lead->domain.kind == KWG_LISTED;
    if (!w->target->clang || w->tiled || listed || w->part->lanes == 1 || !is_long_chain(w))
        return first;
    w->lanes = w->part->lanes;
    const int strands = strand_count(w), points = strands * w->lanes;
    kwg_line(w->out, "const long rest = %s + ((last - %s) & -%d);", first, first, points);
    kwg_open(w->out, "for (long n = %s; n < rest; n += %d)", first, points);
    /* The body is too long for the processor to see the next trip's loads by itself. */
    kwg_emit_prefetches(w, w->part->prefetch, points);
    kwg_emit_prefetches(w, KWG_PREFETCH_NEAR, points);
    int steps = 0;
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        if (!is_at_point(kwg_at(w, value)))
            continue;
        for (w->strand = 0; w->strand < strands; w->strand++)
            kwg_emit_instruction(w, value);
        if (is_real_operation(kwg_at(w, value)) && ++steps % STEPS_BETWEEN_PINS == 0)
            emit_pin(w, value, strands);
    }
    w->strand = 0;
    kwg_close(w->out);
    return "rest";
}
