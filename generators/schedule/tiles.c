/* Time tiling: several replays of a sequence over one tile while it is in the cache.
 *
 * Each stage at each replay has a lag along each axis (lags.c). An axis is cut into upright tiles,
 * which shrink by the lag at both ends and so need nothing from each other, and inverted ones over
 * the cuts, which grow by it and run in a later launch. Along the last axis a wave goes through a
 * tile, and each stage trails it by its lag. No cell of an array is computed twice or out of turn,
 * so updates in place are safe. A periodic axis has one more inverted tile, over its ends.
 *
 * What the grid does not affect, such as a clock, runs for all replays of a pass before the tiles.
 * What does not affect the grid, such as the total of a sum, runs after them. Each value that a
 * scalar takes in a pass is kept for those that read it. */
#include "schedule/strategies.h"
#include "schedule/window.h"

#include <string.h>

/* A bit for each. A stage with both is in the tiles. */
enum { FROM_GRID = 1, TO_GRID = 2, IN_TILES = FROM_GRID | TO_GRID };

typedef struct tiler {
    kwg_scheduling *plan;
    const kwg_unit *unit;
    const kwg_tuning *tuning;
    kwg_arena *scratch;
    kwg_tree *plain;
    kwg_leaves leaves;
    kwg_map role; /* by stage */
    int rank;
    double points, work, bytes;
    kwg_tree *before, *tile, *after;
} tiler;

/* A core's part of a cache, and what a tile must be like to gain from it. */
typedef struct room {
    double bytes;
    int64_t least_depth, most_depth;
    bool whole_rows;
} room;

static int64_t length_of(const kwg_tiled_axis *axis)
{
    return axis->end - axis->start;
}

int64_t kwg_last_lag(const kwg_tiled_axis *axis, int64_t depth)
{
    return axis->first_lag + (depth - 1) * axis->slope;
}

int64_t kwg_widest_tile(const kwg_tiled_axis *axis)
{
    return length_of(axis) / axis->tiles + length_of(axis) % axis->tiles;
}

bool kwg_cut_axis(kwg_tiles *tiles, int index, int64_t width)
{
    kwg_tiled_axis *axis = &tiles->axis[index];
    const int64_t least = 2 * (kwg_last_lag(axis, tiles->depth) + axis->margin);
    axis->tiles = kwg_max(1, length_of(axis) / kwg_max(kwg_max(1, width), least));
    return !axis->periodic || least <= length_of(axis) ||
           (axis->tiles == 1 && index < tiles->rank - 1);
}

static double points_of(const tiler *t, const kwg_stage *stage)
{
    return stage->cost ? kwg_stage_work(t->unit, stage) / (double)stage->cost : 1;
}

static const char *obstacle_in_stage(const tiler *t, const kwg_stage *stage)
{
    for (int n = 0; n < stage->kernels.count; n++) {
        const int kernel = stage->kernels.at[n];
        if (t->plan->footprints[kernel].prints || stage->lead->domain.kind == KWG_GROUPED)
            return kwg_format(t->plan->arena, "%s prints, or has work-groups",
                              kwg_kernel_name(t->plan, kernel));
        if (kwg_is_swept(&stage->lead->domain))
            return kwg_format(t->plan->arena, "%s sweeps or reduces along an axis",
                              kwg_kernel_name(t->plan, kernel));
    }
    return NULL;
}

static const char *obstacle_in_steps(tiler *t)
{
    const kwg_scheduling *plan = t->plan;
    if (!t->unit->tiling.wanted)
        return "it is switched off";
    for (int n = 0; n < t->plain->children.count; n++) {
        const kwg_tree *child = t->plain->children.at[n];
        if (child->kind == KWG_HOST)
            return kwg_format(plan->arena, "the host takes part in every replay (%s)",
                              child->step->label);
        if (child->kind == KWG_CLEAR)
            return kwg_format(plan->arena, "the temporary %s must be cleared at every replay",
                              kwg_storage_name(plan, child->object));
    }
    if (!plan->stages.count)
        return "there is no kernel";
    if (!plan->graph.carried || plan->stages.count > t->tuning->tiled_stages ||
        (!t->unit->target->host_memory &&
         t->unit->memories.count >= kwg_buffer_limit(t->unit->target)))
        return "there are too many kernels, swaps or arrays";
    const char *obstacle = NULL;
    for (int n = 0; n < plan->stages.count && !obstacle; n++) {
        obstacle = obstacle_in_stage(t, plan->stages.at[n]);
        t->rank = (int)kwg_max(
            t->rank, plan->stages.at[n]->position->locator ? 1 : kwg_loop_rank(plan->stages.at[n]));
        t->work += kwg_stage_work(t->unit, plan->stages.at[n]);
        if (points_of(t, plan->stages.at[n]) > t->points)
            t->points = points_of(t, plan->stages.at[n]);
    }
    return obstacle;
}

