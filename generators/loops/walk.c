/* Kernel functions that walk a table of tasks. On a CPU their code depends only on which routines
 * they can call, so a launch with other arrays, sizes or numbers of tasks builds nothing. */
#include "loops/commands.h"

kwg_index kwg_entry(const kwg_builder *b, kwg_index at, int offset)
{
    return kwg_element_of(b, 0, PLUS(at, offset));
}

kwg_index kwg_header(kwg_builder *b, const char *name, int at)
{
    return kwg_let(b, name, kwg_entry(b, kwg_number(b, 0), at));
}

/* On a GPU the buffers are known when the code is made, which keeps their `restrict`. */
static kwg_index buffer_at(const kwg_builder *b, const kwg_command *command, kwg_index at)
{
    if (b->unit->target->schedule == KWG_GRID && at->kind == KWG_TERM_NUMBER) {
        bool is_address = false;
        for (int n = 0; n < command->inputs.count; n++)
            is_address |= command->inputs.at[n].at == at->number;
        if (!is_address)
            return kwg_leaf_term(b, KWG_TERM_BUFFER, 0,
                                 kwg_number(b, command->parameters.at[at->number]));
    }
    return kwg_leaf_term(b, KWG_TERM_BUFFER, 0, kwg_entry(b, at, 0));
}

static int global_array(kwg_builder *b, const kwg_command *command, const char *name, int at)
{
    return kwg_allocate(b, (kwg_array){name, KWG_GLOBAL, .type = KW_I64},
                        buffer_at(b, command, kwg_number(b, at)));
}

void kwg_unless_stopped(kwg_builder *b, kwg_index countdown)
{
    kwg_if(b, b->plan->stops
                  ? BELOW(kwg_element_of(b, b->routine->slots, kwg_number(b, KWG_STOP_SLOT)),
                          countdown)
                  : NULL);
}

static void call(kwg_builder *b, const kwg_command *command, const kwg_routine *callee,
                 kwg_index at, const kwg_index *arguments, kwg_index result)
{
    kwg_index *buffers = KWG_NEW(b->arena, kwg_index, callee->buffers.count + 1);
    for (int n = 0; n < callee->buffers.count; n++)
        buffers[n] = buffer_at(b, command, PLUS(at, n));
    kwg_nest_add(
        b,
        (kwg_nest){KWG_NEST_CALL, callee->result ? (int)result->number : 0,
                   PLUS(at, callee->buffers.count), .callee = callee, .buffers = buffers,
                   .arguments = kwg_copy(b->arena, arguments, KWG_ARGUMENTS * sizeof(kwg_index))});
}

static bool calls(const kwg_tree *tree, const kwg_routine *routine)
{
    bool found = tree->routine && tree->routine->twin == routine;
    for (int n = 0; n < tree->children.count && !found; n++)
        found = calls(tree->children.at[n], routine);
    return found;
}

void kwg_dispatch(kwg_builder *b, const kwg_command *command, const kwg_tree *among, kwg_index task,
                  int size, const kwg_index *arguments, kwg_index result)
{
    const kwg_index which = kwg_let(b, "which", kwg_entry(b, task, KWG_TASK_CASE));
    for (int n = 0; n < command->cases.count; n++) {
        if (!calls(among, command->cases.at[n]))
            continue;
        kwg_if(b, EQUALS(which, n));
        call(b, command, command->cases.at[n], PLUS(task, size), arguments, result);
        kwg_nest_end(b);
    }
}

/* Opens a loop over the tasks between two places of the table, and a test that each is to run. */
static kwg_index open_tasks(kwg_builder *b, kwg_index first, kwg_index end, kwg_index *countdown)
{
    const kwg_index task = kwg_for(b, "task", first, end, 1);
    kwg_innermost(b)->c = kwg_entry(b, task, KWG_TASK_END);
    kwg_innermost(b)->copies = KWG_ROLLED;
    *countdown = MINUS(*countdown, kwg_entry(b, task, KWG_TASK_STEP));
    kwg_unless_stopped(b, *countdown);
    return task;
}

