/* Pipelines: stages that meet at shifts go through a tile together, in a wave, and the temporaries
 * between them live in rings of a few rows or planes, in the core's own cache.
 *
 * A producer writes nothing but rings. It runs ahead of its readers, and computes the margin that
 * they need around the tile, so tiles need nothing from each other. Margins and rings come from a
 * backward pass over the stages. */
#include "schedule/strategies.h"

bool kwg_wants_rings(const kwg_scheduling *plan)
{
    const kwg_unit *unit = plan->unit;
    int64_t bytes = 0;
    for (int n = 0; n < plan->temporaries.count; n++)
        if (plan->temporaries.at[n].home == KWG_IN_SCRATCH &&
            (!n || plan->temporaries.at[n - 1].life.object != plan->temporaries.at[n].life.object))
            bytes += unit->memories.at[unit->objects.at[plan->temporaries.at[n].life.object].memory]
                         .bytes;
    return unit->target->schedule == KWG_CHUNKS && bytes &&
           (unit->tiling.extent[0] || unit->tiling.depth ||
            bytes >= unit->tuning->least_pipeline * unit->target->core_cache);
}

static const char *obstacle_in_use(const kwg_scheduling *plan, const kwg_use *use, int rank)
{
    const int kernel = kwg_kernel_of(use->vertex);
    const kwg_footprint *footprint = &plan->footprints[kernel];
    const char *fault = NULL;
    if (kwg_phase_of(use->vertex) == KWG_ONCE || footprint->kernel->domain.kind > KWG_SHAPED ||
        plan->graph.positions[use->vertex].locator || footprint->prints)
        fault = "does not run over a box of the grid, or prints";
    else if (kwg_is_swept(&footprint->kernel->domain))
        fault = "sweeps or reduces along an axis";
    else if (footprint->kernel->rank > rank || kwg_radius_of(use->offset[0]) >= KWG_FAR ||
             kwg_radius_of(use->offset[1]) >= KWG_FAR ||
             kwg_radius_of(use->offset[rank - 1]) > plan->unit->tuning->widest_margin)
        fault = "uses it far from the point";
    else if (use->writes && footprint->reductions)
        fault = "writes it, and has a reduction too";
    return fault ? kwg_format(plan->arena, "%s %s", kwg_kernel_name(plan, kernel), fault) : NULL;
}

static const char *obstacle_in_lifetime(const kwg_scheduling *plan, const kwg_lifetime *life)
{
    const int rank = plan->unit->objects.at[life->object].shape.rank;
    const int *section_of = plan->graph.section_of;
    if (rank < 2)
        return "it has one axis";
    if (section_of[kwg_first_kernel(life)] != section_of[kwg_last_kernel(life)])
        return "it lasts past a split, an until or a host step";
    if (life->unwritten)
        return "some of the cells that are read may not have been written";
    const char *obstacle = NULL;
    for (int n = 0; n < life->use_count && !obstacle; n++)
        obstacle = obstacle_in_use(plan, &life->uses[n], rank);
    return obstacle;
}

/* An array that a writer of the lifetime also writes, and that no ring can hold. */
static const char *other_output(const kwg_scheduling *plan, const kwg_lifetime *life)
{
    for (const kwg_use *use = life->uses; use < life->uses + life->use_count; use++) {
        const int kernel = kwg_kernel_of(use->vertex);
        const kwg_footprint *footprint = &plan->footprints[kernel];
        for (int n = 0; use->writes && n < footprint->accesses.count; n++) {
            const kwg_access *access = &footprint->accesses.at[n];
            const kwg_temporary *other = kwg_temporary_at(plan, access->object, kernel);
            if (access->writes && plan->unit->objects.at[access->object].kind == KWG_ARRAY &&
                (!other || other->home != KWG_IN_RING))
                return kwg_format(plan->arena, "%s also writes %s", kwg_kernel_name(plan, kernel),
                                  kwg_storage_name(plan, access->object));
        }
    }
    return NULL;
}

static int leader_of(int *leaders, int kernel)
{
    while (leaders[kernel] != kernel)
        kernel = leaders[kernel] = leaders[leaders[kernel]];
    return kernel;
}

/* By kernel: the first of those that rings connect it with. */
static int *connect(const kwg_scheduling *plan, kwg_arena *scratch)
{
    int *leaders = KWG_NEW(scratch, int, plan->unit->kernels.count);
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        leaders[kernel] = kernel;
    for (int index = 0; index < plan->temporaries.count; index++) {
        const kwg_lifetime *life = &plan->temporaries.at[index].life;
        for (int n = 0; plan->temporaries.at[index].home == KWG_IN_RING && n < life->use_count;
             n++) {
            const int a = leader_of(leaders, kwg_first_kernel(life));
            const int b = leader_of(leaders, kwg_kernel_of(life->uses[n].vertex));
            leaders[kwg_max(a, b)] = (int)kwg_min(a, b);
        }
    }
    return leaders;
}

