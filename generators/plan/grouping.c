/* Each kernel goes into the earliest group that its dependences allow and that has room. */
#include "analysis/domain.h"
#include "analysis/judge.h"
#include "analysis/overlap.h"
#include "plan/stages.h"

enum {
    MAX_PARTS = 64, /* of a group: all are in one function, which compiles slowly if large */
    MAX_PART_KERNELS = 128,
    HORIZON = 1024, /* kernels that one can join or move past, so that planning stays linear */
    MAX_PART_COST = 8192,
    MAX_STREAMS = 64, /* rows that one loop walks along; prefetchers and registers run out */
    FIXED_ARGUMENTS = 3,
    POINTER_BYTES = 8
};

typedef struct placing {
    kwg_plan *plan;
    kwg_map streams;
    int kernel;
    const kwg_footprint *footprint;
    int earliest;
    uint64_t bound_parts; /* of the earliest group: it can go there only by fusing with these */
    kwg_split split;
    int split_kernel, split_object;
} placing;

int kwg_memory_limit(const kwg_target *target)
{
    return (int)kwg_min(1 << 16, target->property[KW_PROPERTY_MAX_ARGUMENTS] / POINTER_BYTES -
                                     FIXED_ARGUMENTS);
}

static bool is_swap(const kwg_group *group)
{
    return group->step && group->step->kind == KWG_STEP_SWAP;
}

static bool has_memory(const kwg_group *group, int memory)
{
    for (int n = 0; n < group->memories.count; n++)
        if (group->memories.at[n] == memory)
            return true;
    return false;
}

static uint64_t part_bit(const kwg_group *group, int kernel)
{
    for (int part = 0; part < group->parts.count; part++)
        for (int n = 0; n < group->parts.at[part]->kernels.count; n++)
            if (group->parts.at[part]->kernels.at[n] == kernel)
                return UINT64_C(1) << part;
    return 0;
}

static void note_split(placing *p, kwg_split split, int kernel, int object)
{
    p->split = split;
    p->split_kernel = kernel;
    p->split_object = object;
}

static kwg_dependence depend_on_swap(placing *p, const kwg_step *swap)
{
    for (int side = 0; side < 2; side++) {
        if (kwg_touches_memory(p->footprint,
                               p->plan->unit->objects.at[swap->swapped[side]].memory)) {
            note_split(p, KWG_SPLIT_BARRIER, -1, -1);
            return KWG_CROSSING;
        }
    }
    return KWG_APART;
}

static kwg_dependence depend_on(placing *p, const kwg_group *group)
{
    if (is_swap(group))
        return depend_on_swap(p, group->step);
    kwg_dependence strongest = KWG_APART;
    for (int n = group->kernels.count - 1; n >= 0 && strongest != KWG_CROSSING; n--) {
        const int kernel = group->kernels.at[n];
        const kwg_footprint *earlier = &p->plan->footprints[kernel];
        const kwg_relation relation = kwg_relate(p->plan->unit, earlier, p->footprint);
        if (relation.dependence == KWG_POINTWISE)
            p->bound_parts |= part_bit(group, kernel);
        if (relation.dependence <= strongest)
            continue;
        strongest = relation.dependence;
        const bool array =
            relation.object >= 0 && p->plan->unit->objects.at[relation.object].kind == KWG_ARRAY;
        const bool elsewhere = array && !kwg_same_domain(earlier->kernel, p->footprint->kernel);
        note_split(p, elsewhere ? KWG_SPLIT_DOMAIN : KWG_SPLIT_DEPENDENCE, kernel, relation.object);
    }
    return strongest;
}

static void find_earliest(placing *p, int floor)
{
    p->earliest = floor;
    note_split(p, floor ? KWG_SPLIT_BARRIER : KWG_SPLIT_NONE, -1, -1);
    for (int group = p->plan->groups.count - 1, passed = 0; group >= floor; group--) {
        passed += (int)kwg_max(1, p->plan->groups.at[group].kernels.count);
        if (passed >= HORIZON) {
            p->earliest = group + 1;
            note_split(p, KWG_SPLIT_SIZE, -1, -1);
            return;
        }
        const kwg_dependence dependence = depend_on(p, &p->plan->groups.at[group]);
        if (dependence == KWG_APART)
            continue;
        p->earliest = group + (dependence == KWG_CROSSING);
        p->bound_parts = dependence == KWG_CROSSING ? 0 : p->bound_parts;
        return;
    }
}

