/* Shared launches on a GPU. Only the items of one work-group can wait for each other, so on a small
 * grid one group runs whole replays, with a barrier where the plain schedule has a new launch. */
#include "schedule/strategies.h"

static const char *obstacle_in_stage(const kwg_scheduling *plan, const kwg_stage *stage)
{
    const kwg_tuning *tuning = plan->unit->tuning;
    bool prints = false;
    for (int n = 0; n < stage->kernels.count; n++)
        prints |= plan->footprints[stage->kernels.at[n]].prints;
    /* A reduction's blocks must fit in one group, and a wide one has smaller groups. */
    int64_t count[3], blocks = 1;
    kwg_stage_counts(plan->unit, stage, count);
    for (int axis = 0; axis < 3; axis++)
        blocks *= kwg_divide_up(count[axis], kwg_stage_grain(plan->unit, stage, axis));
    const int64_t items = tuning->grid_items;
    if (prints || stage->lead->domain.kind == KWG_GROUPED || kwg_is_swept(&stage->lead->domain) ||
        (stage->reductions && (stage->forced_lanes * items > tuning->grid_accumulators ||
                               blocks > items / KWG_BLOCK_ACCUMULATORS)))
        return kwg_format(plan->arena, "%s needs a launch of its own",
                          kwg_kernel_name(plan, stage->kernels.at[0]));
    return NULL;
}

static const char *obstacle_to_sharing(const kwg_scheduling *plan, const kwg_tree *plain)
{
    const kwg_unit *unit = plan->unit;
    if (!unit->tiling.wanted)
        return "tiling is switched off";
    for (int n = 0; n < plain->children.count; n++)
        if (plain->children.at[n]->kind != KWG_LAUNCH && plain->children.at[n]->kind != KWG_SWAP)
            return "every replay has a host step or clears a temporary";
    if (unit->target->property[KW_PROPERTY_MAX_GROUP_SIZE] < unit->tuning->grid_items)
        return "the device's work-groups are too small";
    if (!plan->stages.count)
        return "there is no kernel";
    if (!plan->graph.period || unit->memories.count >= kwg_buffer_limit(unit->target) ||
        plan->graph.period * plan->stages.count > unit->tuning->launch_stages)
        return "there are too many kernels, swaps or arrays";
    const char *obstacle = NULL;
    for (int n = 0; n < plan->stages.count && !obstacle; n++)
        obstacle = obstacle_in_stage(plan, plan->stages.at[n]);
    return obstacle;
}

void kwg_share_one_group(kwg_scheduling *plan, kwg_tree *plain)
{
    const kwg_tuning *tuning = plan->unit->tuning;
    kwg_arena *arena = plan->arena;
    plan->why_not_shared = obstacle_to_sharing(plan, plain);
    if (plan->why_not_shared)
        return;
    kwg_tree *root = kwg_tree_new(arena, KWG_SEQUENCE);
    kwg_tree *launch = kwg_tree_add(arena, root, KWG_LAUNCH);
    kwg_tree *steps = kwg_tree_add(arena, launch, KWG_REPEAT);
    kwg_tree *swaps = kwg_tree_add(arena, root, KWG_REPEAT);
    double launches = 0, taken = 0;
    launch->partners = 1;
    for (int index = 0; index < plain->children.count; index++) {
        kwg_tree *child = plain->children.at[index];
        if (child->kind == KWG_SWAP)
            *KWG_PUSH(arena, swaps->children) = child;
        launches += child->kind == KWG_LAUNCH;
        for (int at = 0; at < child->children.count; at++) {
            const kwg_tree *step = child->children.at[at];
            kwg_tree *copy = kwg_tree_add(arena, steps, step->kind);
            for (int n = 0; n < step->children.count; n++)
                *kwg_tree_add(arena, copy, KWG_STAGE) = *step->children.at[n];
        }
    }
    for (int n = 0; n < plan->stages.count; n++)
        taken += kwg_stage_work(plan->unit, plan->stages.at[n]) / (double)tuning->one_group_work;
    if (taken > launches) {
        plan->why_not_shared = "the grid is too large for one work-group";
        return;
    }
    *KWG_PUSH(arena, plan->schedules) = (kwg_schedule){
        KWG_SHARED, root,
        kwg_max(1, (int64_t)(tuning->pace_seconds / tuning->grid_launch_seconds / launches)),
        (launches - taken) * tuning->grid_launch_seconds};
}