/* An input of the lifetime that its own pipeline updates in place. A tile would need the old values
 * in its margin, where its neighbour may have replaced them. */
static const char *overwritten_input(const kwg_scheduling *plan, const kwg_lifetime *life,
                                     int *leaders)
{
    const kwg_dependences *graph = &plan->graph;
    const int producer = kwg_first_kernel(life);
    const int end = graph->first_edge[kwg_vertex_of(plan->unit->kernels.count, KWG_POINTS)];
    for (int n = graph->first_edge[kwg_vertex_of(producer + 1, KWG_POINTS)]; n < end; n++) {
        const kwg_dependence *edge = &graph->edges.at[n];
        const int writer = kwg_kernel_of(edge->to);
        if (edge->kind == KWG_ANTI && edge->from == kwg_vertex_of(producer, KWG_POINTS) &&
            kwg_phase_of(edge->to) == KWG_POINTS && !(life->pointwise && edge->pointwise) &&
            !kwg_temporary_at(plan, edge->object, writer) &&
            leader_of(leaders, writer) == leader_of(leaders, producer))
            return kwg_format(plan->arena, "%s overwrites %s, which it is computed from",
                              kwg_kernel_name(plan, writer), kwg_storage_name(plan, edge->object));
    }
    return NULL;
}

static void mark_rings(kwg_scheduling *plan, kwg_arena *scratch)
{
    for (int n = 0; n < plan->temporaries.count; n++) {
        kwg_temporary *temporary = &plan->temporaries.at[n];
        temporary->why = obstacle_in_lifetime(plan, &temporary->life);
        temporary->home = temporary->why ? KWG_IN_SCRATCH : KWG_IN_RING;
    }
    int *leaders = connect(plan, scratch);
    for (int n = 0; n < plan->temporaries.count; n++) {
        kwg_temporary *temporary = &plan->temporaries.at[n];
        if (!temporary->why &&
            (temporary->why = overwritten_input(plan, &temporary->life, leaders)))
            temporary->home = KWG_IN_SCRATCH;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = plan->temporaries.count - 1; n >= 0; n--) {
            kwg_temporary *temporary = &plan->temporaries.at[n];
            if (temporary->why || !(temporary->why = other_output(plan, &temporary->life)))
                continue;
            temporary->home = KWG_IN_SCRATCH;
            changed = true;
        }
    }
}

static void give_up(kwg_scheduling *plan, const kwg_pipeline *pipeline, const char *why)
{
    for (int n = 0; n < plan->temporaries.count; n++) {
        kwg_temporary *temporary = &plan->temporaries.at[n];
        if (!temporary->why && plan->pipeline_of[kwg_first_kernel(&temporary->life)] == pipeline) {
            temporary->home = KWG_IN_SCRATCH;
            temporary->why = why;
        }
    }
    for (int n = 0; n < pipeline->kernels.count; n++)
        plan->pipeline_of[pipeline->kernels.at[n]] = NULL;
}

/* The kernels between a pipeline's own must be able to run before it or after it. */
static const char *obstacle_between(const kwg_scheduling *plan, const kwg_pipeline *pipeline,
                                    kwg_arena *scratch)
{
    const kwg_dependences *graph = &plan->graph;
    const int first = pipeline->kernels.at[0];
    const int last = pipeline->kernels.at[pipeline->kernels.count - 1];
    bool *follows = KWG_NEW(scratch, bool, last - first + 1);
    for (int kernel = first; kernel <= last; kernel++) {
        const bool inside = plan->pipeline_of[kernel] == pipeline;
        follows[kernel - first] = inside;
        for (int n = graph->first_edge[kwg_vertex_of(kernel, KWG_POINTS)];
             n < graph->first_edge[kwg_vertex_of(kernel + 1, KWG_POINTS)]; n++) {
            const kwg_dependence *edge = &graph->edges.at[n];
            const int earlier = kwg_kernel_of(edge->from);
            if (earlier < first || earlier == kernel || !follows[earlier - first])
                continue;
            if (inside && plan->pipeline_of[earlier] != pipeline)
                return kwg_format(plan->arena, "%s must run between its stages, because of %s",
                                  kwg_kernel_name(plan, earlier),
                                  kwg_storage_name(plan, edge->object));
            follows[kernel - first] = true;
        }
    }
    return NULL;
}

