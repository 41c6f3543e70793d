/* One exchange for several replays. Every rank also computes a margin of its neighbours' cells. The
 * margin's outer cells lack their inputs and go stale, and the stale band grows inwards by the
 * stencils' reach in each replay. The margin is as wide as the band gets, so it never reaches the
 * block. Between exchanges the local sequence has no host step, and can be tiled in time. */
#include "analysis/dependence.h"
#include "split/split.h"

#include <stdlib.h>

enum {
    DEEPEST = 32,
    COST_OF_A_PASS = 2048, /* additions at a point, between two exchanges */
    MARGIN_SHARE = 16,     /* of a block's thickness, at most; the margins are computed twice */
    ASKED_SHARE = 2        /* likewise, for a depth that the caller asked for */
};

typedef struct inspection {
    const kwi_split *split;
    bool divides;
} inspection;

/* The coordinates that a value depends on, other than through the cells that it reads. */
static int64_t inspect_node(kwg_walk *walk, kwg_id id)
{
    inspection *job = walk->data;
    const kwg_node *nodes = walk->graph->nodes.at, *node = &nodes[id];
    const kwi_compiled *staged = &job->split->plan->staged;
    job->divides |= node->op == KWG_CALL ||
                    (node->op >= KWG_DIV && node->op <= KWG_FLOORDIV && !kwg_is_float(node->type) &&
                     nodes[node->operand[1]].op != KWG_CONSTANT);
    if (node->op == KWG_COORDINATE)
        return 1 << node->aux;
    if (node->op == KWG_LOAD && (staged->unit.objects.at[node->bits].temporary ||
                                 kwi_is_spread(job->split, staged->symbols.at[node->bits])))
        return 0;
    int64_t axes = 0;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        axes |= kwg_walk_result(walk, node->operand[n]);
    return axes;
}

static const kwg_access *first_store(const kwi_split *split, const kwi_stage *stage)
{
    for (int n = 0; n < stage->footprint->accesses.count; n++)
        if (stage->footprint->accesses.at[n].writes &&
            kwi_accessed(split, &stage->footprint->accesses.at[n]))
            return &stage->footprint->accesses.at[n];
    return NULL;
}

static bool is_local(const kwi_split *split, const kwg_access *access)
{
    const kw_array *array = kwi_accessed(split, access);
    return array && (array->temporary || kwi_is_spread(split, &array->symbol));
}

/* Whether the stage is the same at every cell of a periodic axis, and so also at an image. */
static bool is_invariant(const kwi_split *split, const kwi_stage *stage, int axis)
{
    const kwg_box *box = &stage->footprint->kernel->box;
    for (int n = 0; n < stage->footprint->accesses.count; n++) {
        const kwg_access *access = &stage->footprint->accesses.at[n];
        for (int along = 0; along < 3 && is_local(split, access); along++)
            if (along == axis ? !kwg_affine_is_shift(&access->index[axis], axis)
                              : access->index[along].coefficient[axis] != 0)
                return false;
    }
    const kwg_interval cells = kwg_affine_range(&first_store(split, stage)->index[axis], box);
    return box->step[axis] == 1 && !stage->footprint->kernel->domain.sweep[axis] &&
           cells.low <= 0 && cells.high >= split->partition->blocks.global.extent[axis] - 1;
}

static const char *objection_to_accesses(const kwi_split *split, const kwi_stage *stage,
                                         const kwg_access *store)
{
    const kwg_footprint *footprint = stage->footprint;
    /* Only a stale cell can lead a subscript astray, and most sources read none. */
    bool may_stray = !stage->located;
    for (int n = 0; n < footprint->accesses.count; n++)
        may_stray |=
            !footprint->accesses.at[n].writes && is_local(split, &footprint->accesses.at[n]);
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        for (int axis = 0; axis < 4; axis++) {
            const kwg_affine *index = &access->index[axis];
            const bool across = axis < 3 && kwi_has_ghosts(split, axis) && is_local(split, access);
            if (stage->located >> axis & 1 && across)
                continue;
            if ((index->unknown == KWG_OPAQUE && may_stray) ||
                (across && index->unknown != KWG_EXACT))
                return "a subscript is known only as the step runs";
            if (across && access->writes && !kwg_affine_equal(index, &store->index[axis]))
                return "a kernel assigns cells at different places";
        }
    }
    return NULL;
}

