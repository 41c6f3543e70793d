/* Reductions, in an order that depends on the domain alone. The n-th point of a row goes to
 * accumulator n mod 16 of its block, and block b to accumulator b mod 256 of the total.
 * Accumulators are folded in halves. */
#include "loops/nest.h"

static const kwg_element identity = {0, NULL};

static void combine(kwg_builder *b, int reduction, kwg_element to, kwg_element from, bool replaces)
{
    kwg_nest_add(b, (kwg_nest){KWG_NEST_COMBINE, .to = to, .from = from,
                               .accumulator = b->stage->body->accumulators.at[reduction],
                               .replaces = replaces});
}

static kwg_element first_of(const kwg_builder *b, int array)
{
    return (kwg_element){array, kwg_number(b, 0)};
}

static void barrier(kwg_builder *b)
{
    kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BARRIER});
}

static int new_array(kwg_builder *b, const char *name, int reduction, int length, int lanes)
{
    return kwg_allocate(b,
                        (kwg_array){kwg_axis_name(b, name, reduction), KWG_PRIVATE,
                                    b->stage->body->accumulators.at[reduction].type, length, lanes,
                                    0},
                        NULL);
}

static kwg_index count_to(kwg_builder *b, kwg_index count)
{
    return kwg_for(b, "slot", kwg_number(b, 0), count, 1);
}

static kwg_element partial(kwg_builder *b, int reduction, kwg_index block)
{
    const kwg_index first = PLUS(kwg_stage_parameter(b, KWG_FIRST_PARTIAL, 0),
                                 TIMES(kwg_stage_parameter(b, KWG_BLOCKS, 0), reduction));
    return (kwg_element){kwg_global_array(b, KWG_PARTIALS_BUFFER), PLUS(first, block)};
}

void kwg_start_accumulators(kwg_builder *b, int count)
{
    const int reductions = b->stage->body->accumulators.count;
    b->routine->first_accumulator = b->routine->arrays.count;
    for (int n = 0; n < reductions; n++)
        new_array(b, "partial", n, count, b->vectors->lanes);
    for (int n = 0; n < reductions; n++) {
        combine(b, n,
                (kwg_element){b->routine->first_accumulator + n, count_to(b, kwg_number(b, count))},
                identity, true);
        kwg_innermost(b)->copies = KWG_UNROLLED;
        kwg_nest_end(b);
    }
}

/* Leaves the result in the first of a block's accumulators. */
static void fold(kwg_builder *b, int reduction, int array)
{
    for (int span = KWG_BLOCK_ACCUMULATORS / 2; span; span /= 2) {
        const kwg_index slot = count_to(b, kwg_number(b, span));
        combine(b, reduction, (kwg_element){array, slot}, (kwg_element){array, PLUS(slot, span)},
                false);
        kwg_nest_end(b);
    }
}

void kwg_fold_block(kwg_builder *b, kwg_index block)
{
    for (int n = 0; n < b->stage->body->accumulators.count; n++) {
        fold(b, n, b->routine->first_accumulator + n);
        combine(b, n, partial(b, n, block), first_of(b, b->routine->first_accumulator + n), true);
    }
}

static int shared_array(kwg_builder *b, int64_t length)
{
    return kwg_allocate(
        b, (kwg_array){kwg_axis_name(b, "shared", (int)length), KWG_LOCAL, KW_I64, length, 0, 0},
        NULL);
}

/* The work-items of a block's first segment take in the later ones, in order. */
static void join_segments(kwg_builder *b, int reduction, int shared, kwg_index item,
                          int64_t sharing)
{
    const int lanes = b->vectors->lanes;
    kwg_if(b, BELOW(MODULO(item, sharing), KWG_BLOCK_ACCUMULATORS / lanes));
    const kwg_index slot = count_to(b, kwg_number(b, lanes));
    const kwg_index place = PLUS(TIMES(item, lanes), slot);
    const kwg_element own = {b->routine->first_accumulator + reduction, slot};
    const kwg_index later = kwg_for(b, "later", kwg_number(b, KWG_BLOCK_ACCUMULATORS),
                                    kwg_number(b, sharing * lanes), KWG_BLOCK_ACCUMULATORS);
    combine(b, reduction, own, (kwg_element){shared, PLUS(place, later)}, false);
    kwg_nest_end(b);
    combine(b, reduction, (kwg_element){shared, place}, own, true);
    kwg_nest_end(b);
    kwg_nest_end(b);
    barrier(b);
}

