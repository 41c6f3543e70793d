/* How far each stage of a tile trails: by the lag of everything that it depends on, plus the
 * distance of the dependence. The stages of a pipeline have one lag. */
#include "schedule/strategies.h"

typedef struct solver {
    const kwg_scheduling *plan;
    kwg_tiles *tiles;
    kwg_leaves leaves;
    kwg_map leaf_of; /* by stage */
} solver;

static kwg_tree *leaf_at(const solver *s, kwg_vertex vertex)
{
    const int64_t *index = kwg_map_find(&s->leaf_of, (uintptr_t)s->plan->stage_of[vertex]);
    return index ? s->leaves.at[*index] : NULL;
}

/* Whether an edge orders two leaves of the tile, or two replays of one. */
static bool binds(const solver *s, const kwg_dependence *edge)
{
    const kwg_tree *from = leaf_at(s, edge->from), *to = leaf_at(s, edge->to);
    return from && to && (from != to || edge->replays) && !kwg_is_private(s->plan, edge);
}

/* By how much the later leaf trails too little. */
static int64_t shortfall(const solver *s, const kwg_dependence *edge, int axis)
{
    return leaf_at(s, edge->from)->lag[axis] - leaf_at(s, edge->to)->lag[axis] +
           kwg_radius_of(kwg_stage_distance(s->plan, edge, axis));
}

static const char *unbounded(const solver *s, const kwg_dependence *edge)
{
    const kwg_scheduling *plan = s->plan;
    const char *from = kwg_kernel_name(plan, kwg_kernel_of(edge->from));
    const char *to = kwg_kernel_name(plan, kwg_kernel_of(edge->to));
    const char *name = kwg_storage_name(plan, edge->object);
    if (edge->kind == KWG_REDUCE)
        return kwg_format(plan->arena,
                          "%s, which %s reduces from the whole grid, feeds back into it", name, to);
    if (edge->object >= 0 && plan->unit->objects.at[edge->object].kind == KWG_SCALAR)
        return kwg_format(plan->arena, "%s needs %s, which %s takes from the grid", to, name, from);
    return kwg_format(plan->arena, "%s and %s meet in %s at a distance that grows with the grid",
                      from, to, name);
}

static const char *check_bounded(const solver *s, int count)
{
    const kwg_dependence *worst = NULL;
    for (int n = 0; n < count; n++) {
        const kwg_dependence *edge = &s->plan->graph.edges.at[n];
        for (int axis = 0; axis < 3 && binds(s, edge); axis++)
            if (kwg_radius_of(edge->distance[axis]) > s->plan->unit->tuning->farthest_lag &&
                (!worst || (edge->kind == KWG_REDUCE && worst->kind != KWG_REDUCE)))
                worst = edge;
    }
    return worst ? unbounded(s, worst) : NULL;
}

static bool in_one_pipeline(const kwg_tree *a, const kwg_tree *b)
{
    return a->stage->pipeline && a->stage->pipeline == b->stage->pipeline;
}

static void trail(const solver *s, kwg_tree *leaf, int axis)
{
    const kwg_dependences *graph = &s->plan->graph;
    for (int k = 0; k < leaf->stage->kernels.count; k++) {
        const kwg_vertex vertex = kwg_vertex_of(leaf->stage->kernels.at[k], leaf->stage->phase);
        for (int n = graph->first_edge[vertex]; n < graph->first_edge[vertex + 1]; n++) {
            const kwg_dependence *edge = &graph->edges.at[n];
            if (!binds(s, edge) || in_one_pipeline(leaf, leaf_at(s, edge->from)))
                continue;
            const int64_t more = kwg_max(0, shortfall(s, edge, axis));
            for (int other = 0; other < s->leaves.count; other++)
                if (s->leaves.at[other] == leaf || in_one_pipeline(leaf, s->leaves.at[other]))
                    s->leaves.at[other]->lag[axis] += more;
        }
    }
}

/* The points' span. Along a periodic axis those past the ends belong to the tile over the ends, so
 * every lag is at least their distance. Returns that. */
static int64_t measure(const solver *s, int axis)
{
    kwg_tiled_axis *tiled = &s->tiles->axis[axis];
    kwg_interval span = {KWG_FAR, -KWG_FAR};
    for (int n = 0; n < s->leaves.count; n++) {
        const kwg_stage *stage = s->leaves.at[n]->stage;
        const kwg_box *box = &stage->position->box;
        tiled->margin = kwg_max(tiled->margin, kwg_radius_of(stage->margin[axis]));
        if (axis == s->tiles->rank - 1)
            tiled->margin = kwg_max(tiled->margin, stage->ahead);
        if (!stage->produces && kwg_box_points(box))
            span = kwg_hull(
                span, (kwg_interval){box->begin[axis],
                                     box->begin[axis] + (box->count[axis] - 1) * box->step[axis]});
    }
    if (span.low > span.high)
        span = (kwg_interval){0, 0};
    tiled->start = tiled->periodic ? 0 : span.low;
    tiled->end = tiled->periodic ? s->plan->graph.around[axis] : span.high + 1;
    tiled->tiles = 1;
    return kwg_max(0, kwg_max(tiled->start - span.low, span.high + 1 - tiled->end));
}

const char *kwg_find_lags(const kwg_scheduling *plan, kwg_tree *tile, bool carried,
                          kwg_arena *scratch)
{
    const kwg_dependences *graph = &plan->graph;
    const int within = graph->first_edge[kwg_vertex_of(plan->unit->kernels.count, KWG_POINTS)];
    solver s = {
        plan, KWG_NEW(plan->arena, kwg_tiles, 1), kwg_leaves_of(tile, scratch), {.arena = scratch}};
    tile->tiles = s.tiles;
    *s.tiles = (kwg_tiles){.rank = 1, .depth = 1, .front = 1};
    for (int n = 0; n < s.leaves.count; n++) {
        const kwg_stage *stage = s.leaves.at[n]->stage;
        kwg_map_put(&s.leaf_of, (uintptr_t)stage, n);
        if (stage->phase == KWG_POINTS && !stage->position->locator)
            s.tiles->rank = (int)kwg_max(s.tiles->rank, stage->lead->rank);
    }
    const char *obstacle = carried ? check_bounded(&s, graph->edges.count) : NULL;
    if (obstacle)
        return obstacle;
    for (int axis = 0; axis < 3; axis++) {
        kwg_tiled_axis *tiled = &s.tiles->axis[axis];
        tiled->periodic = carried && graph->around[axis] && axis < s.tiles->rank;
        const int64_t overhang = measure(&s, axis);
        for (int n = 0; n < s.leaves.count; n++)
            s.leaves.at[n]->lag[axis] = overhang;
        for (int n = 0; n < s.leaves.count; n++) {
            trail(&s, s.leaves.at[n], axis);
            tiled->first_lag = kwg_max(tiled->first_lag, s.leaves.at[n]->lag[axis]);
        }
        for (int n = within; carried && n < graph->edges.count; n++) {
            const kwg_dependence *edge = &graph->edges.at[n];
            if (binds(&s, edge))
                tiled->slope =
                    kwg_max(tiled->slope,
                            kwg_divide_up(kwg_max(0, shortfall(&s, edge, axis)), edge->replays));
        }
    }
    return NULL;
}