static int role_of(const tiler *t, const kwg_stage *stage)
{
    return (int)*kwg_map_find(&t->role, (uintptr_t)stage);
}

static bool add_role(tiler *t, const kwg_stage *stage, int role)
{
    const int had = role_of(t, stage);
    kwg_map_replace(&t->role, (uintptr_t)stage, had | role);
    return (had | role) != had;
}

/* The large stages are the grid. A scalar that is read and then assigned orders nothing. */
static void find_roles(tiler *t)
{
    const kwg_scheduling *plan = t->plan;
    for (int n = 0; n < plan->stages.count; n++) {
        const kwg_stage *stage = plan->stages.at[n];
        const bool large =
            stage->phase == KWG_POINTS &&
            (stage->pipeline || stage->reductions || points_of(t, stage) == t->points ||
             (points_of(t, stage) > 1 && !stage->position->locator &&
              points_of(t, stage) * (double)t->tuning->located_share > t->points));
        kwg_map_put(&t->role, (uintptr_t)stage, large ? IN_TILES : 0);
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (int n = 0; n < plan->graph.edges.count; n++) {
            const kwg_dependence *edge = &plan->graph.edges.at[n];
            const kwg_stage *from = plan->stage_of[edge->from], *to = plan->stage_of[edge->to];
            if (kwg_is_private(plan, edge))
                continue;
            grew |= add_role(t, to, role_of(t, from) & FROM_GRID);
            grew |= add_role(t, from, role_of(t, to) & TO_GRID);
        }
    }
}

static const char *obstacle_in_tiles(const tiler *t, const kwg_stage *stage)
{
    const kwg_scheduling *plan = t->plan;
    const bool forced = t->unit->tiling.extent[0] || t->unit->tiling.depth;
    for (int n = 0; n < stage->kernels.count; n++) {
        const int kernel = stage->kernels.at[n];
        const kwg_footprint *footprint = &plan->footprints[kernel];
        if (stage->pipeline && stage->pipeline->rank != t->rank)
            return kwg_format(plan->arena, "the pipeline of %s has fewer axes than the grid",
                              kwg_kernel_name(plan, kernel));
        const bool listed = stage->phase == KWG_POINTS && stage->lead->domain.kind == KWG_LISTED;
        if (!plan->graph.positions[kwg_vertex_of(kernel, stage->phase)].locator && !listed)
            continue;
        bool simple = stage->kernels.count == 1 && stage->position->locator && !stage->reductions;
        for (int at = 0; at < footprint->accesses.count; at++) {
            const kwg_temporary *temporary =
                kwg_temporary_at(plan, footprint->accesses.at[at].object, kernel);
            simple &= !temporary || temporary->home == KWG_IN_SCRATCH;
        }
        if (!simple ||
            (!forced && points_of(t, stage) * (double)t->tuning->located_share > t->points))
            return kwg_format(plan->arena, "the points of %s are scattered, and %s",
                              kwg_kernel_name(plan, kernel),
                              simple ? "too many to look for in each tile"
                                     : "it is fused or has a reduction");
    }
    return NULL;
}

static const char *obstacle_to_stopping(const tiler *t, const kwg_step *until)
{
    const kwg_scheduling *plan = t->plan;
    const kwg_storage *storage =
        &plan->graph.storages[kwg_storage_index(t->unit, until->condition)];
    for (int n = 0; n < storage->writes.count; n++) {
        const kwg_vertex writer = storage->uses.at[storage->writes.at[n]].vertex;
        if (role_of(t, plan->stage_of[writer]) & FROM_GRID)
            return kwg_format(plan->arena, "the condition of %s depends on the grid",
                              kwg_kernel_name(plan, kwg_kernel_of(writer)));
    }
    return NULL;
}

static const char *sort_leaves(tiler *t)
{
    kwg_arena *arena = t->plan->arena;
    t->before = kwg_tree_new(arena, KWG_SERIAL);
    t->after = kwg_tree_new(arena, KWG_SERIAL);
    t->tile = kwg_tree_new(arena, KWG_TILE);
    kwg_tree *repeat = kwg_tree_add(arena, t->tile, KWG_REPEAT);
    const char *obstacle = NULL;
    for (int n = 0; n < t->leaves.count && !obstacle; n++) {
        const kwg_tree *leaf = t->leaves.at[n];
        if (leaf->kind == KWG_UNTIL) {
            kwg_tree_add(arena, t->before, KWG_UNTIL)->step = leaf->step;
            obstacle = obstacle_to_stopping(t, leaf->step);
            continue;
        }
        const int role = role_of(t, leaf->stage);
        kwg_tree_add_stage(arena,
                           role == IN_TILES    ? repeat
                           : role == FROM_GRID ? t->after
                                               : t->before,
                           leaf->stage);
        obstacle = role == IN_TILES ? obstacle_in_tiles(t, leaf->stage) : NULL;
    }
    if (!obstacle && !repeat->children.count)
        return "no kernel runs over a grid";
    return obstacle ? obstacle : kwg_find_lags(t->plan, t->tile, true, t->scratch);
}

