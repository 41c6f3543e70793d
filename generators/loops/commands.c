/* From trees to routines and commands. */
#include "loops/commands.h"

#include "loops/window.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARAMETER_BYTES = 8,
    TILE_PHASES = 8,
    /* A CPU's functions all take this many by value, so that their number is no part of the code.
     */
    PASSED_PARAMETERS = 120
};

static void check_condition(kwg_builder *b, int object)
{
    kwg_take_scalar(b, object);
    const kwg_index slot = kwg_parameter_for(b, KWG_SCALAR_SLOT, object, 0);
    kwg_if(b, kwg_choose(BELOW(slot, 0), kwg_parameter_for(b, KWG_SCALAR_VALUE, object, 0),
                         kwg_element_of(b, b->routine->slots, slot)));
    kwg_put(b, b->routine->slots, kwg_number(b, KWG_STOP_SLOT), kwg_argument_for(b, KWG_COUNTDOWN));
    kwg_nest_end(b);
}

static kwg_routine *routine_for(const kwg_scheduling *plan, const kwg_tree *leaf,
                                kwg_arena *scratch)
{
    kwg_builder b = kwg_routine_begin(plan, leaf, scratch);
    const kwg_stage *stage = leaf->stage;
    const bool grid = plan->unit->target->schedule == KWG_GRID;
    const bool grouped =
        stage && stage->phase == KWG_POINTS && stage->lead->domain.kind == KWG_GROUPED;
    b.routine->inlined = grid || grouped;
    if (!stage) {
        check_condition(&b, leaf->step->condition);
        return b.routine;
    }
    kwg_take_body(&b);
    if (leaf->vectors.located)
        kwg_loop_over_located(&b);
    else if (stage->phase == KWG_ONCE)
        kwg_run_once(&b, kwg_group_items(plan, leaf));
    else if (grouped)
        kwg_loop_over_groups(&b);
    else if (grid)
        kwg_loop_over_grid(&b);
    else
        kwg_loop_over_box(&b);
    return b.routine;
}

static bool same_vectors(const kwg_vectors *a, const kwg_vectors *b)
{
    return a->lanes == b->lanes && a->interleaved == b->interleaved && a->located == b->located &&
           a->streaming == b->streaming && a->prefetch == b->prefetch && a->tail == b->tail &&
           a->one_group == b->one_group;
}

/* The leaves that have routines. Overlapped tiles have one for all their stages. */
static kwg_leaves running_leaves(kwg_plan *plan, kwg_tree *root, kwg_arena *scratch)
{
    kwg_leaves all = {0};
    for (int index = 0; index < root->children.count; index++) {
        kwg_tree *child = root->children.at[index];
        const kwg_window *window = kwg_window_of(child);
        if (window)
            kwg_make_wave(&plan->scheduling, kwg_tree_find(child, KWG_TILE)->tiles, scratch);
        const kwg_leaves leaves = kwg_leaves_of(window ? window->launch : child, scratch);
        for (int n = 0; n < leaves.count; n++)
            *KWG_PUSH(scratch, all) = leaves.at[n];
    }
    return all;
}

void kwg_make_loops(kwg_plan *plan, kwg_arena *scratch)
{
    kwg_scheduling *scheduling = &plan->scheduling;
    kwg_routine **latest = KWG_NEW(scratch, kwg_routine *, scheduling->stages.count + 1);
    for (int n = 0; n < scheduling->stages.count; n++)
        kwg_lift_literals(scheduling->unit, scheduling->stages.at[n]->body);
    for (int index = 0; index < scheduling->schedules.count; index++) {
        const kwg_leaves leaves =
            running_leaves(plan, scheduling->schedules.at[index].root, scratch);
        for (int n = 0; n < leaves.count; n++) {
            kwg_tree *leaf = leaves.at[n];
            const bool shares = leaf->stage && !leaf->stage->wave;
            kwg_routine **known = &latest[shares ? leaf->stage->index : scheduling->stages.count];
            if (leaf->routine)
                continue;
            if (!*known || !shares || !same_vectors(&(*known)->leaf->vectors, &leaf->vectors))
                *KWG_PUSH(scheduling->arena, plan->routines) = *known =
                    routine_for(scheduling, leaf, scratch);
            leaf->routine = *known;
        }
    }
}

