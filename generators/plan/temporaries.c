/* Where temporaries live. One lives from its first write to the next host step, or the end. */
#include "analysis/overlap.h"
#include "plan/stages.h"

/* Coverage is decided exactly against this many earlier writes; past that, memory is cleared. */
enum { MAX_COVERS = 12, MAX_WRITES = 1024 };

typedef struct cells {
    kwg_interval axis[4];
} cells;

static bool is_temporary(const kwg_plan *plan, const kwg_access *access)
{
    return plan->unit->objects.at[access->object].temporary;
}

static _Noreturn void refuse_ended(const kwg_plan *plan, const kwg_footprint *footprint,
                                   const kwg_access *access, const kwg_step *end,
                                   kwg_escape *escape)
{
    kwg_refuse_kernel(
        escape, KW_ERROR_STATE, footprint->kernel, access->statement,
        "it reads the temporary %s, which ended at a host step (%s); make it an array",
        kwg_describe_name(plan->unit->objects.at[access->object].name, "array").text, end->label);
}

void kwg_check_temporaries(kwg_plan *plan, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    kwg_map written = {.arena = scratch}; /* the latest step that did */
    int host_step = -1;
    for (int object = 0; object < unit->objects.count; object++)
        if (unit->objects.at[object].temporary)
            *KWG_PUSH(plan->arena, plan->temporaries) = (kwg_temporary){.object = object};
    for (int index = 0; index < unit->steps.count; index++) {
        const kwg_step *step = &unit->steps.at[index];
        if (step->kind == KWG_STEP_HOST)
            host_step = index;
        const kwg_footprint *footprint = &plan->footprints[step->kernel];
        for (int n = 0; step->kind == KWG_STEP_KERNEL && n < footprint->accesses.count; n++) {
            const kwg_access *access = &footprint->accesses.at[n];
            if (!is_temporary(plan, access))
                continue;
            const int64_t *writer = kwg_map_find(&written, (uint64_t)access->object);
            if (access->writes)
                kwg_map_put(&written, (uint64_t)access->object, index);
            else if (writer && *writer < host_step)
                refuse_ended(plan, footprint, access, &unit->steps.at[host_step], scratch->escape);
            else if (!writer)
                kwg_refuse_kernel(
                    scratch->escape, KW_ERROR_STATE, footprint->kernel, access->statement,
                    "it reads the temporary %s, which nothing has written; a temporary lasts only "
                    "within a merger, or in a sequence up to the next host step",
                    kwg_describe_name(unit->objects.at[access->object].name, "array").text);
        }
    }
}

/* How the accesses seen so far use a temporary. */
typedef struct usage {
    const kwg_part *part;
    const kwg_access *first; /* in that part */
    int parts;
    bool needs_memory, reads_earlier_value;
    bool written[256]; /* in that part, at every point, by component */
} usage;

static bool fits_a_register(const kwg_unit *unit, const kwg_access *access, const kwg_access *first)
{
    for (int axis = 0; axis < 3; axis++)
        if (!kwg_affine_equal(&access->index[axis], &first->index[axis]))
            return false;
    return kwg_access_is_shift(unit, access) &&
           kwg_affine_is_constant(&access->index[KWG_COMPONENT_AXIS]) &&
           !access->index[KWG_COMPONENT_AXIS].sized && !access->guarded && !access->atomic &&
           access->phase == KWG_POINTS;
}

static void note_usage(const kwg_unit *unit, usage *use, const kwg_part *part,
                       const kwg_access *access)
{
    if (use->part != part)
        *use = (usage){part,   access, use->parts + 1, use->needs_memory, use->reads_earlier_value,
                       {false}};
    const int64_t component = access->index[KWG_COMPONENT_AXIS].offset;
    /* Over fewer axes than its domain has, several points would share a cell. */
    if (!fits_a_register(unit, access, use->first) || component < 0 || component > UINT8_MAX ||
        unit->objects.at[access->object].shape.rank != part->lead->rank ||
        part->lead->domain.kind == KWG_GROUPED)
        use->needs_memory = true;
    else if (access->writes)
        use->written[component] |= !access->conditional;
    else
        use->reads_earlier_value |= !use->written[component];
}

static void note_part(const kwg_plan *plan, usage *const *uses, const kwg_part *part)
{
    for (int m = 0; m < part->kernels.count; m++) {
        const kwg_footprint *footprint = &plan->footprints[part->kernels.at[m]];
        for (int n = 0; n < footprint->accesses.count; n++)
            if (is_temporary(plan, &footprint->accesses.at[n]))
                note_usage(plan->unit, uses[footprint->accesses.at[n].object], part,
                           &footprint->accesses.at[n]);
    }
}

