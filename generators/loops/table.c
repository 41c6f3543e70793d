/* The parameters of a launch. commands.h has their layout. */
#include "loops/commands.h"
#include "loops/rings.h"
#include "schedule/window.h"

#include <string.h>

typedef struct writer {
    kwg_plan *plan;
    const kwg_scheduling *scheduling;
    const kwg_unit *unit;
    const kwg_schedule *schedule;
    kwg_command *command;
    int64_t replay;

    const kwg_tiles *tiles;
    const kwg_tree *tiled; /* the node whose children are their stages */
    int rings;
    int64_t ring_bytes; /* of one replay */

    /* The task in hand. */
    const kwg_tree *leaf;
    kwg_blocks blocks;
    int64_t first_group;
} writer;

static int put(const writer *w, int64_t value)
{
    *KWG_PUSH(w->scheduling->arena, w->command->parameters) = value;
    return w->command->parameters.count - 1;
}

static void put_input(const writer *w, kwg_source source, int object, int index, int axis)
{
    const int at = put(w, 0);
    *KWG_PUSH(w->scheduling->arena, w->command->inputs) =
        (kwg_input){at, source, object, index, axis};
}

static void mark_end(const writer *w, int at)
{
    w->command->parameters.at[at] = w->command->parameters.count;
}

/* A launch on PoCL spends longer on each buffer argument than a small kernel runs. */
static void put_buffer(const writer *w, int buffer)
{
    const kwg_unit *unit = w->unit;
    kwg_command *command = w->command;
    int argument = 0;
    while (argument < command->buffers.count && command->buffers.at[argument] != buffer)
        argument++;
    const bool addressable = buffer < unit->memories.count ? unit->memories.at[buffer].addressable
                                                           : unit->target->host_memory;
    const bool fits = argument < kwg_buffer_limit(unit->target) + 2;
    if (addressable && (unit->target->schedule == KWG_CHUNKS || !fits)) {
        put_input(w, KWG_ADDRESS_OF, 0, buffer, 0);
        return;
    }
    if (!fits)
        kwg_refuse(
            w->scheduling->arena->escape, KW_ERROR_LIMIT,
            "a kernel uses more than the %d arrays that this device takes as arguments; make "
            "some of them components of one array, or split the kernel",
            kwg_buffer_limit(unit->target));
    if (argument == command->buffers.count)
        *KWG_PUSH(w->scheduling->arena, command->buffers) = buffer;
    put(w, argument);
}

/* The memory, as the pass begins, that has the storage which a later replay finds under another. */
static int memory_now(const writer *w, int memory)
{
    const kwg_dependences *graph = &w->scheduling->graph;
    for (int64_t turn = w->replay ? w->replay % graph->period : 0; turn; turn--)
        memory = graph->successor[memory];
    return memory;
}

/* In overlapped tiles: the shadow that a launch uses for a memory of their unit, or NULL. */
static const kwg_shadow *shadow_for(const writer *w, int memory)
{
    const int count = w->unit->memories.count;
    if (!kwg_overlaps(w->scheduling, w->schedule))
        return NULL;
    const kwg_shadow *shadow = &w->scheduling->shadows[memory_now(w, memory % count)];
    return shadow->bytes && (memory >= count) == (w->command->phase == KWG_TO_SHADOWS) ? shadow
                                                                                       : NULL;
}

static int buffer_of(const writer *w, const kwg_routine *routine, int memory)
{
    const int own = w->unit->memories.count;
    if (memory < 0)
        return own + (memory == KWG_SLOTS_BUFFER ? KWG_BUFFER_SLOTS : KWG_BUFFER_PARTIALS);
    if (routine->unit != w->unit)
        return shadow_for(w, memory) ? own + shadow_for(w, memory)->buffer
                                     : memory_now(w, memory % own);
    for (int n = 0; n < routine->parameters.count; n++) {
        const int object = routine->parameters.at[n].object;
        if (routine->parameters.at[n].kind == KWG_ORIGIN && w->unit->objects.at[object].temporary &&
            w->unit->objects.at[object].memory == memory)
            return kwg_ring_of(w->leaf->stage, object)
                       ? w->rings
                       : own + KWG_BUFFER_SCRATCH + w->scheduling->scratch_of[object] - 1;
    }
    return memory_now(w, memory);
}