/* Opens a loop over one share of a task's blocks. */
static void open_blocks(kwg_builder *b, kwg_index task, kwg_index turn, kwg_index share,
                        kwg_index shares, kwg_index arguments[KWG_ARGUMENTS])
{
    const kwg_index blocks = kwg_let(b, "blocks", kwg_entry(b, task, KWG_TASK_BLOCKS));
    const kwg_index part = kwg_let(b, "part", kwg_choose(BELOW(blocks, shares), turn, share));
    const kwg_index end = kwg_let(b, "end", OVER(TIMES(blocks, PLUS(part, 1)), shares));
    kwg_index rest = kwg_for(b, "block", OVER(TIMES(blocks, part), shares), end, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    for (int axis = 0; axis < 3; axis++) {
        const kwg_index along = kwg_entry(b, task, KWG_TASK_ALONG + axis);
        const kwg_index size = kwg_entry(b, task, KWG_TASK_BLOCK + axis);
        arguments[KWG_FROM + axis] = kwg_let(b, kwg_axis_name(b, "from", axis),
                                             TIMES(axis < 2 ? MODULO(rest, along) : rest, size));
        arguments[KWG_TO + axis] = PLUS(arguments[KWG_FROM + axis], size);
        rest = OVER(rest, along);
    }
    arguments[KWG_RING_OFFSET] = kwg_number(b, 0);
}

/* Each block of the first task goes through all of them. */
static void run_chain(kwg_builder *b, const kwg_command *command, const kwg_tree *among,
                      kwg_index step, kwg_index share, kwg_index shares, kwg_index countdown)
{
    kwg_index arguments[KWG_ARGUMENTS];
    open_blocks(b, PLUS(step, KWG_STEP_SIZE), share, share, shares, arguments);
    for (int axis = 0; axis < 3; axis++)
        if (among->children.at[0]->stage->lead->domain.sweep[axis])
            arguments[KWG_TO + axis] = kwg_number(b, KWG_FAR);
    const kwg_index task = open_tasks(b, PLUS(step, KWG_STEP_SIZE),
                                      kwg_entry(b, step, KWG_STEP_BATCH_END), &countdown);
    arguments[KWG_COUNTDOWN] = countdown;
    kwg_dispatch(b, command, among, task, KWG_SHARED_TASK_SIZE, arguments, NULL);
    for (int open = 3; open; open--)
        kwg_nest_end(b);
}

static void run_batch(kwg_builder *b, const kwg_command *command, const kwg_tree *among,
                      kwg_index step, kwg_index share, kwg_index shares, kwg_index countdown)
{
    /* Tasks with too few blocks take turns, or they would all fall to one work-item. The others
     * keep to the same part of the grid, which is in that core's cache. */
    const kwg_index turn = kwg_declare_counter(b, "turn", share);
    kwg_index arguments[KWG_ARGUMENTS];
    const kwg_index task = open_tasks(b, PLUS(step, KWG_STEP_SIZE),
                                      kwg_entry(b, step, KWG_STEP_BATCH_END), &countdown);
    open_blocks(b, task, turn, share, shares, arguments);
    arguments[KWG_COUNTDOWN] = countdown;
    kwg_dispatch(b, command, among, task, KWG_SHARED_TASK_SIZE, arguments, NULL);
    kwg_nest_end(b);
    kwg_set(b, turn, kwg_choose(EQUALS(PLUS(turn, 1), shares), kwg_number(b, 0), PLUS(turn, 1)));
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static void whole(const kwg_builder *b, kwg_index countdown, kwg_index arguments[KWG_ARGUMENTS])
{
    for (int n = 0; n < KWG_ARGUMENTS; n++)
        arguments[n] = kwg_number(b, n >= KWG_TO && n < KWG_RING_OFFSET ? KWG_FAR : 0);
    arguments[KWG_COUNTDOWN] = countdown;
}

static void run_serial(kwg_builder *b, const kwg_command *command, const kwg_tree *among,
                       kwg_index step, kwg_index countdown)
{
    kwg_index arguments[KWG_ARGUMENTS];
    const kwg_index task = open_tasks(b, kwg_entry(b, step, KWG_STEP_BATCH_END),
                                      kwg_entry(b, step, KWG_STEP_END), &countdown);
    whole(b, countdown, arguments);
    kwg_dispatch(b, command, among, task, KWG_TASK_SIZE, arguments, NULL);
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static kwg_index meeting_term(const kwg_builder *b, kwg_term term)
{
    term.arena = b->arena;
    return kwg_copy(b->arena, &term, sizeof term);
}

static void if_last_to_arrive(kwg_builder *b, int array, int counter, kwg_index count)
{
    kwg_if(b, meeting_term(b, (kwg_term){KWG_TERM_ARRIVE, array,
                                         .operand = {kwg_number(b, counter), count}}));
}

/* A work-item takes its own share of a step, and then any that no other has taken. It waits only
 * for shares that are under way, so nothing hangs if the others have no core. */
static void run_shared_step(kwg_builder *b, const kwg_command *command, int meeting, kwg_index step,
                            kwg_index number, kwg_index wanted, kwg_index countdown)
{
    const kwg_index item = kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL);
    const kwg_index shares = kwg_let(b, "shares", kwg_entry(b, step, KWG_STEP_SHARES));
    const kwg_index taken = kwg_for(b, "taken", kwg_number(b, 0), PLUS(shares, 1), 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    const kwg_index share = kwg_let(
        b, "share",
        meeting_term(b, (kwg_term){KWG_TERM_CLAIM, meeting, .operand = {number, wanted, shares}}));
    kwg_if(b, BELOW(share, 0));
    kwg_set(b, number, kwg_choose(EQUALS(share, KWG_GIVE_UP), kwg_number(b, 0), number));
    kwg_set(b, wanted, kwg_choose(BELOW(taken, 2), item, wanted));
    kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BREAK});
    kwg_nest_end(b);
    kwg_if(b, taken);
    kwg_set(b, wanted, MINUS(kwg_number(b, -1), item));
    kwg_nest_end(b);
    run_batch(b, command, command->tree, step, share, shares, countdown);
    if_last_to_arrive(b, meeting, KWG_ARRIVED, shares);
    run_serial(b, command, command->tree, step, countdown);
    kwg_nest_add(b, (kwg_nest){KWG_NEST_PUBLISH, .a = number, .to = {meeting, kwg_number(b, 0)}});
    kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BREAK});
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static void leave_if(kwg_builder *b, kwg_index condition)
{
    kwg_if(b, condition);
    kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BREAK});
    kwg_nest_end(b);
}