static void count_streams(placing *p, const kwg_footprint *footprint)
{
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        const kwg_object *object = &p->plan->unit->objects.at[access->object];
        if (object->kind == KWG_ARRAY && !object->temporary)
            kwg_map_put(
                &p->streams,
                (uint64_t)object->root << 32 | (uint64_t)access->reach[KWG_COMPONENT_AXIS].low, 1);
    }
}

/* Why the kernel cannot be fused with the chosen parts of a group. */
static kwg_split obstacle_to_fusing(placing *p, const kwg_group *group, uint64_t chosen)
{
    int lanes = p->footprint->kernel->options.lanes, kernels = 1;
    int64_t cost = p->footprint->cost, private_bytes = p->footprint->private_bytes;
    kwg_map_clear(&p->streams);
    for (int index = 0; index < group->parts.count; index++) {
        const kwg_part *part = group->parts.at[index];
        if (!(chosen >> index & 1))
            continue;
        if (lanes && part->forced_lanes && lanes != part->forced_lanes)
            return KWG_SPLIT_WIDTH;
        lanes |= part->forced_lanes;
        kernels += part->kernels.count;
        cost += part->cost;
        for (int n = 0; n < part->kernels.count; n++) {
            count_streams(p, &p->plan->footprints[part->kernels.at[n]]);
            private_bytes += p->plan->footprints[part->kernels.at[n]].private_bytes;
        }
    }
    const size_t before = p->streams.count;
    count_streams(p, p->footprint);
    if (kernels > MAX_PART_KERNELS || cost > MAX_PART_COST || private_bytes > KWG_MAX_PRIVATE_BYTES)
        return KWG_SPLIT_SIZE;
    return p->streams.count > MAX_STREAMS && p->streams.count > before ? KWG_SPLIT_STREAMS
                                                                       : KWG_SPLIT_NONE;
}

/* Work-groups of the kernel's own, or the barriers of a reduction on a grid, need a whole launch.
 */
static bool runs_alone(const kwg_plan *plan, const kwg_kernel *kernel, int reductions)
{
    return kernel->domain.kind == KWG_GROUPED ||
           (reductions && plan->unit->target->schedule == KWG_GRID);
}

static kwg_split obstacle_to_joining(placing *p, const kwg_group *group, uint64_t chosen)
{
    int memories = group->memories.count;
    for (int n = 0; n < p->footprint->memories.count; n++)
        memories += !has_memory(group, p->footprint->memories.at[n]);
    if (memories > kwg_memory_limit(p->plan->unit->target) && memories > group->memories.count)
        return KWG_SPLIT_ARGUMENTS;
    if (!p->footprint->cost)
        return KWG_SPLIT_NONE;
    const int others = group->parts.count - __builtin_popcountll(chosen);
    if (others && (runs_alone(p->plan, p->footprint->kernel, p->footprint->reductions) ||
                   runs_alone(p->plan, group->parts.at[0]->lead, group->parts.at[0]->reductions)))
        return KWG_SPLIT_ALONE;
    if (chosen)
        return obstacle_to_fusing(p, group, chosen);
    return others < MAX_PARTS ? KWG_SPLIT_NONE : KWG_SPLIT_SIZE;
}

static void add_to_part(kwg_plan *plan, kwg_part *part, int kernel)
{
    const kwg_footprint *footprint = &plan->footprints[kernel];
    int at = part->kernels.count;
    KWG_PUSH(plan->arena, part->kernels);
    for (; at > 0 && part->kernels.at[at - 1] > kernel; at--)
        part->kernels.at[at] = part->kernels.at[at - 1];
    part->kernels.at[at] = kernel;
    part->lead = footprint->kernel;
    part->cost += footprint->cost;
    part->reductions += footprint->reductions;
    part->forced_lanes |= footprint->kernel->options.lanes;
}

