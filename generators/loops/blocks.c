/* Cutting a stage's points into blocks, for the work-items of a CPU or the work-groups of a GPU. */
#include "loops/nest.h"

static int64_t power_of_two_below(int64_t limit)
{
    int64_t power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

int64_t kwg_group_items(const kwg_scheduling *plan, const kwg_tree *leaf)
{
    const kwg_unit *unit = plan->unit;
    const kwg_stage *stage = leaf->stage;
    if (unit->target->schedule != KWG_GRID || !stage ||
        (stage->phase == KWG_ONCE &&
         (leaf->vectors.one_group || !plan->footprints[stage->kernels.at[0]].reductions)))
        return 1;
    const int64_t items = power_of_two_below(
        kwg_min(unit->tuning->grid_items, unit->target->property[KW_PROPERTY_MAX_GROUP_SIZE]));
    return stage->reductions ? kwg_min(items, unit->tuning->grid_accumulators / leaf->vectors.lanes)
                             : items;
}

int64_t kwg_block_items(const kwg_tree *leaf, int64_t items)
{
    return kwg_min(items,
                   (int64_t)KWG_BLOCK_ACCUMULATORS / leaf->vectors.lanes * leaf->vectors.segments);
}

static kwg_blocks cut(const int64_t count[3], int64_t skew, int64_t x, int64_t y, int64_t z)
{
    const int64_t size[3] = {x, y, z};
    kwg_blocks blocks = {.count = 1, .skew = skew};
    for (int axis = 0; axis < 3; axis++) {
        blocks.size[axis] = kwg_max(1, size[axis]);
        const int64_t along =
            kwg_divide_up(count[axis] + (axis || !count[0] ? 0 : skew), blocks.size[axis]);
        if (axis < 2)
            blocks.along[axis] = along;
        blocks.count *= along;
    }
    blocks.groups = blocks.count;
    return blocks;
}

kwg_blocks kwg_reduction_blocks(const kwg_unit *unit, const kwg_stage *stage)
{
    int64_t count[3];
    kwg_stage_counts(unit, stage, count);
    return cut(count, 0, KWG_BLOCK_POINTS, kwg_stage_grain(unit, stage, 1), 1);
}

/* About as many blocks as work-items, cut across the slowest axis that has enough points. */
static kwg_blocks cut_for_cores(const kwg_unit *unit, const kwg_tree *leaf, const int64_t count[3],
                                int64_t items)
{
    enum { FEWEST_ROWS = 16 };
    const int64_t rows = kwg_max(1, count[1]), planes = kwg_max(1, count[2]);
    const int64_t row_grain = kwg_stage_grain(unit, leaf->stage, 1);
    if (planes >= items) {
        const int64_t in_cache =
            kwg_max(FEWEST_ROWS, unit->tuning->plane_bytes / (4 * kwg_max(1, count[0])));
        const int64_t strips = leaf->vectors.reuses_planes ? kwg_divide_up(rows, in_cache) : 1;
        return cut(count, 0, count[0], kwg_divide_up(rows, strips), kwg_divide_up(planes, items));
    }
    if (rows >= items)
        return cut(count, 0, count[0], row_grain * kwg_divide_up(rows, row_grain * items), planes);
    const int64_t grain = leaf->stage->reductions ? KWG_BLOCK_POINTS : unit->tuning->segment_points;
    return cut(count, 0, grain * kwg_divide_up(count[0], grain * items), rows, planes);
}

/* A work-group's items lie along the row, as far as that wastes few of them. */
static kwg_blocks cut_for_grid(const kwg_unit *unit, const kwg_tree *leaf, const int64_t count[3],
                               int64_t items)
{
    const int lanes = leaf->vectors.lanes;
    const int64_t begin = leaf->stage->lead->box.begin[0];
    const int64_t skew = leaf->vectors.aligned ? (begin % lanes + lanes) % lanes : 0;
    const int64_t vectors = kwg_divide_up(count[0] + skew, lanes);
    int64_t along = items;
    while (
        count[1] > 1 && along > 1 &&
        (along / 2 >= vectors || (along > unit->tuning->warp &&
                                  8 * (kwg_divide_up(vectors, along) * along - vectors) > vectors)))
        along /= 2;
    kwg_blocks blocks = cut(count, skew, along * lanes, items / along * leaf->vectors.rows, 1);
    blocks.row_shift = __builtin_ctzll((uint64_t)along);
    return blocks;
}

static kwg_blocks cut_lines(const kwg_unit *unit, const kwg_tree *leaf, const int64_t count[3],
                            int64_t items)
{
    if (unit->target->schedule == KWG_GRID)
        return kwg_cut_lines_for_grid(leaf->stage, count, items);
    int64_t size[3];
    kwg_size_blocks_of_lines(unit, leaf, count, items, size);
    return cut(count, 0, size[0], size[1], size[2]);
}

kwg_blocks kwg_cut_stage(const kwg_unit *unit, const kwg_tree *leaf, int64_t items)
{
    int64_t count[3] = {1, 1, 1};
    if (!leaf->stage || leaf->stage->phase == KWG_ONCE)
        return cut(count, 0, 1, 1, 1);
    kwg_stage_counts(unit, leaf->stage, count);
    if (kwg_is_swept(&leaf->stage->lead->domain))
        return cut_lines(unit, leaf, count, items);
    if (unit->target->schedule == KWG_CHUNKS)
        return cut_for_cores(unit, leaf, count, items);
    if (!leaf->stage->reductions)
        return cut_for_grid(unit, leaf, count, items);
    kwg_blocks blocks = kwg_reduction_blocks(unit, leaf->stage);
    blocks.groups = kwg_divide_up(blocks.count * kwg_block_items(leaf, items), items);
    return blocks;
}

int64_t kwg_batch_items(const kwg_unit *unit, const kwg_tree *batch)
{
    enum { USUAL_LANES = 4 };
    const int64_t cores = kwg_max(1, unit->target->property[KW_PROPERTY_CORES]);
    const int64_t most = unit->tuning->items_per_core * cores;
    double work = 0;
    for (int n = 0; n < batch->children.count; n++)
        work += kwg_stage_work(unit, batch->children.at[n]->stage) *
                (batch->children.at[n]->vectors.lanes < USUAL_LANES ? USUAL_LANES : 1);
    const double wanted = work / (double)unit->tuning->work_per_item;
    if (wanted >= (double)most)
        return most;
    return wanted < (double)cores ? kwg_max(1, (int64_t)wanted) : (int64_t)wanted / cores * cores;
}