/* `number` counts the steps from 1, and is 0 once the work-item has given up. */
static void walk_shared(kwg_builder *b, const kwg_command *command, kwg_index start)
{
    const int meeting = global_array(b, command, "meeting", KWG_HEADER_MEETING);
    const kwg_index items = kwg_leaf_term(b, KWG_TERM_GROUP_COUNT, 0, NULL),
                    zero = kwg_number(b, 0);
    const kwg_index depth = kwg_header(b, "depth", KWG_HEADER_DEPTH);
    const kwg_index steps = kwg_header(b, "steps", KWG_HEADER_COUNT);
    const kwg_index number = kwg_declare_counter(b, "number", zero);
    const kwg_index wanted =
        kwg_declare_counter(b, "wanted", kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL));
    const kwg_index step = kwg_declare_counter(b, "step", zero),
                    left = kwg_declare_counter(b, "left", zero);
    const kwg_index replay = kwg_for(b, "replay", zero, depth, 1);
    const kwg_index countdown = kwg_let(
        b, "countdown", MINUS(start, TIMES(replay, kwg_entry(b, zero, KWG_HEADER_UNIT_STEPS))));
    if (b->plan->stops)
        leave_if(b, UP_TO(countdown,
                          kwg_element_of(b, b->routine->slots, kwg_number(b, KWG_STOP_SLOT))));
    kwg_set(b, step, kwg_choose(left, step, kwg_number(b, KWG_HEADER_SIZE)));
    kwg_set(b, left, MINUS(kwg_choose(left, left, kwg_entry(b, zero, KWG_HEADER_PERIOD)), 1));
    kwg_for(b, "done", zero, steps, 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    kwg_set(b, number, PLUS(number, 1));
    run_shared_step(b, command, meeting, step, number, wanted, countdown);
    leave_if(b, EQUALS(number, 0));
    kwg_set(b, step, kwg_entry(b, step, KWG_STEP_END));
    kwg_nest_end(b);
    leave_if(b, EQUALS(number, 0));
    kwg_nest_end(b);

    /* The last to leave clears the array for the next launch. */
    if_last_to_arrive(b, meeting, KWG_LEFT, items);
    const kwg_index end = PLUS(TIMES(items, KWG_MEETING_LINE), KWG_FIRST_CLAIM);
    kwg_put(b, meeting, kwg_for(b, "line", zero, end, KWG_MEETING_LINE), zero);
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static void walk_once(kwg_builder *b, const kwg_command *command, kwg_index countdown)
{
    const kwg_tree *launch = command->tree, *first = launch->children.at[0];
    const kwg_tree *last = launch->children.at[launch->children.count - 1];
    const kwg_index items = kwg_leaf_term(b, KWG_TERM_GROUP_COUNT, 0, NULL);
    const kwg_index step = kwg_number(
        b, first->tiles ? KWG_HEADER_AXES + first->tiles->rank * KWG_AXIS_SIZE : KWG_HEADER_SIZE);
    if (first->kind == KWG_TILE)
        kwg_walk_tiles(b, command, countdown);
    else if (first->kind == KWG_BATCH)
        (first->children.at[0]->stage->chained ? run_chain : run_batch)(
            b, command, first, step, kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL), items,
            countdown);
    bool streams = false;
    for (int n = 0; n < command->cases.count; n++)
        streams |= command->cases.at[n]->leaf->vectors.streaming != KWG_CACHED;
    if (streams)
        kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_FENCE});
    if (last->kind != KWG_SERIAL)
        return;
    if (last != first)
        if_last_to_arrive(b, b->routine->slots, KWG_TICKET_SLOT, items);
    run_serial(b, command, last, step, countdown);
    if (last != first)
        kwg_nest_end(b);
}