static void put_layout(const writer *w, const kwg_parameter *parameter, int memory)
{
    const kwg_object *object = &w->unit->objects.at[parameter->object];
    const kwg_ring *ring = kwg_ring_of(w->leaf->stage, parameter->object);
    const bool origin = parameter->kind == KWG_ORIGIN;
    if (ring) {
        kwg_ring_layout layout;
        kwg_lay_out_rings(w->unit, w->tiles, w->tiled, ring, &layout);
        put(w, origin ? layout.origin + w->replay * w->ring_bytes
                      : (parameter->kind == KWG_STRIDE ? layout.stride
                                                       : layout.mask)[parameter->axis]);
    } else if (w->unit->memories.at[memory].varies) {
        put_input(w, origin ? KWG_ORIGIN_IN : KWG_STRIDE_IN, parameter->object,
                  memory_now(w, memory), parameter->axis);
    } else {
        put(w, origin ? object->layout.origin : object->layout.stride[parameter->axis]);
    }
}

static bool is_assigned(const kwg_command *command, int object)
{
    for (int n = 0; n < command->assigned.count; n++)
        if (command->assigned.at[n] == object)
            return true;
    return false;
}

static void put_slot(const writer *w, const kwg_parameter *parameter)
{
    const int object = parameter->object;
    const int version = kwg_version_of(w->scheduling, w->schedule, object, w->leaf, w->replay);
    if (version >= 0 && parameter->kind != KWG_SCALAR_TARGET)
        put_input(w, KWG_VERSION_SLOT, 0, version + (parameter->kind == KWG_SCALAR_VERSION), 0);
    else if (parameter->kind != KWG_SCALAR_SLOT || is_assigned(w->command, object))
        put_input(w, KWG_SLOT_OF, object, 0, 0);
    else
        put_input(w, KWG_SLOT_IF_SET, object, 0, 0);
}

/* The partial results of a loop, or of one kernel among those that are fused in it. */
static int64_t reduction_value(const writer *w, const kwg_parameter *parameter)
{
    const kwg_stage *own = w->leaf->stage;
    const kwg_stage *loop = w->scheduling->stage_of[kwg_vertex_of(own->kernels.at[0], KWG_POINTS)];
    const kwg_blocks blocks = loop->reductions ? kwg_reduction_blocks(w->unit, loop) : w->blocks;
    int64_t earlier = 0, totals = 1;
    for (int n = 0; loop->kernels.at[n] != own->kernels.at[0]; n++)
        earlier += w->scheduling->footprints[loop->kernels.at[n]].reductions;
    while (totals < kwg_min(blocks.count, KWG_TOTAL_ACCUMULATORS))
        totals *= 2;
    switch (parameter->kind) {
    case KWG_BLOCK_OF:
        return blocks.size[parameter->axis];
    case KWG_BLOCKS_ALONG:
        return blocks.along[parameter->axis];
    case KWG_BLOCKS:
        return blocks.count;
    case KWG_TOTALS:
        return totals;
    default:
        return loop->first_partial + earlier * blocks.count +
               (w->schedule->strategy == KWG_TILED ? w->replay * w->plan->partials : 0);
    }
}

static int64_t value_of(const writer *w, const kwg_parameter *parameter)
{
    const kwg_stage *stage = w->leaf->stage;
    const int axis = parameter->axis;
    int64_t count[3];
    kwg_stage_counts(w->unit, stage, count);
    switch (parameter->kind) {
    case KWG_BEGIN_OF:
        return stage->lead->box.begin[axis];
    case KWG_COUNT_OF:
        return count[axis];
    case KWG_GRID_BEGIN:
        return stage->position->box.begin[axis] -
               w->unit->objects.at[parameter->object].first[axis];
    case KWG_GRID_COUNT:
        return stage->position->box.count[axis];
    case KWG_FIRST_GROUP:
        return w->first_group;
    case KWG_ROW_SHIFT:
        return w->blocks.row_shift;
    case KWG_SKEW:
        return w->blocks.skew;
    case KWG_FIRST_FAULT:
        return stage->first_fault;
    case KWG_LITERAL:
        return parameter->literal;
    case KWG_EXTENT_OF:
        return w->unit->objects.at[parameter->object].shape.extent[axis];
    default:
        return reduction_value(w, parameter);
    }
}

