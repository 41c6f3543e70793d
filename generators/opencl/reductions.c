/* Reductions, in an order that depends on the domain alone. The n-th point of a row goes to slot
 * n mod 16 of its block, and block b to slot b mod 256 of the total; slots are folded in halves. */
#include "opencl/writer.h"

#include <inttypes.h>
#include <math.h>

static const char *identity(kwg_writer *w, kwg_accumulator accumulator)
{
    double value = accumulator.op == KWG_MUL;
    if (accumulator.op == KWG_MIN || accumulator.op == KWG_MAX)
        value = accumulator.op == KWG_MIN ? HUGE_VAL : -HUGE_VAL;
    return kwg_literal(w, accumulator.type,
                       kwg_convert_constant(kwg_real_bits(value), KW_F64, accumulator.type));
}

static const char *combine(kwg_writer *w, kwg_accumulator accumulator, const char *a, const char *b)
{
    return kwg_format(w->arena, "%s = %s;", a,
                      kwg_apply(w, accumulator.op, accumulator.type, 1, a, b));
}

/* Results travel in 64-bit words, whatever their type. */
static const char *to_word(kwg_writer *w, kw_type type, const char *value)
{
    return kwg_format(w->arena, "%s(%s)",
                      type == KW_F32   ? "as_int"
                      : type == KW_F64 ? "as_long"
                                       : "(long)",
                      value);
}

static const char *from_word(kwg_writer *w, kw_type type, const char *word)
{
    if (kwg_is_float(type))
        return kwg_format(w->arena, type == KW_F32 ? "as_float((int)%s)" : "as_double(%s)", word);
    return kwg_format(w->arena, "(%s)%s", kwg_opencl_type(type), word);
}

static const char *partial(kwg_writer *w, const kwg_part *part, int reduction)
{
    const char *first = kwg_part_word(w, &part->geometry.first_partial, "first_partial", -1);
    const char *blocks = kwg_part_word(w, &part->geometry.blocks, "blocks", -1);
    return kwg_format(w->arena, "%s[%s + %d * %s + block]", kwg_partials(w), first, reduction,
                      blocks);
}

void kwg_emit_slots(kwg_writer *w, int slots)
{
    const int lanes = w->part->lanes;
    for (int n = 0; n < w->body->accumulators.count; n++) {
        const kwg_accumulator accumulator = w->body->accumulators.at[n];
        kwg_line(w->out, "union { %s vectors[%d]; %s at[%d]; } slots%d;",
                 kwg_vector_type(accumulator.type, lanes), slots / lanes,
                 kwg_opencl_type(accumulator.type), slots, n);
        kwg_line(w->out, "for (int slot = 0; slot < %d; slot++) slots%d.vectors[slot] = %s;",
                 slots / lanes, n, identity(w, accumulator));
    }
}

/* Leaves the result in the first slot. */
static void emit_fold(kwg_writer *w, kwg_accumulator accumulator, const char *slots, int count)
{
    kwg_line(w->out, "for (int span = %d; span > 0; span /= 2)", count / 2);
    kwg_line(w->out, "    for (int slot = 0; slot < span; slot++) %s",
             combine(w, accumulator, kwg_format(w->arena, "%s[slot]", slots),
                     kwg_format(w->arena, "%s[slot + span]", slots)));
}

static void emit_block_result(kwg_writer *w, int reduction, const char *slots)
{
    const kwg_accumulator accumulator = w->body->accumulators.at[reduction];
    emit_fold(w, accumulator, slots, KWG_BLOCK_SLOTS);
    kwg_line(w->out, "%s = %s;", partial(w, w->part, reduction),
             to_word(w, accumulator.type, kwg_format(w->arena, "%s[0]", slots)));
}

void kwg_emit_block_results(kwg_writer *w)
{
    for (int n = 0; n < w->body->accumulators.count; n++)
        emit_block_result(w, n, kwg_format(w->arena, "slots%d.at", n));
}

void kwg_emit_group_results(kwg_writer *w)
{
    const int lanes = w->part->lanes;
    for (int n = 0; n < w->body->accumulators.count; n++) {
        const kw_type type = w->body->accumulators.at[n].type;
        if (n)
            kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
        kwg_line(w->out, "for (int slot = 0; slot < %d; slot++) shared[item * %d + slot] = %s;",
                 lanes, lanes, to_word(w, type, kwg_format(w->arena, "slots%d.at[slot]", n)));
        kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
        kwg_open(w->out, "if (item %% %d == 0 && block < %s)", KWG_BLOCK_SLOTS / lanes,
                 kwg_part_word(w, &w->part->geometry.blocks, "blocks", -1));
        kwg_line(w->out, "%s slots[%d];", kwg_opencl_type(type), KWG_BLOCK_SLOTS);
        kwg_line(w->out, "for (int slot = 0; slot < %d; slot++) slots[slot] = %s;", KWG_BLOCK_SLOTS,
                 from_word(w, type, kwg_format(w->arena, "shared[item * %d + slot]", lanes)));
        emit_block_result(w, n, "slots");
        kwg_close(w->out);
    }
}

