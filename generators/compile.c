/* The list of passes. */
#include "compile.h"

#include "analysis/folds.h"
#include "analysis/judge.h"
#include "opencl/program.h"
#include "schedule/strategies.h"

static void heading(kwg_text *dump, const char *title)
{
    kwg_print(dump, "\n== %s\n", title);
}

static kwg_tree *fuse(kwg_scheduling *plan, kwg_arena *scratch)
{
    kwg_tree *plain = kwg_fuse(plan, scratch);
    kwg_find_homes(plan);
    return plain;
}

static void show_tree(kwg_text *dump, const char *title, const kwg_scheduling *plan, kwg_tree *tree)
{
    if (!dump)
        return;
    heading(dump, title);
    kwg_print_tree(dump, plan, tree);
}

static void survey(kwg_scheduling *plan, kwg_arena *scratch, kwg_text *dump)
{
    kwg_survey(plan, scratch);
    if (!dump)
        return;
    heading(dump, "dependences");
    kwg_print_dependences(dump, plan);
}

static kwg_tree *schedule_plainly(kwg_scheduling *plan, kwg_arena *scratch, kwg_text *dump)
{
    survey(plan, scratch, dump);
    kwg_tree *plain = fuse(plan, scratch);
    show_tree(dump, "fused", plan, plain);
    if (kwg_inline(plan, scratch)) {
        survey(plan, scratch, dump);
        plain = fuse(plan, scratch);
        show_tree(dump, "with temporaries inlined", plan, plain);
    }
    if (kwg_find_pipelines(plan, scratch)) {
        do
            plain = fuse(plan, scratch);
        while (!kwg_shape_pipelines(plan, plain, scratch));
        show_tree(dump, "with pipelines", plan, plain);
    }
    kwg_chain_sweeps(plan, plain);
    kwg_clear_scratch(plan, plain, scratch);
    return plain;
}

static void verify(const kwg_scheduling *plan, kwg_arena *scratch)
{
    for (int n = 0; n < plan->schedules.count; n++) {
        const char *fault = kwg_verify(plan, plan->schedules.at[n].root, scratch);
        if (fault)
            kwg_refuse(scratch->escape, KW_ERROR_BUILD,
                       "the library made a schedule in which %s; please report this%s", fault,
                       n ? ", and meanwhile switch kw_sequence_tiling off" : "");
    }
}

static void schedule(kwg_scheduling *plan, kwg_arena *scratch, kwg_text *dump)
{
    kwg_tree *plain = schedule_plainly(plan, scratch, dump);
    *KWG_PUSH(plan->arena, plan->schedules) = (kwg_schedule){KWG_PLAIN, plain, 1, 0};
    kwg_lower_stages(plan, scratch);
    if (plan->unit->replayed) {
        plan->seconds = kwg_guess_seconds(plan, plain, scratch);
        kwg_tile_in_time(plan, plain, scratch);
        kwg_fuse_in_tiles(plan, plain, scratch);
        if (plan->unit->target->schedule == KWG_GRID)
            kwg_share_one_group(plan, plain);
        else
            kwg_share_launches(plan, plain, scratch);
    }
    /* Tiles run ahead of each other, so temporaries that follow one another would meet. */
    kwg_assign_scratch(plan, plain, !plan->unit->replayed || plan->why_not_tiled, scratch);
    verify(plan, scratch);
    for (int n = 0; n < plan->schedules.count; n++) {
        kwg_choose_vectors(plan, &plan->schedules.at[n], scratch);
        show_tree(dump, kwg_format(scratch, "schedule %d", n), plan, plan->schedules.at[n].root);
    }
}

