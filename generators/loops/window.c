/* Overlapped tiles as one work-group kernel, with a unit of its own; see schedule/window.h. */
#include "loops/window.h"

#include <string.h>

static kwg_bounds literal_bounds(const kwg_wave *v, const kwg_box *box)
{
    kwg_bounds made = {{0}, {0}};
    for (int axis = 0; axis <= v->along; axis++) {
        made.begin[axis] = kwg_weave_literal(v->w, box->begin[axis]);
        made.count[axis] = kwg_weave_literal(v->w, box->count[axis]);
    }
    return made;
}

/* Of all that a step does. */
static kwg_interval lags_of(const kwg_window *window)
{
    kwg_interval lags = {0, 0};
    for (int n = 0; n < window->versions.count; n++) {
        const int64_t lag = window->versions.at[n].trail.lag;
        lags = kwg_hull(lags, (kwg_interval){lag - window->lead, lag});
    }
    for (int n = 0; n < window->instances.count; n++)
        lags.high = kwg_max(lags.high, window->instances.at[n].trail.lag);
    return lags;
}

typedef struct fronts {
    kwg_value first, count;
} fronts;

static kwg_value is_among(const kwg_wave *v, fronts some)
{
    return kwg_weave_within(v->w, kwg_weave(v->w, KWG_SUB, KW_I32, v->front, some.first),
                            some.count);
}

/* Those at which all that a row of work-items touches is in the core: none, unless all replays run.
 * A row decides as one, so that a warp takes only one form of the step. */
static fronts fronts_in_core(const kwg_wave *v)
{
    kwg_weaver *w = v->w;
    const kwg_window *window = v->window;
    const kwg_box *core = &v->stencil->core;
    const kwg_interval lags = lags_of(window);
    kwg_value all = 0;
    for (int n = 0; n < v->stencil->updates.count; n++)
        all = kwg_weave_both(w, all, kwg_wave_is_active(v, &v->updates[n], window->depth - 1));
    for (int axis = 0; axis < v->along; axis++) {
        const kwg_value first =
            axis ? v->first[axis] : kwg_weave_plus(w, v->tile.begin[0], window->margin[0].low);
        const int64_t cells = window->cells[axis] * (axis ? 1 : window->items[0]);
        all = kwg_weave_both(w, all,
                             kwg_weave_within(w, kwg_weave_plus(w, first, -core->begin[axis]),
                                              kwg_weave_literal(w, core->count[axis] - cells + 1)));
    }
    return (fronts){
        kwg_weave_constant(w, KW_I32, core->begin[v->along] + lags.high),
        kwg_weave_select(
            w, all, kwg_weave_literal(w, kwg_max(0, core->count[v->along] - lags.high + lags.low)),
            kwg_weave_constant(w, KW_I32, 0))};
}

/* The rows of an update's box, if that meets the work-item's columns. */
static kwg_sighting look_at_box(const kwg_wave *v, const kwg_bounds *box)
{
    kwg_weaver *w = v->w;
    kwg_value meets = 0;
    for (int axis = 0; axis < v->along; axis++) {
        const int64_t more = v->window->cells[axis] - 1;
        const kwg_value place = kwg_weave(w, KWG_SUB, KW_I32, v->first[axis], box->begin[axis]);
        meets = kwg_weave_both(w, meets,
                               kwg_weave_within(w, kwg_weave_plus(w, place, more),
                                                kwg_weave_plus(w, box->count[axis], more)));
    }
    const kwg_value begin = box->begin[v->along];
    const kwg_value last =
        kwg_weave_plus(w, kwg_weave(w, KWG_ADD, KW_I32, begin, box->count[v->along]), -1);
    return (kwg_sighting){
        .first_row = kwg_weave_select(w, meets, begin, kwg_weave_constant(w, KW_I32, INT32_MAX)),
        kwg_weave_select(w, meets, last, kwg_weave_constant(w, KW_I32, INT32_MIN))};
}

