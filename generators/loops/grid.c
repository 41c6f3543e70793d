/* A stage's loops among many work-items: a vector for each on a GPU, or the user's own work-groups.
 */
#include "loops/nest.h"

typedef struct block_bounds {
    kwg_index from[3], to[3];
} block_bounds;

static block_bounds bounds_of(kwg_builder *b, kwg_index block)
{
    const int rank = kwg_loop_rank(b->stage);
    block_bounds bounds = {{block, block, block}, {block, block, block}};
    for (int axis = 0; axis < rank; axis++) {
        const kwg_index size = kwg_stage_parameter(b, KWG_BLOCK_OF, axis);
        kwg_index place = block;
        if (axis < rank - 1) {
            const kwg_index along = kwg_leaf_term(b, KWG_TERM_NARROW, 0,
                                                  kwg_stage_parameter(b, KWG_BLOCKS_ALONG, axis));
            place = MODULO(block, along);
            block = OVER(block, along);
        }
        bounds.from[axis] = kwg_let(b, kwg_axis_name(b, "from", axis), TIMES(place, size));
        bounds.to[axis] = kwg_let(
            b, kwg_axis_name(b, "to", axis),
            LESSER(PLUS(bounds.from[axis], size), kwg_stage_parameter(b, KWG_COUNT_OF, axis)));
    }
    if (rank > 2)
        b->point[2] = bounds.from[2];
    return bounds;
}

static void run_vector(kwg_builder *b, int lanes)
{
    kwg_run_body(b, KWG_AT_ROW, 1, NULL);
    kwg_run_body(b, KWG_AT_POINT, lanes, NULL);
}

/* A work-item's vector, in each of its rows. Unrolled, the rows of a stencil share their loads. */
static void run_whole_vectors(kwg_builder *b, kwg_index first, kwg_index first_row)
{
    const int rows = b->vectors->rows;
    b->point[0] = first;
    b->point[1] = first_row;
    if (rows > 1) {
        const kwg_index next = kwg_for(b, "next", kwg_number(b, 0), kwg_number(b, rows), 1);
        kwg_innermost(b)->copies = KWG_UNROLLED;
        b->point[1] = kwg_let(b, "row", PLUS(first_row, next));
    }
    run_vector(b, b->vectors->lanes);
    if (rows > 1)
        kwg_nest_end(b);
}

