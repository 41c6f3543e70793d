/* Shared launches. On a small grid a launch costs more than its kernels, so a run of small launches
 * becomes one, in which a few work-items meet after each step. If that takes in the whole replay,
 * the launch repeats it too: reductions, scalars and untils included. */
#include "schedule/strategies.h"

typedef struct sharer {
    kwg_scheduling *plan;
    const kwg_unit *unit;
    kwg_tree *plain;
    double *work; /* by child of the plain tree; negative if it needs its own launch */
    double most_work, total_work, steps;
} sharer;

static double work_of(sharer *s, kwg_tree *child, kwg_arena *scratch)
{
    kwg_scheduling *plan = s->plan;
    const kwg_leaves leaves = kwg_leaves_of(child, scratch);
    double work = 0;
    if (child->kind != KWG_LAUNCH)
        return -1;
    for (int index = 0; index < leaves.count; index++) {
        const kwg_stage *stage = leaves.at[index]->stage;
        for (int n = 0; stage && n < stage->kernels.count; n++)
            if (plan->footprints[stage->kernels.at[n]].prints || stage->pipeline ||
                stage->lead->domain.kind == KWG_GROUPED)
                return -1;
        work += stage ? kwg_stage_work(s->unit, stage) : 0;
    }
    /* Standard OpenCL has no way for work-items to meet, so there one runs it all. */
    const int64_t limit =
        s->unit->target->clang ? s->unit->tuning->small_launch : s->unit->tuning->launch_work / 4;
    return work <= (double)limit ? work : -1;
}

static void add_steps(const sharer *s, kwg_tree *to, int child, int64_t partners)
{
    kwg_arena *arena = s->plan->arena;
    const kwg_tree *launch = s->plain->children.at[child];
    const bool alone =
        partners == 1 || s->work[child] < 2 * (double)s->unit->tuning->work_per_partner;
    for (int index = 0; index < launch->children.count; index++) {
        const kwg_tree *step = launch->children.at[index];
        const kwg_tree_kind kind = alone ? KWG_SERIAL : step->kind;
        kwg_tree *into = to->children.count ? to->children.at[to->children.count - 1] : NULL;
        if (!into || kind != KWG_SERIAL || into->kind != KWG_SERIAL)
            into = kwg_tree_add(arena, to, kind);
        for (int n = 0; n < step->children.count; n++)
            *kwg_tree_add(arena, into, KWG_STAGE) = *step->children.at[n];
    }
}

static int end_of_run(const sharer *s, int child)
{
    while (child < s->plain->children.count && s->work[child] >= 0)
        child++;
    return child;
}

/* Returns the launches that it spares in one replay. */
static int add_schedule(const sharer *s, int64_t partners)
{
    kwg_scheduling *plan = s->plan;
    const int count = s->plain->children.count;
    bool whole = plan->graph.period > 0 && end_of_run(s, 0) > 0;
    for (int child = end_of_run(s, 0); child < count; child++)
        whole &= s->plain->children.at[child]->kind == KWG_SWAP;
    kwg_tree *root = kwg_tree_new(plan->arena, KWG_SEQUENCE), *rest = root;
    int spared = whole;
    for (int child = 0; child < count;) {
        const int end = end_of_run(s, child);
        if (end - child < 2 - whole) {
            *KWG_PUSH(plan->arena, rest->children) = s->plain->children.at[child++];
            continue;
        }
        kwg_tree *launch = kwg_tree_add(plan->arena, root, KWG_LAUNCH);
        launch->why = s->plain->children.at[child]->why;
        launch->partners = partners;
        kwg_tree *steps = whole ? kwg_tree_add(plan->arena, launch, KWG_REPEAT) : launch;
        rest = whole ? kwg_tree_add(plan->arena, root, KWG_REPEAT) : root;
        spared += end - child - 1;
        while (child < end)
            add_steps(s, steps, child++, partners);
    }
    const kwg_tuning *tuning = s->unit->tuning;
    const double depth = (double)tuning->longest_launch /
                         (s->total_work + s->steps * (double)tuning->work_per_partner);
    if (spared)
        *KWG_PUSH(plan->arena, plan->schedules) =
            (kwg_schedule){KWG_SHARED, root, whole ? kwg_max(1, (int64_t)depth) : 1,
                           spared * tuning->launch_seconds};
    return spared;
}

static const char *share(sharer *s, kwg_arena *scratch)
{
    const kwg_unit *unit = s->unit;
    if (!unit->tiling.wanted)
        return "tiling is switched off";
    if (unit->target->schedule != KWG_CHUNKS)
        return "they are for a CPU";
    if (!unit->target->host_memory && unit->memories.count >= kwg_buffer_limit(unit->target))
        return "there are too many arrays";
    for (int child = 0; child < s->plain->children.count; child++) {
        s->work[child] = work_of(s, s->plain->children.at[child], scratch);
        s->most_work = s->work[child] > s->most_work ? s->work[child] : s->most_work;
        s->steps += s->work[child] >= 0;
        s->total_work += s->work[child] > 0 ? s->work[child] : 0;
    }
    const int64_t per_partner = unit->tuning->work_per_partner;
    const int64_t cores = unit->target->clang ? unit->target->property[KW_PROPERTY_CORES] : 1;
    const int64_t partners = kwg_max(1, kwg_min(cores, (int64_t)s->most_work / per_partner));
    /* What a meeting costs depends on how far apart the cores are, so a run can try both. */
    const double launches = s->total_work / (double)unit->tuning->launch_work;
    const bool alone_first = launches < s->steps / 4;
    if (!add_schedule(s, alone_first ? 1 : partners))
        return "no two small launches follow each other";
    if (partners > 1 && launches < 4 * s->steps)
        add_schedule(s, alone_first ? partners : 1);
    return NULL;
}

void kwg_share_launches(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    sharer s = {plan, plan->unit, plain, KWG_NEW(scratch, double, plain->children.count + 1),
                .steps = 0};
    plan->why_not_shared = share(&s, scratch);
}