/* Those at which the work-item may be at a source or a probe; no values if the step has none. */
static fronts fronts_in_spots(const kwg_wave *v)
{
    kwg_weaver *w = v->w;
    kwg_value first = 0, last = 0;
    for (int n = 0; n < v->window->instances.count; n++) {
        const kwg_update *update = v->window->instances.at[n].update;
        if (update->presence != KWG_IN_SPOTS)
            continue;
        const kwg_sighting seen =
            update->locator ? v->seen[n]
                            : look_at_box(v, &v->updates[update - v->stencil->updates.at].box);
        first = first ? kwg_weave(w, KWG_MIN, KW_I32, first, seen.first_row) : seen.first_row;
        last = last ? kwg_weave(w, KWG_MAX, KW_I32, last, seen.last_row) : seen.last_row;
    }
    if (!first)
        return (fronts){0, 0};
    const kwg_interval lags = lags_of(v->window);
    const kwg_value count =
        kwg_weave_plus(w, kwg_weave(w, KWG_SUB, KW_I32, last, first), lags.high + 1);
    return (fronts){first, kwg_weave_select(w, kwg_weave(w, KWG_LE, KWG_BOOL, first, last), count,
                                            kwg_weave_constant(w, KW_I32, 0))};
}

/* The replays of the pass that reach a step of the unit before an until ends the run. */
static kwg_value replays_reaching(kwg_weaver *w, int step)
{
    kwg_value replays = kwg_weave_scalar(w, (kwg_stand_in){.kind = KWG_FOR_DEPTH});
    if (w->plan->stops) {
        const kwg_value steps = kwg_weave_long(w, kwg_weave_literal(w, w->plan->unit->steps.count));
        const kwg_value start = kwg_weave_scalar(w, (kwg_stand_in){.kind = KWG_FOR_COUNTDOWN});
        kwg_value left = kwg_weave(w, KWG_SUB, KW_I64, start,
                                   kwg_weave_scalar(w, (kwg_stand_in){.kind = KWG_FOR_STOP}));
        left = kwg_weave(
            w, KWG_ADD, KW_I64, left,
            kwg_weave_long(w, kwg_weave_literal(w, w->plan->unit->steps.count - 1 - step)));
        left = kwg_weave(w, KWG_MAX, KW_I64, left, kwg_weave_constant(w, KW_I64, 0));
        replays =
            kwg_weave(w, KWG_MIN, KW_I64, replays, kwg_weave(w, KWG_DIV, KW_I64, left, steps));
    }
    return kwg_weave(w, KWG_CONVERT, KW_I32, replays, 0);
}

/* Where an axis has no position, its anchor is the coordinate itself. */
static kwg_update_state describe_update(const kwg_wave *v, const kwg_update *update)
{
    kwg_weaver *w = v->w;
    const kwg_stage *stage = update->leaf->stage;
    const kwg_box *points = &stage->lead->box;
    kwg_update_state state = {.box = literal_bounds(v, &update->box)};
    for (int axis = 0; axis < 3; axis++)
        state.anchor[axis] = kwg_weave_literal(
            w, update->locator || axis > v->along ? points->begin[axis] : update->anchor[axis]);
    state.first_point = state.anchor[0];
    state.points = kwg_weave_literal(w, kwg_box_points(points) ? points->count[0] : 0);
    const kwg_value earlier = kwg_weave(
        w, KWG_CONVERT, KW_I32, kwg_weave_scalar(w, (kwg_stand_in){.kind = KWG_FOR_EARLIER}), 0);
    state.replays =
        kwg_weave(w, KWG_SUB, KW_I32,
                  replays_reaching(w, w->plan->graph.step_of[stage->kernels.at[0]]), earlier);
    return state;
}