static void add_serial(kwg_arena *arena, kwg_tree *root, kwg_tree *serial)
{
    if (!serial->children.count)
        return;
    kwg_tree *launch = kwg_tree_add(arena, root, KWG_LAUNCH);
    launch->partners = 1;
    kwg_tree *repeat = kwg_tree_add(arena, launch, KWG_REPEAT);
    *KWG_PUSH(arena, repeat->children) = serial;
}

/* Schedules that differ only in their tiles' sizes share their leaves, and so their code. */
static void add_schedule(const tiler *t, kwg_tiles tiles)
{
    kwg_scheduling *plan = t->plan;
    const int64_t cores = kwg_max(1, t->unit->target->property[KW_PROPERTY_CORES]);
    tiles.items = tiles.axis[0].tiles * tiles.axis[1].tiles * tiles.axis[2].tiles;
    for (int n = 0; n < t->leaves.count; n++)
        if (t->leaves.at[n]->stage && t->leaves.at[n]->stage->pipeline)
            tiles.items = kwg_min(tiles.items, t->tuning->pipeline_tiles * cores);
    /* One tile across a periodic axis needs no second piece, if it reaches past both ends. */
    for (kwg_tiled_axis *axis = tiles.axis; axis < tiles.axis + tiles.rank - 1; axis++) {
        const int64_t overhang = axis->periodic && axis->tiles == 1 ? axis->first_lag : 0;
        axis->periodic &= axis->tiles > 1;
        axis->start -= overhang;
        axis->end += overhang;
    }
    for (int n = 1; n < plan->schedules.count; n++) {
        kwg_tree *root = plan->schedules.at[n].root;
        const kwg_tiles *other =
            kwg_tree_find(root->children.at[t->before->children.count > 0], KWG_TILE)->tiles;
        if (other->depth == tiles.depth && other->axis[0].tiles == tiles.axis[0].tiles &&
            other->axis[1].tiles == tiles.axis[1].tiles)
            return;
    }
    kwg_tree *root = kwg_tree_new(plan->arena, KWG_SEQUENCE);
    add_serial(plan->arena, root, t->before);
    kwg_tree *tile =
        kwg_tree_add(plan->arena, kwg_tree_add(plan->arena, root, KWG_LAUNCH), KWG_TILE);
    *tile = *t->tile;
    tile->tiles = kwg_copy(plan->arena, &tiles, sizeof tiles);
    add_serial(plan->arena, root, t->after);
    kwg_tree *swaps = kwg_tree_add(plan->arena, root, KWG_REPEAT);
    for (int n = 0; n < t->plain->children.count; n++)
        if (t->plain->children.at[n]->kind == KWG_SWAP)
            *KWG_PUSH(plan->arena, swaps->children) = t->plain->children.at[n];
    *KWG_PUSH(plan->arena, plan->schedules) = (kwg_schedule){
        KWG_TILED, root, tiles.depth, t->bytes / 2 / (double)t->tuning->bytes_per_second};
}

static int64_t depth_limit(const tiler *t)
{
    return kwg_max(1, t->tuning->tile_tasks / t->leaves.count);
}

static const char *force_tiles(const tiler *t)
{
    const kwg_tiling_request *request = &t->unit->tiling;
    kwg_tiles tiles = *t->tile->tiles;
    tiles.front = kwg_max(1, request->extent[tiles.rank - 1] / 2);
    for (tiles.depth =
             kwg_min(depth_limit(t), request->depth ? request->depth : t->tuning->forced_depth);
         tiles.depth > 0; tiles.depth--) {
        bool fits = true;
        for (int axis = 0; axis < tiles.rank; axis++)
            fits &= kwg_cut_axis(&tiles, axis, request->extent[axis]);
        if (fits) {
            add_schedule(t, tiles);
            return NULL;
        }
    }
    return "a periodic axis is too short for its stencil";
}

/* Bytes of the rings that one replay has, for each point of a row or plane. */
static double ring_bytes(const tiler *t, const kwg_tiles *tiles)
{
    double bytes = 0;
    for (int n = 0; n < t->leaves.count; n++) {
        const kwg_stage *stage = t->leaves.at[n]->stage;
        if (stage && stage->pipeline && stage == stage->pipeline->stages.at[0])
            bytes += kwg_ring_bytes(t->unit, stage->pipeline, tiles->front);
    }
    return bytes;
}

