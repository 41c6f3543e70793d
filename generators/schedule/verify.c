/* The one check of a tree against the dependence graph, so that a strategy can be slow but never
 * wrong. The node where the paths to an edge's two stages part says what must hold. */
#include "schedule/strategies.h"
#include "schedule/window.h"

enum { MAX_HEIGHT = 6 };

typedef struct path {
    const kwg_tree *node[MAX_HEIGHT];
    int child[MAX_HEIGHT];
    int length;
} path;

typedef struct verifier {
    const kwg_scheduling *plan;
    kwg_arena *scratch;
    KWG_LIST(path) paths;
    kwg_map path_of; /* by stage */
} verifier;

bool kwg_is_private(const kwg_scheduling *plan, const kwg_dependence *edge)
{
    if (edge->object == KWG_OUTPUT_STREAM)
        return false;
    if (plan->unit->objects.at[edge->object].kind == KWG_SCALAR)
        return edge->kind == KWG_ANTI;
    const kwg_temporary *from = kwg_temporary_at(plan, edge->object, kwg_kernel_of(edge->from));
    const kwg_temporary *to = kwg_temporary_at(plan, edge->object, kwg_kernel_of(edge->to));
    return from && to && (from->home != KWG_IN_SCRATCH || to->home != KWG_IN_SCRATCH);
}

/* How far a vertex's points lie from the position at which its stage runs them. */
static kwg_interval from_stage(const kwg_scheduling *plan, kwg_vertex vertex, int axis)
{
    const kwg_stage *stage = plan->stage_of[vertex];
    const int64_t anchor =
        plan->graph.positions[vertex].box.begin[axis] - stage->position->box.begin[axis];
    return (kwg_interval){anchor, anchor + (kwg_stage_grain(plan->unit, stage, axis) - 1) *
                                               stage->position->box.step[axis]};
}

kwg_interval kwg_stage_offset(const kwg_scheduling *plan, const kwg_use *use, int axis)
{
    return kwg_sum_of(use->offset[axis], from_stage(plan, use->vertex, axis));
}

static kwg_interval from_tile(const kwg_scheduling *plan, kwg_vertex vertex, int axis)
{
    const kwg_stage *stage = plan->stage_of[vertex];
    const int64_t ahead = stage->pipeline && axis == stage->pipeline->rank - 1 ? stage->ahead : 0;
    return kwg_sum_of(from_stage(plan, vertex, axis),
                      kwg_hull(stage->margin[axis], (kwg_interval){0, ahead}));
}

kwg_interval kwg_stage_distance(const kwg_scheduling *plan, const kwg_dependence *edge, int axis)
{
    /* A block of points meets only itself again. */
    const kwg_stage *stage = plan->stage_of[edge->from];
    if (stage == plan->stage_of[edge->to] && !stage->produces &&
        !kwg_radius_of(edge->distance[axis]) &&
        from_stage(plan, edge->from, axis).low == from_stage(plan, edge->to, axis).low)
        return (kwg_interval){0, 0};
    return kwg_sum_of(edge->distance[axis], kwg_difference_of(from_tile(plan, edge->from, axis),
                                                              from_tile(plan, edge->to, axis)));
}

static void list_paths(verifier *v, const kwg_tree *tree, path so_far)
{
    so_far.node[so_far.length++] = tree;
    if (tree->kind == KWG_STAGE) {
        kwg_map_put(&v->path_of, (uintptr_t)tree->stage, v->paths.count);
        *KWG_PUSH(v->scratch, v->paths) = so_far;
    }
    for (int n = 0; n < tree->children.count; n++) {
        so_far.child[so_far.length - 1] = n;
        list_paths(v, tree->children.at[n], so_far);
    }
}

static const path *path_to(const verifier *v, kwg_vertex vertex)
{
    const int64_t *index = kwg_map_find(&v->path_of, (uintptr_t)v->plan->stage_of[vertex]);
    return index ? &v->paths.at[*index] : NULL;
}

static const kwg_tree *on_path(const path *p, int length, kwg_tree_kind kind)
{
    for (int n = 0; n < length; n++)
        if (p->node[n]->kind == kind)
            return p->node[n];
    return NULL;
}

static bool is_cut(const kwg_tiles *tiles, int axis)
{
    return axis == tiles->rank - 1 || tiles->axis[axis].tiles > 1;
}

static bool trails_enough(const verifier *v, const kwg_dependence *edge, const kwg_tiles *tiles,
                          const kwg_tree *from, const kwg_tree *to)
{
    for (int axis = 0; axis < tiles->rank; axis++) {
        const int64_t gap =
            to->lag[axis] + edge->replays * tiles->axis[axis].slope - from->lag[axis];
        const bool far = edge->periodic >> axis & 1 && !tiles->axis[axis].periodic;
        if (is_cut(tiles, axis) &&
            (far || gap < kwg_radius_of(kwg_stage_distance(v->plan, edge, axis))))
            return false;
    }
    return true;
}

static int shared_nodes(const path *a, const path *b)
{
    int shared = 1;
    while (shared < a->length && shared < b->length && a->node[shared] == b->node[shared])
        shared++;
    return shared;
}