static void put_parameter(const writer *w, const kwg_parameter *parameter)
{
    const kwg_parameter_kind kind = parameter->kind;
    if (kind == KWG_ORIGIN || kind == KWG_STRIDE || kind == KWG_RING_MASK)
        put_layout(w, parameter, w->unit->objects.at[parameter->object].memory);
    else if (kind == KWG_SCALAR_VALUE)
        put_input(w, KWG_VALUE_OF, parameter->object, 0, 0);
    else if (kind > KWG_SCALAR_VALUE)
        put_slot(w, parameter);
    else if (kind == KWG_FAULT_ID)
        put_input(w, KWG_PLAN_ID, 0, 0, 0);
    else if (w->leaf->stage) /* an until has only scalars */
        put(w, value_of(w, parameter));
}

static void put_stand_in(const writer *w, const kwg_wave_unit *wave, kwg_parameter parameter)
{
    const kwg_stand_in *real = &wave->stand_ins.at[parameter.object - w->unit->objects.count];
    const int memory = wave->unit.objects.at[parameter.object].memory;
    const bool is_layout = parameter.kind == KWG_ORIGIN || parameter.kind == KWG_STRIDE;
    const kwg_shadow *shadow = is_layout ? shadow_for(w, memory) : NULL;
    parameter.object = real->object;
    if (shadow) {
        put(w, parameter.kind == KWG_ORIGIN ? shadow->layout.origin
                                            : shadow->layout.stride[parameter.axis]);
    } else if (is_layout) {
        put_layout(w, &parameter, memory % w->unit->memories.count);
    } else if (real->kind == KWG_FOR_OBJECT) {
        writer there = *w;
        there.leaf = real->leaf;
        there.replay += real->replay;
        put_parameter(&there, &parameter);
    } else if (parameter.kind == KWG_SCALAR_SLOT) {
        put(w, real->kind == KWG_FOR_STOP ? KWG_STOP_SLOT : -1);
    } else if (real->kind == KWG_FOR_DEPTH || real->kind == KWG_FOR_COUNTDOWN) {
        put_input(w, real->kind == KWG_FOR_DEPTH ? KWG_PASS_REACH : KWG_PASS_COUNTDOWN, 0, 0, 0);
    } else {
        put(w, w->replay);
    }
}

static void put_parameters(const writer *w, const kwg_routine *routine)
{
    const kwg_wave_unit *wave = w->leaf->stage ? w->leaf->stage->wave : NULL;
    for (int n = 0; n < routine->parameters.count; n++) {
        const kwg_parameter *parameter = &routine->parameters.at[n];
        if (wave && parameter->kind >= KWG_ORIGIN && parameter->object >= w->unit->objects.count)
            put_stand_in(w, wave, *parameter);
        else
            put_parameter(w, parameter);
    }
}

static void note_assignments(const writer *w, const kwg_tree *tree)
{
    for (int n = 0; tree->routine && n < tree->routine->assigned.count; n++)
        if (!is_assigned(w->command, tree->routine->assigned.at[n]))
            *KWG_PUSH(w->scheduling->arena, w->command->assigned) = tree->routine->assigned.at[n];
    for (int n = 0; n < tree->children.count; n++)
        note_assignments(w, tree->children.at[n]);
}

static void put_blocks(const writer *w, const kwg_stage *stage)
{
    put(w, w->blocks.count);
    put(w, w->blocks.along[0]);
    put(w, w->blocks.along[1]);
    for (int axis = 0; axis < 3; axis++)
        put(w, w->blocks.size[axis] * stage->lead->domain.step[axis]);
}

static void put_spans(const writer *w)
{
    const kwg_stage *stage = w->leaf->stage;
    const kwg_box *box = &stage->position->box;
    put(w, stage->ahead);
    for (int axis = 0; axis < w->tiles->rank; axis++) {
        put(w, w->leaf->lag[axis] + w->replay * w->tiles->axis[axis].slope);
        put(w, stage->margin[axis].low);
        put(w, stage->margin[axis].high);
        put(w, box->begin[axis]);
        put(w, kwg_box_points(box) ? (box->count[axis] - 1) * box->step[axis] + 1 : 0);
    }
}