static void place_work_item(kwg_wave *v, const kwg_tiles *tiles)
{
    kwg_weaver *w = v->w;
    const kwg_window *window = v->window;
    v->item = kwg_weave(w, KWG_LOCAL_ID, KW_I64, 0, 0);
    kwg_value item = kwg_weave(w, KWG_CONVERT, KW_I32, v->item, 0);
    kwg_value group =
        kwg_weave(w, KWG_CONVERT, KW_I32, kwg_weave(w, KWG_GROUP_ID, KW_I64, 0, 0), 0);
    for (int axis = 0; axis <= v->along; axis++) {
        const kwg_value count = kwg_weave_literal(w, tiles->axis[axis].tiles);
        v->tile.count[axis] = kwg_weave_literal(w, window->size[axis]);
        const kwg_value before = kwg_weave(
            w, KWG_MUL, KW_I32, kwg_weave(w, KWG_REM, KW_I32, group, count), v->tile.count[axis]);
        v->tile.begin[axis] =
            kwg_weave(w, KWG_ADD, KW_I32, before, kwg_weave_literal(w, tiles->axis[axis].start));
        group = kwg_weave(w, KWG_DIV, KW_I32, group, count);
        if (axis == v->along)
            break;
        const kwg_value items = kwg_weave_constant(w, KW_I32, window->items[axis]);
        const kwg_value place = kwg_weave(w, KWG_REM, KW_I32, item, items);
        const kwg_value cell = kwg_weave(w, KWG_MUL, KW_I32, place,
                                         kwg_weave_constant(w, KW_I32, window->cells[axis]));
        v->first[axis] = kwg_weave_plus(w, kwg_weave(w, KWG_ADD, KW_I32, v->tile.begin[axis], cell),
                                        window->margin[axis].low);
        item = kwg_weave(w, KWG_DIV, KW_I32, item, items);
    }
}

static void prepare(kwg_wave *v)
{
    const kwg_stencil *stencil = v->stencil;
    kwg_arena *arena = v->w->arena;
    v->arrays = KWG_NEW(arena, kwg_bounds, stencil->fields.count);
    v->updates = KWG_NEW(arena, kwg_update_state, stencil->updates.count);
    v->seen = KWG_NEW(arena, kwg_sighting, v->window->instances.count);
    for (int n = 0; n < stencil->fields.count; n++) {
        const kwg_box *box = &stencil->fields.at[n].box;
        v->arrays[n] = n && !memcmp(box, &stencil->fields.at[n - 1].box, sizeof *box)
                           ? v->arrays[n - 1]
                           : literal_bounds(v, box);
    }
    for (int n = 0; n < stencil->updates.count; n++)
        v->updates[n] = describe_update(v, &stencil->updates.at[n]);
    for (int n = 0; n < v->window->instances.count; n++) {
        const kwg_instance *instance = &v->window->instances.at[n];
        if (instance->update->locator)
            v->seen[n] = instance->replay && !instance->update->leaf->stage->position->moves
                             ? v->seen[n - stencil->updates.count]
                             : kwg_wave_look(v, instance);
    }
}

/* Both launches of a pass are skipped if the run ended before it. */
static void run_wave(kwg_wave *v)
{
    kwg_weaver *w = v->w;
    const kwg_value begin = v->tile.begin[v->along];
    const kwg_value first = kwg_weave_plus(w, begin, v->window->fronts.low - v->window->lead);
    kwg_value last =
        kwg_weave_plus(w, kwg_weave(w, KWG_ADD, KW_I32, begin, v->tile.count[v->along]),
                       v->window->fronts.high - 1);
    if (w->plan->stops) {
        const kwg_value going = kwg_weave(w, KWG_GT, KWG_BOOL, replays_reaching(w, 0),
                                          kwg_weave_constant(w, KW_I32, 0));
        last = kwg_weave_select(w, going, last, kwg_weave_plus(w, first, -1));
    }
    const fronts core = v->window->has_core ? fronts_in_core(v) : (fronts){0, 0};
    const fronts spots = v->window->has_core ? fronts_in_spots(v) : (fronts){0, 0};
    const kwg_value zero = kwg_weave_literal(w, 0);
    const kwg_value front = kwg_weave_loop(w, first, last, v->window->copies);
    for (v->step = 0; v->step < v->window->copies; v->step++) {
        v->front = kwg_weave_plus(w, front, v->step);
        v->zero = kwg_weave(w, KWG_BIT_AND, KW_I32, v->front, zero);
        const kwg_value clear =
            spots.count ? kwg_weave(w, KWG_NOT, KWG_BOOL, is_among(v, spots), 0) : 0;
        kwg_wave_step(v, core.count ? kwg_weave_both(w, is_among(v, core), clear) : 0);
    }
    kwg_weave_open(w, KWG_END, 0);
}

