/* Fusion and batching. Each kernel goes into the earliest launch that its dependences allow and
 * that has room. There it shares a loop with the kernels that it meets point to point, or whose
 * arrays it reads; otherwise it runs beside them. A pipeline is a launch of its own. */
#include "analysis/domain.h"
#include "analysis/judge.h"
#include "schedule/strategies.h"

#include <string.h>

typedef struct launch {
    KWG_LIST(kwg_stage *) stages;
    KWG_LIST(int) finishing; /* kernels that do something once */
    KWG_LIST(int) memories;
    kwg_pipeline *pipeline;
    const kwg_step *until, *host; /* a host step stands in place of a launch */
    const char *why;
} launch;

typedef struct placer {
    kwg_scheduling *plan;
    const kwg_unit *unit;
    kwg_arena *scratch;
    KWG_LIST(launch) launches;
    int *launch_of;      /* by kernel, from 1 */
    int floor;           /* the first launch of the section */
    bool *only_consumes; /* by kernel, once that is known */
    kwg_map streams;

    /* The kernel in hand. */
    int kernel;
    const kwg_footprint *footprint;
    int earliest;
    KWG_LIST(kwg_stage *) chosen; /* to fuse with */
    const char *why;              /* it cannot be in an earlier launch, or else... */
    const kwg_dependence *cause;  /* ...what holds it back */
} placer;

static bool is_chosen(const placer *p, const kwg_stage *stage)
{
    for (int n = 0; n < p->chosen.count; n++)
        if (p->chosen.at[n] == stage)
            return true;
    return false;
}

static bool has_memory(const int *memories, int count, int memory)
{
    for (int n = 0; n < count; n++)
        if (memories[n] == memory)
            return true;
    return false;
}

/* A single point whose cell is known only as it runs. Fused with another, it would be in two
 * places, and so in no one tile. */
static bool roams(const placer *p, kwg_vertex vertex)
{
    return p->plan->graph.positions[vertex].locator &&
           kwg_box_points(&p->unit->kernels.at[kwg_kernel_of(vertex)].box) == 1;
}

/* The earliest launch for the later vertex of an edge, if it fuses where it must. */
static int launch_after(const placer *p, const kwg_dependence *edge)
{
    const bool shares = kwg_phase_of(edge->to) == KWG_ONCE ||
                        (edge->pointwise && kwg_phase_of(edge->from) == KWG_POINTS &&
                         !roams(p, edge->from) && !roams(p, edge->to));
    return p->launch_of[kwg_kernel_of(edge->from)] - shares;
}

static void find_earliest(placer *p)
{
    const kwg_dependences *graph = &p->plan->graph;
    const int first = graph->first_edge[kwg_vertex_of(p->kernel, KWG_POINTS)],
              end = graph->first_edge[kwg_vertex_of(p->kernel + 1, KWG_POINTS)];
    p->earliest = p->floor;
    p->cause = NULL;
    p->why = p->floor ? "comes after a split, an until or a host step" : NULL;
    p->chosen.count = 0;
    for (int n = first; n < end; n++) {
        const kwg_dependence *edge = &graph->edges.at[n];
        const int after = launch_after(p, edge);
        if (after > p->earliest) {
            p->earliest = after;
            p->cause = edge;
        }
    }
    for (int n = first; n < end; n++) {
        const kwg_dependence *edge = &graph->edges.at[n];
        kwg_stage *stage = p->plan->stage_of[edge->from];
        if (kwg_phase_of(edge->to) == KWG_POINTS && !is_chosen(p, stage) &&
            p->launch_of[kwg_kernel_of(edge->from)] == p->earliest + 1)
            *KWG_PUSH(p->scratch, p->chosen) = stage;
    }
}

static const char *reason(const placer *p)
{
    const kwg_scheduling *plan = p->plan;
    const char *name = kwg_kernel_name(plan, p->kernel);
    if (!p->cause)
        return p->why ? kwg_format(plan->arena, "%s %s", name, p->why) : NULL;
    const int other = kwg_kernel_of(p->cause->from);
    if (p->cause->object == KWG_OUTPUT_STREAM)
        return kwg_format(plan->arena, "%s prints after %s", name, kwg_kernel_name(plan, other));
    const bool scalar = p->unit->objects.at[p->cause->object].kind == KWG_SCALAR;
    return kwg_format(plan->arena, "%s depends on %s through %s, %s", name,
                      kwg_kernel_name(plan, other), kwg_storage_name(plan, p->cause->object),
                      scalar ? "which is known only after its points"
                      : kwg_same_domain(&p->unit->kernels.at[other], p->footprint->kernel)
                          ? "not point to point"
                          : "over another domain");
}