static bool holds(const verifier *v, const kwg_dependence *edge, const path *from, const path *to)
{
    const int shared = shared_nodes(from, to);
    const kwg_tree *tile = on_path(from, shared, KWG_TILE), *fork = from->node[shared - 1];
    const bool repeated = on_path(from, shared, KWG_REPEAT);
    const bool distributed = !repeated && on_path(from, from->length, KWG_REPEAT);
    const bool chained = fork->kind == KWG_BATCH && !from->node[shared - 2]->partners &&
                         !repeated && v->plan->stage_of[edge->to]->chained &&
                         kwg_stays_on_line(v->plan, edge);
    const bool in_order = fork->kind == KWG_STAGE
                              ? edge->pointwise
                              : (fork->kind != KWG_BATCH || chained) &&
                                    from->child[shared - 1] < to->child[shared - 1];
    const bool scalar =
        edge->object >= 0 && v->plan->unit->objects.at[edge->object].kind == KWG_SCALAR;
    if (kwg_is_private(v->plan, edge) && (!scalar || tile || distributed))
        return scalar || edge->replays || fork->kind != KWG_STAGE || edge->pointwise;
    if (edge->replays ? distributed && !in_order : !in_order)
        return false;
    if (!tile || (edge->replays ? !repeated : from == to))
        return true;
    if (tile->tiles->window)
        return kwg_stencil_keeps(v->plan, tile->tiles->window->stencil, edge);
    return trails_enough(v, edge, tile->tiles, from->node[from->length - 1],
                         to->node[to->length - 1]);
}

/* The later use is of a ring too, and finds its cells computed and not yet overwritten. */
static bool is_served(const verifier *v, const kwg_tiles *tiles, const kwg_use *a, const kwg_use *b)
{
    const kwg_stage *from = v->plan->stage_of[a->vertex], *to = v->plan->stage_of[b->vertex];
    const path *earlier = path_to(v, a->vertex), *later = path_to(v, b->vertex);
    if (from == to || !(a->writes || b->writes))
        return true;
    if (!later || earlier > later || from->pipeline != to->pipeline ||
        from->pipeline->rank != tiles->rank || (a->writes && !from->produces))
        return false;
    for (int axis = 0; axis < tiles->rank; axis++) {
        const kwg_interval gap = kwg_difference_of(kwg_stage_offset(v->plan, b, axis),
                                                   kwg_stage_offset(v->plan, a, axis));
        const kwg_interval needed = kwg_sum_of(to->margin[axis], gap);
        if (earlier->node[earlier->length - 1]->lag[axis] !=
                later->node[later->length - 1]->lag[axis] ||
            (axis == tiles->rank - 1 && from->ahead < to->ahead + gap.high) ||
            (a->writes && !b->writes &&
             (from->margin[axis].low > needed.low || from->margin[axis].high < needed.high)))
            return false;
    }
    return true;
}

static const char *check_ring(const verifier *v, const kwg_temporary *temporary)
{
    const kwg_lifetime *life = &temporary->life;
    for (const kwg_use *a = life->uses; a < life->uses + life->use_count; a++) {
        const path *at = path_to(v, a->vertex);
        const kwg_stage *stage = v->plan->stage_of[a->vertex];
        const kwg_tree *tile = at ? on_path(at, at->length, KWG_TILE) : NULL;
        bool sound = !at || temporary->home == KWG_IN_REGISTERS ||
                     (temporary->home == KWG_IN_RING ? tile && kwg_ring_of(stage, life->object)
                                                     : !kwg_ring_of(stage, life->object));
        for (const kwg_use *b = a + 1;
             at && sound && temporary->home == KWG_IN_RING && b < life->uses + life->use_count; b++)
            sound = is_served(v, tile->tiles, a, b);
        if (!sound)
            return kwg_format(v->scratch, "a ring cannot give %s its cells of %s",
                              kwg_kernel_name(v->plan, kwg_kernel_of(a->vertex)),
                              kwg_storage_name(v->plan, life->object));
    }
    return NULL;
}

/* What is computed twice, or ahead of the wave, may write only what is private. */
static bool is_repeatable(const kwg_scheduling *plan, const kwg_stage *stage)
{
    for (int k = 0; k < stage->kernels.count; k++) {
        const kwg_footprint *footprint = &plan->footprints[stage->kernels.at[k]];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const kwg_access *access = &footprint->accesses.at[n];
            const kwg_temporary *temporary =
                kwg_temporary_at(plan, access->object, stage->kernels.at[k]);
            if (access->writes && plan->unit->objects.at[access->object].kind == KWG_ARRAY &&
                (!temporary || temporary->home == KWG_IN_SCRATCH))
                return false;
        }
    }
    return !stage->reductions;
}

