/* Cutting each part's points into blocks, and sizing the launches. */
#include "analysis/domain.h"
#include "plan/stages.h"

enum {
    ITEMS_PER_CORE = 4,      /* spare work-items even out cores that start late */
    WORK_PER_ITEM = 1 << 16, /* in additions: less is done before another core has woken */
    SEGMENT_MULTIPLE = 64,   /* points; a cut in a row falls between cache lines */
    PLANE_BYTES =
        64 << 10, /* of one array in one plane of a block: neighbours stay in the core's cache */
    GRID_ITEMS = 256,
    GRID_SLOT_WORDS = 1024 /* of local memory, for the slots of a work-group */
};

static int64_t power_of_two_below(int64_t limit)
{
    int64_t power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

int64_t kwg_finish_items(const kwg_target *target)
{
    return target->schedule == KWG_GRID
               ? power_of_two_below(
                     kwg_min(GRID_ITEMS, target->property[KW_PROPERTY_MAX_GROUP_SIZE]))
               : 1;
}

int64_t kwg_group_items(const kwg_plan *plan, const kwg_group *group)
{
    const int64_t items = kwg_finish_items(plan->unit->target);
    const kwg_part *part = group->parts.at[0];
    return part->reductions ? kwg_min(items, GRID_SLOT_WORDS / part->lanes) : items;
}

static void set_blocks(kwg_geometry *geometry, int64_t x, int64_t y, int64_t z)
{
    const int64_t block[3] = {x, y, z};
    geometry->blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t points =
            geometry->count[axis] + (axis || !geometry->count[0] ? 0 : geometry->skew);
        geometry->block[axis] = kwg_max(1, block[axis]);
        const int64_t along = kwg_divide_up(points, geometry->block[axis]);
        if (axis < 2)
            geometry->blocks_along[axis] = along;
        geometry->blocks *= along;
    }
}

static void cut_for_reduction(kwg_geometry *geometry)
{
    set_blocks(geometry, KWG_BLOCK_POINTS, KWG_BLOCK_POINTS / kwg_max(1, geometry->count[0]), 1);
}

/* About as many blocks as work-items, cut across the slowest axis that has enough points. */
static void cut_for_chunks(const kwg_part *part, kwg_geometry *geometry, int64_t items)
{
    const int64_t *count = geometry->count;
    const int64_t rows = kwg_max(1, count[1]), planes = kwg_max(1, count[2]);
    if (planes >= items) {
        const int64_t in_cache = kwg_max(16, PLANE_BYTES / (4 * kwg_max(1, count[0])));
        const int64_t strips = part->reuses_planes ? kwg_divide_up(rows, in_cache) : 1;
        set_blocks(geometry, count[0], kwg_divide_up(rows, strips), kwg_divide_up(planes, items));
    } else if (rows >= items) {
        set_blocks(geometry, count[0], kwg_divide_up(rows, items), planes);
    } else {
        set_blocks(geometry, SEGMENT_MULTIPLE * kwg_divide_up(count[0], SEGMENT_MULTIPLE * items),
                   rows, planes);
    }
}

/* A work-group's items lie along the row, as far as that wastes few of them. */
static void cut_for_grid(const kwg_part *part, kwg_geometry *geometry, int64_t items)
{
    enum { WARP = 32 };
    geometry->skew =
        part->anchored ? (geometry->begin[0] % part->lanes + part->lanes) % part->lanes : 0;
    const int64_t vectors = kwg_divide_up(geometry->count[0] + geometry->skew, part->lanes);
    int64_t along = items;
    while (geometry->count[1] > 1 && along > 1 &&
           (along / 2 >= vectors ||
            (along > WARP && 8 * (kwg_divide_up(vectors, along) * along - vectors) > vectors)))
        along /= 2;
    geometry->row_shift = __builtin_ctzll((uint64_t)along);
    set_blocks(geometry, along * part->lanes, items / along * part->rows, 1);
}

static int64_t chunk_items(const kwg_plan *plan, const kwg_group *group)
{
    const int64_t cores = kwg_max(1, plan->unit->target->property[KW_PROPERTY_CORES]);
    double work = 0;
    for (int n = 0; n < group->parts.count; n++) {
        const kwg_part *part = group->parts.at[n];
        const int64_t *count = part->geometry.count;
        work += (double)count[0] * (double)count[1] * (double)count[2] * (double)part->cost *
                (part->lanes < 4 ? 4 : 1);
    }
    const double wanted = work / WORK_PER_ITEM;
    if (wanted >= (double)(ITEMS_PER_CORE * cores))
        return ITEMS_PER_CORE * cores;
    return wanted < (double)cores ? kwg_max(1, (int64_t)wanted) : (int64_t)wanted / cores * cores;
}

static void size_call(kwg_call *call, int64_t groups, int64_t items)
{
    call->rank = 1;
    call->global[0] = groups * items;
    call->local[0] = items;
}

static void size_work_groups(kwg_call *call, const kwg_kernel *kernel)
{
    call->rank = kernel->rank;
    for (int axis = 0; axis < 3; axis++) {
        call->global[axis] = kernel->box.count[axis];
        call->local[axis] = kernel->domain.group_size[axis];
    }
}

static void cut_group(kwg_plan *plan, kwg_group *group)
{
    const bool grid = plan->unit->target->schedule == KWG_GRID;
    const int64_t items = grid ? kwg_group_items(plan, group) : chunk_items(plan, group);
    int64_t partials = 0, groups = 0;
    for (int n = 0; n < group->parts.count; n++) {
        kwg_part *part = group->parts.at[n];
        kwg_geometry *geometry = &part->geometry;
        if (part->reductions)
            cut_for_reduction(geometry);
        else if (grid)
            cut_for_grid(part, geometry, items);
        else
            cut_for_chunks(part, geometry, items);
        geometry->first_partial = partials;
        geometry->first_group = groups;
        partials += geometry->blocks * part->reductions;
        groups += grid && part->reductions
                      ? kwg_divide_up(geometry->blocks * (KWG_BLOCK_SLOTS / part->lanes), items)
                      : geometry->blocks;
    }
    plan->partials = kwg_max(plan->partials, partials);
    /* Without a call of its own, the finish is run by the last work-item, so there must be one. */
    if (grid)
        size_call(group->calls[0], groups, items);
    else
        size_call(group->calls[0], groups || group->has_finish ? items : 0, 1);
}

void kwg_plan_geometry(kwg_plan *plan)
{
    for (int index = 0; index < plan->groups.count; index++) {
        kwg_group *group = &plan->groups.at[index];
        for (int n = 0; n < group->parts.count; n++) {
            kwg_part *part = group->parts.at[n];
            kwg_domain_counts(plan->unit, part->lead, part->geometry.count);
            for (int axis = 0; axis < 3; axis++)
                part->geometry.begin[axis] = part->lead->box.begin[axis];
        }
        if (group->calls[1])
            size_call(group->calls[1], 1, kwg_finish_items(plan->unit->target));
        if (group->calls[0] && group->parts.at[0]->lead->domain.kind == KWG_GROUPED)
            size_work_groups(group->calls[0], group->parts.at[0]->lead);
        else if (group->calls[0])
            cut_group(plan, group);
    }
}