static void emit_total_alone(kwg_writer *w, const kwg_part *part, int reduction, const char *slots)
{
    const kwg_accumulator accumulator = part->body->accumulators.at[reduction];
    const char *term = from_word(w, accumulator.type, partial(w, part, reduction));
    kwg_line(w->out, "%s %s[%d];", kwg_opencl_type(accumulator.type), slots, KWG_TOTAL_SLOTS);
    kwg_line(w->out, "for (int slot = 0; slot < %d; slot++) %s[slot] = %s;", KWG_TOTAL_SLOTS, slots,
             identity(w, accumulator));
    kwg_line(w->out, "for (long block = 0; block < %s; block++)",
             kwg_part_word(w, &part->geometry.blocks, "blocks", -1));
    kwg_line(w->out, "    %s",
             combine(w, accumulator,
                     kwg_format(w->arena, "%s[block & %d]", slots, KWG_TOTAL_SLOTS - 1), term));
    emit_fold(w, accumulator, slots, KWG_TOTAL_SLOTS);
}

static void emit_total_together(kwg_writer *w, const kwg_part *part, int reduction, int64_t items)
{
    enum { LOADS_IN_FLIGHT = 16 };
    const kwg_accumulator accumulator = part->body->accumulators.at[reduction];
    const kw_type type = accumulator.type;
    const char *term = from_word(w, type, partial(w, part, reduction));
    kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
    kwg_open(w->out, "for (int slot = item; slot < %d; slot += %" PRId64 ")", KWG_TOTAL_SLOTS,
             items);
    kwg_line(w->out, "%s result = %s;", kwg_opencl_type(type), identity(w, accumulator));
    kwg_line(w->out, "#pragma unroll %d", LOADS_IN_FLIGHT);
    kwg_line(w->out, "for (long block = slot; block < %s; block += %d) %s",
             kwg_part_word(w, &part->geometry.blocks, "blocks", -1), KWG_TOTAL_SLOTS,
             combine(w, accumulator, "result", term));
    kwg_line(w->out, "shared[slot] = %s;", to_word(w, type, "result"));
    kwg_close(w->out);
    kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
    kwg_open(w->out, "for (int span = %d; span > 0; span /= 2)", KWG_TOTAL_SLOTS / 2);
    const char *pair = kwg_apply(w, accumulator.op, type, 1, from_word(w, type, "shared[slot]"),
                                 from_word(w, type, "shared[slot + span]"));
    kwg_line(w->out, "for (int slot = item; slot < span; slot += %" PRId64 ") shared[slot] = %s;",
             items, to_word(w, type, pair));
    kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
    kwg_close(w->out);
}

/* The part that holds a kernel's reductions, and the number of its first one there. */
static const kwg_part *find_reductions(const kwg_writer *w, const kwg_group *group, int kernel,
                                       int *first)
{
    for (int index = 0;; index++) {
        const kwg_part *part = group->parts.at[index];
        *first = 0;
        for (int n = 0; n < part->kernels.count; n++) {
            if (part->kernels.at[n] == kernel)
                return part;
            *first += w->plan->footprints[part->kernels.at[n]].reductions;
        }
    }
}

static void emit_total(kwg_writer *w, const kwg_part *part, int reduction, int total, int64_t items)
{
    const kw_type type = part->body->accumulators.at[reduction].type;
    const char *slots = kwg_format(w->arena, "total%d_slots", total);
    if (items == 1)
        emit_total_alone(w, part, reduction, slots);
    else
        emit_total_together(w, part, reduction, items);
    kwg_line(w->out, "const %s total%d = %s;", kwg_opencl_type(type), total,
             items == 1 ? kwg_format(w->arena, "%s[0]", slots) : from_word(w, type, "shared[0]"));
    /* The next part's sizes need names of their own. */
    w->parts++;
}

void kwg_emit_finish(kwg_writer *w, const kwg_group *group, int64_t items)
{
    if (items > 1) {
        kwg_line(w->out, "__local long shared[%d];", KWG_TOTAL_SLOTS);
        kwg_line(w->out, "const int item = get_local_id(0);");
    }
    int total = 0;
    for (int n = 0; n < group->kernels.count; n++) {
        const kwg_footprint *footprint = &w->plan->footprints[group->kernels.at[n]];
        if (!footprint->has_once || !footprint->reductions)
            continue;
        int first;
        const kwg_part *part = find_reductions(w, group, group->kernels.at[n], &first);
        for (int reduction = 0; reduction < footprint->reductions; reduction++)
            emit_total(w, part, first + reduction, total++, items);
    }
    kwg_open(w->out, "%s", items > 1 ? "if (item == 0)" : "/* once */");
    kwg_scope once;
    kwg_scope_begin(w, &once);
    kwg_body_begin(w, NULL, group->finish);
    for (kwg_level level = KWG_AT_START; level <= KWG_AT_POINT; level++)
        kwg_emit_level(w, level, 1);
    kwg_scope_end(w);
    kwg_close(w->out);
}
