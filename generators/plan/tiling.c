/* Time tiling: several replays of a sequence over one tile while it is in the cache.
 *
 * Each part at each replay has a lag along each axis, at least that of everything it depends on
 * plus the distance of the dependence. An axis is cut into upright tiles, which shrink by the lag
 * at both ends and so need nothing from each other, and inverted ones over the cuts, which grow by
 * it and run in a later launch. Along the slowest axis a tile is swept by a wave, in which each
 * part trails by its lag. No cell is computed twice or out of turn, so in-place updates are safe
 * and no memory is added. A periodic axis is a ring, with one more inverted tile over its ends. */
#include "plan/stages.h"

#include <stdlib.h>

enum {
    MAX_STAGES = 48,
    MAX_PERIOD = 24,
    MAX_SPREAD = 256,     /* of one access's distances, which is twice the halo for a mirror */
    MAX_PAIRS = 1 << 24,  /* of accesses to compare */
    WHOLE_WORK = 1 << 17, /* additions in a launch, below which it has one work-item anyway */
    WHOLE_DEPTH = 4096,
    MAX_DEPTH = 32,
    MAX_COST_PER_BYTE = 8 /* above it the processor is the limit, not memory */
};

/* An access of a stage, by how far its cells lie from the points that make it. */
typedef struct offsets {
    int stage, memory;
    const kwg_access *access;
    kwg_interval along[3];
} offsets;

typedef struct tiler {
    kwg_plan *plan;
    kwg_tiling *tiling;
    kwg_arena *scratch;
    KWG_LIST(kwg_part *) stages;
    KWG_LIST(offsets) accesses;
    int *holder; /* by memory: whose first storage it has, as the swaps go by */
    bool *changes;
} tiler;

static void apply_swap(const tiler *t, const kwg_step *swap)
{
    int *a = &t->holder[t->plan->unit->objects.at[swap->swapped[0]].memory];
    int *b = &t->holder[t->plan->unit->objects.at[swap->swapped[1]].memory];
    const int first = *a;
    *a = *b;
    *b = first;
}

static const char *obstacle_in_group(tiler *t, const kwg_group *group)
{
    if (group->step)
        return group->step->kind == KWG_STEP_HOST ? "the host takes part in every replay" : NULL;
    if (group->has_finish)
        return "a reduction or an assignment to a scalar needs the whole grid at every replay";
    if (group->zeroed.count)
        return "a temporary must be cleared at every replay";
    for (int n = 0; n < group->kernels.count; n++) {
        const kwg_footprint *footprint = &t->plan->footprints[group->kernels.at[n]];
        if (footprint->kernel->domain.kind == KWG_GROUPED || footprint->prints)
            return "a kernel prints, or has work-groups";
    }
    for (int n = 0; n < group->parts.count; n++)
        *KWG_PUSH(t->scratch, t->stages) = group->parts.at[n];
    return NULL;
}

static int period_of_swaps(const tiler *t)
{
    const kwg_plan *plan = t->plan;
    for (int memory = 0; memory < plan->unit->memories.count; memory++)
        t->holder[memory] = memory;
    for (int period = 1; period <= MAX_PERIOD; period++) {
        for (int index = 0; index < plan->groups.count; index++)
            if (plan->groups.at[index].step)
                apply_swap(t, plan->groups.at[index].step);
        int memory = 0;
        while (memory < plan->unit->memories.count && t->holder[memory] == memory)
            memory++;
        if (memory == plan->unit->memories.count)
            return period;
    }
    return 0;
}

static const char *obstacle_in_steps(tiler *t)
{
    const kwg_plan *plan = t->plan;
    const kwg_unit *unit = plan->unit;
    if (!unit->tiling.wanted)
        return "it is switched off";
    if (unit->target->schedule != KWG_CHUNKS)
        return "it is for the caches of a CPU";
    for (int index = 0; index < plan->groups.count; index++) {
        const char *obstacle = obstacle_in_group(t, &plan->groups.at[index]);
        if (obstacle)
            return obstacle;
    }
    if (!t->stages.count)
        return "there is no kernel";
    t->tiling->period = period_of_swaps(t);
    if (t->stages.count > MAX_STAGES || !t->tiling->period ||
        unit->memories.count > kwg_memory_limit(unit->target))
        return "there are too many kernels, swaps or arrays";
    return NULL;
}