void kwg_plan_registers(kwg_plan *plan, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    usage **uses = KWG_NEW(scratch, usage *, unit->objects.count);
    plan->in_registers = KWG_NEW(plan->arena, bool, unit->objects.count);
    for (int n = 0; n < plan->temporaries.count; n++)
        uses[plan->temporaries.at[n].object] = KWG_NEW(scratch, usage, 1);
    for (int group = 0; group < plan->groups.count; group++)
        for (int part = 0; part < plan->groups.at[group].parts.count; part++)
            note_part(plan, uses, plan->groups.at[group].parts.at[part]);
    for (const kwg_footprint *footprint = plan->footprints;
         footprint < plan->footprints + unit->kernels.count; footprint++)
        for (int n = 0; n < footprint->accesses.count; n++)
            if (footprint->accesses.at[n].phase == KWG_ONCE &&
                is_temporary(plan, &footprint->accesses.at[n]))
                uses[footprint->accesses.at[n].object]->needs_memory = true;

    for (int n = 0; n < plan->temporaries.count; n++) {
        kwg_temporary *temporary = &plan->temporaries.at[n];
        const usage *use = uses[temporary->object];
        if (use->needs_memory || (use->parts > 1 && use->reads_earlier_value))
            temporary->home = KWG_IN_SCRATCH;
        else if (use->parts)
            temporary->home = KWG_IN_REGISTERS;
        plan->in_registers[temporary->object] = temporary->home == KWG_IN_REGISTERS;
    }
}

static cells cells_of(const kwg_access *access)
{
    cells box;
    for (int axis = 0; axis < 4; axis++)
        box.axis[axis] = (kwg_interval){access->reach[axis].low, access->reach[axis].high};
    return box;
}

/* Whether the access writes every cell of its reach. */
static bool writes_solid_box(const kwg_unit *unit, const kwg_access *access,
                             const kwg_kernel *kernel)
{
    for (int axis = 0; axis < 4; axis++)
        if (access->index[axis].unknown != KWG_EXACT || access->reach[axis].modulus > 1)
            return false;
    return access->writes && !access->atomic && !access->conditional &&
           kernel->domain.kind != KWG_LISTED && kwg_access_is_shift(unit, access) &&
           !kwg_affine_moves(&access->index[KWG_COMPONENT_AXIS]);
}

typedef struct coverage {
    KWG_LIST(cells) written;
    bool seen;
    int first_group;
    const kwg_step *cut; /* a swap that ended its values, which the user would not expect */

    /* Over the whole plan. */
    KWG_LIST(cells) ever_written;
    kwg_temporary *temporary;
} coverage;

static bool meet(const cells *a, const cells *b)
{
    for (int axis = 0; axis < 4; axis++)
        if (kwg_max(a->axis[axis].low, b->axis[axis].low) >
            kwg_min(a->axis[axis].high, b->axis[axis].high))
            return false;
    return true;
}

/* Takes one written box away, and asks the same of the pieces that are left. */
static bool is_covered(cells box, const cells *written, int count, int depth)
{
    while (count && !meet(&box, &written[count - 1]))
        count--;
    if (!count || depth == MAX_COVERS)
        return !meet(&box, &box);
    for (int axis = 0; axis < 4; axis++) {
        const kwg_interval cut = written[count - 1].axis[axis];
        cells below = box, above = box;
        below.axis[axis].high = cut.low - 1;
        above.axis[axis].low = cut.high + 1;
        if (!is_covered(below, written, count - 1, depth + 1) ||
            !is_covered(above, written, count - 1, depth + 1))
            return false;
        box.axis[axis] = (kwg_interval){kwg_max(box.axis[axis].low, cut.low),
                                        kwg_min(box.axis[axis].high, cut.high)};
    }
    return true;
}

/* Whether a read could see what an earlier run left. Cells that nothing ever writes, such as a halo
 * that stays zero, need no clearing if the scratch is the temporary's own. */
static bool reads_stale_cells(coverage *cover, cells read)
{
    if (is_covered(read, cover->written.at, cover->written.count, 0))
        return false;
    if (cover->ever_written.count > MAX_WRITES)
        return true;
    for (int n = 0; n < cover->ever_written.count; n++) {
        cells both = cover->ever_written.at[n];
        for (int axis = 0; axis < 4; axis++)
            both.axis[axis] = (kwg_interval){kwg_max(both.axis[axis].low, read.axis[axis].low),
                                             kwg_min(both.axis[axis].high, read.axis[axis].high)};
        if (!is_covered(both, cover->written.at, cover->written.count, 0))
            return true;
    }
    cover->temporary->keeps_zeros = true;
    return false;
}

