/* Which points of a stage a rank computes, and which cells it then reads. Each axis is treated
 * alone, in a backward pass: an owned stage runs where its anchor's cells are, and a temporary is
 * computed where later stages read it. Every rank makes the pass for every block along the axis, so
 * that all find the same widths, and refuse the same stages, without a message. */
#include "analysis/dependence.h"
#include "analysis/domain.h"
#include "split/split.h"

#include <inttypes.h>
#include <stdlib.h>

/* Past this, and past an array's halo, a shift moves a field rather than reading a neighbour. */
enum { FURTHEST_SHIFT = 64 };

static const kwg_interval nothing = {KWG_FAR, -KWG_FAR};

typedef struct pass {
    kwi_split *split;
    int axis;
    kwg_interval cells;   /* that are to be written */
    kwg_interval block;   /* past which a cell is a ghost */
    kwg_interval *demand; /* by object: the cells of a temporary that are read */
    kwg_interval *window; /* likewise, or written */
    bool measures;
} pass;

static bool is_empty(kwg_interval a)
{
    return a.low > a.high;
}

static kwg_interval common(kwg_interval a, kwg_interval b)
{
    const kwg_interval both = {kwg_max(a.low, b.low), kwg_min(a.high, b.high)};
    return is_empty(both) ? nothing : both;
}

static kwg_interval block_cells(const kwi_split *split, int axis, int block, int64_t margin)
{
    const kw_blocks *blocks = &split->partition->blocks;
    const bool walls = !blocks->periodic[axis];
    return (kwg_interval){walls && !block ? -KWG_FAR
                                          : kwi_block_start(blocks, axis, block) - margin,
                          walls && block == blocks->count[axis] - 1
                              ? KWG_FAR
                              : kwi_block_start(blocks, axis, block + 1) - 1 + margin};
}

kwg_interval kwi_owned_cells(const kwi_split *split, int axis, int block)
{
    return block_cells(split, axis, block, split->plan->margin[axis]);
}

/* The coordinate that an exact subscript follows one to one; -1 if it is constant; else -2. */
static int follows(const kwg_affine *index)
{
    int along = index->unknown == KWG_EXACT ? -1 : -2;
    for (int axis = 0; axis < 3; axis++)
        if (index->coefficient[axis])
            along = along == -1 && index->coefficient[axis] == 1 ? axis : -2;
    return along;
}

/* Keeps the points whose subscript is among the cells. A periodic image is one of them. */
static void clip(const pass *p, kwg_box *box, const kwg_affine *index, kwg_interval cells)
{
    const int along = follows(index);
    if (is_empty(cells) ||
        (along == -1 && (index->offset < cells.low || index->offset > cells.high)))
        box->count[0] = 0;
    if (along < 0 || is_empty(cells))
        return;
    const int64_t low = cells.low - index->offset, high = cells.high - index->offset;
    if (p->split->plan->windows.images[p->axis]) {
        box->begin[along] = low;
        box->count[along] = high - low + 1;
        return;
    }
    const int64_t step = box->step[along], begin = box->begin[along];
    const int64_t first = low > begin ? kwg_divide_up(low - begin, step) : 0;
    const int64_t end = high < begin ? 0 : kwg_min(box->count[along], (high - begin) / step + 1);
    box->count[along] = kwg_max(0, end - first);
    box->begin[along] += box->count[along] ? first * step : 0;
}

static kwg_interval shape_cells(const pass *p, const kwg_access *access)
{
    const kw_shape *shape = &p->split->plan->staged.unit.objects.at[access->object].shape;
    const int64_t images = p->axis < shape->rank ? p->split->plan->windows.images[p->axis] : 0;
    return (kwg_interval){kwg_shape_begin(shape, p->axis) - images,
                          kwg_shape_end(shape, p->axis) - 1 + images};
}

/* The cells that an access can touch from the points of a box. */
static kwg_interval touched(const pass *p, const kwi_stage *stage, const kwg_access *access,
                            const kwg_box *points)
{
    const kwg_affine *index = &access->index[p->axis];
    const kwg_box *box =
        access->phase == KWG_ONCE ? kwg_phase_box(stage->footprint->kernel, KWG_ONCE) : points;
    if (!kwg_box_points(box))
        return nothing;
    if (index->unknown == KWG_EXACT)
        return common(kwg_affine_range(index, box), shape_cells(p, access));
    if (!(stage->located >> p->axis & 1) ||
        !kwi_is_spread(p->split, &kwi_accessed(p->split, access)->symbol))
        return shape_cells(p, access);
    const int64_t length = p->split->partition->blocks.global.extent[p->axis];
    return common(shape_cells(p, access),
                  (kwg_interval){p->cells.low <= 0 ? -KWG_FAR : p->cells.low,
                                 p->cells.high >= length - 1 ? KWG_FAR : p->cells.high});
}

