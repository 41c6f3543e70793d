/* A stage's loops on a CPU: over the points of a box, plane by plane and row by row, in vectors. */
#include "loops/nest.h"
#include "schedule/lanes.h"

typedef struct range {
    kwg_index from, to;
} range;

static const kwg_instruction *at(const kwg_builder *b, kwg_value value)
{
    return &b->stage->body->code.at[value];
}

static bool walks_row(const kwg_builder *b, const kwg_instruction *in)
{
    const kwg_body *body = b->stage->body;
    if (!in->live || !kwg_is_access(in) || kwg_ring_of(b->stage, in->object) ||
        !(body->even_points ? kwg_shuffle_of(b->unit, body, in) == KWG_EVERY_OTHER
                            : !in->region && kwg_is_contiguous(b->unit, body, in)) ||
        kwg_is_streamed(b->unit, b->routine->leaf, in))
        return false;
    for (int axis = 1; axis < 4; axis++)
        if (at(b, in->operand[axis])->level == KWG_AT_POINT)
            return false;
    return kwg_affine_is_shift(&at(b, in->operand[0])->affine, 0);
}

/* Of a stencil's rows only the farthest one ahead is new; the others were that one before. */
static bool is_ahead(const kwg_builder *b, const kwg_instruction *one, const kwg_instruction *other)
{
    for (int axis = 2; axis > 0; axis--) {
        const int64_t lead =
            at(b, one->operand[axis])->affine.offset - at(b, other->operand[axis])->affine.offset;
        if (lead)
            return lead > 0;
    }
    return false;
}

static int distance_of(const kwg_tuning *tuning, kwg_prefetch kind, int64_t rows)
{
    if (kind == KWG_PREFETCH_SWEPT)
        return 0;
    if (kind != KWG_PREFETCH_AHEAD)
        return kind == KWG_PREFETCH_SPREAD ? tuning->prefetch_bytes : tuning->nearest_prefetch;
    const int64_t share =
        tuning->prefetch_bytes / kwg_max(1, rows) / KWG_CACHE_LINE * KWG_CACHE_LINE;
    return (int)kwg_max(tuning->nearest_prefetch, kwg_min(tuning->farthest_prefetch, share));
}

/* The processor's own prefetchers stop at the end of each page, and a long body leaves it too few
 * loads in flight to hide the wait. */
static void prefetch(kwg_builder *b, kwg_prefetch kind, int points)
{
    const int count = kind == KWG_PREFETCH_NONE ? 0 : b->stage->body->code.count;
    kwg_map leaders = {.arena = b->arena};
    for (kwg_value value = 1; value < count; value++) {
        const kwg_instruction *in = at(b, value);
        const int64_t *leader = kwg_map_find(&leaders, kwg_stream_of(in));
        if (walks_row(b, in) && (!leader || is_ahead(b, in, at(b, (kwg_value)*leader))))
            kwg_map_put(&leaders, kwg_stream_of(in), value);
    }
    const int distance = distance_of(b->unit->tuning, kind, (int64_t)leaders.count);
    for (kwg_value value = 1; value < count; value++) {
        const int64_t *leader = kwg_map_find(&leaders, kwg_stream_of(at(b, value)));
        if (!leader || *leader != value)
            continue;
        kwg_index cell = PLUS(kwg_stage_parameter(b, KWG_BEGIN_OF, 0), b->point[0]);
        if (kind == KWG_PREFETCH_SWEPT && !(cell = kwg_cell_ahead_of_sweep(b, value, cell)))
            continue;
        for (int line = 0; line < points * kwg_type_size(at(b, value)->type);
             line += KWG_CACHE_LINE)
            kwg_nest_add(b, (kwg_nest){KWG_NEST_PREFETCH, value, cell, .prefetch = kind,
                                       .bytes = distance + line});
    }
}

static void run_points(kwg_builder *b, int lanes)
{
    kwg_run_body(b, KWG_AT_POINT, lanes,
                 BOTH(OVER(b->point[0], lanes), KWG_BLOCK_ACCUMULATORS / lanes - 1));
}

