/* A kernel that ends in an assignment such as m[j] = sum(u) becomes several. Its points are counted
 * from 0 along each axis; the axes that the target does not name are folded, the slowest first; and
 * a last kernel makes the assignment from the accumulators that are left. */
#include "analysis/folds.h"

#include <inttypes.h>

typedef struct expansion {
    kwg_folder f;
    const kwg_statement *assignment, *reductions;
    int reduction_count;
    int *fold_of; /* by reduction; -1 for one that counts the points */
    kwg_terms terms;
    unsigned kept; /* a bit for each axis */
    int sizes;     /* an object with the extents of the points, which keeps them out of the code */
    const kwg_folds *totals;
} expansion;

#define REFUSE(e, status, ...)                                                                     \
    kwg_refuse_kernel((e)->f.scratch->escape, status, &(e)->f.original, (e)->assignment,           \
                      __VA_ARGS__)

static kwg_node node_at(const expansion *e, kwg_id id)
{
    return e->f.unit->graph.nodes.at[id];
}

static bool is_running(const kwg_statement *statement)
{
    return statement->yield >= KWG_YIELD_RUNNING;
}

static bool assigns(const expansion *e, const kwg_statement *statement, kwg_kind kind)
{
    for (kwg_id list = statement->target; list; list = node_at(e, list).operand[1])
        if (e->f.unit->objects.at[node_at(e, node_at(e, list).operand[0]).bits].kind == kind)
            return true;
    return false;
}

static void check_statements(const expansion *e)
{
    const kwg_kernel *kernel = &e->f.original;
    const bool running = is_running(e->assignment);
    bool alone = e->assignment == &kernel->statements[kernel->statement_count - 1];
    for (const kwg_statement *other = kernel->statements; other < e->reductions; other++)
        alone &= other->verb != KWG_DO_REDUCE && other->verb != KWG_DO_PRINT &&
                 !assigns(e, other, KWG_ARRAY) && !assigns(e, other, KWG_SCALAR);
    if (!alone)
        REFUSE(e, KW_ERROR_EXPRESSION,
               "a reduction into an array, argmax, argmin or cumsum must be the last statement of "
               "its kernel, outside any condition, and the others may only set locals; use two "
               "kernels, or a step formula");
    if (kernel->domain.kind > KWG_SHAPED)
        REFUSE(e, KW_ERROR_EXPRESSION,
               "a reduction into an array, argmax, argmin or cumsum runs over a box, and takes no "
               "index list or work-groups");
    for (int n = 0; running && n < e->reduction_count; n++)
        if (e->reductions[n].yield != e->assignment->yield)
            REFUSE(e, KW_ERROR_EXPRESSION,
                   "cumsum cannot share a statement with a reduction, or with a cumsum along "
                   "another axis; compute that first");
    if (running && !assigns(e, e->assignment, KWG_ARRAY))
        REFUSE(e, KW_ERROR_EXPRESSION,
               "cumsum has a value at each point, so assign it to an array, and not to a scalar, "
               "a local or a field");
}

static void check_extents(const expansion *e, kwg_node target)
{
    const kwg_kernel *kernel = &e->f.original;
    const kwg_object *array = &e->f.unit->objects.at[target.bits];
    for (int n = 0; target.op == KWG_LOAD && n < array->shape.rank; n++) {
        const kwg_node index = node_at(e, target.operand[n]);
        if (index.op == KWG_COORDINATE && kernel->domain.kind == KWG_DEDUCED &&
            !kernel->domain.ranged[index.aux] &&
            array->shape.extent[n] != kernel->deduced[index.aux])
            REFUSE(e, KW_ERROR_SHAPE,
                   "the shapes do not match: %s is %s, but the reduction has %" PRId64
                   " results along %c",
                   kwg_describe_name(array->name, "array").text,
                   kwg_describe_shape(&array->shape).text, kernel->deduced[index.aux],
                   "ijk"[index.aux]);
    }
}

static void check_axes(const expansion *e)
{
    const unsigned all = (1U << e->f.original.rank) - 1;
    const unsigned loose = node_at(e, e->assignment->value).traits & KWG_HAS_COORDINATE & ~e->kept;
    if (e->kept & ~all)
        REFUSE(e, KW_ERROR_SHAPE, "its target names %c, but what it reduces has no such axis",
               "ijk"[__builtin_ctz(e->kept & ~all)]);
    if (e->kept == all)
        REFUSE(e, KW_ERROR_HAZARD,
               "its target names every axis, which leaves none to reduce; name only those that "
               "stay, as in m[j] = sum(u). To use a total at each point takes two kernels, or a "
               "statement of a step formula outside any block");
    if (loose)
        REFUSE(e, KW_ERROR_SHAPE,
               "outside the reduction its value varies along %c, which the target does not name",
               "ijk"[__builtin_ctz(loose)]);
    for (kwg_id list = e->assignment->target; list; list = node_at(e, list).operand[1])
        check_extents(e, node_at(e, node_at(e, list).operand[0]));
}

static kwg_id integer(const expansion *e, kwg_op op, kwg_id a, kwg_id b)
{
    return kwg_fold_node(&e->f, op, KW_I64, a, b);
}