void kwg_compile(kwg_plan *plan, kwg_unit *unit, kwg_arena *scratch, kwg_text *dump)
{
    kwg_expand_folds(unit, scratch);
    kwg_arena *arena = unit->graph.arena;
    kwg_footprint *footprints = KWG_NEW(arena, kwg_footprint, unit->kernels.count + 1);
    *plan = (kwg_plan){.scheduling = {unit, arena, footprints, .faults.arena = arena}};
    for (int kernel = 0; kernel < unit->kernels.count; kernel++)
        kwg_analyse(unit, kernel, &footprints[kernel], arena, scratch);
    schedule(&plan->scheduling, scratch, dump);
    kwg_make_loops(plan, scratch);
    kwg_writer *writer = kwg_print_routines(plan, scratch);
    kwg_make_commands(plan, scratch);
    kwg_print_functions(plan, writer);
    for (int n = 0; dump && n < plan->scheduling.schedules.count; n++) {
        heading(dump, kwg_format(scratch, "commands of schedule %d", n));
        kwg_print_commands(dump, plan, n);
    }
}

static void judge_again(void *data)
{
    const kwg_scheduling *plan = data;
    kwg_judge(plan->unit, plan->footprints, false, plan->arena->escape);
}

bool kwg_plan_move(kwg_plan *plan, const kwg_domain *domain)
{
    kwg_scheduling *scheduling = &plan->scheduling;
    kwg_kernel *kernel = scheduling->unit->kernels.at;
    const bool was_few = kwg_box_points(&kernel->box) <= KWG_FEW_POINTS;
    for (int axis = kernel->rank; axis < 3; axis++)
        if (domain->ranged[axis])
            return false;
    if (scheduling->temporaries.count || !scheduling->stages.count ||
        kernel->domain.kind > KWG_SHAPED)
        return false;
    kernel->domain = *domain;
    kwg_footprint_move(scheduling->unit, kernel, scheduling->footprints);
    if (was_few != (kwg_box_points(&kernel->box) <= KWG_FEW_POINTS) ||
        kwg_attempt(scheduling->arena->escape, judge_again, scheduling))
        return false;
    kwg_update_commands(plan);
    return true;
}

int kwg_plan_launches(const kwg_plan *plan)
{
    int launches = 0;
    for (int n = 0; n < plan->commands->count; n++)
        launches += plan->commands->at[n].kind == KWG_DO_LAUNCH;
    return launches;
}

/* The first schedule of a strategy in full, and its others by their titles. */
static void explain_strategy(kwg_text *out, const kwg_scheduling *plan, kwg_strategy strategy,
                             const char *name, const char *why_not)
{
    if (why_not)
        kwg_line(out, "%s: off, because %s", name, why_not);
    for (int n = 0, count = 0; n < plan->schedules.count; n++) {
        const kwg_schedule *own = &plan->schedules.at[n];
        if (own->strategy != strategy)
            continue;
        kwg_line(out, "%s%s%s", count ? "" : name, count ? "Or: " : ": on, ",
                 kwg_schedule_title(plan, own, out->arena));
        if (!count++ && strategy != KWG_SHARED)
            kwg_print(out, "%s", kwg_explain_schedule(plan, own, out->arena));
    }
}

const char *kwg_explain(const kwg_plan *plan, kwg_arena *arena)
{
    const kwg_scheduling *scheduling = &plan->scheduling;
    const kwg_unit *unit = scheduling->unit;
    const int launches = kwg_plan_launches(plan);
    kwg_text out = {.arena = arena};
    kwg_line(&out, "Plan of %s: %d kernel%s in %d launch%s",
             kwg_describe_name(unit->name, "list").text, unit->kernels.count,
             unit->kernels.count == 1 ? "" : "s", launches, launches == 1 ? "" : "es");
    kwg_print(&out, "%s%s", kwg_explain_schedule(scheduling, scheduling->schedules.at, arena),
              kwg_explain_temporaries(scheduling, arena));
    if (unit->replayed) {
        explain_strategy(&out, scheduling, KWG_SHARED, "Shared launches",
                         scheduling->why_not_shared);
        explain_strategy(&out, scheduling, KWG_FUSED, "Fused stages", scheduling->why_not_fused);
        explain_strategy(&out, scheduling, KWG_TILED, "Time tiling", scheduling->why_not_tiled);
    }
    return kwg_string(&out);
}