/* Makes one part of the chosen ones, or a new one if there are none. */
static kwg_part *unite_parts(kwg_plan *plan, kwg_group *group, uint64_t chosen)
{
    kwg_part *united = NULL;
    int kept = 0;
    for (int index = 0; index < group->parts.count; index++) {
        kwg_part *part = group->parts.at[index];
        if (chosen >> index & 1 && united) {
            for (int n = 0; n < part->kernels.count; n++)
                add_to_part(plan, united, part->kernels.at[n]);
            continue;
        }
        united = chosen >> index & 1 ? part : united;
        group->parts.at[kept++] = part;
    }
    group->parts.count = kept;
    if (!united) {
        united = KWG_NEW(plan->arena, kwg_part, 1);
        *KWG_PUSH(plan->arena, group->parts) = united;
    }
    return united;
}

static void join(const placing *p, kwg_group *group, uint64_t chosen)
{
    kwg_plan *plan = p->plan;
    *KWG_PUSH(plan->arena, group->kernels) = p->kernel;
    group->has_finish |= p->footprint->has_once;
    for (int n = 0; n < p->footprint->memories.count; n++)
        if (!has_memory(group, p->footprint->memories.at[n]))
            *KWG_PUSH(plan->arena, group->memories) = p->footprint->memories.at[n];
    if (p->footprint->cost)
        add_to_part(plan, unite_parts(plan, group, chosen), p->kernel);
}

static bool try_to_join(placing *p, kwg_group *group, uint64_t chosen)
{
    const kwg_split obstacle = obstacle_to_joining(p, group, chosen);
    if (obstacle)
        p->split = obstacle;
    else
        join(p, group, chosen);
    return !obstacle;
}

/* A part over the same points that uses one of the kernel's arrays: fused, they load it once. */
static uint64_t part_sharing_data(const placing *p, const kwg_group *group)
{
    for (int index = 0; p->footprint->cost && index < group->parts.count; index++) {
        const kwg_part *part = group->parts.at[index];
        if (!kwg_same_domain(part->lead, p->footprint->kernel))
            continue;
        for (int m = 0; m < part->kernels.count; m++)
            for (int n = 0; n < p->footprint->memories.count; n++)
                if (kwg_touches_memory(&p->plan->footprints[part->kernels.at[m]],
                                       p->footprint->memories.at[n]))
                    return UINT64_C(1) << index;
    }
    return 0;
}

static void place(placing *p)
{
    kwg_plan *plan = p->plan;
    if (p->bound_parts && try_to_join(p, &plan->groups.at[p->earliest++], p->bound_parts))
        return;
    for (int fusing = 1; fusing >= 0; fusing--) {
        for (int index = p->earliest; index < plan->groups.count; index++) {
            kwg_group *group = &plan->groups.at[index];
            const uint64_t chosen = fusing ? part_sharing_data(p, group) : 0;
            if (!group->step && (chosen || !fusing) && try_to_join(p, group, chosen))
                return;
        }
    }
    kwg_group *group = KWG_PUSH(plan->arena, plan->groups);
    *group = (kwg_group){
        .split = p->split, .split_kernel = p->split_kernel, .split_object = p->split_object};
    join(p, group, 0);
}

void kwg_plan_groups(kwg_plan *plan, kwg_arena *scratch)
{
    placing p = {.plan = plan, .streams.arena = scratch};
    int floor = 0;
    plan->groups.count = 0;
    for (int index = 0; index < plan->unit->steps.count; index++) {
        const kwg_step *step = &plan->unit->steps.at[index];
        if (step->kind == KWG_STEP_SWAP || step->kind == KWG_STEP_HOST)
            *KWG_PUSH(plan->arena, plan->groups) = (kwg_group){.step = step};
        if (step->kind == KWG_STEP_SPLIT || step->kind == KWG_STEP_HOST)
            floor = plan->groups.count;
        if (step->kind != KWG_STEP_KERNEL)
            continue;
        p.kernel = step->kernel;
        p.footprint = &plan->footprints[step->kernel];
        p.bound_parts = 0;
        if (!p.footprint->cost && !p.footprint->has_once)
            continue;
        find_earliest(&p, floor);
        place(&p);
    }
}