/* `within` is the kind of node that runs it. */
static void put_task(writer *w, const kwg_tree *leaf, kwg_tree_kind within, int64_t items)
{
    const kwg_routine *routine = leaf->routine;
    kwg_command *command = w->command;
    const int64_t step = leaf->stage ? w->scheduling->graph.step_of[leaf->stage->kernels.at[0]]
                                     : leaf->step - w->unit->steps.at;
    const int head = routine->inlined ? 0 : put(w, 0);
    w->leaf = leaf;
    w->blocks = kwg_cut_stage(w->unit, leaf, items);
    for (int n = 0; n < command->cases.count && !routine->inlined; n++)
        if (command->cases.at[n] == routine->twin)
            put(w, n);
    put(w, step + (within == KWG_TILE ? w->replay * w->unit->steps.count : 0));
    if (within == KWG_TILE)
        put_spans(w);
    else if (within == KWG_BATCH && !routine->inlined && leaf->stage)
        put_blocks(w, leaf->stage);
    const kwg_wave_unit *wave = leaf->stage ? leaf->stage->wave : NULL;
    if (wave && command->phase == KWG_FROM_SHADOWS)
        w->replay = wave->window->depth;
    if (!w->replay || wave)
        *KWG_PUSH(w->scheduling->arena, command->tasks) =
            (kwg_task){routine, command->parameters.count};
    for (int n = 0; n < routine->buffers.count; n++)
        put_buffer(w, buffer_of(w, routine, routine->buffers.at[n]));
    put_parameters(w, routine);
    if (!routine->inlined)
        mark_end(w, head + KWG_TASK_END);
    command->may_fault |= routine->may_fault;
    note_assignments(w, leaf);
    w->first_group += w->blocks.groups;
}

static void put_tasks(writer *w, const kwg_tree *node, kwg_tree_kind within, int64_t items)
{
    for (int n = 0; node && n < node->children.count; n++)
        put_task(w, node->children.at[n], within, items);
}

/* Writes the step that starts at a child of `steps`, and returns the child after it. */
static int put_step(writer *w, const kwg_tree *steps, int child, int64_t items)
{
    const kwg_tree *first = steps->children.at[child];
    const int head = put(w, first->kind == KWG_SERIAL ? 1 : items);
    put(w, 0);
    put(w, 0);
    if (first->kind == KWG_BATCH)
        put_tasks(w, first, KWG_BATCH, items);
    for (int64_t replay = 0; first->kind == KWG_TILE && w->tiles && replay < w->tiles->depth;
         replay++) {
        w->replay = replay;
        put_tasks(w, w->tiled, KWG_TILE, 1);
    }
    child += first->kind != KWG_SERIAL;
    mark_end(w, head + KWG_STEP_BATCH_END);
    if (child < steps->children.count && steps->children.at[child]->kind == KWG_SERIAL)
        put_tasks(w, steps->children.at[child++], KWG_SERIAL,
                  w->unit->target->schedule == KWG_GRID ? items : 1);
    mark_end(w, head + KWG_STEP_END);
    return child;
}

static bool has_until(const kwg_tree *tree)
{
    bool found = tree->kind == KWG_UNTIL;
    for (int n = 0; n < tree->children.count; n++)
        found |= has_until(tree->children.at[n]);
    return found;
}

/* Only what changes makes the run-time set the arguments again, so the rest is left constant. */
static void put_header(const writer *w, bool repeats, int64_t period)
{
    const kwg_tree *launch = w->command->tree;
    if (w->scheduling->stops || (launch->children.count > 1 && !launch->partners))
        put_buffer(w, w->unit->memories.count + KWG_BUFFER_SLOTS);
    else
        put(w, 0);
    if (w->scheduling->stops && (repeats || has_until(launch)))
        put_input(w, KWG_PASS_COUNTDOWN, 0, 0, 0);
    else
        put(w, w->unit->steps.count + 1);
    if (repeats)
        put_input(w, KWG_PASS_DEPTH, 0, 0, 0);
    else
        put(w, 1);
    put(w, w->unit->steps.count);
    if (launch->partners && w->unit->target->schedule == KWG_CHUNKS)
        put_buffer(w, w->unit->memories.count + KWG_BUFFER_MEETING);
    else
        put(w, 0);
    put(w, period);
    put(w, w->tiled ? w->tiled->children.count : 0);
}

