/* Recording the local sequence. An exchange comes before the first stage that reads ghost cells
 * that are out of date, and takes along all that later stages will need and that is ready. If the
 * stages after it allow, their inner cells are computed while the messages travel. */
#include "analysis/dependence.h"
#include "split/split.h"

#include <stdlib.h>

/* A block must be so many times as thick as its rim, or the rim's launches would not pay. */
enum { OVERLAP_THICKNESS = 32 };

typedef int64_t widths[3];

static widths *new_widths(const kwi_split *split)
{
    return KWG_NEW(&split->plan->scratch, widths, split->plan->parts.count + 1);
}

static bool is_host_call(const kwi_stage *stage)
{
    return stage->step.kind == KWI_CALL || stage->step.kind == KWI_OVERLAP;
}

static void add_action(kwi_split *split, kwi_action action)
{
    kwg_arena *arena = kwi_split_arena(split);
    action.split = split;
    kwi_action *kept = kwg_copy(arena, &action, sizeof action);
    *KWG_PUSH(arena, split->plan->actions) = kept;
    const bool overlaps = action.kind == KWI_RECEIVE ||
                          (action.kind == KWI_CALL_HOST && action.stage->step.kind == KWI_OVERLAP);
    kwi_split_check(split, !(overlaps ? kw_sequence_overlap
                                      : kw_sequence_call)(split->local, kwi_split_act, kept));
}

static void add_stage(kwi_split *split, const kwi_stage *stage)
{
    kwi_step step = stage->step;
    if (is_host_call(stage)) {
        add_action(split, (kwi_action){.kind = KWI_CALL_HOST, .stage = stage});
        return;
    }
    const kwg_kernel *whole = stage->footprint ? stage->footprint->kernel : NULL;
    const bool is_clipped = whole && stage->role != KWI_SHARED;
    if (is_clipped) {
        step.kernel = kwi_split_copy(split, step.kernel);
        kwi_split_pin(step.kernel, whole->rank, &stage->box);
    }
    if (!is_clipped || kwg_box_points(&stage->box) || !kwg_box_points(&whole->box))
        kwi_split_check(split, !kwi_sequence_record(split->local, step));
    if (stage->totals.count || stage->probed)
        add_action(split, (kwi_action){.kind = KWI_COMBINE,
                                       .stage = stage,
                                       .record = kwi_record_new(split, stage)});
}

static void add_stages(kwi_split *split, int first, int last)
{
    for (int n = first; n <= last; n++)
        add_stage(split, &split->plan->stages.at[n]);
}

/* Sets `changed` for the parts that a stage changes. */
static void note_changes(kwi_split *split, const kwi_stage *stage, bool *changed)
{
    for (int n = 0; n < split->plan->parts.count; n++) {
        const kw_array *array = split->plan->parts.at[n].array, *named = stage->step.array;
        changed[n] |= is_host_call(stage) || stage->step.other == array ||
                      (named && named->root == array && stage->step.kind != KWI_READ);
    }
    for (int n = 0;
         stage->footprint && stage->role == KWI_OWNED && n < stage->footprint->accesses.count;
         n++) {
        const kwg_access *access = &stage->footprint->accesses.at[n];
        const int part = kwi_part_index(split, kwi_accessed(split, access));
        if (part >= 0)
            changed[part] |= access->writes;
    }
}

/* Widens `needed` to the ghosts that a stage reads, except of the parts that are `skipped`. Returns
 * whether any grew. */
static bool note_needs(kwi_split *split, const kwi_stage *stage, const bool *skipped,
                       widths *needed)
{
    bool grew = false;
    for (int n = 0; stage->footprint && n < stage->footprint->accesses.count; n++) {
        const int part =
            kwi_part_index(split, kwi_accessed(split, &stage->footprint->accesses.at[n]));
        for (int axis = 0; axis < 3 && part >= 0 && !skipped[part]; axis++) {
            grew |= stage->ghosts[n][axis] > needed[part][axis];
            needed[part][axis] = kwg_max(needed[part][axis], stage->ghosts[n][axis]);
        }
    }
    return grew;
}

/* The exchange that a stage needs, given the ghosts that are `fresh`; NULL if it needs none. The
 * stages of temporaries count as one with their readers, so that no exchange parts a pipeline. */
