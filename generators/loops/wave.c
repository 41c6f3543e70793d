/* The loops of a launch in tiles, for pipelines and time tiles alike; schedule/tiles.c has the
 * geometry.
 *
 * At a lag, a tile has the positions from low + low_slope*lag up to high + high_slope*lag. Those of
 * the tile over a periodic axis's ends run past the end, and stand for a second piece at the start.
 */
#include "loops/commands.h"

typedef struct edges {
    kwg_index low, high, low_slope, high_slope;
    kwg_index end;
} edges;

typedef struct walker {
    kwg_builder *b;
    const kwg_command *command;
    const kwg_tree *tile;
    int rank;
    edges axis[3];
    kwg_index wrapped; /* a bit for each axis along which the tile has two pieces; NULL for none */
    kwg_index wave, front, rings;
    int resume; /* by task: the position before which it has no point; or 0 */
} walker;

static kwg_index axis_header(const walker *w, int axis, int field)
{
    return kwg_entry(w->b, kwg_number(w->b, KWG_HEADER_AXES + axis * KWG_AXIS_SIZE), field);
}

static kwg_index let(const walker *w, const char *name, int axis, kwg_index value)
{
    return kwg_let(w->b, kwg_axis_name(w->b, name, axis), value);
}

static void find_edges(walker *w, int axis, kwg_index number, bool periodic)
{
    const kwg_index start = axis_header(w, axis, KWG_AXIS_START),
                    tiles = axis_header(w, axis, KWG_AXIS_TILES);
    const kwg_index inverted = let(w, "inverted", axis, axis_header(w, axis, KWG_AXIS_INVERTED));
    const kwg_index around = axis_header(w, axis, KWG_AXIS_PERIODIC);
    const kwg_index own =
        let(w, "tile", axis, MODULO(number, axis_header(w, axis, KWG_AXIS_ALONG)));
    const kwg_index last = let(w, "last", axis, EQUALS(PLUS(own, 1), tiles));
    const kwg_index one = kwg_number(w->b, 1), back = kwg_number(w->b, -1);
    edges *e = &w->axis[axis];
    e->end = let(w, "end", axis, axis_header(w, axis, KWG_AXIS_END));
    const kwg_index width = let(w, "width", axis, OVER(MINUS(e->end, start), tiles));
    e->high =
        let(w, "high", axis, kwg_choose(last, e->end, PLUS(start, TIMES(PLUS(own, 1), width))));
    e->low = let(w, "low", axis, kwg_choose(inverted, e->high, PLUS(start, TIMES(own, width))));
    e->low_slope =
        let(w, "low_slope", axis, kwg_choose(inverted, back, EITHER(around, UP_TO(one, own))));
    e->high_slope = let(w, "high_slope", axis,
                        kwg_choose(inverted, one, EITHER(TIMES(back, around), MINUS(last, 1))));
    if (periodic) {
        const kwg_index bit = SHIFTED_UP(BOTH(inverted, last), axis);
        w->wrapped = w->wrapped ? EITHER(w->wrapped, bit) : bit;
    }
}

/* Opens a test that the task has positions along an axis, and gives their range. */
static void clip(const walker *w, kwg_index task, int axis, kwg_index piece, kwg_index *arguments)
{
    kwg_builder *b = w->b;
    const edges *e = &w->axis[axis];
    const kwg_index span = PLUS(task, KWG_TASK_AXES + axis * KWG_SPAN_SIZE);
    const kwg_index lag = let(w, "lag", axis, kwg_entry(b, span, KWG_SPAN_LAG));
    kwg_index start =
        PLUS(PLUS(e->low, TIMES(e->low_slope, lag)), kwg_entry(b, span, KWG_SPAN_BELOW));
    kwg_index end =
        PLUS(PLUS(e->high, TIMES(e->high_slope, lag)), kwg_entry(b, span, KWG_SPAN_ABOVE));
    if (axis == w->rank - 1) {
        const kwg_index here =
            kwg_let(b, "here", PLUS(MINUS(w->wave, lag), kwg_entry(b, task, KWG_TASK_AHEAD)));
        start = GREATER(start, here);
        end = LESSER(end, PLUS(here, w->front));
    }
    const kwg_index begin =
        let(w, "begin", axis,
            PLUS(kwg_entry(b, span, KWG_SPAN_BEGIN),
                 w->wrapped ? TIMES(BOTH(SHIFTED_DOWN(piece, axis), 1), e->end) : piece));
    arguments[KWG_FROM + axis] = let(w, "from", axis, GREATER(MINUS(start, begin), 0));
    const kwg_index count = kwg_entry(b, span, KWG_SPAN_COUNT);
    arguments[KWG_TO + axis] = let(w, "to", axis, LESSER(MINUS(end, begin), count));
    kwg_if(b, BELOW(arguments[KWG_FROM + axis], arguments[KWG_TO + axis]));
}