static kwg_id size_along(const expansion *e, int axis)
{
    return kwg_graph_add(&e->f.unit->graph, (kwg_node){.op = KWG_EXTENT,
                                                       .type = KW_I64,
                                                       .aux = (uint8_t)axis,
                                                       .bits = (uint64_t)e->sizes});
}

/* The coordinate of the point of that number along an axis. */
static kwg_id coordinate_of(const expansion *e, int axis, kwg_id number)
{
    const kwg_box *box = &e->f.original.box;
    if (axis >= e->f.original.rank)
        return kwg_fold_number(&e->f, 0);
    if (box->step[axis] != 1)
        number = integer(e, KWG_MUL, number, kwg_fold_number(&e->f, box->step[axis]));
    return box->begin[axis] ? integer(e, KWG_ADD, number, kwg_fold_number(&e->f, box->begin[axis]))
                            : number;
}

static kwg_id place_in_memory_order(const expansion *e)
{
    int axis = e->f.original.rank - 1;
    kwg_id place = kwg_fold_coordinate(&e->f, axis);
    while (axis--)
        place = integer(e, KWG_ADD, kwg_fold_coordinate(&e->f, axis),
                        integer(e, KWG_MUL, place, size_along(e, axis)));
    return place;
}

static kwg_id coordinate_of_place(const expansion *e, int axis, kwg_id place)
{
    kwg_id number = place;
    for (int inner = 0; inner < axis; inner++)
        number = integer(e, KWG_DIV, number, size_along(e, inner));
    const kwg_id nowhere =
        kwg_fold_node(&e->f, KWG_EQ, KW_I32, place, kwg_fold_number(&e->f, KWG_NOWHERE));
    return kwg_fold_choice(
        &e->f, nowhere, kwg_fold_number(&e->f, -1),
        coordinate_of(e, axis, integer(e, KWG_REM, number, size_along(e, axis))));
}

/* The divisor of a mean needs no accumulator, unless a point can return early. */
static bool counts_points(const expansion *e, const kwg_statement *reduction)
{
    for (int n = 0; n < e->terms.locals.count; n++)
        if (e->terms.locals.at[n].verb == KWG_DO_RETURN)
            return false;
    return reduction != e->reductions && !reduction->yield && reduction->op == KWG_ADD &&
           reduction->value == kwg_fold_number(&e->f, 1);
}

/* The coordinates of one extreme share their fold. */
static int fold_for(expansion *e, const kwg_statement *reduction)
{
    const kw_type type = node_at(e, reduction->value).type;
    kwg_fold fold = {{(kwg_op)reduction->op, type}, reduction->value, 0};
    if (reduction->yield && !is_running(reduction))
        fold.place = place_in_memory_order(e);
    if (reduction->op == KWG_ADD && type == KW_F32)
        fold = (kwg_fold){
            {KWG_PAIR_ADD, KW_U64}, kwg_fold_node(&e->f, KWG_PAIR_MAKE, KW_U64, fold.value, 0), 0};
    kwg_folds *folds = &e->terms.folds;
    for (int n = 0; n < folds->count; n++)
        if (folds->at[n].accumulator.op == fold.accumulator.op &&
            folds->at[n].value == fold.value && folds->at[n].place == fold.place)
            return n;
    *KWG_PUSH(e->f.scratch, *folds) = fold;
    return folds->count - 1;
}

static void find_terms(expansion *e, const kwg_id subscript[3])
{
    const kwg_kernel *kernel = &e->f.original;
    const int64_t *count = kernel->box.count;
    e->terms.grid = (kwg_grid){.rank = kernel->rank, .count = {count[0], count[1], count[2]}};
    e->sizes = kwg_add_fold_array(&e->f, e->terms.grid, KW_U8, false);
    for (const kwg_statement *local = kernel->statements; local < e->reductions; local++)
        *KWG_PUSH(e->f.scratch, e->terms.locals) = kwg_moved_statement(&e->f, *local, subscript);
    e->fold_of = KWG_NEW(e->f.scratch, int, e->reduction_count);
    for (int n = 0; n < e->reduction_count; n++) {
        const kwg_statement reduction = kwg_moved_statement(&e->f, e->reductions[n], subscript);
        e->fold_of[n] = counts_points(e, &e->reductions[n]) ? -1 : fold_for(e, &reduction);
    }
}

static int64_t replace_total(kwg_walk *walk, kwg_id id)
{
    const expansion *e = walk->data;
    const kwg_node node = kwg_walk_rebuilt(walk, id);
    const kwg_kind kind = node.op == KWG_SYMBOL || node.op == KWG_LOAD
                              ? e->f.unit->objects.at[node.bits].kind
                              : KWG_ARRAY;
    if ((kind == KWG_VARIABLE || kind == KWG_PRIVATE_ARRAY) && !is_running(e->assignment))
        REFUSE(e, KW_ERROR_EXPRESSION,
               "locals end with the points, so here they can stand only inside the reduction");
    if (node.op != KWG_TOTAL)
        return kwg_graph_add(&e->f.unit->graph, node);
    if (e->fold_of[node.bits] < 0) {
        kwg_id points = kwg_fold_number(&e->f, 1);
        for (int axis = 0; axis < e->f.original.rank; axis++)
            points =
                e->kept >> axis & 1 ? points : integer(e, KWG_MUL, size_along(e, axis), points);
        return points;
    }
    const kwg_fold *total = &e->totals->at[e->fold_of[node.bits]];
    if (total->place)
        return coordinate_of_place(e, e->reductions[node.bits].yield - KWG_YIELD_PLACE,
                                   total->place);
    return total->accumulator.op == KWG_PAIR_ADD
               ? kwg_fold_node(&e->f, KWG_PAIR_ROUND, KW_F32, total->value, 0)
               : total->value;
}