static kwi_exchange *exchange_before(kwi_split *split, int first, widths *fresh)
{
    const kwi_split_plan *plan = split->plan;
    const size_t size = (size_t)plan->parts.count * sizeof(widths);
    bool *changed = KWG_NEW(&split->plan->scratch, bool, plan->parts.count + 1);
    widths *sent = new_widths(split);
    memcpy(sent, fresh, size);
    bool is_needed = false, is_near = true;
    for (int n = first; n < plan->stages.count && (is_near || is_needed); n++) {
        is_needed |= note_needs(split, &plan->stages.at[n], changed, sent) && is_near;
        is_near &= plan->stages.at[n].role == KWI_ON_DEMAND;
        note_changes(split, &plan->stages.at[n], changed);
    }
    if (!is_needed)
        return NULL;
    for (int n = 0; n < plan->parts.count; n++) {
        if (memcmp(sent[n], fresh[n], sizeof(widths)) != 0)
            memcpy(fresh[n], sent[n], sizeof(widths));
        else
            memset(sent[n], 0, sizeof(widths));
    }
    return kwi_exchange_new(split, sent);
}

/* Whether the stages from `first` to `last` can run region by region: none reads a part that one of
 * them writes, except at its own cell, and their temporaries are used by no other stage. */
static bool stand_alone(kwi_split *split, int first, int last)
{
    const kwi_split_plan *plan = split->plan;
    const int parts = plan->parts.count;
    bool *own = KWG_NEW(&split->plan->scratch, bool, parts + plan->staged.unit.objects.count + 1);
    for (int n = first; n <= last; n++) {
        const kwg_footprint *footprint = plan->stages.at[n].footprint;
        note_changes(split, &plan->stages.at[n], own);
        for (int m = 0; m < footprint->accesses.count; m++)
            own[parts + footprint->accesses.at[m].object] = true;
    }
    for (int n = 0; n < plan->stages.count; n++) {
        const kwi_stage *stage = &plan->stages.at[n];
        const bool is_among = n >= first && n <= last;
        for (int m = 0; stage->footprint && m < stage->footprint->accesses.count; m++) {
            const kwg_access *access = &stage->footprint->accesses.at[m];
            kw_array *array = kwi_accessed(split, access);
            const int part = kwi_part_index(split, array);
            if (!is_among && array && array->temporary && own[parts + access->object])
                return false;
            for (int axis = 0; axis < 3 && is_among && part >= 0 && own[part]; axis++)
                if (kwi_has_ghosts(split, axis) &&
                    (!stage->anchor ||
                     !kwg_affine_equal(&access->index[axis], &stage->anchor->index[axis])))
                    return false;
        }
    }
    return true;
}

/* Whether its cells are divided by the points along every axis that has ghosts. */
static bool has_regions(const kwi_split *split, const kwi_stage *stage)
{
    if (stage->role != KWI_OWNED)
        return stage->role == KWI_ON_DEMAND;
    bool divided = !stage->totals.count && !stage->footprint->prints && stage->anchor->writes;
    for (int n = 0; n < stage->footprint->accesses.count; n++) {
        const kwg_access *access = &stage->footprint->accesses.at[n];
        const kw_array *array = kwi_accessed(split, access);
        divided &= !array || !array->temporary || !access->writes;
        for (int axis = 0; axis < 3 && array && kwi_is_spread(split, &array->symbol); axis++)
            divided &=
                !kwi_has_ghosts(split, axis) || (access->index[axis].unknown == KWG_EXACT &&
                                                 kwg_affine_is_shift(&access->index[axis], axis));
    }
    for (int axis = 0; axis < 3; axis++)
        divided &= !stage->footprint->kernel->domain.sweep[axis] || !kwi_has_ghosts(split, axis);
    return divided;
}

/* The last of the fewest stages from `first` on that can overlap an exchange, or -1. `rim` gets the
 * cells of a block that have to wait for it. */
static int overlapping_stages(kwi_split *split, int first, int64_t rim[3])
{
    const kwi_split_plan *plan = split->plan;
    const kw_blocks *blocks = &split->partition->blocks;
    for (int last = first; last < plan->stages.count && has_regions(split, &plan->stages.at[last]);
         last++) {
        if (plan->stages.at[last].role != KWI_OWNED || !stand_alone(split, first, last))
            continue;
        for (int axis = 0; axis < 3; axis++) {
            rim[axis] = kwi_has_ghosts(split, axis) ? kwi_reach_of(split, first, last, axis) : 0;
            if (rim[axis] * OVERLAP_THICKNESS > blocks->global.extent[axis] / blocks->count[axis])
                return -1;
        }
        return split->partition->size > 1 ? last : -1;
    }
    return -1;
}