/* What a swap can bring under a written array changes too. */
static void find_changing_memories(const tiler *t)
{
    const kwg_unit *unit = t->plan->unit;
    for (int kernel = 0; kernel < unit->kernels.count; kernel++) {
        const kwg_footprint *footprint = &t->plan->footprints[kernel];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const kwg_object *object = &unit->objects.at[footprint->accesses.at[n].object];
            if (footprint->accesses.at[n].writes && object->kind == KWG_ARRAY)
                t->changes[object->memory] = true;
        }
    }
    for (int index = 0; index < unit->steps.count; index++)
        for (int side = 0; side < 2 && unit->steps.at[index].kind == KWG_STEP_SWAP; side++)
            t->changes[unit->objects.at[unit->steps.at[index].swapped[side]].memory] = true;
}

/* Takes an offset of about a whole extent as a periodic neighbour's. */
static kwg_interval around_ring(kwg_tiled_axis *axis, kwg_interval offset, int64_t extent)
{
    const int64_t turn = 2 * offset.low > extent ? extent : 2 * offset.high < -extent ? -extent : 0;
    if (!turn || (axis->ring && axis->end != extent))
        return offset;
    axis->ring = true;
    axis->end = extent;
    return (kwg_interval){offset.low - turn, offset.high - turn};
}

static const char *add_access(tiler *t, int stage, const kwg_access *access)
{
    const kwg_unit *unit = t->plan->unit;
    const kwg_object *object = &unit->objects.at[access->object];
    if (object->kind != KWG_ARRAY || t->plan->in_registers[access->object] ||
        !t->changes[object->memory])
        return NULL;
    if (unit->memories.at[object->memory].shared)
        return "a changing array shares its memory with another";
    offsets found = {stage, t->holder[object->memory], access, {{0, 0}}};
    for (int axis = 0; axis < 3; axis++) {
        kwg_affine from_point = kwg_affine_constant(object->first[axis]);
        from_point.coefficient[axis] = -1;
        from_point =
            kwg_affine_add(from_point, kwg_affine_scale(access->index[axis], object->step[axis]));
        if (from_point.unknown != KWG_EXACT || access->atomic)
            return "a changing array is accessed atomically, or at a distance that has no bound";
        found.along[axis] = around_ring(
            &t->tiling->axis[axis], kwg_affine_range(&from_point, &t->stages.at[stage]->lead->box),
            unit->objects.at[object->root].shape.extent[axis]);
        if (found.along[axis].high - found.along[axis].low > MAX_SPREAD)
            return "a changing array is accessed at a distance that grows with the grid";
    }
    *KWG_PUSH(t->scratch, t->accesses) = found;
    return NULL;
}

static const char *add_stage(tiler *t, int stage)
{
    const kwg_part *part = t->stages.at[stage];
    if (part->lead->domain.kind == KWG_LISTED)
        return "a kernel runs over an index list";
    for (int m = 0; m < part->kernels.count && kwg_box_points(&part->lead->box); m++) {
        const kwg_footprint *footprint = &t->plan->footprints[part->kernels.at[m]];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const char *obstacle = add_access(t, stage, &footprint->accesses.at[n]);
            if (obstacle)
                return obstacle;
        }
    }
    return NULL;
}

/* Lists the accesses of one replay. Afterwards the holders are as that replay leaves them. */
static const char *list_accesses(tiler *t)
{
    int stage = 0;
    find_changing_memories(t);
    for (int index = 0; index < t->plan->groups.count; index++) {
        const kwg_group *group = &t->plan->groups.at[index];
        if (group->step)
            apply_swap(t, group->step);
        for (int n = 0; n < group->parts.count; n++) {
            const char *obstacle = add_stage(t, stage++);
            if (obstacle)
                return obstacle;
        }
    }
    const int64_t pairs = (int64_t)t->accesses.count * t->accesses.count * t->tiling->period;
    return pairs > MAX_PAIRS ? "there are too many accesses to compare" : NULL;
}

static bool conflict(const offsets *a, const offsets *b, int memory_of_b)
{
    if (a->memory != memory_of_b || !(a->access->writes || b->access->writes))
        return false;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_reach *left = &a->access->reach[axis], *right = &b->access->reach[axis];
        if (left->high < right->low || right->high < left->low)
            return false;
    }
    return true;
}

/* How much `b`'s stage must trail, beyond its lag so far, to come after `a`. */
static int64_t shortfall(const tiler *t, const offsets *a, const offsets *b, int axis)
{
    const kwg_interval left = a->along[axis], right = b->along[axis];
    const int64_t distance = kwg_max(llabs(left.high - right.low), llabs(right.high - left.low));
    return t->stages.at[a->stage]->geometry.lag[axis] + distance -
           t->stages.at[b->stage]->geometry.lag[axis];
}