void kwg_fold_blocks_in_group(kwg_builder *b, kwg_index item, kwg_index block, int64_t items)
{
    const int lanes = b->vectors->lanes, shared = shared_array(b, items * lanes);
    const int64_t sharing = kwg_block_items(b->routine->leaf, items);
    for (int n = 0; n < b->stage->body->accumulators.count; n++) {
        if (n)
            barrier(b);
        kwg_index slot = count_to(b, kwg_number(b, lanes));
        combine(b, n, (kwg_element){shared, PLUS(TIMES(item, lanes), slot)},
                (kwg_element){b->routine->first_accumulator + n, slot}, true);
        kwg_nest_end(b);
        barrier(b);
        if (sharing * lanes > KWG_BLOCK_ACCUMULATORS)
            join_segments(b, n, shared, item, sharing);
        kwg_if(b, BOTH(EQUALS(MODULO(item, sharing), 0),
                       BELOW(block, kwg_stage_parameter(b, KWG_BLOCKS, 0))));
        const int all = new_array(b, "all", n, KWG_BLOCK_ACCUMULATORS, 0);
        slot = count_to(b, kwg_number(b, KWG_BLOCK_ACCUMULATORS));
        combine(b, n, (kwg_element){all, slot},
                (kwg_element){shared, PLUS(TIMES(item, lanes), slot)}, true);
        kwg_nest_end(b);
        fold(b, n, all);
        combine(b, n, partial(b, n, block), first_of(b, all), true);
        kwg_nest_end(b);
    }
}

/* Accumulators that no block reaches hold the identity, so the fold can start below them. The
 * work-items take turns among the rest. */
static void run_total(kwg_builder *b, int reduction, int slots, kwg_index item, int64_t items)
{
    const kwg_index used = kwg_stage_parameter(b, KWG_TOTALS, 0);
    const kwg_element result = first_of(b, b->routine->first_accumulator + reduction);
    if (items > 1)
        barrier(b);
    kwg_index slot = kwg_for(b, "slot", item, used, items);
    combine(b, reduction, result, identity, true);
    const kwg_index block =
        kwg_for(b, "block", slot, kwg_stage_parameter(b, KWG_BLOCKS, 0), KWG_TOTAL_ACCUMULATORS);
    kwg_innermost(b)->copies = items > 1 ? 2 * b->unit->tuning->grid_loads : KWG_ROLLED;
    combine(b, reduction, result, partial(b, reduction, block), false);
    kwg_nest_end(b);
    combine(b, reduction, (kwg_element){slots, slot}, result, true);
    kwg_nest_end(b);
    if (items > 1)
        barrier(b);
    const kwg_index count = kwg_for(b, "count", kwg_number(b, 2), PLUS(used, 1), 1);
    kwg_innermost(b)->c = TIMES(count, 2);
    const kwg_index span = kwg_let(b, "span", OVER(used, count));
    slot = kwg_for(b, "slot", item, span, items);
    kwg_innermost(b)->copies = KWG_ROLLED;
    combine(b, reduction, (kwg_element){slots, slot}, (kwg_element){slots, PLUS(slot, span)},
            false);
    kwg_nest_end(b);
    if (items > 1)
        barrier(b);
    kwg_nest_end(b);
    combine(b, reduction, result, first_of(b, slots), true);
}

void kwg_run_once(kwg_builder *b, int64_t items)
{
    const int reductions = b->stage->body->accumulators.count;
    const bool grid = b->unit->target->schedule == KWG_GRID;
    const kwg_index item =
        kwg_let(b, "item", grid ? kwg_leaf_term(b, KWG_TERM_LOCAL_ID, 0, NULL) : kwg_number(b, 0));
    kwg_index first = grid ? EQUALS(item, 0) : NULL;
    if (items > 1 && b->plan->stops)
        first = BOTH(first, BELOW(kwg_number(b, 0), kwg_argument_for(b, KWG_TO)));
    b->routine->first_accumulator = b->routine->arrays.count;
    if (b->vectors->one_group)
        kwg_if(b, first);
    for (int n = 0; n < reductions; n++)
        new_array(b, "total", n, 1, 0);
    const int shared = reductions && items > 1 ? shared_array(b, KWG_TOTAL_ACCUMULATORS) : 0;
    for (int n = 0; n < reductions; n++)
        run_total(b, n, shared ? shared : new_array(b, "totals", n, KWG_TOTAL_ACCUMULATORS, 0),
                  item, items);
    if (!b->vectors->one_group)
        kwg_if(b, first);
    for (kwg_level level = KWG_AT_START; level <= KWG_AT_POINT; level++)
        kwg_run_body(b, level, 1, NULL);
    kwg_nest_end(b);
}