static void run_ragged_edge(kwg_builder *b, kwg_index first, kwg_index first_row, kwg_index end_row)
{
    const kwg_index end =
        LESSER(PLUS(first, b->vectors->lanes), kwg_stage_parameter(b, KWG_COUNT_OF, 0));
    b->point[1] =
        kwg_for(b, "row", first_row, LESSER(PLUS(first_row, b->vectors->rows), end_row), 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    b->point[0] = kwg_for(b, "n", GREATER(first, 0), end, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_vector(b, 1);
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static void run_points(kwg_builder *b, kwg_index item, kwg_index block)
{
    const kwg_vectors *vectors = b->vectors;
    const block_bounds bounds = bounds_of(b, block);
    const kwg_index count = kwg_stage_parameter(b, KWG_COUNT_OF, 0);
    kwg_index along = item, first_row = kwg_number(b, 0), end_row = kwg_number(b, 1);
    if (kwg_loop_rank(b->stage) > 1) {
        const kwg_index shift =
            kwg_leaf_term(b, KWG_TERM_NARROW, 0, kwg_stage_parameter(b, KWG_ROW_SHIFT, 0));
        const kwg_index row = kwg_let_narrow(b, "own_row", SHIFTED_DOWN(item, shift));
        along = MINUS(item, SHIFTED_UP(row, shift));
        first_row = kwg_let(b, "first_row", PLUS(bounds.from[1], TIMES(row, vectors->rows)));
        end_row = bounds.to[1];
    }
    kwg_index first = PLUS(bounds.from[0], TIMES(along, vectors->lanes));
    first = kwg_let(b, "first",
                    vectors->aligned ? MINUS(first, kwg_stage_parameter(b, KWG_SKEW, 0)) : first);
    kwg_if(b, BOTH(BELOW(first, count), BELOW(first_row, end_row)));
    kwg_run_body(b, KWG_AT_START, 1, NULL);
    const bool ragged = vectors->lanes > 1 || vectors->rows > 1;
    if (ragged)
        kwg_if(b,
               BOTH(BOTH(UP_TO(kwg_number(b, 0), first), UP_TO(PLUS(first, vectors->lanes), count)),
                    UP_TO(PLUS(first_row, vectors->rows), end_row)));
    run_whole_vectors(b, first, first_row);
    if (ragged) {
        kwg_else(b);
        run_ragged_edge(b, first, first_row, end_row);
        kwg_nest_end(b);
    }
    kwg_nest_end(b);
}

/* The points of a row that belong to this work-item's accumulators. */
static void run_own_points(kwg_builder *b, kwg_index item, const block_bounds *bounds)
{
    enum { ALL = KWG_BLOCK_ACCUMULATORS };
    const kwg_tuning *tuning = b->unit->tuning;
    const int lanes = b->vectors->lanes;
    const kwg_index n = b->point[0] =
        kwg_declare_counter(b, "n", PLUS(bounds->from[0], TIMES(MODULO(item, ALL / lanes), lanes)));
    const kwg_index vectors = kwg_let_narrow(
        b, "vectors",
        OVER(kwg_leaf_term(b, KWG_TERM_NARROW, 0, PLUS(MINUS(bounds->to[0], n), ALL - lanes)),
             ALL));
    const kwg_index vector = kwg_for(b, "vector", kwg_number(b, 0), vectors, 1);
    b->routine->variables.at[vector->number].narrow = true;
    kwg_innermost(b)->copies =
        b->stage->cost < tuning->grid_cheap_cost ? tuning->grid_loads : KWG_ROLLED;
    kwg_run_body(b, KWG_AT_POINT, lanes, kwg_number(b, 0));
    kwg_set(b, n, PLUS(n, ALL));
    kwg_nest_end(b);
    if (lanes == 1)
        return;
    b->point[0] = kwg_for(b, "rest", n, bounds->to[0], 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    kwg_run_body(b, KWG_AT_POINT, 1, BOTH(b->point[0], lanes - 1));
    kwg_nest_end(b);
}

/* One of a block's consecutive segments: some of its rows, or a piece of one. It may be empty. */
static void narrow_to_segment(kwg_builder *b, block_bounds *bounds, kwg_index segment,
                              int64_t segments)
{
    enum { ALL = KWG_BLOCK_ACCUMULATORS };
    kwg_index pieces = kwg_number(b, segments);
    if (kwg_loop_rank(b->stage) > 1) {
        const kwg_index rows = kwg_let_narrow(b, "rows", kwg_stage_parameter(b, KWG_BLOCK_OF, 1));
        const kwg_index each = OVER(PLUS(rows, segments - 1), segments);
        pieces = kwg_let_narrow(
            b, "pieces", kwg_choose(BELOW(rows, pieces), OVER(pieces, rows), kwg_number(b, 1)));
        bounds->from[1] =
            kwg_let(b, "first_row", PLUS(bounds->from[1], TIMES(OVER(segment, pieces), each)));
        bounds->to[1] = kwg_let(b, "end_row", LESSER(PLUS(bounds->from[1], each), bounds->to[1]));
    }
    const kwg_index points = kwg_let_narrow(b, "points", MINUS(bounds->to[0], bounds->from[0]));
    const kwg_index length =
        kwg_let_narrow(b, "piece", TIMES(PLUS(OVER(MINUS(points, 1), TIMES(pieces, ALL)), 1), ALL));
    const kwg_index first = PLUS(bounds->from[0], TIMES(MODULO(segment, pieces), length));
    bounds->from[0] = kwg_let(b, "first", LESSER(first, bounds->to[0]));
    bounds->to[0] = kwg_let(b, "last", LESSER(PLUS(bounds->from[0], length), bounds->to[0]));
}

/* A block's accumulators are spread over a few neighbouring work-items. */
static void run_reduction(kwg_builder *b, kwg_index item, kwg_index group)
{
    const int lanes = b->vectors->lanes;
    const int64_t items = kwg_group_items(b->plan, b->routine->leaf);
    if (b->plan->stops || b->vectors->one_group)
        group =
            kwg_choose(kwg_argument_for(b, KWG_TO), group, kwg_stage_parameter(b, KWG_BLOCKS, 0));
    const kwg_index global = PLUS(TIMES(group, items), item);
    const int64_t sharing = kwg_block_items(b->routine->leaf, items),
                  in_segment = KWG_BLOCK_ACCUMULATORS / lanes;
    const kwg_index block = kwg_let_narrow(b, "block", OVER(global, sharing));
    kwg_start_accumulators(b, lanes);
    kwg_if(b, BELOW(block, kwg_stage_parameter(b, KWG_BLOCKS, 0)));
    block_bounds bounds = bounds_of(b, block);
    if (sharing > in_segment)
        narrow_to_segment(b, &bounds,
                          kwg_let_narrow(b, "segment", OVER(MODULO(item, sharing), in_segment)),
                          sharing / in_segment);
    kwg_run_body(b, KWG_AT_START, 1, NULL);
    if (kwg_loop_rank(b->stage) > 1)
        b->point[1] = kwg_for(b, "row", bounds.from[1], bounds.to[1], 1);
    kwg_run_body(b, KWG_AT_ROW, 1, NULL);
    run_own_points(b, item, &bounds);
    if (kwg_loop_rank(b->stage) > 1)
        kwg_nest_end(b);
    kwg_nest_end(b);
    kwg_fold_blocks_in_group(b, item, block, items);
}

/* One work-group does what many do in a launch of the stage's own. A reduction fits in one. */
static void run_in_turn(kwg_builder *b, kwg_index item)
{
    const kwg_index blocks = kwg_stage_parameter(b, KWG_BLOCKS, 0), first = kwg_number(b, 0);
    if (b->stage->reductions) {
        run_reduction(b, item, first);
        return;
    }
    const kwg_index block = kwg_for(b, "block", first, blocks, 1);
    b->routine->variables.at[block->number].narrow = true;
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_points(b, item, block);
    kwg_nest_end(b);
}

void kwg_loop_over_grid(kwg_builder *b)
{
    const kwg_index item = kwg_let_narrow(b, "item", kwg_leaf_term(b, KWG_TERM_LOCAL_ID, 0, NULL));
    if (kwg_is_swept(&b->stage->lead->domain)) {
        kwg_sweep_on_grid(b, item);
        return;
    }
    if (b->vectors->one_group) {
        run_in_turn(b, item);
        return;
    }
    if (b->stage->reductions) {
        run_reduction(b, item, kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL));
        return;
    }
    const kwg_index block = kwg_let_narrow(b, "block",
                                           MINUS(kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL),
                                                 kwg_stage_parameter(b, KWG_FIRST_GROUP, 0)));
    kwg_if(b, BELOW(block, kwg_stage_parameter(b, KWG_BLOCKS, 0)));
    run_points(b, item, block);
    kwg_nest_end(b);
}

static void clear_local_array(kwg_builder *b, int object)
{
    const int64_t *size = b->stage->lead->domain.group_size;
    const kwg_object *local = &b->unit->objects.at[object];
    const int64_t cells = kwg_max(1, kwg_shape_cells(&local->shape));
    const int array =
        kwg_allocate(b, (kwg_array){NULL, KWG_LOCAL, local->type, cells, 0, object + 1}, NULL);
    kwg_index first = kwg_number(b, 0);
    for (int axis = 2; axis >= 0; axis--)
        first = PLUS(TIMES(first, size[axis]), kwg_leaf_term(b, KWG_TERM_LOCAL_ID, axis, NULL));
    kwg_put(b, array, kwg_for(b, "cell", first, kwg_number(b, cells), size[0] * size[1] * size[2]),
            kwg_number(b, 0));
    kwg_nest_end(b);
}

void kwg_loop_over_groups(kwg_builder *b)
{
    bool shares = false;
    for (int n = 0; n < b->routine->objects.count; n++) {
        if (b->unit->objects.at[b->routine->objects.at[n]].kind != KWG_LOCAL_ARRAY)
            continue;
        clear_local_array(b, b->routine->objects.at[n]);
        shares = true;
    }
    if (shares)
        kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BARRIER});
    kwg_run_body(b, KWG_AT_START, 1, NULL);
    run_vector(b, 1);
}