static void count_streams(placer *p, const kwg_footprint *footprint)
{
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        const kwg_object *object = &p->unit->objects.at[access->object];
        if (object->kind == KWG_ARRAY && !object->temporary)
            kwg_map_put(&p->streams,
                        kwg_mix((uint64_t)object->memory << 32 |
                                    (uint64_t)access->reach[KWG_COMPONENT_AXIS].low,
                                (uint64_t)p->unit->objects.at[object->root].layout.origin),
                        1);
    }
}

/* Whether a loop would hold a second copy of code that could be compiled once. */
static bool repeats(const placer *p, const kwg_kernel *other)
{
    const kwg_kernel *kernel = p->footprint->kernel;
    return other->id == kernel->id && (other->swaps_before != kernel->swaps_before ||
                                       p->footprint->cost > p->unit->tuning->repeated_cost);
}

static const char *obstacle_to_fusing(placer *p)
{
    const kwg_tuning *tuning = p->unit->tuning;
    int lanes = p->footprint->kernel->options.lanes, kernels = 1;
    int64_t cost = p->footprint->cost, private_bytes = p->footprint->private_bytes;
    kwg_map_clear(&p->streams);
    for (int index = 0; index < p->chosen.count; index++) {
        const kwg_stage *stage = p->chosen.at[index];
        if (lanes && stage->forced_lanes && lanes != stage->forced_lanes)
            return "is forced to another width than the kernel it depends on";
        lanes |= stage->forced_lanes;
        kernels += stage->kernels.count;
        cost += stage->cost;
        for (int n = 0; n < stage->kernels.count; n++) {
            const kwg_footprint *other = &p->plan->footprints[stage->kernels.at[n]];
            if (repeats(p, other->kernel))
                return "is recorded again, and its code is called again";
            if (p->footprint->reductions && !kwg_may_join_tiles(p->plan, p->kernel) &&
                kwg_may_join_tiles(p->plan, stage->kernels.at[n]))
                return "has a reduction, which would keep earlier stages from being fused";
            count_streams(p, other);
            private_bytes += other->private_bytes;
        }
    }
    const size_t before = p->streams.count;
    count_streams(p, p->footprint);
    if (kernels > tuning->stage_kernels || cost > tuning->stage_cost ||
        private_bytes > KWG_MAX_PRIVATE_BYTES)
        return "would make an earlier loop too large to compile well";
    return p->streams.count > (size_t)tuning->stage_streams && p->streams.count > before
               ? "would make one loop walk too many arrays at once, which is slower"
               : NULL;
}

/* Work-groups of the kernel's own, or the barriers of a reduction on a GPU, need a whole launch. */
static bool runs_alone(const placer *p, const kwg_kernel *kernel, int reductions)
{
    return kernel->domain.kind == KWG_GROUPED ||
           (reductions && p->unit->target->schedule == KWG_GRID);
}

static const char *obstacle_to_joining(placer *p, const launch *to)
{
    const kwg_footprint *footprint = p->footprint;
    int memories = to->memories.count;
    for (int n = 0; n < footprint->memories.count; n++)
        memories += !has_memory(to->memories.at, to->memories.count, footprint->memories.at[n]);
    if (memories > kwg_buffer_limit(p->unit->target) && memories > to->memories.count)
        return "would pass the device's limit on arguments";
    if (!footprint->cost)
        return NULL;
    if (to->pipeline && (p->chosen.count != 1 || p->chosen.at[0]->produces ||
                         p->chosen.at[0] != to->stages.at[to->stages.count - 1]))
        return "is no part of the pipeline before it";
    const int others = to->stages.count - p->chosen.count;
    if (others && (runs_alone(p, footprint->kernel, footprint->reductions) ||
                   runs_alone(p, to->stages.at[0]->lead, to->stages.at[0]->reductions)))
        return "cannot share a launch: work-groups, and reductions on a GPU, run alone";
    if (p->chosen.count)
        return obstacle_to_fusing(p);
    return others < p->unit->tuning->launch_stages ? NULL
                                                   : "would make an earlier launch too large";
}