static const char *obstacle_in_pipeline(const kwg_scheduling *plan, kwg_pipeline *pipeline,
                                        kwg_arena *scratch)
{
    bool shifts = false;
    for (int n = 0; n < plan->temporaries.count; n++) {
        const kwg_temporary *temporary = &plan->temporaries.at[n];
        const int rank = plan->unit->objects.at[temporary->life.object].shape.rank;
        if (temporary->why || plan->pipeline_of[kwg_first_kernel(&temporary->life)] != pipeline)
            continue;
        if (pipeline->rank && pipeline->rank != rank)
            return "its neighbours have another rank";
        pipeline->rank = rank;
        shifts |= !temporary->life.pointwise;
    }
    if (!shifts)
        return "its kernels cannot share a loop";
    if (pipeline->kernels.count > plan->unit->tuning->tiled_stages)
        return "its pipeline would have too many kernels";
    return obstacle_between(plan, pipeline, scratch);
}

bool kwg_find_pipelines(kwg_scheduling *plan, kwg_arena *scratch)
{
    if (!kwg_wants_rings(plan))
        return false;
    mark_rings(plan, scratch);
    int *leaders = connect(plan, scratch);
    KWG_LIST(kwg_pipeline *) found = {0};
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++) {
        const int leader = leader_of(leaders, kernel);
        if (leader == kernel)
            continue;
        if (!plan->pipeline_of[leader]) {
            plan->pipeline_of[leader] = KWG_NEW(plan->arena, kwg_pipeline, 1);
            *KWG_PUSH(plan->arena, plan->pipeline_of[leader]->kernels) = leader;
            *KWG_PUSH(scratch, found) = plan->pipeline_of[leader];
        }
        plan->pipeline_of[kernel] = plan->pipeline_of[leader];
        *KWG_PUSH(plan->arena, plan->pipeline_of[leader]->kernels) = kernel;
    }
    for (int n = 0; n < found.count; n++) {
        kwg_pipeline *pipeline = found.at[n];
        const char *obstacle = obstacle_in_pipeline(plan, pipeline, scratch);
        for (int other = 0; !obstacle && other < plan->pipelines.count; other++) {
            const kwg_pipeline *before = plan->pipelines.at[other];
            if (before->kernels.at[before->kernels.count - 1] > pipeline->kernels.at[0])
                obstacle = "its stages alternate with those of another pipeline";
        }
        if (obstacle)
            give_up(plan, pipeline, obstacle);
        else
            *KWG_PUSH(plan->arena, plan->pipelines) = pipeline;
    }
    for (int n = 0; n < plan->temporaries.count; n++)
        if (!plan->pipeline_of[kwg_first_kernel(&plan->temporaries.at[n].life)])
            plan->temporaries.at[n].home = KWG_IN_SCRATCH;
    return true;
}

/* A use of a ring by one of a pipeline's stages. */
typedef struct ring_use {
    const kwg_use *use;
    kwg_stage *stage;
    int ring;
} ring_use;

typedef KWG_LIST(ring_use) ring_uses;

static ring_uses list_rings(const kwg_scheduling *plan, kwg_pipeline *pipeline, kwg_arena *scratch)
{
    ring_uses uses = {0};
    pipeline->rings.count = 0;
    for (int index = 0; index < plan->temporaries.count; index++) {
        const kwg_lifetime *life = &plan->temporaries.at[index].life;
        if (plan->temporaries.at[index].home != KWG_IN_RING ||
            plan->pipeline_of[kwg_first_kernel(life)] != pipeline)
            continue;
        if (!kwg_ring_of(pipeline->stages.at[0], life->object))
            *KWG_PUSH(plan->arena, pipeline->rings) = (kwg_ring){.object = life->object};
        for (const kwg_use *use = life->uses; use < life->uses + life->use_count; use++) {
            kwg_stage *stage = plan->stage_of[use->vertex];
            *KWG_PUSH(scratch, uses) = (ring_use){use, stage, pipeline->rings.count - 1};
            stage->produces |= use->writes;
        }
    }
    return uses;
}

/* Makes a stage serve one use of a ring by a later stage. */
static void serve(const kwg_scheduling *plan, const ring_use *own, const ring_use *later, int wave)
{
    kwg_stage *stage = own->stage;
    for (int axis = 0; axis <= wave; axis++) {
        const kwg_interval gap = kwg_difference_of(kwg_stage_offset(plan, later->use, axis),
                                                   kwg_stage_offset(plan, own->use, axis));
        if (own->use->writes && !later->use->writes)
            stage->margin[axis] =
                kwg_hull(stage->margin[axis], kwg_sum_of(later->stage->margin[axis], gap));
        if (axis == wave)
            stage->ahead = kwg_max(stage->ahead, later->stage->ahead + gap.high);
    }
}