/* Stale values must not fault, print or keep a loop going. */
static const char *objection_to_kernel(const kwi_split *split, const kwi_stage *stage)
{
    const kwg_footprint *footprint = stage->footprint;
    const kwg_kernel *kernel = footprint->kernel;
    const kwg_access *store = first_store(split, stage);
    if (footprint->prints || !store || !kwg_box_points(&kernel->box))
        return "a kernel prints, or assigns no cell";
    const char *why = objection_to_accesses(split, stage, store);
    if (why)
        return why;
    inspection job = {split, false};
    kwg_walk walk = {&split->plan->staged.unit.graph,
                     {.arena = &split->plan->scratch},
                     .visit = inspect_node,
                     .data = &job};
    int64_t axes = 0;
    for (int n = 0; n < kernel->statement_count; n++) {
        axes |= kwg_walk_from(&walk, kernel->statements[n].value) |
                kwg_walk_from(&walk, kernel->statements[n].target);
        job.divides |= kernel->statements[n].verb == KWG_DO_LOOP;
    }
    if (job.divides)
        return "a kernel has a loop, calls a function, or divides integers";
    for (int axis = 0; axis < 3; axis++)
        if (split->partition->blocks.periodic[axis] &&
            (axes >> axis & 1 || stage->located || !is_invariant(split, stage, axis)))
            return "a kernel depends on its place along a periodic axis";
    return NULL;
}

static bool computes_margin(const kwi_stage *stage)
{
    return stage->role == KWI_OWNED || stage->role == KWI_ON_DEMAND;
}

static const char *objection(const kwi_split *split)
{
    const kwi_split_plan *plan = split->plan;
    if (!split->sequence->executable.tiling.wanted)
        return "time tiling is switched off";
    for (int n = 0; n < plan->parts.count; n++)
        if (!kwi_can_grow(plan->parts.at[n].array))
            return "an array is in the caller's memory, which has no room for a deeper halo";
    KWG_EACH (const kwi_stage, stage, plan->stages) {
        const kwi_step_kind kind = stage->step.kind;
        if (stage->totals.count || stage->probed)
            return "each replay has a reduction or a probe";
        if (kind != KWI_KERNEL && kind != KWI_SWAP && kind != KWI_UNTIL && kind != KWI_SPLIT)
            return "each replay has a host step";
        const char *why = computes_margin(stage) ? objection_to_kernel(split, stage) : NULL;
        if (why)
            return why;
        for (int n = 0;
             stage->role == KWI_SHARED && stage->footprint && n < stage->footprint->accesses.count;
             n++)
            if (is_local(split, &stage->footprint->accesses.at[n]))
                return "a temporary is shared by all ranks";
    }
    return NULL;
}

static int64_t thinnest(const kwi_split *split, int axis)
{
    const kw_blocks *blocks = &split->partition->blocks;
    return blocks->global.extent[axis] / blocks->count[axis];
}

/* How far below, or above, the cell that it writes a stage reads. */
static int64_t reach(const kwi_split *split, const kwi_stage *stage, const kwg_access *read,
                     int axis, bool above)
{
    if (stage->located >> axis & 1)
        return 0;
    if (!kwg_box_points(&stage->footprint->kernel->box) || !first_store(split, stage))
        return KWG_MAX_EXTENT;
    const kwg_box *box = &stage->footprint->kernel->box;
    const kwg_affine *to = &first_store(split, stage)->index[axis];
    const kwg_affine distance = kwg_affine_add(read->index[axis], kwg_affine_scale(*to, -1));
    if (distance.unknown != KWG_EXACT)
        return KWG_MAX_EXTENT;
    const kwg_interval distances = kwg_affine_range(&distance, box);
    /* No margin comes near a wall, so the wall's halo is filled from cells that are not stale. */
    const kwg_interval cells = kwg_affine_range(to, box);
    const bool at_wall =
        stage->role == KWI_OWNED &&
        (cells.high < 0 || cells.low >= split->partition->blocks.global.extent[axis]);
    if (at_wall && kwg_radius_of(distances) <= thinnest(split, axis) / 2)
        return 0;
    return kwg_max(0, above ? distances.high : -distances.low);
}