typedef struct maker {
    kwg_plan *plan;
    const kwg_scheduling *scheduling;
    const kwg_schedule *schedule;
    kwg_commands *commands;
    kwg_arena *scratch;
    int rings; /* among the plan's own buffers */
    bool repeats;
} maker;

static kwg_command *add(const maker *m, kwg_command command)
{
    *KWG_PUSH(m->scheduling->arena, *m->commands) = command;
    return &m->commands->at[m->commands->count - 1];
}

static int by_code(const void *left, const void *right)
{
    const uint64_t a = (*(const kwg_routine *const *)left)->hash;
    const uint64_t b = (*(const kwg_routine *const *)right)->hash;
    return (a > b) - (a < b);
}

static void list_cases(const maker *m, kwg_command *command)
{
    const kwg_leaves leaves = kwg_leaves_of(command->tree, m->scratch);
    for (int n = 0; n < leaves.count; n++) {
        int known = 0;
        while (known < command->cases.count &&
               command->cases.at[known] != leaves.at[n]->routine->twin)
            known++;
        if (known == command->cases.count)
            *KWG_PUSH(m->scheduling->arena, command->cases) = leaves.at[n]->routine->twin;
    }
    if (command->cases.at)
        qsort(command->cases.at, (size_t)command->cases.count, sizeof *command->cases.at, by_code);
}

/* Pads the parameters to the number that go by value; 0 if they do not fit. */
static int pass_parameters(const kwg_scheduling *plan, kwg_command *command)
{
    const int64_t room = plan->unit->target->property[KW_PROPERTY_MAX_ARGUMENTS] / PARAMETER_BYTES -
                         command->buffers.count;
    const bool exact = command->tasks.at->routine->inlined;
    const int64_t passed = exact ? command->parameters.count : kwg_min(room, PASSED_PARAMETERS);
    command->in_buffer = passed > room || passed < command->parameters.count;
    while (command->parameters.count < passed)
        *KWG_PUSH(plan->arena, command->parameters) = 0;
    return command->in_buffer ? 0 : (int)passed;
}

static void add_launch(const maker *m, kwg_tree *launch, int phase)
{
    kwg_plan *plan = m->plan;
    const kwg_unit *unit = m->scheduling->unit;
    kwg_command *command = add(m, (kwg_command){KWG_DO_LAUNCH, launch, .phase = phase});
    list_cases(m, command);
    const int64_t ring_bytes =
        kwg_write_table(plan, m->schedule, command, unit->memories.count + m->rings);
    plan->buffers.at[m->rings].bytes = kwg_max(plan->buffers.at[m->rings].bytes, ring_bytes);
    kwg_buffer *meeting = &plan->buffers.at[KWG_BUFFER_MEETING];
    meeting->bytes = kwg_max(
        meeting->bytes, (KWG_FIRST_CLAIM + launch->partners * KWG_MEETING_LINE) * PARAMETER_BYTES);
    const kwg_tree *steps = launch->partners ? kwg_tree_find(launch, KWG_REPEAT) : NULL;
    steps = steps ? steps : launch;
    for (int n = 0; n < steps->children.count && !phase; n++)
        command->bytes += kwg_traffic(m->scheduling, steps->children.at[n], m->scratch);

    kwg_builder b = kwg_routine_begin(m->scheduling, NULL, m->scratch);
    command->routine = b.routine;
    b.routine->passed = pass_parameters(m->scheduling, command);
    b.routine->buffer_count = command->buffers.count;
    if (command->tasks.at->routine->inlined)
        memcpy(b.routine->group_size, command->local, sizeof command->local);
    kwg_walk_launch(&b, command);
}

