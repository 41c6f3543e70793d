/* Lowering each stage, with its kernels fused, into one body. */
#include "schedule/strategies.h"

static void count_slow_parts(const kwg_unit *unit, kwg_stage *stage)
{
    const kwg_body *body = stage->body;
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
        bool varies = false;
        for (int axis = 0; in->live && kwg_is_access(in) && axis < 4; axis++)
            varies |= body->code.at[in->operand[axis]].variation != KWG_UNIFORM;
        stage->gathers += varies && unit->objects.at[in->object].kind == KWG_ARRAY &&
                          !kwg_is_contiguous(unit, body, in);
        bool masked = false;
        for (kwg_value exit = in->live && in->op == KWG_LOOP ? in->link : 0; exit;
             exit = body->code.at[exit].link)
            masked |= body->code.at[body->code.at[exit].operand[0]].variation != KWG_UNIFORM;
        stage->masked_loops += masked;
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
    stage->body = kwg_lower(
        scratch, &(kwg_lowering){.unit = plan->unit,
                                 .phase = stage->phase,
                                 .kernels = stage->kernels.at,
                                 .kernel_count = stage->kernels.count,
                                 .in_registers = stage->phase == KWG_POINTS ? in_registers : NULL,
                                 .faults = &faults});
    stage->first_fault = plan->faults.list.count;
    for (int n = 0; n < faults.list.count; n++)
        *KWG_PUSH(plan->arena, plan->faults.list) = faults.list.at[n];
    count_slow_parts(plan->unit, stage);
}

void kwg_lower_stages(kwg_scheduling *plan, kwg_arena *scratch)
{
    bool *in_registers = KWG_NEW(scratch, bool, plan->unit->objects.count + 1);
    for (int n = 0; n < plan->stages.count; n++)
        lower_stage(plan, plan->stages.at[n], in_registers, scratch);
}