/* Narrows a box to the points of a stage that are wanted. */
static void narrow(const pass *p, const kwi_stage *stage, kwg_box *box)
{
    if (stage->role == KWI_DROPPED)
        box->count[0] = 0;
    if (stage->role == KWI_OWNED) {
        /* Points in a periodic halo that assign no part go to the blocks at the ends. */
        const int64_t length = p->split->partition->blocks.global.extent[p->axis];
        kwg_interval cells = p->cells;
        if (!stage->anchor->writes)
            cells = (kwg_interval){cells.low ? cells.low : -KWG_FAR,
                                   cells.high == length - 1 ? KWG_FAR : cells.high};
        clip(p, box, &stage->anchor->index[p->axis], cells);
    }
    if (stage->role != KWI_ON_DEMAND)
        return;
    const kwg_affine *index = NULL;
    kwg_interval wanted = nothing;
    for (int n = 0; n < stage->footprint->accesses.count; n++) {
        const kwg_access *access = &stage->footprint->accesses.at[n];
        if (!access->writes || !kwi_accessed(p->split, access))
            continue;
        if (index && !kwg_affine_equal(index, &access->index[p->axis]))
            return;
        index = &access->index[p->axis];
        wanted = kwg_hull(wanted, p->demand[access->object]);
    }
    if (index)
        clip(p, box, index, wanted);
}

static void measure(const pass *p, const kwi_stage *stage, int n, kwg_interval cells)
{
    const kwg_access *access = &stage->footprint->accesses.at[n];
    kw_array *array = kwi_accessed(p->split, access);
    const int index = kwi_part_index(p->split, array);
    if (index < 0 || is_empty(cells))
        return;
    const int64_t width = kwg_max(0, kwg_max(p->block.low - cells.low, cells.high - p->block.high));
    const int64_t halo = array->symbol.shape.halo[p->axis];
    const kwg_affine *subscript = &access->index[p->axis];
    const bool is_near = subscript->unknown == KWG_EXACT && !subscript->sized &&
                         follows(subscript) == p->axis && width <= FURTHEST_SHIFT;
    if (!p->split->plan->depth && width > halo && !is_near)
        kwi_split_refuse(p->split, stage->footprint->kernel, access->statement,
                         "it reads %s up to %" PRId64 " cells past a block along %c, across the "
                         "cut; a rank sees only cells near its own, so leave that axis whole, or "
                         "if the axis wraps round, make the grid periodic",
                         array->label.text, width, "ijk"[p->axis]);
    int64_t *ghosts = &stage->ghosts[n][p->axis];
    int64_t *room = &p->split->plan->parts.at[index].room[p->axis];
    *ghosts = access->writes ? 0 : kwg_max(*ghosts, width);
    *room = kwg_max(*room, width);
}

static void check_covers(const pass *p, const kwi_stage *stage, const kwg_access *write,
                         kwg_interval cells)
{
    const kwg_interval needed =
        common(p->demand[write->object], touched(p, stage, write, &stage->footprint->kernel->box));
    if (!is_empty(needed) && (needed.low < cells.low || needed.high > cells.high))
        kwi_split_refuse(p->split, stage->footprint->kernel, write->statement,
                         "the temporary %s is read across the cut along %c, so a kernel that "
                         "assigns it must do nothing else",
                         kwi_accessed(p->split, write)->label.text, "ijk"[p->axis]);
}

static void go_back(pass *p, int first, int last)
{
    const kwi_split_plan *plan = p->split->plan;
    for (int n = 0; n < plan->staged.unit.objects.count; n++)
        p->demand[n] = p->window[n] = nothing;
    for (kwi_stage *stage = plan->stages.at + last; stage >= plan->stages.at + first; stage--) {
        if (!stage->footprint)
            continue;
        kwg_box box = stage->footprint->kernel->box;
        narrow(p, stage, &box);
        if (!p->measures && kwg_box_points(&stage->box))
            narrow(p, stage, &stage->box);
        for (int n = 0; n < stage->footprint->accesses.count; n++) {
            const kwg_access *access = &stage->footprint->accesses.at[n];
            const kw_array *array = kwi_accessed(p->split, access);
            if (!array)
                continue;
            const kwg_interval cells = touched(p, stage, access, &box);
            if (p->measures && array->temporary && access->writes && stage->role == KWI_OWNED)
                check_covers(p, stage, access, cells);
            if (p->measures)
                measure(p, stage, n, cells);
            p->window[access->object] = kwg_hull(p->window[access->object], cells);
            if (!access->writes || access->atomic)
                p->demand[access->object] = kwg_hull(p->demand[access->object], cells);
        }
    }
}