static void find_lags(const tiler *t, int axis)
{
    const offsets *all = t->accesses.at;
    kwg_tiled_axis *tiled = &t->tiling->axis[axis];
    for (const offsets *b = all; b < all + t->accesses.count; b++)
        for (const offsets *a = all; a->stage < b->stage; a++)
            if (conflict(a, b, b->memory))
                t->stages.at[b->stage]->geometry.lag[axis] += kwg_max(0, shortfall(t, a, b, axis));
    for (const offsets *b = all; b < all + t->accesses.count; b++) {
        int memory = b->memory;
        for (int later = 1; later <= t->tiling->period; later++) {
            memory = t->holder[memory];
            for (const offsets *a = all; a < all + t->accesses.count; a++)
                if (conflict(a, b, memory))
                    tiled->slope = kwg_max(
                        tiled->slope, kwg_divide_up(kwg_max(0, shortfall(t, a, b, axis)), later));
        }
    }
}

/* The points' span. On a ring, those past the ends belong to the tile over the ends, so every lag
 * is at least their distance. */
static void measure_axis(const tiler *t, int axis)
{
    kwg_tiled_axis *tiled = &t->tiling->axis[axis];
    int64_t low = INT64_MAX / 2, high = INT64_MIN / 2;
    for (int n = 0; n < t->stages.count; n++) {
        const kwg_box *box = &t->stages.at[n]->lead->box;
        low = kwg_min(low, box->begin[axis]);
        high = kwg_max(high,
                       box->begin[axis] + kwg_max(0, box->count[axis] - 1) * box->step[axis] + 1);
    }
    const int64_t overhang = tiled->ring ? kwg_max(0, kwg_max(-low, high - tiled->end)) : 0;
    tiled->start = tiled->ring ? 0 : low;
    tiled->end = tiled->ring ? tiled->end : high;
    find_lags(t, axis);
    for (int n = 0; n < t->stages.count; n++) {
        t->stages.at[n]->geometry.lag[axis] += overhang;
        tiled->first_lag = kwg_max(tiled->first_lag, t->stages.at[n]->geometry.lag[axis]);
    }
}

static int64_t length_of(const kwg_tiled_axis *axis)
{
    return axis->end - axis->start;
}

static int64_t last_lag(const kwg_tiled_axis *axis, int64_t depth)
{
    return axis->first_lag + (depth - 1) * axis->slope;
}

/* Cuts an axis into tiles of at least `width`; false if not even one fits around a ring. */
static bool cut_axis(kwg_tiling *tiling, int index, int64_t width)
{
    kwg_tiled_axis *axis = &tiling->axis[index];
    width = kwg_max(kwg_max(1, width), 2 * last_lag(axis, tiling->max_depth));
    axis->tiles = kwg_max(1, length_of(axis) / width);
    axis->width = length_of(axis) / axis->tiles;
    axis->cut = axis->tiles > 1 || index == tiling->rank - 1;
    return !axis->cut || !axis->ring || 2 * last_lag(axis, tiling->max_depth) <= length_of(axis);
}

static const char *force_tiles(kwg_tiling *tiling, const kwg_tiling_request *request)
{
    tiling->front = kwg_max(1, request->extent / 2);
    for (tiling->max_depth = request->depth ? request->depth : 4; tiling->max_depth > 0;
         tiling->max_depth--) {
        bool fits = true;
        for (int axis = 0; axis < tiling->rank; axis++)
            fits &= cut_axis(tiling, axis, request->extent);
        if (fits)
            return NULL;
    }
    return "a periodic axis is too short for its stencil";
}

/* A core's part of a cache, and what a tile must be like to gain from it. */
typedef struct room {
    double bytes;
    int64_t least_depth;
    bool whole_rows;
} room;

/* Whether tiles of this depth keep their wave in the room, and reuse most of what they load. */
static bool fit_tiles(kwg_tiling *tiling, int64_t cores, double point_bytes, room cache)
{
    enum { FRONT_POINTS = 4096, WIDTH_PER_LAG = 4 };
    const int outer = tiling->rank - 1;
    const int64_t depth = tiling->max_depth;
    int64_t slice = 1;
    for (int axis = 0; axis < outer; axis++) {
        tiling->axis[axis].cut = false;
        slice *= length_of(&tiling->axis[axis]);
    }
    tiling->front = kwg_divide_up(FRONT_POINTS, slice);
    const double slices = (double)(last_lag(&tiling->axis[outer], depth + 1) + tiling->front + 1);
    const double excess = (double)slice * point_bytes * slices / cache.bytes;
    if (excess > 1) {
        if (!outer || (outer == 1 && cache.whole_rows))
            return false;
        const kwg_tiled_axis *inner = &tiling->axis[outer - 1];
        const int64_t width = (int64_t)((double)length_of(inner) / excess);
        if (width < WIDTH_PER_LAG * last_lag(inner, depth) || width < (outer == 1 ? 1024 : 4) ||
            !cut_axis(tiling, outer - 1, width))
            return false;
    }
    const int64_t across = outer && tiling->axis[outer - 1].cut ? tiling->axis[outer - 1].tiles : 1;
    const int64_t along = across >= 8 * cores ? 1 : across >= 2 ? cores : 2 * cores;
    const int64_t width = length_of(&tiling->axis[outer]) / along;
    return width >= WIDTH_PER_LAG * last_lag(&tiling->axis[outer], depth) &&
           cut_axis(tiling, outer, width);
}