static kwg_wave_unit *new_unit(const kwg_scheduling *plan, const kwg_window *window)
{
    const kwg_unit *unit = plan->unit;
    kwg_wave_unit *own = KWG_NEW(plan->arena, kwg_wave_unit, 1);
    *own = (kwg_wave_unit){*unit, .window = window};
    own->unit.objects.count = own->unit.objects.capacity = 0;
    own->unit.memories.count = own->unit.memories.capacity = 0;
    own->unit.objects.at = NULL;
    own->unit.memories.at = NULL;
    for (int n = 0; n < unit->objects.count; n++)
        *KWG_PUSH(plan->arena, own->unit.objects) = unit->objects.at[n];
    for (int n = 0; n < 2 * unit->memories.count; n++)
        *KWG_PUSH(plan->arena, own->unit.memories) = unit->memories.at[n % unit->memories.count];
    return own;
}

static kwg_stage *new_stage(const kwg_scheduling *plan, const kwg_tiles *tiles)
{
    const kwg_window *window = tiles->window;
    const int64_t items = window->items[0] * window->items[1];
    const int64_t groups = tiles->axis[0].tiles * tiles->axis[1].tiles * tiles->axis[2].tiles;
    kwg_stage *stage = KWG_NEW(plan->arena, kwg_stage, 1);
    const kwg_kernel lead = {
        .name = "tiles",
        .domain = {KWG_GROUPED, 1, .step = {1, 1, 1}, .group_size = {items, 1, 1}},
        .rank = 1,
        .box = {.step = {1, 1, 1}, .count = {groups * items, 1, 1}}};
    *stage = (kwg_stage){KWG_POINTS, .lead = kwg_copy(plan->arena, &lead, sizeof lead),
                         .wave = new_unit(plan, window)};
    for (int index = 0; index < window->stencil->updates.count; index++) {
        const kwg_update *update = &window->stencil->updates.at[index];
        const kwg_stage *from = update->leaf->stage;
        for (int n = 0; n < from->kernels.count && (!index || update->leaf != update[-1].leaf); n++)
            *KWG_PUSH(plan->arena, stage->kernels) = from->kernels.at[n];
    }
    return stage;
}

void kwg_make_wave(const kwg_scheduling *plan, const kwg_tiles *tiles, kwg_arena *scratch)
{
    kwg_window *window = tiles->window;
    kwg_stage *stage = new_stage(plan, tiles);
    kwg_weaver w = {plan, stage->wave, scratch, KWG_NEW(scratch, kwg_body, 1), .literals = 0};
    kwg_wave v = {&w,
                  window,
                  window->stencil,
                  tiles->rank - 1,
                  .column_at.arena = scratch,
                  .slack = kwg_farthest_neighbour(window)};
    stage->body = w.body;
    w.body->arena = w.body->known.arena = scratch;
    kwg_body_restart(w.body);
    place_work_item(&v, tiles);
    prepare(&v);
    run_wave(&v);
    kwg_body_prune(w.body);
    window->launch = kwg_tree_new(plan->arena, KWG_LAUNCH);
    kwg_tree_add_stage(plan->arena, kwg_tree_add(plan->arena, window->launch, KWG_BATCH), stage)
        ->vectors = (kwg_vectors){.lanes = 1, .interleaved = 1, .rows = 1};
}