static pass new_pass(kwi_split *split, bool measures)
{
    const int objects = split->plan->staged.unit.objects.count + 1;
    return (pass){split, .demand = KWG_NEW(&split->plan->scratch, kwg_interval, objects),
                  .window = KWG_NEW(&split->plan->scratch, kwg_interval, objects),
                  .measures = measures};
}

void kwi_place_stages(kwi_split *split, int first, int last, const kwg_interval cells[3])
{
    kwi_stage *stages = split->plan->stages.at;
    pass p = new_pass(split, false);
    for (int n = first; n <= last; n++)
        if (stages[n].footprint)
            stages[n].box = stages[n].footprint->kernel->box;
    for (p.axis = 0; p.axis < 3; p.axis++) {
        p.cells = cells[p.axis];
        if (kwi_has_ghosts(split, p.axis))
            go_back(&p, first, last);
    }
}

static void note_windows(const pass *p)
{
    kwi_split_plan *plan = p->split->plan;
    for (int n = 0, count = 0; n < plan->staged.unit.objects.count; n++) {
        const kwg_object *object = &plan->staged.unit.objects.at[n];
        if (!object->temporary)
            continue;
        if (!p->axis)
            KWG_PUSH(kwi_split_arena(p->split), plan->windows.list)->temporary =
                (const kw_array *)plan->staged.symbols.at[n];
        const kwg_interval all = shape_cells(p, &(kwg_access){.object = n});
        plan->windows.list.at[count++].cells[p->axis] = !kwi_has_ghosts(p->split, p->axis) ? all
                                                        : is_empty(p->window[n])
                                                            ? (kwg_interval){0, 0}
                                                            : p->window[n];
    }
}

void kwi_find_ghosts(kwi_split *split)
{
    const kw_blocks *blocks = &split->partition->blocks;
    pass p = new_pass(split, true);
    split->plan->windows.list.count = 0;
    for (p.axis = 0; p.axis < 3; p.axis++) {
        /* This rank's block comes last, and leaves its windows. */
        for (int n = 1; n <= blocks->count[p.axis] && kwi_has_ghosts(split, p.axis); n++) {
            const int block = (blocks->place[p.axis] + n) % blocks->count[p.axis];
            p.cells = kwi_owned_cells(split, p.axis, block);
            p.block = block_cells(split, p.axis, block, 0);
            go_back(&p, 0, split->plan->stages.count - 1);
        }
        note_windows(&p);
    }
}

/* Whether all it does is copy cells from their own places, or from their periodic images. */
static bool copies_images(const kwi_split *split, const kwi_stage *stage, int axis)
{
    const kwg_kernel *kernel = stage->footprint->kernel;
    const kwg_node *nodes = split->plan->staged.unit.graph.nodes.at;
    const int64_t length = split->partition->blocks.global.extent[axis];
    if (stage->step.kernel->draft.periodic_halo)
        return true;
    for (int n = 0; n < kernel->statement_count; n++)
        for (kwg_id list = kernel->statements[n].value; list; list = nodes[list].operand[1])
            if (kernel->statements[n].verb != KWG_DO_ASSIGN ||
                nodes[nodes[list].operand[0]].op != KWG_LOAD)
                return false;
    for (int n = 0; n < stage->footprint->accesses.count; n++) {
        const kwg_affine *index = &stage->footprint->accesses.at[n].index[axis];
        if (follows(index) != follows(&stage->anchor->index[axis]) ||
            (index->offset - stage->anchor->index[axis].offset) % length)
            return false;
    }
    return true;
}