static kwg_statement with_totals(void *data, kwg_statement assignment, const kwg_folds *totals)
{
    expansion *e = data;
    kwg_walk walk = {&e->f.unit->graph, {.arena = e->f.scratch}, NULL, replace_total, .data = e};
    e->totals = totals;
    assignment.target = (kwg_id)kwg_walk_from(&walk, assignment.target);
    assignment.value = (kwg_id)kwg_walk_from(&walk, assignment.value);
    assignment.folds = false;
    return assignment;
}

static void reduce(expansion *e)
{
    kwg_id subscript[3] = {0, 0, 0};
    for (int axis = e->f.original.rank - 1; axis >= 0; axis--)
        if (!(e->kept >> axis & 1))
            kwg_fold_axis(&e->f, &e->terms, axis);
    for (int axis = 0, left = 0; axis < 3; axis++)
        if (e->kept >> axis & 1)
            subscript[axis] = coordinate_of(e, axis, kwg_fold_coordinate(&e->f, left++));
    kwg_statements last = {0};
    *KWG_PUSH(e->f.scratch, last) =
        with_totals(e, kwg_moved_statement(&e->f, *e->assignment, subscript), &e->terms.folds);
    kwg_add_fold_kernel(&e->f, e->terms.grid, -1, last);
}

/* The terms give a reduction its domain. A running sum must be sound as a plain assignment. */
static void judge_as_written(expansion *e, int index)
{
    kwg_kernel *kernel = &e->f.unit->kernels.at[index];
    kwg_footprint footprint;
    kernel->statement_count -= !is_running(e->assignment);
    kwg_analyse(e->f.unit, index, &footprint, e->f.unit->graph.arena, e->f.scratch);
    e->f.original = *kernel;
}

static void expand(expansion *e, int index)
{
    e->f.label = e->assignment->label;
    for (e->reductions = e->assignment;
         e->reductions > e->f.original.statements && e->reductions[-1].verb == KWG_DO_REDUCE;
         e->reductions--)
        e->reduction_count++;
    check_statements(e);
    judge_as_written(e, index);
    e->kept = node_at(e, e->assignment->target).traits & KWG_HAS_COORDINATE;
    const int scanned = e->assignment->yield - KWG_YIELD_RUNNING;
    if (scanned >= e->f.original.rank)
        REFUSE(e, KW_ERROR_SHAPE, "cumsum runs along %c, but the domain has no such axis",
               "ijk"[scanned]);
    if (scanned < 0)
        check_axes(e);
    kwg_id subscript[3];
    for (int axis = 0; axis < 3; axis++)
        subscript[axis] = coordinate_of(e, axis, kwg_fold_coordinate(&e->f, axis));
    find_terms(e, subscript);
    if (scanned < 0)
        reduce(e);
    else
        kwg_scan_axis(&e->f, &e->terms, scanned,
                      kwg_moved_statement(&e->f, *e->assignment, subscript), with_totals, e);
}

static const kwg_statement *folding_statement(const kwg_kernel *kernel)
{
    for (int n = 0; n < kernel->statement_count; n++)
        if (kernel->statements[n].folds)
            return &kernel->statements[n];
    return NULL;
}

void kwg_expand_folds(kwg_unit *unit, kwg_arena *scratch)
{
    kwg_unit expanded = {0};
    bool any = false;
    for (int n = 0; n < unit->kernels.count; n++)
        any |= folding_statement(&unit->kernels.at[n]) != NULL;
    if (!any)
        return;
    for (int index = 0; index < unit->steps.count; index++) {
        kwg_step step = unit->steps.at[index];
        if (step.kind != KWG_STEP_KERNEL) {
            *KWG_PUSH(unit->graph.arena, expanded.steps) = step;
            continue;
        }
        expansion e = {.f = {unit, scratch, .original = unit->kernels.at[step.kernel]}};
        e.assignment = folding_statement(&e.f.original);
        if (e.assignment)
            expand(&e, step.kernel);
        else
            *KWG_PUSH(scratch, e.f.made) = e.f.original;
        for (int n = 0; n < e.f.made.count; n++) {
            step.kernel = expanded.kernels.count;
            *KWG_PUSH(unit->graph.arena, expanded.steps) = step;
            *KWG_PUSH(unit->graph.arena, expanded.kernels) = e.f.made.at[n];
        }
    }
    unit->kernels = expanded.kernels;
    unit->steps = expanded.steps;
}
