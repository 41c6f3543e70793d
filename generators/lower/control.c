/* Control flow. A uniform condition is a plain branch; any other narrows the predicate, and its
 * region is only skipped when no lane needs it. Break, continue and return clear a lane in a
 * variable, which the predicate takes in from there on. */
#include "lower/lowerer.h"

static kwg_frame *top(const kwg_lowerer *l)
{
    return &l->frames.at[l->frames.count - 1];
}

static kwg_result truth_value(kwg_lowerer *l, bool truth)
{
    return (kwg_result){kwg_make_constant(l, KWG_BOOL, truth), 0};
}

static int declare_mask(kwg_lowerer *l, kwg_role role, const char *name)
{
    const int position = role == KWG_ROLE_RUNNING ? 0 : (int)(l->statement - l->kernel->statements);
    const int variable = kwg_variable_for(l, role, l->kernel_index, position, KWG_BOOL, name);
    kwg_declare(l, variable, truth_value(l, true));
    return variable;
}

static void narrow(kwg_lowerer *l, int mask)
{
    l->predicate = kwg_make_and(l, l->predicate, kwg_read(l, mask).value);
}

void kwg_control_start(kwg_lowerer *l)
{
    l->predicate = 0;
    l->frames.count = 0;
    *KWG_PUSH(l->arena, l->frames) = (kwg_frame){.first_write = l->write_log.count};
    l->running = declare_mask(l, KWG_ROLE_RUNNING, "running");
}

bool kwg_is_conditional(const kwg_lowerer *l)
{
    return l->frames.count > 1 || top(l)->returned;
}

static void open_region(kwg_lowerer *l, kwg_op op, kwg_value condition)
{
    if (condition < 0)
        return;
    l->body->region =
        kwg_body_append(l->body, (kwg_instruction){.op = (uint8_t)op, .operand = {condition}});
    top(l)->regions++;
}

static void close_regions(kwg_lowerer *l)
{
    for (; top(l)->regions; top(l)->regions--)
        kwg_body_close_region(l->body);
    kwg_forget_writes(l, top(l)->first_write);
    l->predicate = top(l)->outer_predicate;
}

static void push_frame(kwg_lowerer *l, bool is_loop)
{
    const kwg_frame frame = {.is_loop = is_loop,
                             .outer_predicate = l->predicate,
                             .first_write = l->write_log.count,
                             .looping = top(l)->looping,
                             .trip = top(l)->trip};
    *KWG_PUSH(l->arena, l->frames) = frame;
}

static kwg_value lower_condition(kwg_lowerer *l)
{
    const kwg_result condition = kwg_lower_expression(l, l->statement->value);
    kwg_report(l, condition.fault);
    return kwg_make_truth(l, condition.value);
}

static void enter_branch(kwg_lowerer *l, kwg_value condition)
{
    if (!kwg_is_uniform(l, condition))
        condition = l->predicate = kwg_make_and(l, l->predicate, condition);
    open_region(l, KWG_IF, condition);
}

static void lower_if(kwg_lowerer *l)
{
    const kwg_value condition = lower_condition(l);
    push_frame(l, false);
    top(l)->condition = condition;
    enter_branch(l, condition);
}

static void lower_else(kwg_lowerer *l)
{
    close_regions(l);
    enter_branch(l, kwg_make_not(l, top(l)->condition));
}

/* Leaves the loop when `condition` holds in no active lane. */
static void exit_unless(kwg_lowerer *l, kwg_value condition)
{
    kwg_frame *loop = top(l);
    const bool together = l->predicate == loop->outer_predicate && kwg_is_uniform(l, condition);
    if (!together) {
        condition = kwg_make_and(l, l->predicate, condition);
        l->predicate = kwg_is_uniform(l, condition) ? loop->outer_predicate : condition;
    }
    if (condition <= 0 ||
        (l->body->code.at[condition].op == KWG_CONSTANT && l->body->code.at[condition].bits))
        return;
    const kwg_instruction exit = {
        .op = KWG_EXIT, .operand = {condition}, .link = l->body->code.at[l->body->region].link};
    const kwg_value made = kwg_body_append(l->body, exit);
    l->body->code.at[l->body->region].link = made;
}