static void add_to_stage(kwg_scheduling *plan, kwg_stage *stage, int kernel)
{
    const kwg_footprint *footprint = &plan->footprints[kernel];
    int at = stage->kernels.count;
    KWG_PUSH(plan->arena, stage->kernels);
    for (; at > 0 && stage->kernels.at[at - 1] > kernel; at--)
        stage->kernels.at[at] = stage->kernels.at[at - 1];
    stage->kernels.at[at] = kernel;
    stage->lead = &plan->unit->kernels.at[stage->kernels.at[0]];
    stage->position = &plan->graph.positions[kwg_vertex_of(stage->kernels.at[0], stage->phase)];
    plan->stage_of[kwg_vertex_of(kernel, stage->phase)] = stage;
    if (stage->phase == KWG_ONCE)
        return;
    stage->cost += footprint->cost;
    stage->reductions += footprint->reductions;
    stage->forced_lanes |= footprint->kernel->options.lanes;
}

/* Makes one stage of the chosen ones, or a new one if there are none. */
static kwg_stage *unite(placer *p, launch *in)
{
    kwg_stage *united = NULL;
    int kept = 0;
    for (int index = 0; index < in->stages.count; index++) {
        kwg_stage *stage = in->stages.at[index];
        if (united && is_chosen(p, stage)) {
            for (int n = 0; n < stage->kernels.count; n++)
                add_to_stage(p->plan, united, stage->kernels.at[n]);
            continue;
        }
        united = is_chosen(p, stage) ? stage : united;
        in->stages.at[kept++] = stage;
    }
    in->stages.count = kept;
    if (!united) {
        united = KWG_NEW(p->plan->arena, kwg_stage, 1);
        united->pipeline = in->pipeline;
        *KWG_PUSH(p->scratch, in->stages) = united;
    }
    return united;
}

static void join(placer *p, int index)
{
    launch *to = &p->launches.at[index];
    p->launch_of[p->kernel] = index + 1;
    for (int n = 0; n < p->footprint->memories.count; n++)
        if (!has_memory(to->memories.at, to->memories.count, p->footprint->memories.at[n]))
            *KWG_PUSH(p->scratch, to->memories) = p->footprint->memories.at[n];
    if (p->footprint->has_once)
        *KWG_PUSH(p->scratch, to->finishing) = p->kernel;
    if (p->footprint->cost)
        add_to_stage(p->plan, unite(p, to), p->kernel);
}

static bool try_to_join(placer *p, int index)
{
    const char *obstacle = obstacle_to_joining(p, &p->launches.at[index]);
    if (obstacle) {
        p->why = obstacle;
        p->cause = NULL;
    } else {
        join(p, index);
    }
    return !obstacle;
}

/* A stage over the same points that uses one of the kernel's arrays: fused, they load it once. */
static bool shares_data(const placer *p, const kwg_stage *stage)
{
    const kwg_position *position = &p->plan->graph.positions[kwg_vertex_of(p->kernel, KWG_POINTS)];
    const kwg_footprint *own = p->footprint;
    if (!own->cost || !kwg_same_domain(stage->lead, own->kernel) || position->locator ||
        stage->position->locator ||
        memcmp(position->box.begin, stage->position->box.begin, sizeof position->box.begin) != 0)
        return false;
    for (int m = 0; m < stage->kernels.count; m++) {
        const kwg_footprint *other = &p->plan->footprints[stage->kernels.at[m]];
        for (int n = 0; n < own->memories.count; n++)
            if (has_memory(other->memories.at, other->memories.count, own->memories.at[n]))
                return true;
    }
    return false;
}

static int new_launch(placer *p)
{
    const char *why = reason(p);
    *KWG_PUSH(p->scratch, p->launches) = (launch){.why = why};
    p->chosen.count = 0;
    return p->launches.count - 1;
}

static void place_kernel(placer *p)
{
    find_earliest(p);
    if (p->chosen.count && try_to_join(p, p->earliest++))
        return;
    for (int fusing = 1; fusing >= 0; fusing--) {
        for (int index = p->earliest; index < p->launches.count; index++) {
            const launch *to = &p->launches.at[index];
            p->chosen.count = 0;
            for (int n = 0; fusing && !p->chosen.count && n < to->stages.count; n++)
                if (shares_data(p, to->stages.at[n]))
                    *KWG_PUSH(p->scratch, p->chosen) = to->stages.at[n];
            if ((p->chosen.count || !fusing) && try_to_join(p, index))
                return;
        }
    }
    join(p, new_launch(p));
}