static void find_margins(const kwg_scheduling *plan, const kwg_pipeline *pipeline, ring_uses uses)
{
    const int wave = pipeline->rank - 1;
    for (int index = pipeline->stages.count - 1; index >= 0; index--) {
        kwg_stage *stage = pipeline->stages.at[index];
        KWG_EACH (const ring_use, own, uses)
            for (int next = index + 1; own->stage == stage && next < pipeline->stages.count; next++)
                KWG_EACH (const ring_use, later, uses)
                    if (later->stage == pipeline->stages.at[next] && later->ring == own->ring &&
                        (own->use->writes || later->use->writes))
                        serve(plan, own, later, wave);
    }
}

static void find_windows(const kwg_scheduling *plan, kwg_pipeline *pipeline, ring_uses uses)
{
    const int wave = pipeline->rank - 1;
    KWG_EACH (const ring_use, use, uses) {
        kwg_ring *ring = &pipeline->rings.at[use->ring];
        for (int axis = 0; axis <= wave; axis++) {
            const kwg_interval ahead = {use->stage->ahead, use->stage->ahead};
            const kwg_interval cells = kwg_sum_of(axis == wave ? ahead : use->stage->margin[axis],
                                                  kwg_stage_offset(plan, use->use, axis));
            ring->window[axis] = use == uses.at || use[-1].ring != use->ring
                                     ? cells
                                     : kwg_hull(ring->window[axis], cells);
        }
    }
}

double kwg_ring_bytes(const kwg_unit *unit, const kwg_pipeline *pipeline, int64_t front)
{
    double bytes = 0;
    for (int n = 0; n < pipeline->rings.count; n++) {
        const kwg_object *object = &unit->objects.at[pipeline->rings.at[n].object];
        const kwg_interval window = pipeline->rings.at[n].window[pipeline->rank - 1];
        bytes += (double)((window.high - window.low + front) * object->shape.components *
                          kwg_type_size(object->type));
    }
    return bytes;
}

static void size_tiles(const kwg_unit *unit, const kwg_pipeline *pipeline, kwg_tiles *tiles)
{
    const kwg_tuning *tuning = unit->tuning;
    const int wave = tiles->rank - 1;
    const int64_t cores = kwg_max(1, unit->target->property[KW_PROPERTY_CORES]);
    int64_t slice = 1, across = 1;
    for (int axis = 0; axis < wave; axis++)
        slice *= kwg_max(1, tiles->axis[axis].end - tiles->axis[axis].start);
    const double excess =
        2 * (double)slice * kwg_ring_bytes(unit, pipeline, 1) / (double)unit->target->core_cache;
    if (excess > 1) {
        kwg_tiled_axis *inner = &tiles->axis[wave - 1];
        const int64_t width = (int64_t)((double)(inner->end - inner->start) / excess);
        kwg_cut_axis(tiles, wave - 1,
                     kwg_max(kwg_max(width, 2 * tuning->width_per_lag * inner->margin),
                             wave == 1 ? tuning->shortest_row : 1));
        across = inner->tiles;
    }
    const kwg_tiled_axis *outer = &tiles->axis[wave];
    const int64_t along = across % cores ? (across > 1 ? 1 : tuning->pipeline_tiles) * cores : 1;
    kwg_cut_axis(
        tiles, wave,
        kwg_max((outer->end - outer->start) / along, tuning->width_per_lag * outer->margin));
    tiles->front = kwg_divide_up(tuning->pipeline_front, kwg_max(1, slice / across));
    for (int axis = 0; axis <= wave && unit->tiling.extent[axis]; axis++) {
        kwg_cut_axis(tiles, axis, unit->tiling.extent[axis]);
        tiles->front = kwg_max(1, unit->tiling.extent[axis] / 4);
    }
    tiles->items = kwg_min(tuning->pipeline_tiles * cores,
                           tiles->axis[0].tiles * tiles->axis[1].tiles * tiles->axis[2].tiles);
}

bool kwg_shape_pipelines(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    bool holds = true;
    for (int index = 0; index < plain->children.count; index++) {
        kwg_tree *tile = kwg_tree_find(plain->children.at[index], KWG_TILE);
        if (!tile)
            continue;
        kwg_pipeline *pipeline = plan->pipeline_of[tile->children.at[0]->stage->kernels.at[0]];
        pipeline->stages.count = 0;
        for (int n = 0; n < tile->children.count; n++)
            *KWG_PUSH(plan->arena, pipeline->stages) = tile->children.at[n]->stage;
        const ring_uses uses = list_rings(plan, pipeline, scratch);
        find_margins(plan, pipeline, uses);
        find_windows(plan, pipeline, uses);
        const char *obstacle = kwg_find_lags(plan, tile, false, scratch);
        if (!obstacle) {
            size_tiles(plan->unit, pipeline, tile->tiles);
            obstacle = kwg_verify(plan, plain->children.at[index], scratch);
        }
        if (obstacle)
            give_up(plan, pipeline, kwg_copy_string(plan->arena, obstacle));
        holds &= !obstacle;
    }
    return holds;
}
