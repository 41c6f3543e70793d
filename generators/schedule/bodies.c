/* Lowering each stage, with its kernels fused, into one body. */
#include "schedule/lanes.h"
#include "schedule/strategies.h"

static void count_slow_parts(const kwg_unit *unit, kwg_stage *stage)
{
    const kwg_body *body = stage->body;
    stage->one_colour = body->even_points;
    KWG_EACH (const kwg_instruction, in, body->code) {
        bool varies = false;
        for (int axis = 0; in->live && kwg_is_access(in) && axis < 4; axis++)
            varies |= body->code.at[in->operand[axis]].variation != KWG_UNIFORM;
        stage->gathers += varies && unit->objects.at[in->object].kind == KWG_ARRAY &&
                          !kwg_is_contiguous(unit, body, in) && !kwg_shuffle_of(unit, body, in) &&
                          !(stage->one_colour && in->op == KWG_STORE);
        stage->masked_loops += in->live && kwg_is_masked_loop(body, in);
    }
}

/* Each stage numbers its faults from 1, so that equal stages have equal code. */
static void lower_stage(kwg_scheduling *plan, kwg_stage *stage, bool *in_registers,
                        kwg_arena *scratch)
{
    for (int k = 0; k < stage->kernels.count; k++) {
        const kwg_footprint *footprint = &plan->footprints[stage->kernels.at[k]];
        for (int n = 0; n < footprint->accesses.count; n++) {
            const int object = footprint->accesses.at[n].object;
            const kwg_temporary *temporary = kwg_temporary_at(plan, object, stage->kernels.at[k]);
            in_registers[object] = temporary && temporary->home == KWG_IN_REGISTERS;
        }
    }
    kwg_fault_sites faults = {.arena = scratch};
    const kwg_domain *domain = &stage->lead->domain;
    const bool in_rows = plan->unit->target->schedule == KWG_CHUNKS && domain->kind <= KWG_SHAPED;
    stage->body = kwg_lower(
        scratch,
        &(kwg_lowering){.unit = plan->unit,
                        .phase = stage->phase,
                        .kernels = stage->kernels.at,
                        .kernel_count = stage->kernels.count,
                        .in_registers = stage->phase == KWG_POINTS ? in_registers : NULL,
                        .faults = &faults,
                        .may_alternate = in_rows && domain->step[0] == 1 && !kwg_is_swept(domain)});
    stage->first_fault = plan->faults.list.count;
    for (int n = 0; n < faults.list.count; n++)
        *KWG_PUSH(plan->arena, plan->faults.list) = faults.list.at[n];
    count_slow_parts(plan->unit, stage);
    if (plan->unit->target->schedule == KWG_CHUNKS && stage->masked_loops && stage->gathers)
        stage->body = kwg_speculate(stage->body, stage->forced_lanes
                                                     ? stage->forced_lanes == 1
                                                     : kwg_walks_apart(plan->unit, stage->body));
}

void kwg_lower_stages(kwg_scheduling *plan, kwg_arena *scratch)
{
    bool *in_registers = KWG_NEW(scratch, bool, plan->unit->objects.count + 1);
    for (int n = 0; n < plan->stages.count; n++)
        lower_stage(plan, plan->stages.at[n], in_registers, scratch);
}