static void add_launches(const maker *m, kwg_tree *launch)
{
    const kwg_tree *tile = kwg_tree_find(launch, KWG_TILE);
    if (kwg_window_of(launch)) {
        add_launch(m, tile->tiles->window->launch, KWG_TO_SHADOWS);
        if (m->schedule->strategy == KWG_TILED)
            add_launch(m, tile->tiles->window->launch, KWG_FROM_SHADOWS);
        return;
    }
    for (int phase = 0; phase < (tile ? TILE_PHASES : 1); phase++) {
        bool has_points = true;
        for (int index = 0; tile && index < 3; index++) {
            const kwg_tiled_axis *axis = &tile->tiles->axis[index];
            has_points &= !(phase >> index & 1) || ((axis->tiles > 1 || axis->periodic) &&
                                                    kwg_last_lag(axis, tile->tiles->depth));
        }
        if (has_points)
            add_launch(m, launch, phase);
    }
}

/* A scalar that a launch reads and then assigns, or that an until may leave unassigned, must be in
 * its slot beforehand. */
static void save_scalars(const maker *m)
{
    const kwg_scheduling *scheduling = m->scheduling;
    for (int object = 0; object < scheduling->unit->objects.count; object++) {
        if (scheduling->unit->objects.at[object].kind != KWG_SCALAR ||
            !scheduling->graph.storages[kwg_storage_index(scheduling->unit, object)].changes)
            continue;
        const int first = kwg_version_of(scheduling, m->schedule, object, NULL, 0);
        if (scheduling->stops || (m->schedule->strategy == KWG_SHARED && m->repeats))
            add(m, (kwg_command){KWG_DO_SAVE, .object = object, .index = -1});
        if (first < 0)
            continue;
        add(m, (kwg_command){KWG_DO_SAVE, .object = object, .index = first});
        const int last = kwg_version_of(scheduling, m->schedule, object, NULL, m->schedule->depth);
        m->plan->versions = (int)kwg_max(m->plan->versions, last + 1);
    }
}

static void add_commands(const maker *m, const kwg_tree *parent)
{
    const kwg_unit *unit = m->scheduling->unit;
    for (int index = 0; index < parent->children.count; index++) {
        kwg_tree *child = parent->children.at[index];
        if (child->kind == KWG_LAUNCH) {
            add_launches(m, child);
        } else if (child->kind == KWG_CLEAR) {
            add(m, (kwg_command){
                       KWG_DO_CLEAR, child,
                       .index = unit->memories.count + KWG_BUFFER_SCRATCH +
                                m->scheduling->scratch_of[child->object] - 1,
                       .bytes = unit->memories.at[unit->objects.at[child->object].memory].bytes});
        } else {
            const kwg_command_kind kind = child->kind == KWG_SWAP   ? KWG_DO_SWAP
                                          : child->kind == KWG_HOST ? KWG_DO_HOST
                                                                    : KWG_DO_REPEAT;
            add(m, (kwg_command){kind, .tree = child});
            add_commands(m, child);
        }
        if (child->kind == KWG_HOST)
            save_scalars(m);
    }
}

static void place_partials(kwg_plan *plan)
{
    const kwg_scheduling *scheduling = &plan->scheduling;
    int64_t depth = 1;
    plan->partials = 0;
    for (int n = 0; n < scheduling->stages.count; n++) {
        kwg_stage *stage = scheduling->stages.at[n];
        stage->first_partial = plan->partials;
        if (stage->reductions)
            plan->partials +=
                stage->reductions * kwg_reduction_blocks(scheduling->unit, stage).count;
    }
    for (int n = 0; n < scheduling->schedules.count; n++)
        if (scheduling->schedules.at[n].strategy == KWG_TILED)
            depth = kwg_max(depth, scheduling->schedules.at[n].depth);
    plan->buffers.at[KWG_BUFFER_PARTIALS].bytes = depth * plan->partials * PARAMETER_BYTES;
}