/* `whole` is a whole number of vectors. */
static void run_vectors(kwg_builder *b, range whole)
{
    const int lanes = b->vectors->lanes, copies = b->vectors->interleaved;
    if (copies > 1) {
        const int points = copies * lanes;
        const kwg_index rest =
            kwg_let(b, "rest", PLUS(whole.from, BOTH(MINUS(whole.to, whole.from), -points)));
        b->point[0] = kwg_for(b, "n", whole.from, rest, points);
        prefetch(b, b->vectors->prefetch, points);
        /* The body is too long for the processor to see the next trip's loads by itself. */
        prefetch(b, KWG_PREFETCH_NEAR, points);
        run_points(b, lanes);
        kwg_innermost(b)->inner.at[kwg_innermost(b)->inner.count - 1]->copies = copies;
        kwg_nest_end(b);
        whole.from = rest;
    }
    b->point[0] = kwg_for(b, "n", whole.from, whole.to, lanes);
    prefetch(b, b->vectors->prefetch, lanes);
    run_points(b, lanes);
    kwg_nest_end(b);
}

static kwg_nest *open_single_points(kwg_builder *b, range points)
{
    b->point[0] = kwg_for(b, "n", points.from, points.to, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_points(b, 1);
    return kwg_innermost(b);
}

/* The first point of the row at which the streaming stores are aligned. */
static kwg_index first_aligned(kwg_builder *b, range row)
{
    kwg_index cell = PLUS(kwg_stage_parameter(b, KWG_BEGIN_OF, 0), row.from);
    if (b->vectors->streaming == KWG_STREAM_ONE) {
        const kwg_value store = b->vectors->stream_lead;
        cell = PLUS(PLUS(kwg_leaf_term(b, KWG_TERM_ROW, store, NULL), cell),
                    at(b, at(b, store)->operand[0])->affine.offset);
    }
    const kwg_index skipped = BOTH(MINUS(kwg_number(b, 0), cell), b->vectors->lanes - 1);
    return kwg_let(b, "first", LESSER(PLUS(row.from, skipped), row.to));
}

/* A second pass covers the row's end with a vector that overlaps the one before. */
static void run_overlapping(kwg_builder *b, range row, kwg_index last)
{
    const int lanes = b->vectors->lanes;
    const kwg_index passes =
        PLUS(kwg_number(b, 1), BOTH(BELOW(row.from, last), BELOW(last, row.to)));
    const kwg_index pass = kwg_for(b, "pass", kwg_number(b, 0), passes, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_vectors(b, (range){kwg_let(b, "first", kwg_choose(pass, MINUS(row.to, lanes), row.from)),
                           kwg_let(b, "end", kwg_choose(pass, row.to, last))});
    kwg_nest_end(b);
    if (b->vectors->tail == KWG_OVERLAP_ALWAYS)
        return;
    open_single_points(b, (range){kwg_choose(BELOW(row.from, last), row.to, row.from), row.to});
    kwg_nest_end(b);
}

/* Only the points of one colour: whole vectors of them, and then the rest. */
static void run_colour(kwg_builder *b, range row)
{
    const int lanes = b->vectors->lanes;
    const kwg_index even = kwg_leaf_term(b, KWG_TERM_VALUE, b->stage->body->even_points, NULL);
    const kwg_index i = PLUS(kwg_stage_parameter(b, KWG_BEGIN_OF, 0), row.from);
    kwg_index first = kwg_let(b, "first", PLUS(row.from, BOTH(PLUS(PLUS(i, even), 1), 1)));
    if (lanes > 1) {
        const kwg_index last = kwg_let(
            b, "last", PLUS(first, BOTH(PLUS(MINUS(row.to, first), 1), -2 * (int64_t)lanes)));
        b->point[0] = kwg_for(b, "n", first, last, 2 * (int64_t)lanes);
        prefetch(b, b->vectors->prefetch, 2 * lanes);
        run_points(b, lanes);
        kwg_nest_end(b);
        first = last;
    }
    b->point[0] = kwg_for(b, "n", first, row.to, 2);
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_points(b, 1);
    kwg_nest_end(b);
}

/* Whole vectors, then the points left at both ends, with one copy of the body for those. */
static void run_row(kwg_builder *b, range row)
{
    const int lanes = b->vectors->lanes;
    if (lanes == 1) {
        run_vectors(b, row);
        return;
    }
    const kwg_index first = b->vectors->streaming ? first_aligned(b, row) : row.from;
    const kwg_index last = kwg_let(b, "last", MINUS(row.to, BOTH(MINUS(row.to, first), lanes - 1)));
    if (b->vectors->tail != KWG_SINGLE_POINTS) {
        run_overlapping(b, row, last);
        return;
    }
    run_vectors(b, (range){first, last});
    kwg_nest *loop = open_single_points(b, (range){last, row.to});
    if (first != row.from) {
        loop->a = kwg_choose(BELOW(row.from, first), row.from, last);
        loop->c = kwg_choose(EQUALS(loop->c, first), last, loop->c);
    }
    kwg_nest_end(b);
}

static void run_rows(kwg_builder *b, range rows, range row)
{
    const bool several = kwg_loop_rank(b->stage) > 1;
    if (several)
        kwg_open_axis(b, 1, rows.from, rows.to);
    kwg_run_body(b, KWG_AT_ROW, 1, NULL);
    if (b->stage->body->even_points)
        run_colour(b, row);
    else
        run_row(b, row);
    if (several)
        kwg_nest_end(b);
}

static kwg_index divided_up(kwg_index count, kwg_index size)
{
    return OVER(PLUS(count, MINUS(size, 1)), size);
}

/* The blocks of a reduction that start in the box. */
static void run_blocks(kwg_builder *b, const range box[2])
{
    const int axes = (int)kwg_min(2, kwg_loop_rank(b->stage));
    kwg_index number = b->point[2];
    range block[2] = {{NULL, NULL}, {NULL, NULL}};
    for (int axis = axes - 1; axis >= 0; axis--) {
        const kwg_index size =
            axis ? kwg_stage_parameter(b, KWG_BLOCK_OF, axis) : kwg_number(b, KWG_BLOCK_POINTS);
        const kwg_index end =
            kwg_let(b, kwg_axis_name(b, "blocks", axis), divided_up(box[axis].to, size));
        const kwg_index along =
            kwg_for(b, kwg_axis_name(b, "block", axis), divided_up(box[axis].from, size), end, 1);
        block[axis].from = kwg_let(b, kwg_axis_name(b, "start", axis), TIMES(along, size));
        block[axis].to = kwg_let(
            b, kwg_axis_name(b, "end", axis),
            LESSER(PLUS(block[axis].from, size), kwg_stage_parameter(b, KWG_COUNT_OF, axis)));
        number = PLUS(TIMES(number, kwg_stage_parameter(b, KWG_BLOCKS_ALONG, axis)), along);
    }
    kwg_start_accumulators(b, KWG_BLOCK_ACCUMULATORS);
    run_rows(b, block[1], block[0]);
    kwg_fold_block(b, number);
    for (int axis = 0; axis < axes; axis++)
        kwg_nest_end(b);
}

/* The points between the positions that the caller gives. */
static range points_along(kwg_builder *b, int axis)
{
    const kwg_index step = kwg_number(b, b->stage->lead->domain.step[axis]);
    const kwg_index low = kwg_argument_for(b, (kwg_argument)(KWG_FROM + axis));
    const kwg_index high = kwg_argument_for(b, (kwg_argument)(KWG_TO + axis));
    return (range){
        kwg_let(b, kwg_axis_name(b, "from", axis), divided_up(low, step)),
        kwg_let(b, kwg_axis_name(b, "to", axis),
                LESSER(divided_up(high, step), kwg_stage_parameter(b, KWG_COUNT_OF, axis)))};
}

void kwg_loop_over_box(kwg_builder *b)
{
    const int rank = kwg_loop_rank(b->stage);
    range box[3] = {{NULL, NULL}, {NULL, NULL}, {NULL, NULL}};
    box[0] = points_along(b, 0);
    for (int axis = 1; axis < rank; axis++)
        box[axis] = points_along(b, axis);
    kwg_if(b, BELOW(box[0].from, box[0].to));
    kwg_run_body(b, KWG_AT_START, 1, NULL);
    if (b->stage->lead->domain.sweep[0]) {
        kwg_sweep_along_rows(b, (kwg_index[]){box[0].from, box[1].from, box[2].from},
                             (kwg_index[]){box[0].to, box[1].to, box[2].to});
        kwg_nest_end(b);
        return;
    }
    if (rank > 2)
        kwg_open_axis(b, 2, box[2].from, box[2].to);
    if (b->stage->reductions)
        run_blocks(b, box);
    else
        run_rows(b, box[1], box[0]);
    if (rank > 2)
        kwg_nest_end(b);
    kwg_nest_end(b);
}