static void add_region(kwi_split *split, int first, int last, const kwg_interval cells[3])
{
    kwi_place_stages(split, first, last, cells);
    add_stages(split, first, last);
}

/* A rim spans the faster axes whole, which keeps its rows long. */
static void overlap(kwi_split *split, kwi_exchange *exchange, int first, int last,
                    const int64_t rim[3])
{
    kwg_interval left[3], inner[3];
    for (int axis = 0; axis < 3; axis++) {
        left[axis] = kwi_owned_cells(split, axis, split->partition->blocks.place[axis]);
        inner[axis] = (kwg_interval){left[axis].low + rim[axis], left[axis].high - rim[axis]};
    }
    add_region(split, first, last, inner);
    add_action(split, (kwi_action){.kind = KWI_RECEIVE, .exchange = exchange});
    for (int axis = 2; axis >= 0; axis--) {
        const kwg_interval sides[] = {{left[axis].low, inner[axis].low - 1},
                                      {inner[axis].high + 1, left[axis].high}};
        for (int side = 0; side < 2 && rim[axis]; side++) {
            left[axis] = sides[side];
            add_region(split, first, last, left);
        }
        left[axis] = inner[axis];
    }
    split->plan->overlapped++;
}

static void record_shallow(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    widths *fresh = new_widths(split);
    bool *changed = KWG_NEW(&plan->scratch, bool, plan->parts.count + 1);
    for (int n = 0; n < plan->stages.count; n++)
        note_changes(split, &plan->stages.at[n], changed);
    /* What no step changes is exchanged once in a run. */
    for (int n = 0; n < plan->stages.count; n++)
        note_needs(split, &plan->stages.at[n], changed, fresh);
    plan->opening = kwi_exchange_new(split, fresh);
    for (int first = 0, last; first < plan->stages.count; first = last + 1) {
        int64_t rim[3];
        kwi_exchange *exchange = exchange_before(split, first, fresh);
        if (exchange)
            add_action(split, (kwi_action){.kind = KWI_SEND, .exchange = exchange});
        last = exchange ? overlapping_stages(split, first, rim) : -1;
        if (last >= 0) {
            overlap(split, exchange, first, last, rim);
        } else {
            if (exchange)
                add_action(split, (kwi_action){.kind = KWI_RECEIVE, .exchange = exchange});
            add_stage(split, &plan->stages.at[last = first]);
        }
        memset(changed, 0, (size_t)plan->parts.count * sizeof *changed);
        for (int n = first; n <= last; n++)
            note_changes(split, &plan->stages.at[n], changed);
        for (int n = 0; n < plan->parts.count; n++)
            if (changed[n])
                memset(fresh[n], 0, sizeof(widths));
    }
}

static void record_deep(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    widths *sent = new_widths(split);
    for (int n = 0; n < plan->parts.count; n++)
        for (int axis = 0; axis < 3; axis++) {
            int64_t *room = &plan->parts.at[n].room[axis];
            sent[n][axis] = plan->margin[axis];
            *room = kwg_max(*room, plan->margin[axis]);
        }
    plan->opening = kwi_exchange_new(split, sent);
    for (int n = 0; n < plan->parts.count; n++)
        if (!plan->parts.at[n].changes)
            memset(sent[n], 0, sizeof(widths));
    plan->deep = kwi_exchange_new(split, sent);
    add_stages(split, 0, plan->stages.count - 1);
}

/* At the ends of an axis, the bounds let a stray subscript through, to be reported. */
static void set_bounds(const kwi_split *split, const kwg_interval cells[3])
{
    const kw_partition *partition = split->partition;
    for (int axis = 0; axis < 3; axis++) {
        const int place = partition->blocks.place[axis];
        const int64_t values[] = {place ? cells[axis].low : INT64_MIN,
                                  place + 1 < partition->blocks.count[axis] ? cells[axis].high
                                                                            : INT64_MAX,
                                  partition->begin[axis]};
        for (int n = 0; n < 3; n++)
            if (split->plan->bounds[axis][n])
                kwi_scalar_store(split->plan->bounds[axis][n], values[n]);
    }
}

static uint64_t hash_shape(uint64_t hash, kw_shape shape)
{
    for (int axis = 0; axis < 3; axis++)
        hash = kwg_mix(kwg_mix(hash, (uint64_t)shape.extent[axis]),
                       (uint64_t)shape.halo[axis] << 16 | (uint64_t)shape.components);
    return hash;
}