void kwg_make_commands(kwg_plan *plan, kwg_arena *scratch)
{
    const kwg_scheduling *scheduling = &plan->scheduling;
    kwg_arena *arena = scheduling->arena;
    for (int n = -KWG_BUFFER_SCRATCH; n < scheduling->scratch.count; n++)
        KWG_PUSH(arena, plan->buffers)->bytes = n < 0 ? 0 : scheduling->scratch.at[n];
    for (int n = 0; n < scheduling->temporaries.count; n++) {
        const int object = scheduling->temporaries.at[n].life.object;
        if (scheduling->temporaries.at[n].kept)
            plan->buffers.at[KWG_BUFFER_SCRATCH + scheduling->scratch_of[object] - 1].kept =
                object + 1;
    }
    for (int n = 0; scheduling->shadows && n < scheduling->unit->memories.count; n++) {
        scheduling->shadows[n].buffer = plan->buffers.count;
        KWG_PUSH(arena, plan->buffers)->bytes = scheduling->shadows[n].bytes;
    }
    place_partials(plan);
    plan->commands = KWG_NEW(arena, kwg_commands, scheduling->schedules.count);
    for (int index = 0; index < scheduling->schedules.count; index++) {
        const kwg_schedule *schedule = &scheduling->schedules.at[index];
        const kwg_tree *root = schedule->root;
        const maker m = {plan,
                         scheduling,
                         schedule,
                         &plan->commands[index],
                         scratch,
                         plan->buffers.count,
                         root->children.count &&
                             root->children.at[root->children.count - 1]->kind == KWG_REPEAT};
        KWG_PUSH(arena, plan->buffers);
        save_scalars(&m);
        add_commands(&m, root);
    }
}

void kwg_update_commands(kwg_plan *plan)
{
    place_partials(plan);
    for (int n = 0; n < plan->commands->count; n++) {
        kwg_command *command = &plan->commands->at[n];
        kwg_write_table(plan, plan->scheduling.schedules.at, command, 0);
        pass_parameters(&plan->scheduling, command);
    }
}

void kwg_print_commands(kwg_text *out, const kwg_plan *plan, int schedule)
{
    static const char *const kinds[] = {"launch", "clear", "save", "swap", "host", "repeat"};
    static const char *const sources[] = {"address", "origin",    "stride",  "value",
                                          "slot?",   "slot",      "version", "depth",
                                          "reach",   "countdown", "plan"};
    for (int index = 0; index < plan->commands[schedule].count; index++) {
        const kwg_command *command = &plan->commands[schedule].at[index];
        kwg_print(out, "%s", kinds[command->kind]);
        if (command->kind == KWG_DO_SAVE)
            kwg_print(out, " %s as %d", kwg_storage_name(&plan->scheduling, command->object),
                      command->index);
        else if (command->kind != KWG_DO_REPEAT)
            kwg_print(out, ": %s", kwg_tree_title(&plan->scheduling, command->tree, out->arena));
        if (command->kind == KWG_DO_LAUNCH)
            kwg_print(out, "\n    %s on %" PRId64 " work-items, with",
                      plan->functions.at[command->function].name,
                      command->global[0] * command->global[1] * command->global[2]);
        for (int n = 0, input = 0; n < command->parameters.count; n++) {
            const kwg_input *next =
                input < command->inputs.count ? &command->inputs.at[input] : NULL;
            if (next && next->at == n)
                kwg_print(out, " %s(%d)", sources[next->source], next->object + next->index);
            else
                kwg_print(out, " %" PRId64, command->parameters.at[n]);
            input += next && next->at == n;
        }
        kwg_print(out, "\n");
    }
}