/* A producer's values are read at other points, by way of a temporary, or feed a producer. */
static bool produces(const placer *p, int kernel)
{
    const kwg_footprint *footprint = &p->plan->footprints[kernel];
    for (int n = 0; n < footprint->accesses.count && !p->only_consumes[kernel]; n++) {
        const kwg_temporary *temporary =
            kwg_temporary_at(p->plan, footprint->accesses.at[n].object, kernel);
        if (!footprint->accesses.at[n].writes || !temporary || temporary->home != KWG_IN_RING)
            continue;
        if (!temporary->life.pointwise)
            return true;
        for (int use = 0; use < temporary->life.use_count; use++) {
            const int reader = kwg_kernel_of(temporary->life.uses[use].vertex);
            if (reader > kernel && produces(p, reader))
                return true;
        }
    }
    p->only_consumes[kernel] = true;
    return false;
}

/* In a pipeline a kernel may fuse with a stage of its own kind, if it needs none after that one. */
static void place_in_pipeline(placer *p, int index)
{
    const kwg_dependences *graph = &p->plan->graph;
    const launch *in = &p->launches.at[index];
    const bool producer = produces(p, p->kernel);
    p->chosen.count = 0;
    for (int at = in->stages.count - 1; at >= 0 && !p->chosen.count; at--) {
        kwg_stage *stage = in->stages.at[at];
        bool depends = false, crosses = false;
        for (int n = graph->first_edge[kwg_vertex_of(p->kernel, KWG_POINTS)];
             n < graph->first_edge[kwg_vertex_of(p->kernel, KWG_ONCE)]; n++) {
            const bool on_stage = p->plan->stage_of[graph->edges.at[n].from] == stage;
            depends |= on_stage;
            crosses |= on_stage && !graph->edges.at[n].pointwise;
        }
        if (!crosses && stage->produces == producer && shares_data(p, stage)) {
            *KWG_PUSH(p->scratch, p->chosen) = stage;
            p->chosen.count = !obstacle_to_fusing(p);
        }
        if (depends)
            break;
    }
    join(p, index);
    p->plan->stage_of[kwg_vertex_of(p->kernel, KWG_POINTS)]->produces = producer;
}

static void take(placer *p, int kernel)
{
    p->kernel = kernel;
    p->footprint = &p->plan->footprints[kernel];
}

static void place_pipeline(placer *p, kwg_pipeline *pipeline)
{
    take(p, pipeline->kernels.at[0]);
    find_earliest(p);
    const int index = new_launch(p);
    p->launches.at[index].pipeline = pipeline;
    for (int n = 0; n < pipeline->kernels.count; n++) {
        take(p, pipeline->kernels.at[n]);
        place_in_pipeline(p, index);
    }
}

/* Whether the kernel needs a pipeline that is not placed yet, or a kernel that waits for one. */
static bool must_wait(const placer *p, int kernel)
{
    const kwg_dependences *graph = &p->plan->graph;
    for (int n = graph->first_edge[kwg_vertex_of(kernel, KWG_POINTS)];
         n < graph->first_edge[kwg_vertex_of(kernel + 1, KWG_POINTS)]; n++) {
        const int earlier = kwg_kernel_of(graph->edges.at[n].from);
        if (earlier != kernel && !p->launch_of[earlier])
            return true;
    }
    return false;
}

/* Pipelines do not interleave, so one is open at a time. It is placed at its last kernel. */
static void place_step(placer *p, int kernel)
{
    kwg_pipeline *pipeline = p->plan->pipeline_of[kernel];
    const bool closes = pipeline && pipeline->kernels.at[pipeline->kernels.count - 1] == kernel;
    if (closes)
        place_pipeline(p, pipeline);
    for (int n = closes ? pipeline->kernels.at[0] : kernel; n <= kernel; n++) {
        take(p, n);
        if (!p->launch_of[n] && !p->plan->pipeline_of[n] && !must_wait(p, n) &&
            (p->footprint->cost || p->footprint->has_once))
            place_kernel(p);
    }
}