static uint64_t hash_stages(const kwi_split_plan *plan)
{
    uint64_t hash = kwg_mix((uint64_t)plan->depth, (uint64_t)plan->inputs.count);
    KWG_EACH (const kwi_stage, stage, plan->stages) {
        hash = kwg_mix(hash, (uint64_t)stage->step.kind << 8 | stage->role);
        for (int axis = 0; axis < 3 && stage->footprint; axis++) {
            const kwg_box *box = &stage->footprint->kernel->box;
            hash = kwg_mix(kwg_mix(hash, (uint64_t)box->begin[axis]), (uint64_t)box->count[axis]);
        }
    }
    const kwg_graph *graph = &plan->staged.unit.graph;
    for (kwg_id id = 1; id < graph->nodes.count; id++) {
        const kwg_node *node = &graph->nodes.at[id];
        hash = kwg_mix(hash, (uint64_t)node->op << 8 | node->type);
        hash = kwg_mix(hash, node->op == KWG_FENCE ? 0 : node->bits);
    }
    for (int n = 0; n < plan->parts.count; n++)
        hash = hash_shape(
            hash, kwi_whole_shape(plan->staged.partition, plan->parts.at[n].array->symbol.shape));
    for (int n = 0; n < plan->staged.unit.objects.count; n++)
        hash = hash_shape(hash, plan->staged.unit.objects.at[n].shape);
    return hash;
}

static void make_plan(void *data)
{
    kwi_split *split = data;
    kwi_split_plan *plan = split->plan;
    kwi_find_stages(split);
    kwi_anchor_stages(split);
    kwi_find_ghosts(split);
    kwi_choose_depth(split);
    if (plan->depth)
        kwi_find_ghosts(split);
    kwg_interval cells[3];
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = kwi_owned_cells(split, axis, split->partition->blocks.place[axis]);
    kwi_place_stages(split, 0, plan->stages.count - 1, cells);
    set_bounds(split, cells);
    plan->hash = hash_stages(plan);
    split->local->executable.windows = &plan->windows;
    if (plan->depth)
        record_deep(split);
    else
        record_shallow(split);
}

void kwi_split_plan_free(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    if (!plan)
        return;
    kwi_sequence_forget(split->local);
    for (int n = 0; n < plan->kernels.count; n++)
        kw_kernel_free(plan->kernels.at[n]);
    for (int n = 0; n < plan->hidden.count; n++)
        kwi_symbol_give_up(plan->hidden.at[n]);
    kwg_arena_free(&plan->scratch);
    kwg_arena_free(&plan->staged.arena);
    kwg_arena_free(&plan->recorded.arena);
    free(plan);
    split->plan = NULL;
}

bool kwi_split_is_current(const kwi_split *split)
{
    if (!split->plan)
        return false;
    const kwi_compiled *recorded = &split->plan->recorded;
    for (int n = 0; n < recorded->watches.count; n++)
        if (*recorded->watches.at[n].revision != recorded->watches.at[n].seen)
            return false;
    for (int n = 0; n < recorded->symbols.count; n++)
        if (recorded->symbols.at[n]->kind == KWG_SCALAR &&
            ((const kw_scalar *)recorded->symbols.at[n])->changed > recorded->epoch)
            return false;
    for (int n = 0; n < split->plan->parts.count && split->plan->depth; n++)
        if (!kwi_can_grow(split->plan->parts.at[n].array))
            return false;
    return true;
}

static kw_status plan_anew(kwi_split *split)
{
    kwi_split_plan_free(split);
    if (kwi_executable_check(&split->sequence->executable))
        return kwi_last_status();
    kwi_split_plan *plan = split->plan = calloc(1, sizeof *plan);
    if (!plan)
        return kwi_out_of_memory();
    kwg_escape *escape = &plan->recorded.escape;
    plan->recorded.arena.escape = plan->staged.arena.escape = plan->scratch.escape = escape;
    plan->spread.arena = &plan->recorded.arena;
    const kw_status status = kwg_attempt(escape, make_plan, split);
    kwg_arena_free(&plan->scratch);
    if (status && *escape->message)
        kwi_fail(status, "%s", escape->message);
    if (status)
        kwi_split_plan_free(split);
    return status;
}

kw_status kwi_split_prepare(kwi_split *split)
{
    kwi_executable *executable = &split->sequence->executable;
    if (kwi_executable_mistake(executable) ||
        (executable->prepare && executable->prepare(executable)) ||
        (!kwi_split_is_current(split) && plan_anew(split)))
        return kwi_last_status();
    split->local->executable.tiling = executable->tiling;
    split->local->tuned = split->sequence->tuned;
    return kwi_make_room(split);
}