/* A reduction has barriers, which PoCL compiles wrongly under a condition. So it always runs; and
 * unless `going` holds, its points end at 0. */
static void run_in_group(kwg_builder *b, const kwg_command *command, kwg_task task,
                         kwg_index countdown, kwg_index going)
{
    const kwg_tree *leaf = task.routine->leaf;
    kwg_index arguments[KWG_ARGUMENTS];
    whole(b, MINUS(countdown, kwg_entry(b, kwg_number(b, task.at), -1)), arguments);
    if (going && leaf->stage &&
        (leaf->stage->phase == KWG_ONCE ? kwg_group_items(b->plan, leaf) > 1
                                        : leaf->stage->reductions)) {
        arguments[KWG_TO] = kwg_choose(going, arguments[KWG_TO], kwg_number(b, 0));
        going = NULL;
    }
    /* One work-item has an until. */
    if (leaf->kind == KWG_UNTIL) {
        const kwg_index first = EQUALS(kwg_leaf_term(b, KWG_TERM_LOCAL_ID, 0, NULL), 0);
        going = going ? BOTH(going, first) : first;
    }
    kwg_if(b, going);
    call(b, command, task.routine->twin, kwg_number(b, task.at), arguments, NULL);
    kwg_nest_end(b);
}

/* Work-groups take each task's code in turn, and find out there whether it is theirs. */
static void walk_in_groups(kwg_builder *b, const kwg_command *command, kwg_index countdown,
                           kwg_index going)
{
    for (int n = 0; n < command->tasks.count; n++)
        run_in_group(b, command, command->tasks.at[n], countdown, going);
}