static int64_t *band_of(kwi_split *split, int64_t *bands, const kwg_access *access)
{
    const int part = kwi_part_index(split, kwi_accessed(split, access));
    return &bands[part >= 0 ? part : split->plan->parts.count + access->object];
}

/* Follows the stale bands through some stages, and returns the widest. They are by part, and then
 * by object for the temporaries. */
static int64_t follow_side(kwi_split *split, int first, int last, int axis, bool above,
                           int64_t *bands)
{
    const kwi_split_plan *plan = split->plan;
    for (const kwi_stage *stage = plan->stages.at + first; stage <= plan->stages.at + last;
         stage++) {
        const int a = kwi_part_index(split, stage->step.array);
        const int b = kwi_part_index(split, stage->step.other);
        if (a >= 0 && b >= 0) {
            const int64_t band = bands[a];
            bands[a] = bands[b];
            bands[b] = band;
        }
        if (!computes_margin(stage))
            continue;
        const kwg_access *accesses = stage->footprint->accesses.at;
        int64_t band = 0;
        for (int n = 0; n < stage->footprint->accesses.count; n++)
            if (!accesses[n].writes && is_local(split, &accesses[n]))
                band = kwg_max(band, *band_of(split, bands, &accesses[n]) +
                                         reach(split, stage, &accesses[n], axis, above));
        for (int n = 0; n < stage->footprint->accesses.count; n++)
            if (accesses[n].writes && is_local(split, &accesses[n])) {
                int64_t *written = band_of(split, bands, &accesses[n]);
                *written = kwg_max(*written, kwg_min(band, KWG_MAX_EXTENT));
            }
    }
    int64_t widest = 0;
    for (int n = 0; n < plan->parts.count; n++)
        widest = kwg_max(widest, bands[n]);
    return widest;
}

static int storage_count(const kwi_split *split)
{
    return split->plan->parts.count + split->plan->staged.unit.objects.count + 1;
}

/* The same for both sides of a block. */
static int64_t follow_bands(kwi_split *split, int first, int last, int axis, int64_t *bands)
{
    return kwg_max(follow_side(split, first, last, axis, false, bands),
                   follow_side(split, first, last, axis, true, bands + storage_count(split)));
}

int64_t kwi_reach_of(kwi_split *split, int first, int last, int axis)
{
    return follow_bands(split, first, last, axis,
                        KWG_NEW(&split->plan->scratch, int64_t, 2 * storage_count(split)));
}

/* A costly step gains little from tiles, and pays more for its margin. */
static int64_t worthwhile_depth(const kwi_split_plan *plan)
{
    int64_t cost = 1;
    for (int n = 0; n < plan->stages.count; n++)
        cost += computes_margin(&plan->stages.at[n]) ? plan->stages.at[n].footprint->cost : 0;
    return kwg_max(2, kwg_min(DEEPEST, COST_OF_A_PASS / cost));
}

void kwi_choose_depth(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    plan->why_shallow = objection(split);
    if (plan->why_shallow)
        return;
    const int asked = split->sequence->executable.tiling.depth;
    const int storages = 2 * storage_count(split);
    int64_t *bands = KWG_NEW(&plan->scratch, int64_t, 3 * storages);
    for (int depth = 1; depth <= (asked ? asked : worthwhile_depth(plan)); depth++) {
        int64_t margin[3] = {0, 0, 0};
        bool fits = true;
        for (int axis = 0; axis < 3; axis++) {
            if (kwi_has_ghosts(split, axis))
                margin[axis] = follow_bands(split, 0, plan->stages.count - 1, axis,
                                            bands + (ptrdiff_t)axis * storages);
            fits &= margin[axis] <= thinnest(split, axis) / (asked ? ASKED_SHARE : MARGIN_SHARE);
        }
        if (!fits || !(margin[0] || margin[1] || margin[2]))
            break;
        plan->depth = depth > 1 ? depth : 0;
        if (plan->depth)
            memcpy(plan->margin, margin, sizeof margin);
    }
    if (!plan->depth)
        plan->why_shallow = "the blocks are too thin for it, or nothing crosses a cut";
    /* A temporary reaches at most one replay's band further than the margin. */
    for (int axis = 0; axis < 3; axis++)
        if (split->partition->blocks.periodic[axis] && plan->depth)
            plan->windows.images[axis] = (int32_t)(2 * plan->margin[axis]);
}