static void lower_loop(kwg_lowerer *l)
{
    push_frame(l, true);
    /* With no lane active, the loop's uniform values could be ones that never end it. */
    if (l->predicate)
        open_region(l, KWG_IF, l->predicate);
    top(l)->looping = declare_mask(l, KWG_ROLE_LOOPING, "looping");
    open_region(l, KWG_LOOP, 0);
    l->loop_depth++;
    kwg_forget_loop_variables(l);
    kwg_forget_memory(l);
    if (l->statement[1].verb == KWG_DO_TEST)
        narrow(l, top(l)->looping);
    else
        exit_unless(l, kwg_read(l, top(l)->looping).value);
    top(l)->trip = declare_mask(l, KWG_ROLE_TRIP, "in_trip");
}

static void lower_test(kwg_lowerer *l)
{
    const kwg_value condition = lower_condition(l);
    /* Lanes that have continued are inactive, but have not left. */
    const bool can_exit = top(l)->is_loop && !top(l)->continued;
    if (!can_exit || !kwg_is_uniform(l, condition)) {
        kwg_write(l, top(l)->looping, (kwg_result){condition, 0});
        top(l)->broke = true;
    }
    if (can_exit)
        exit_unless(l, condition);
    else
        l->predicate = kwg_make_and(l, l->predicate, condition);
}

static void lower_step(kwg_lowerer *l)
{
    if (!top(l)->continued)
        return;
    top(l)->continued = false;
    kwg_forget_writes(l, top(l)->first_write);
    kwg_forget_loop_variables(l);
    kwg_forget_memory(l);
    l->predicate = top(l)->outer_predicate;
    if (l->states.at[top(l)->looping].changes_in_loop)
        narrow(l, top(l)->looping);
}

static void lower_end(kwg_lowerer *l)
{
    close_regions(l);
    const kwg_frame inner = *top(l);
    l->frames.count--;
    l->loop_depth -= inner.is_loop;
    if (inner.returned) {
        top(l)->returned = true;
        narrow(l, l->running);
    }
    if (inner.broke && !inner.is_loop) {
        top(l)->broke = true;
        narrow(l, inner.looping);
    }
    if (inner.continued && !inner.is_loop) {
        top(l)->continued = true;
        narrow(l, inner.trip);
    }
}

static void lower_return(kwg_lowerer *l)
{
    for (int n = 0; n < l->frames.count; n++)
        if (l->frames.at[n].is_loop)
            kwg_write(l, l->frames.at[n].looping, truth_value(l, false));
    /* Scalars are assigned after the points, whichever of those returned. */
    if (l->predicate != KWG_PER_POINT)
        kwg_write(l, l->running, truth_value(l, false));
    top(l)->returned = true;
}

static void lower_escape(kwg_lowerer *l, kwg_verb verb)
{
    if (verb == KWG_DO_RETURN)
        lower_return(l);
    else
        kwg_write(l, verb == KWG_DO_BREAK ? top(l)->looping : top(l)->trip, truth_value(l, false));
    top(l)->broke |= verb == KWG_DO_BREAK;
    top(l)->continued |= verb == KWG_DO_CONTINUE;
    l->predicate = kwg_make_and(l, l->predicate, truth_value(l, false).value);
}

void kwg_lower_control(kwg_lowerer *l)
{
    switch (l->statement->verb) {
    case KWG_DO_IF:
        lower_if(l);
        break;
    case KWG_DO_ELSE:
        lower_else(l);
        break;
    case KWG_DO_LOOP:
        lower_loop(l);
        break;
    case KWG_DO_TEST:
        lower_test(l);
        break;
    case KWG_DO_STEP:
        lower_step(l);
        break;
    case KWG_DO_END:
        lower_end(l);
        break;
    default:
        lower_escape(l, l->statement->verb);
        break;
    }
}