static void run_task(const walker *w, kwg_index task, kwg_index number, kwg_index countdown)
{
    kwg_builder *b = w->b;
    const int open = b->open.count;
    kwg_index arguments[KWG_ARGUMENTS], piece = kwg_number(b, 0), next = NULL;
    for (int axis = 0; axis < 3; axis++) {
        arguments[KWG_FROM + axis] = piece;
        arguments[KWG_TO + axis] = kwg_number(b, KWG_FAR);
    }
    arguments[KWG_COUNTDOWN] = MINUS(countdown, kwg_entry(b, task, KWG_TASK_STEP));
    kwg_unless_stopped(b, arguments[KWG_COUNTDOWN]);
    if (w->wrapped) {
        piece = kwg_for(b, "piece", piece, PLUS(w->wrapped, 1), 1);
        kwg_innermost(b)->copies = KWG_ROLLED;
        kwg_if(b, EQUALS(BOTH(piece, w->wrapped), piece));
    }
    arguments[KWG_RING_OFFSET] =
        TIMES(PLUS(w->rings, piece), kwg_entry(b, kwg_number(b, 0), KWG_HEADER_RING_BYTES));
    for (int axis = w->rank - 1; axis >= 0; axis--)
        clip(w, task, axis, piece, arguments);
    if (w->resume) {
        next = kwg_declare_counter(b, "next", kwg_element_of(b, w->resume, number));
        kwg_if(b, BELOW(next, arguments[KWG_TO + w->rank - 1]));
    }
    kwg_dispatch(b, w->command, w->tile, task, KWG_TASK_AXES + w->rank * KWG_SPAN_SIZE, arguments,
                 next);
    if (w->resume) {
        kwg_if(b, w->wrapped ? EQUALS(w->wrapped, 0) : NULL);
        kwg_put(b, w->resume, number, next);
    }
    b->open.count = open;
}

void kwg_walk_tiles(kwg_builder *b, const kwg_command *command, kwg_index countdown)
{
    const kwg_tree *tile = command->tree->children.at[0];
    const kwg_index zero = kwg_number(b, 0), item = kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL);
    const bool repeats = tile->children.at[0]->kind == KWG_REPEAT;
    walker w = {b, command, tile, tile->tiles->rank,
                .front = kwg_header(b, "front", KWG_HEADER_FRONT)};
    const int wave = w.rank - 1;
    const kwg_index depth = kwg_header(b, "depth", KWG_HEADER_DEPTH);
    const kwg_index tasks = kwg_let(b, "tasks", TIMES(depth, kwg_entry(b, zero, KWG_HEADER_COUNT)));
    const kwg_index margin = kwg_header(b, "margin", KWG_HEADER_MARGIN);
    w.rings = kwg_let(b, "rings", TIMES(item, kwg_entry(b, zero, KWG_HEADER_PIECES)));
    for (int n = 0; n < command->cases.count && !w.resume; n++)
        if (command->cases.at[n]->result)
            w.resume = kwg_allocate(
                b, (kwg_array){"resume", KWG_PRIVATE, KW_I64, b->unit->tuning->tile_tasks, 0, 0},
                NULL);
    kwg_index tiles = kwg_number(b, 1);
    for (int axis = 0; axis < w.rank; axis++)
        tiles = TIMES(axis_header(&w, axis, KWG_AXIS_ALONG), tiles);

    kwg_index number = kwg_for(b, "tile", item, tiles, 1);
    kwg_innermost(b)->c = PLUS(number, kwg_leaf_term(b, KWG_TERM_GROUP_COUNT, 0, NULL));
    for (int axis = 0; axis < w.rank; axis++) {
        find_edges(&w, axis, number, repeats && b->plan->graph.around[axis]);
        number = OVER(number, axis_header(&w, axis, KWG_AXIS_ALONG));
    }
    w.wrapped = w.wrapped ? kwg_let(b, "wrapped", w.wrapped) : NULL;
    if (w.resume) {
        kwg_put(b, w.resume, kwg_for(b, "number", zero, tasks, 1), zero);
        kwg_nest_end(b);
    }
    const kwg_index last_lag = PLUS(kwg_entry(b, zero, KWG_HEADER_FIRST_LAG),
                                    TIMES(MINUS(depth, 1), axis_header(&w, wave, KWG_AXIS_SLOPE)));
    const kwg_index end = kwg_let(
        b, "last_wave",
        PLUS(PLUS(w.axis[wave].high, margin), TIMES(PLUS(w.axis[wave].high_slope, 1), last_lag)));
    w.wave = kwg_for(b, "wave", MINUS(w.axis[wave].low, TIMES(margin, 2)), end, 1);
    kwg_innermost(b)->c = PLUS(w.wave, w.front);
    const kwg_index task = kwg_declare_counter(
        b, "task", kwg_number(b, KWG_HEADER_AXES + w.rank * KWG_AXIS_SIZE + KWG_STEP_SIZE));
    number = kwg_for(b, "number", zero, tasks, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    run_task(&w, task, number, countdown);
    kwg_set(b, task, kwg_entry(b, task, KWG_TASK_END));
    for (int loop = 0; loop < 3; loop++)
        kwg_nest_end(b);
}