/* Whether tiles of this depth keep their wave in the room, and reuse most of what they load. */
static bool fit_tiles(const tiler *t, kwg_tiles *tiles, room cache)
{
    const int64_t cores = kwg_max(1, t->unit->target->property[KW_PROPERTY_CORES]);
    const int64_t per_lag = t->tuning->width_per_lag, depth = tiles->depth;
    const int wave = tiles->rank - 1;
    int64_t slice = 1, across = 1;
    for (int axis = 0; axis < wave; axis++)
        slice *= length_of(&tiles->axis[axis]);
    tiles->front = kwg_divide_up(t->tuning->tile_front, slice);
    const double slices = (double)(kwg_last_lag(&tiles->axis[wave], depth + 1) + tiles->front + 1);
    const double bytes = t->bytes / (double)length_of(&tiles->axis[wave]) * slices +
                         (double)(slice * depth) * ring_bytes(t, tiles);
    if (bytes > cache.bytes) {
        if (!wave || (wave == 1 && cache.whole_rows))
            return false;
        const kwg_tiled_axis *inner = &tiles->axis[wave - 1];
        const int64_t width = (int64_t)((double)length_of(inner) * cache.bytes / bytes);
        if (width < per_lag * kwg_last_lag(inner, depth) ||
            width < (wave == 1 ? t->tuning->shortest_row : per_lag) ||
            !kwg_cut_axis(tiles, wave - 1, width))
            return false;
        across = inner->tiles;
    }
    const int64_t along = across >= 8 * cores ? 1 : across >= 2 ? cores : 2 * cores;
    const int64_t width = length_of(&tiles->axis[wave]) / along;
    return width >= per_lag * kwg_last_lag(&tiles->axis[wave], depth) &&
           kwg_cut_axis(tiles, wave, width);
}

static void add_deepest(const tiler *t, room cache)
{
    for (int64_t depth = kwg_min(cache.most_depth, depth_limit(t)); depth >= cache.least_depth;
         depth -= 1 + depth / 4) {
        kwg_tiles tiles = *t->tile->tiles;
        tiles.depth = depth;
        if (fit_tiles(t, &tiles, cache)) {
            add_schedule(t, tiles);
            return;
        }
    }
}

/* Which cache suits tiles best differs among processors, so a run can try each. */
static const char *choose_tiles(const tiler *t)
{
    const kwg_target *target = t->unit->target;
    const double last_level = (double)target->property[KW_PROPERTY_CACHE];
    const double cores = (double)kwg_max(1, target->property[KW_PROPERTY_CORES]);
    if (2 * t->bytes < last_level)
        return "the arrays fit in the cache as they are";
    if (t->work > (double)t->tuning->cost_per_byte * t->bytes)
        return "arithmetic is the limit, not memory";
    const int64_t deepest = t->tuning->deepest_tile;
    const double part = last_level / cores / t->tuning->shared_cache_part;
    const room own = {0.75 * (double)target->core_cache, 5, deepest, true};
    const room rooms[] = {{part, 3, deepest, false},
                          own,
                          {part, 2, deepest / 4, false},
                          {2 * part, 2, deepest, false}};
    /* Where a core's own cache is large, the shared one tends to be slow. */
    if (target->core_cache >= t->tuning->large_core_cache)
        add_deepest(t, own);
    for (size_t n = 0; n < KWG_COUNT(rooms); n++)
        add_deepest(t, rooms[n]);
    return t->plan->schedules.count > 1 ? NULL
                                        : "a tile deep enough to pay would not fit in the cache";
}

static const char *overlap_tiles(const tiler *t)
{
    kwg_tilings found = {0};
    const char *obstacle = kwg_overlap_tiles(t->plan, t->tile, &found, t->scratch);
    for (int n = 0; n < found.count; n++) {
        const int index = t->plan->schedules.count;
        add_schedule(t, found.at[n]);
        if (t->plan->schedules.count > index)
            t->plan->schedules.at[index].seconds = found.at[n].window->seconds;
    }
    return obstacle;
}

void kwg_tile_in_time(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    tiler t = {plan,
               unit,
               unit->tuning,
               scratch,
               plain,
               kwg_leaves_of(plain, scratch),
               .role.arena = scratch,
               .bytes = (double)kwg_working_set(plan, scratch)};
    const char *obstacle = obstacle_in_steps(&t);
    if (!obstacle) {
        find_roles(&t);
        obstacle = sort_leaves(&t);
    }
    if (!obstacle && unit->target->schedule == KWG_GRID)
        obstacle = overlap_tiles(&t);
    else if (!obstacle)
        obstacle =
            unit->tiling.extent[0] || unit->tiling.depth ? force_tiles(&t) : choose_tiles(&t);
    plan->why_not_tiled = obstacle;
}