static void check_periodic_halo(const kwi_split *split, kwi_stage *stage, int axis)
{
    const kwg_kernel *kernel = stage->footprint->kernel;
    const kwg_affine *index = &stage->anchor->index[axis];
    if (!stage->anchor->writes || index->unknown != KWG_EXACT || !kwg_box_points(&kernel->box))
        return;
    const kwg_interval cells = kwg_affine_range(index, &kernel->box);
    const int64_t length = split->partition->blocks.global.extent[axis];
    const bool within = cells.high < 0 || cells.low >= length;
    if (within ? !copies_images(split, stage, axis)
               : stage->totals.count && (cells.low < 0 || cells.high >= length))
        kwi_split_refuse(split, kernel, stage->anchor->statement,
                         "it assigns the halo of %s along %c, where the grid is periodic",
                         kwi_accessed(split, stage->anchor)->label.text, "ijk"[axis]);
    if (within)
        stage->role = KWI_DROPPED;
}

/* The first store to a part; else the first read of cells that ranks divide by their points. */
static const kwg_access *find_anchor(kwi_split *split, const kwg_footprint *footprint)
{
    const kwg_access *read = NULL;
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        kw_array *array = kwi_accessed(split, access);
        if (!array || !kwi_is_spread(split, &array->symbol))
            continue;
        if (access->writes && !array->temporary)
            return access;
        if (!access->writes && (!read || (!kwg_access_is_shift(&split->plan->staged.unit, read) &&
                                          kwg_access_is_shift(&split->plan->staged.unit, access))))
            read = access;
    }
    return read;
}

static void check_access(kwi_split *split, const kwi_stage *stage, const kwg_access *access,
                         int axis)
{
    const kwg_kernel *kernel = stage->footprint->kernel;
    const kw_array *array = kwi_accessed(split, access);
    const kwg_affine *index = &access->index[axis];
    const char letter = "ijk"[axis];
    if (!array || !kwi_is_spread(split, &array->symbol) || stage->located >> axis & 1)
        return;
    if (index->unknown != KWG_EXACT || (stage->role == KWI_SHARED && !array->temporary))
        kwi_split_refuse(split, kernel, access->statement,
                         "it gathers from %s across the cut along %c; make that subscript %c plus "
                         "a constant, or leave the axis whole",
                         array->label.text, letter, letter);
    for (int along = 0; along < 3; along++)
        if (kernel->domain.sweep[along] && index->coefficient[along])
            kwi_split_refuse(split, kernel, NULL,
                             "it sweeps across the cut along %c; leave that axis whole", letter);
    if (stage->role == KWI_OWNED &&
        (access == stage->anchor || (access->writes && !array->temporary)) &&
        (follows(index) < -1 || !kwg_affine_equal(index, &stage->anchor->index[axis])))
        kwi_split_refuse(split, kernel, access->statement,
                         "its cells of %s do not follow its points across the cut along %c; make "
                         "that subscript a coordinate plus a constant, and alike in all targets",
                         array->label.text, letter);
}

static void anchor_stage(kwi_split *split, kwi_stage *stage)
{
    kwi_split_plan *plan = split->plan;
    const kwg_footprint *footprint = stage->footprint;
    stage->ghosts = kwg_alloc(kwi_split_arena(split), (size_t)footprint->accesses.count + 1,
                              sizeof *stage->ghosts);
    stage->anchor = stage->role == KWI_OWNED ? find_anchor(split, footprint) : NULL;
    /* Its reads had no effect, or were all probes. */
    if (stage->role == KWI_OWNED && !stage->anchor) {
        stage->role = KWI_SHARED;
        stage->totals.count = 0;
    }
    for (int axis = 0; axis < 3 && stage->role == KWI_OWNED; axis++)
        if (split->partition->blocks.periodic[axis])
            check_periodic_halo(split, stage, axis);
    for (int n = 0; n < footprint->accesses.count && stage->role != KWI_DROPPED; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        const int part = kwi_part_index(split, kwi_accessed(split, access));
        if (part >= 0)
            plan->parts.at[part].changes |= access->writes;
        for (int axis = 0; axis < 3; axis++)
            if (kwi_is_cut(split, axis))
                check_access(split, stage, access, axis);
    }
}

void kwi_anchor_stages(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    KWG_EACH (kwi_stage, stage, plan->stages) {
        const int swapped[] = {kwi_part_index(split, stage->step.array),
                               kwi_part_index(split, stage->step.other)};
        for (int n = 0; n < 2; n++)
            if (swapped[n] >= 0 && stage->step.kind != KWI_READ)
                plan->parts.at[swapped[n]].changes = true;
        if (stage->footprint)
            anchor_stage(split, stage);
    }
}