static bool fit_deepest(kwg_tiling *tiling, int64_t cores, double point_bytes, room cache)
{
    for (tiling->max_depth = MAX_DEPTH; tiling->max_depth >= cache.least_depth;
         tiling->max_depth -= 1 + tiling->max_depth / 4)
        if (fit_tiles(tiling, cores, point_bytes, cache))
            return true;
    return false;
}

static const char *choose_tiles(const tiler *t, double work)
{
    const int64_t *property = t->plan->unit->target->property;
    kwg_tiling *tiling = t->tiling;
    const double bytes = (double)kwg_working_set(t->plan, t->scratch);
    const int64_t cores = kwg_max(1, property[KW_PROPERTY_CORES]);
    if (2 * bytes < (double)property[KW_PROPERTY_CACHE])
        return "the arrays fit in the cache as they are";
    if (work > MAX_COST_PER_BYTE * bytes)
        return "arithmetic is the limit, not memory";
    double points = 1;
    for (int axis = 0; axis < tiling->rank; axis++)
        points *= (double)length_of(&tiling->axis[axis]);
    /* PoCL gives the size of a core's own cache as its local memory. */
    const room own = {0.75 * (double)property[KW_PROPERTY_LOCAL_MEMORY], 5, true};
    const room shared = {(double)property[KW_PROPERTY_CACHE] / (double)(4 * cores), 3, false};
    if ((t->plan->unit->target->distant_cache && fit_deepest(tiling, cores, bytes / points, own)) ||
        fit_deepest(tiling, cores, bytes / points, shared))
        return NULL;
    return "a tile deep enough to pay would not fit in the cache";
}

static const char *try_tiling(tiler *t)
{
    const kwg_tiling_request *request = &t->plan->unit->tiling;
    const bool forced = request->extent || request->depth;
    kwg_tiling *tiling = t->tiling;
    const char *obstacle = obstacle_in_steps(t);
    if (obstacle)
        return obstacle;
    double work = 0, launches = 0;
    for (int index = 0; index < t->plan->groups.count; index++)
        launches += !t->plan->groups.at[index].step;
    tiling->rank = 1;
    for (int n = 0; n < t->stages.count; n++) {
        const kwg_part *part = t->stages.at[n];
        work += (double)kwg_box_points(&part->lead->box) * (double)part->cost;
        tiling->rank = (int)kwg_max(tiling->rank, part->lead->rank);
    }
    if (!forced && work <= (double)WHOLE_WORK * launches) {
        tiling->whole = true;
        tiling->max_depth = WHOLE_DEPTH;
        return NULL;
    }
    obstacle = list_accesses(t);
    if (obstacle)
        return obstacle;
    for (int axis = 0; axis < tiling->rank; axis++)
        measure_axis(t, axis);
    return forced ? force_tiles(tiling, request) : choose_tiles(t, work);
}

void kwg_plan_tiling(kwg_plan *plan, kwg_arena *scratch)
{
    const int memories = plan->unit->memories.count;
    tiler t = {plan,
               &plan->tiling,
               scratch,
               {0},
               {0},
               KWG_NEW(scratch, int, memories),
               KWG_NEW(scratch, bool, memories)};
    plan->tiling.why_not = try_tiling(&t);
}

bool kwg_plan_tile_phase(kwg_plan *plan, int64_t depth, int phase)
{
    kwg_tiling *tiling = &plan->tiling;
    int64_t tiles = 1;
    for (int index = 0; index < 3; index++) {
        const kwg_tiled_axis *axis = &tiling->axis[index];
        const bool inverted = phase >> index & 1;
        tiles *= axis->cut ? axis->tiles - (inverted && !axis->ring) : !inverted;
    }
    tiling->depth = depth;
    tiling->phase = phase;
    tiling->call->rank = 1;
    tiling->call->global[0] = tiles;
    tiling->call->local[0] = 1;
    return tiles > 0;
}