static void list_writes(kwg_plan *plan, coverage *covers, kwg_arena *scratch)
{
    for (int n = 0; n < plan->temporaries.count; n++)
        covers[plan->temporaries.at[n].object].temporary = &plan->temporaries.at[n];
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++) {
        const kwg_footprint *footprint = &plan->footprints[kernel];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const kwg_access *access = &footprint->accesses.at[n];
            if (access->writes && is_temporary(plan, access))
                *KWG_PUSH(scratch, covers[access->object].ever_written) = cells_of(access);
        }
    }
}

static void cover_group(kwg_plan *plan, coverage *covers, int index, kwg_arena *scratch)
{
    const kwg_group *group = &plan->groups.at[index];
    for (int m = 0; m < group->kernels.count; m++) {
        const kwg_footprint *footprint = &plan->footprints[group->kernels.at[m]];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const kwg_access *access = &footprint->accesses.at[n];
            coverage *cover = &covers[access->object];
            if (!is_temporary(plan, access) || plan->in_registers[access->object] ||
                cover->first_group < 0)
                continue;
            cover->first_group = cover->seen ? cover->first_group : index;
            cover->seen = true;
            if (writes_solid_box(plan->unit, access, footprint->kernel)) {
                *KWG_PUSH(scratch, cover->written) = cells_of(access);
            } else if ((!access->writes || access->atomic) &&
                       reads_stale_cells(cover, cells_of(access))) {
                if (cover->cut)
                    refuse_ended(plan, footprint, access, cover->cut, scratch->escape);
                *KWG_PUSH(plan->arena, plan->groups.at[cover->first_group].zeroed) =
                    plan->unit->objects.at[access->object].memory;
                cover->first_group = -1;
            }
        }
    }
}

void kwg_plan_zeroing(kwg_plan *plan, kwg_arena *scratch)
{
    coverage *covers = KWG_NEW(scratch, coverage, plan->unit->objects.count);
    list_writes(plan, covers, scratch);
    for (int index = 0; index < plan->groups.count; index++) {
        const kwg_step *step = plan->groups.at[index].step;
        for (int n = 0; step && step->kind == KWG_STEP_HOST && n < plan->temporaries.count; n++) {
            coverage *cover = &covers[plan->temporaries.at[n].object];
            if (cover->seen || !step->is_swap)
                cover->cut = step->is_swap ? step : NULL;
            cover->written.count = cover->first_group = 0;
            cover->seen = false;
        }
        cover_group(plan, covers, index, scratch);
    }
}

/* The first and last groups that use each memory, counted from 1. */
static kwg_interval *lifetimes(const kwg_plan *plan, kwg_arena *scratch)
{
    kwg_interval *lives = KWG_NEW(scratch, kwg_interval, plan->unit->memories.count);
    for (int index = 0; index < plan->groups.count; index++) {
        for (int n = 0; n < plan->groups.at[index].memories.count; n++) {
            kwg_interval *life = &lives[plan->groups.at[index].memories.at[n]];
            *life = (kwg_interval){life->low ? life->low : index + 1, index + 1};
        }
    }
    return lives;
}

void kwg_plan_scratch(kwg_plan *plan, bool share, kwg_arena *scratch)
{
    const kwg_interval *lives = lifetimes(plan, scratch);
    int64_t *busy_until = KWG_NEW(scratch, int64_t, plan->temporaries.count);
    for (int group = 1; group <= plan->groups.count; group++) {
        for (int n = 0; n < plan->temporaries.count; n++) {
            kwg_temporary *temporary = &plan->temporaries.at[n];
            const int memory = plan->unit->objects.at[temporary->object].memory;
            if (temporary->home != KWG_IN_SCRATCH || lives[memory].low != group)
                continue;
            int buffer = share && !temporary->keeps_zeros ? 0 : plan->scratch.count;
            while (buffer < plan->scratch.count && busy_until[buffer] >= group)
                buffer++;
            if (buffer == plan->scratch.count)
                KWG_PUSH(plan->arena, plan->scratch);
            plan->scratch.at[buffer] =
                kwg_max(plan->scratch.at[buffer], plan->unit->memories.at[memory].bytes);
            busy_until[buffer] = temporary->keeps_zeros ? INT64_MAX : lives[memory].high;
            temporary->scratch = buffer;
        }
    }
}