static void meet_in_group(kwg_builder *b, const kwg_command *command)
{
    if (command->local[0] > 1)
        kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BARRIER});
}

/* All of the group must have looked before its first work-item can stop the run. */
static void end_if_stopped(kwg_builder *b, const kwg_command *command, kwg_index end)
{
    const kwg_index stop = kwg_element_of(b, b->routine->slots, kwg_number(b, KWG_STOP_SLOT));
    kwg_set(b, end, kwg_choose(stop, kwg_number(b, 0), end));
    meet_in_group(b, command);
}

/* The code has each replay of the table's period, so that its buffers are known. */
static void walk_in_one_group(kwg_builder *b, const kwg_command *command, kwg_index start)
{
    const kwg_tree *steps = kwg_tree_find(command->tree, KWG_REPEAT);
    const kwg_index zero = kwg_number(b, 0);
    const int period = (int)command->parameters.at[KWG_HEADER_PERIOD];
    const int size = (command->parameters.count - KWG_HEADER_SIZE) / period;
    const kwg_index end = kwg_declare_counter(b, "end", kwg_entry(b, zero, KWG_HEADER_DEPTH));
    const kwg_index unit_steps = kwg_header(b, "unit_steps", KWG_HEADER_UNIT_STEPS);
    b->routine->meets = true;
    /* PoCL's optimiser would give each way to stop its own copies of the barriers, and then take
     * minutes to compile them wrongly. */
    b->routine->variables.at[end->number].opaque =
        b->plan->stops && b->unit->target->property[KW_PROPERTY_TYPE] == KW_CPU;
    if (b->plan->stops)
        end_if_stopped(b, command, end);
    const kwg_index first = kwg_for(b, "replay", zero, end, period);
    for (int turn = 0; turn < period; turn++) {
        const kwg_index replay = PLUS(first, turn);
        const kwg_task *next = command->tasks.at;
        for (int index = 0; index < steps->children.count; index++) {
            const kwg_tree *step = steps->children.at[index];
            for (int n = 0; n < step->children.count; n++, next++) {
                const kwg_task task = {next->routine, next->at + turn * size};
                run_in_group(b, command, task, MINUS(start, TIMES(replay, unit_steps)),
                             BELOW(replay, end));
                if (step->kind == KWG_SERIAL || n == step->children.count - 1)
                    meet_in_group(b, command);
                if (step->children.at[n]->kind == KWG_UNTIL)
                    end_if_stopped(b, command, end);
            }
        }
    }
    kwg_nest_end(b);
}

void kwg_walk_launch(kwg_builder *b, const kwg_command *command)
{
    const kwg_tree *launch = command->tree;
    kwg_index countdown = kwg_number(b, 0);
    if (b->plan->stops || (launch->children.count > 1 && !launch->partners))
        b->routine->slots = global_array(b, command, "slots", KWG_HEADER_SLOTS);
    if (b->plan->stops)
        countdown = kwg_header(b, "start", KWG_HEADER_COUNTDOWN);
    const kwg_stage *first = command->tasks.at->routine->leaf->stage;
    if (launch->partners && b->unit->target->schedule == KWG_GRID) {
        walk_in_one_group(b, command, countdown);
    } else if (launch->partners) {
        walk_shared(b, command, countdown);
    } else if (first && first->wave) {
        walk_in_groups(b, command, countdown, NULL);
    } else if (!command->tasks.at->routine->inlined) {
        walk_once(b, command, countdown);
    } else {
        /* All of a group must have looked before its first work-item can stop the run. */
        const kwg_index going =
            b->plan->stops
                ? kwg_let(
                      b, "going",
                      EQUALS(kwg_element_of(b, b->routine->slots, kwg_number(b, KWG_STOP_SLOT)), 0))
                : NULL;
        if (going && launch->children.at[0]->kind == KWG_SERIAL)
            kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_BARRIER});
        walk_in_groups(b, command, countdown, going);
    }
}