/* Returns the number of tiles in the command's phase, and gives that of a tile's pieces. */
static int64_t put_tiles(const writer *w, int64_t *pieces)
{
    const kwg_tiles *tiles = w->tiles;
    const kwg_tiled_axis *wave = &tiles->axis[tiles->rank - 1];
    int64_t count = 1;
    for (int axis = 0; axis < tiles->rank; axis++)
        *pieces += (int64_t)tiles->axis[axis].periodic << axis;
    put(w, tiles->front);
    put(w, wave->first_lag);
    put(w, wave->margin);
    put(w, w->ring_bytes * tiles->depth);
    put(w, *pieces);
    for (int index = 0; index < tiles->rank; index++) {
        const kwg_tiled_axis *axis = &tiles->axis[index];
        const bool inverted = w->command->phase >> index & 1;
        const int64_t along = axis->tiles - (inverted && !axis->periodic);
        const int64_t fields[KWG_AXIS_SIZE] = {axis->start, axis->end,      axis->tiles, along,
                                               inverted,    axis->periodic, axis->slope};
        for (int n = 0; n < KWG_AXIS_SIZE; n++)
            put(w, fields[n]);
        count *= along;
    }
    return count;
}

static int64_t group_items(const writer *w, const kwg_tree *tree)
{
    int64_t items = kwg_group_items(w->scheduling, tree);
    for (int n = 0; n < tree->children.count; n++)
        items = kwg_max(items, group_items(w, tree->children.at[n]));
    return items;
}

/* The work-items of a CPU's launch, or those in a work-group. */
static int64_t items_of(const writer *w, const kwg_tree *first)
{
    if (w->unit->target->schedule == KWG_GRID)
        return group_items(w, w->command->tree);
    if (w->command->tree->partners)
        return w->command->tree->partners;
    return first->kind == KWG_BATCH ? kwg_batch_items(w->unit, first) : 1;
}

static void set_size(const writer *w, const kwg_tree *first, int64_t items)
{
    kwg_command *command = w->command;
    const kwg_stage *stage = first->kind == KWG_BATCH ? first->children.at[0]->stage : NULL;
    const bool grid = w->unit->target->schedule == KWG_GRID;
    command->rank = 1;
    for (int axis = 0; axis < 3; axis++)
        command->global[axis] = command->local[axis] = 1;
    if (stage && stage->lead->domain.kind == KWG_GROUPED) {
        command->rank = stage->lead->rank;
        memcpy(command->global, stage->lead->box.count, sizeof command->global);
        memcpy(command->local, stage->lead->domain.group_size, sizeof command->local);
    } else if (grid) {
        command->global[0] = (stage && !command->tree->partners ? w->first_group : 1) * items;
        command->local[0] = items;
    } else {
        const bool idle = stage && !w->first_group && command->tree->children.count == 1;
        command->global[0] = idle ? 0 : items;
    }
}

int64_t kwg_write_table(kwg_plan *plan, const kwg_schedule *schedule, kwg_command *command,
                        int rings)
{
    writer w = {plan, &plan->scheduling, plan->scheduling.unit, schedule, command, .rings = rings};
    const kwg_tree *repeat = kwg_tree_find(command->tree, KWG_REPEAT);
    const kwg_tree *tile = kwg_tree_find(command->tree, KWG_TILE);
    const kwg_tree *steps = repeat && !tile ? repeat : command->tree;
    const int64_t period = !repeat || tile                   ? 1
                           : schedule->strategy == KWG_TILED ? schedule->depth
                                                             : w.scheduling->graph.period;
    int64_t items = items_of(&w, steps->children.at[0]), pieces = 1;
    command->parameters.count = command->inputs.count = command->buffers.count = 0;
    command->assigned.count = command->tasks.count = 0;
    if (repeat)
        note_assignments(&w, repeat);
    if (tile) {
        w.tiles = tile->tiles;
        w.tiled = repeat ? repeat : tile;
        w.ring_bytes = kwg_lay_out_rings(w.unit, w.tiles, w.tiled, NULL, NULL);
    }
    put_header(&w, repeat, period);
    if (tile)
        items = kwg_min(w.tiles->items, put_tiles(&w, &pieces));
    for (int64_t replay = 0; replay < period; replay++) {
        w.replay = replay;
        for (int child = 0; child < steps->children.count;) {
            child = put_step(&w, steps, child, items);
            command->parameters.at[KWG_HEADER_COUNT] += !tile && !replay;
        }
    }
    set_size(&w, steps->children.at[0], items);
    return tile ? items * pieces * w.tiles->depth * w.ring_bytes : 0;
}
