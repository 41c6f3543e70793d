/* The path from a unit to a plan, which kernels, mergers and sequences share. */
#include "analysis/judge.h"
#include "opencl/program.h"
#include "plan/stages.h"

static void lower_group(kwg_plan *plan, kwg_group *group, bool exceeds_cache, kwg_arena *scratch)
{
    kwg_lowering job = {plan->unit, KWG_POINTS, NULL, 0, plan->in_registers, &plan->faults};
    group->bytes = kwg_traffic(plan, group->kernels.at, group->kernels.count, scratch);
    for (int n = 0; n < group->parts.count; n++) {
        kwg_part *part = group->parts.at[n];
        job.kernels = part->kernels.at;
        job.kernel_count = part->kernels.count;
        part->body = kwg_lower(scratch, &job);
        kwg_plan_vectors(plan, part,
                         exceeds_cache &&
                             group->bytes > plan->unit->target->property[KW_PROPERTY_CACHE],
                         scratch);
    }
    if (!group->has_finish)
        return;
    int *kernels = KWG_NEW(scratch, int, group->kernels.count);
    job = (kwg_lowering){plan->unit, KWG_ONCE, kernels, 0, NULL, &plan->faults};
    for (int n = 0; n < group->kernels.count; n++)
        if (plan->footprints[group->kernels.at[n]].has_once)
            kernels[job.kernel_count++] = group->kernels.at[n];
    group->finish = kwg_lower(scratch, &job);
}

void kwg_compile(kwg_plan *plan, kwg_unit *unit, kwg_arena *scratch)
{
    kwg_arena *arena = unit->graph.arena;
    *plan = (kwg_plan){.unit = unit, .arena = arena, .faults.arena = arena};
    plan->footprints = KWG_NEW(arena, kwg_footprint, unit->kernels.count + 1);
    for (int kernel = 0; kernel < unit->kernels.count; kernel++)
        kwg_analyse(unit, kernel, &plan->footprints[kernel], arena, scratch);

    kwg_check_temporaries(plan, scratch);
    kwg_plan_groups(plan, scratch);
    kwg_plan_registers(plan, scratch);
    if (kwg_plan_recompute(plan, scratch)) {
        kwg_plan_groups(plan, scratch);
        kwg_plan_registers(plan, scratch);
    }
    kwg_plan_zeroing(plan, scratch);
    kwg_plan_tiling(plan, scratch);
    /* Tiles run ahead of each other, so temporaries that follow one another would meet. */
    kwg_plan_scratch(plan, plan->tiling.why_not || plan->tiling.whole, scratch);

    const bool exceeds_cache =
        kwg_working_set(plan, scratch) > unit->target->property[KW_PROPERTY_CACHE];
    for (int index = 0; index < plan->groups.count; index++)
        lower_group(plan, &plan->groups.at[index], exceeds_cache, scratch);
    plan->source = kwg_copy_string(arena, kwg_emit_program(plan, scratch));
    kwg_plan_geometry(plan);
}

static void judge_again(void *data)
{
    const kwg_plan *plan = data;
    kwg_judge(plan->unit, plan->footprints, plan->arena->escape);
}

bool kwg_plan_move(kwg_plan *plan, const kwg_domain *domain)
{
    kwg_kernel *kernel = plan->unit->kernels.at;
    for (int axis = kernel->rank; axis < 3; axis++)
        if (domain->ranged[axis])
            return false;
    if (plan->temporaries.count || plan->groups.count != 1 || kernel->domain.kind > KWG_SHAPED)
        return false;
    kernel->domain = *domain;
    kwg_footprint_move(plan->unit, kernel, plan->footprints);
    const kwg_part *part = plan->groups.at->parts.count ? plan->groups.at->parts.at[0] : NULL;
    if (part && part->reductions && part->anchored && kernel->box.begin[0] % part->lanes)
        return false;
    if (kwg_attempt(plan->arena->escape, judge_again, plan))
        return false;
    kwg_plan_geometry(plan);
    return true;
}

int kwg_plan_launches(const kwg_plan *plan)
{
    return plan->calls.count - (plan->tiling.call != NULL);
}