static void place_all(placer *p)
{
    const int *section_of = p->plan->graph.section_of;
    for (int index = 0; index < p->unit->steps.count; index++) {
        const kwg_step *step = &p->unit->steps.at[index];
        if (step->kind == KWG_STEP_HOST)
            *KWG_PUSH(p->scratch, p->launches) = (launch){.host = step};
        if (step->kind == KWG_STEP_UNTIL) {
            p->plan->stops = true;
            const launch *last = p->launches.count ? &p->launches.at[p->launches.count - 1] : NULL;
            if (!last || last->host || last->until)
                *KWG_PUSH(p->scratch, p->launches) = (launch){0};
            p->launches.at[p->launches.count - 1].until = step;
        }
        if (step->kind != KWG_STEP_KERNEL)
            continue;
        if (!step->kernel || section_of[step->kernel] != section_of[step->kernel - 1])
            p->floor = p->launches.count;
        place_step(p, step->kernel);
    }
}

static void add_stage(kwg_scheduling *plan, kwg_tree *parent, kwg_stage *stage)
{
    kwg_tree_add_stage(plan->arena, parent, stage);
    stage->index = plan->stages.count;
    *KWG_PUSH(plan->arena, plan->stages) = stage;
}

static void add_launch(kwg_scheduling *plan, kwg_tree *root, const launch *placed)
{
    const kwg_target *target = plan->unit->target;
    kwg_tree *node = kwg_tree_add(plan->arena, root, KWG_LAUNCH);
    node->why = placed->why;
    kwg_tree *points = placed->stages.count ? kwg_tree_add(plan->arena, node,
                                                           placed->pipeline ? KWG_TILE : KWG_BATCH)
                                            : NULL;
    for (int n = 0; n < placed->stages.count; n++)
        add_stage(plan, points, placed->stages.at[n]);
    if (!placed->finishing.count && !placed->until)
        return;
    /* Standard OpenCL does not make one work-group's stores visible to another. */
    if (points && (!target->clang || target->schedule != KWG_CHUNKS ||
                   placed->stages.at[0]->lead->domain.kind == KWG_GROUPED))
        node = kwg_tree_add(plan->arena, root, KWG_LAUNCH);
    kwg_tree *serial = kwg_tree_add(plan->arena, node, KWG_SERIAL);
    for (int n = 0; n < placed->finishing.count; n++) {
        kwg_stage *stage = KWG_NEW(plan->arena, kwg_stage, 1);
        stage->phase = KWG_ONCE;
        add_to_stage(plan, stage, placed->finishing.at[n]);
        add_stage(plan, serial, stage);
    }
    if (placed->until)
        kwg_tree_add(plan->arena, serial, KWG_UNTIL)->step = placed->until;
}

/* The arrays follow their swaps only where the host can look: at its steps, and at the end. */
static void add_swaps(kwg_scheduling *plan, kwg_tree *root, int *next, const kwg_step *end)
{
    for (; &plan->unit->steps.at[*next] < end; ++*next)
        if (plan->unit->steps.at[*next].kind == KWG_STEP_SWAP)
            kwg_tree_add(plan->arena, root, KWG_SWAP)->step = &plan->unit->steps.at[*next];
}

kwg_tree *kwg_fuse(kwg_scheduling *plan, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    placer p = {.plan = plan, .unit = unit, .scratch = scratch, .streams.arena = scratch};
    p.only_consumes = KWG_NEW(scratch, bool, unit->kernels.count + 1);
    p.launch_of = KWG_NEW(scratch, int, unit->kernels.count + 1);
    plan->stage_of = KWG_NEW(plan->arena, kwg_stage *, 2 * unit->kernels.count + 1);
    plan->stages.count = 0;
    place_all(&p);

    kwg_tree *root = kwg_tree_new(plan->arena, KWG_SEQUENCE);
    int next_step = 0;
    for (int index = 0; index < p.launches.count; index++) {
        const launch *placed = &p.launches.at[index];
        if (placed->host) {
            add_swaps(plan, root, &next_step, placed->host);
            kwg_tree_add(plan->arena, root, KWG_HOST)->step = placed->host;
        } else {
            add_launch(plan, root, placed);
        }
    }
    if (unit->steps.count)
        add_swaps(plan, root, &next_step, unit->steps.at + unit->steps.count);
    return root;
}