/* The cell was computed early enough, and in a margin that the work-group has. */
static bool has_its_cell(const kwg_window *window, const kwg_instance *instance, int index)
{
    const kwg_tap *tap = &instance->update->taps.at[index];
    if (instance->source[index] == KWG_ZEROS)
        return window->stencil->fields.at[tap->field].temporary;
    const kwg_version *source = &window->versions.at[instance->source[index]];
    const int64_t youngest =
        kwg_is_across(window->stencil, tap) ? kwg_max(1, source->shared_age) : 0;
    bool has = kwg_age_at(window, instance, index) >= youngest &&
               source->field == kwg_field_after(window->stencil, tap->field, instance->replay);
    for (int axis = 0; axis < window->stencil->rank; axis++) {
        const kwg_interval needed = instance->trail.margin[axis], made = source->trail.margin[axis];
        has &= made.low <= needed.low + tap->offset[axis] &&
               made.high >= needed.high + tap->offset[axis];
        has &= axis == window->stencil->rank - 1
                   ? window->fronts.low <= made.low + source->trail.lag &&
                         window->fronts.high >= needed.high + instance->trail.lag
                   : window->margin[axis].low <= made.low &&
                         window->size[axis] + made.high - window->margin[axis].low <=
                             window->items[axis] * window->cells[axis];
    }
    return has;
}

static bool fits_its_window(const kwg_window *window, const kwg_tree *leaf)
{
    bool runs = false;
    KWG_EACH (const kwg_instance, in, window->instances) {
        runs |= in->update->leaf == leaf;
        for (int n = 0; in->update->leaf == leaf && n < in->update->taps.count; n++)
            if (!has_its_cell(window, in, n))
                return false;
    }
    return runs;
}

static bool fits_its_tiles(const verifier *v, const path *p)
{
    const kwg_tree *tile = on_path(p, p->length, KWG_TILE), *leaf = p->node[p->length - 1];
    if (!tile)
        return true;
    if (tile->tiles->window)
        return fits_its_window(tile->tiles->window, leaf);
    const kwg_stage *stage = leaf->stage;
    if (kwg_is_swept(&stage->lead->domain))
        return false;
    if (stage->produces ? !is_repeatable(v->plan, stage) : stage->ahead != 0)
        return false;
    for (int index = 0; index < tile->tiles->rank; index++) {
        const kwg_tiled_axis *axis = &tile->tiles->axis[index];
        const int64_t reach = leaf->lag[index] + (tile->tiles->depth - 1) * axis->slope +
                              kwg_radius_of(stage->margin[index]);
        const bool has_cuts = axis->tiles > 1 || axis->periodic;
        const kwg_box *box = &stage->position->box;
        const int64_t past = axis->periodic ? leaf->lag[index] : 0;
        const int64_t last = box->begin[index] + (box->count[index] - 1) * box->step[index];
        if (!stage->produces && kwg_box_points(box) &&
            (box->begin[index] < axis->start - past || last >= axis->end + past))
            return false;
        if (leaf->lag[index] < 0 || leaf->lag[index] > axis->first_lag ||
            (has_cuts && 2 * reach > (axis->end - axis->start) / axis->tiles))
            return false;
    }
    return true;
}

/* Where the graph has no edges between sections, each must end before the next begins. */
static bool keeps_sections(const verifier *v, const path *earlier, const path *later)
{
    const int step = kwg_section_of(v->plan, later->node[later->length - 1]->stage) -
                     kwg_section_of(v->plan, earlier->node[earlier->length - 1]->stage);
    const int shared = shared_nodes(earlier, later);
    return v->plan->graph.carried || !step ||
           (step > 0 && !on_path(later, shared, KWG_TILE) && !on_path(later, shared, KWG_BATCH));
}

const char *kwg_verify(const kwg_scheduling *plan, kwg_tree *root, kwg_arena *scratch)
{
    verifier v = {plan, scratch, .path_of.arena = scratch};
    list_paths(&v, root, (path){.length = 0});
    if (root->kind == KWG_SEQUENCE && v.paths.count != plan->stages.count)
        return "it does not run each stage once";
    for (int n = 1; n < v.paths.count; n++)
        if (!keeps_sections(&v, &v.paths.at[n - 1], &v.paths.at[n]))
            return "it moves a kernel past a split or a host step";
    for (int n = 0; n < plan->graph.edges.count; n++) {
        const kwg_dependence *edge = &plan->graph.edges.at[n];
        const path *from = path_to(&v, edge->from), *to = path_to(&v, edge->to);
        if (from && to && !holds(&v, edge, from, to))
            return kwg_format(scratch, "%s would %s %s before %s has %s it",
                              kwg_kernel_name(plan, kwg_kernel_of(edge->to)),
                              edge->kind == KWG_FLOW ? "read" : "write",
                              kwg_storage_name(plan, edge->object),
                              kwg_kernel_name(plan, kwg_kernel_of(edge->from)),
                              edge->kind == KWG_ANTI ? "read" : "written");
    }
    for (int n = 0; n < v.paths.count; n++)
        if (!fits_its_tiles(&v, &v.paths.at[n]))
            return kwg_format(
                scratch, "%s does not fit its tiles",
                kwg_kernel_name(
                    plan, v.paths.at[n].node[v.paths.at[n].length - 1]->stage->kernels.at[0]));
    const char *fault = NULL;
    for (int n = 0; n < plan->temporaries.count && !fault; n++)
        fault = check_ring(&v, &plan->temporaries.at[n]);
    return fault;
}
