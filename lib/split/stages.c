/* From kernels to stages. Three things in a kernel concern more than a rank's own cells: probes
 * (probes.c), sources (sources.c) and reductions. A reduction leaves a rank's partial result. The
 * assignments to scalars move to a second stage, which reduces the combined result over one point,
 * and so keeps all checks of a total. */
#include "split/division.h"

typedef KWG_LIST(kwg_statement) statement_list;

kwi_stage *kwi_add_stage(const kwi_division *d, kwg_statement *statements, int count,
                         const kwg_box *box, kwi_role role)
{
    kw_kernel pattern = *d->work;
    pattern.ir.statements = statements;
    pattern.ir.statement_count = count;
    kw_kernel *kernel = kwi_split_copy(d->split, &pattern);
    kwi_split_pin(kernel, d->whole->rank, box);
    kwi_stage *stage = KWG_PUSH(d->arena, d->split->plan->stages);
    *stage = (kwi_stage){.step = {KWI_KERNEL, .kernel = kernel}, .role = role};
    return stage;
}

static bool walks_the_grid(const kwi_split *split, const kwg_access *access)
{
    bool moves = false;
    for (int axis = 0; axis < 3; axis++) {
        if (kwi_is_cut(split, axis) && access->index[axis].unknown != KWG_EXACT)
            return false;
        moves |= kwg_affine_moves(&access->index[axis]);
    }
    return moves;
}

static void classify(kwi_division *d)
{
    const kwi_split *split = d->split;
    const kwg_access *shared = NULL;
    bool lower_rank = false;
    for (int n = 0; n < d->footprint->accesses.count; n++) {
        const kwg_access *access = &d->footprint->accesses.at[n];
        const kwi_symbol *symbol = split->plan->recorded.symbols.at[access->object];
        if (symbol->kind != KWG_ARRAY)
            continue;
        if (!access->writes) {
            d->walks |= kwi_is_spread(split, symbol) && walks_the_grid(split, access);
        } else if (((const kw_array *)symbol)->temporary) {
            d->writes_temporary = true;
            lower_rank |= symbol->shape.rank < split->partition->blocks.global.rank;
        } else if (!kwi_is_spread(split, symbol)) {
            shared = access;
        } else if (!d->store) {
            d->store = access;
        }
    }
    if (shared && d->store)
        kwi_split_refuse(split, d->whole, shared->statement,
                         "it assigns both a block and %s, which all ranks share; use two kernels",
                         kwi_symbol_phrase(split->plan->recorded.symbols.at[shared->object]).text);
    d->writes_shared = shared;
    d->is_spread = d->store || (d->walks && !shared && !lower_rank);
}

static bool assigns(const kwi_division *d, const kwg_statement *statement, kwg_kind kind)
{
    for (kwg_id list = statement->target; list; list = node_at(d, list).operand[1])
        if (symbol_of(d, node_at(d, list).operand[0])->kind == kind)
            return true;
    return false;
}

/* Opens or closes a source's test of who has its cell, if there is one. */
static void add_test(const kwi_division *d, statement_list *list, kwg_verb verb, kwg_id owns,
                     const kwg_statement *at)
{
    if (owns)
        *KWG_PUSH(d->arena, *list) =
            (kwg_statement){verb, .value = verb == KWG_DO_IF ? owns : 0, .label = at->label};
}

/* The stage of the points, and if the kernel assigns scalars, the stage that does. */
static void divide_phases(kwi_division *d, kwi_role role)
{
    const kwg_kernel *ir = &d->work->ir;
    statement_list points = {0}, partials = {0}, once = {0};
    kwi_stage found = {0};
    for (d->statement = ir->statements; d->statement < ir->statements + ir->statement_count;
         d->statement++) {
        if (d->statement->verb != KWG_DO_REDUCE)
            continue;
        const uint8_t type = node_at(d, d->statement->value).type;
        const kwg_node total = {.op = KWG_TOTAL, .type = type, .bits = (uint64_t)partials.count};
        kw_scalar *partial = kwi_split_scalar(d->split, type);
        const kwg_id named = name(d, &partial->symbol, 0);
        *KWG_PUSH(d->arena, found.totals) = (kwi_total){partial, NULL, (kwg_op)d->statement->op};
        *KWG_PUSH(d->arena, partials) = assignment(d, named, kwg_graph_add(&d->work->graph, total));
        *KWG_PUSH(d->arena, once) = *d->statement;
        once.at[once.count - 1].value = named;
    }
    add_test(d, &points, KWG_DO_IF, d->owner, ir->statements);
    for (int n = 0; n < ir->statement_count; n++) {
        const kwg_statement *s = &ir->statements[n];
        const bool to_scalar = assigns(d, s, KWG_SCALAR), to_array = assigns(d, s, KWG_ARRAY);
        if (to_array && d->footprint->has_once && (to_scalar || s->verb == KWG_DO_ATOMIC))
            kwi_split_refuse(d->split, d->whole, s, "assign the scalars in a kernel of their own");
        const kwg_id owner = d->owners ? d->owners[n] : 0;
        add_test(d, &points, KWG_DO_IF, owner, s);
        if (!to_scalar)
            *KWG_PUSH(d->arena, points) = *s;
        add_test(d, &points, KWG_DO_END, owner, s);
        if (!to_array && s->verb != KWG_DO_REDUCE && s->verb != KWG_DO_PRINT)
            *KWG_PUSH(d->arena, once) = *s;
    }
    add_test(d, &points, KWG_DO_END, d->owner, ir->statements);
    for (int n = 0; n < partials.count; n++)
        *KWG_PUSH(d->arena, points) = partials.at[n];

    kwi_stage *stage = kwi_add_stage(d, points.at, points.count, &d->whole->box, role);
    stage->totals = found.totals;
    stage->located = d->located;
    /* Its points were judged before the test hid their cells. */
    stage->step.kernel->ir.options.independent |= d->located || d->wrapped;
    kwg_box one_point = d->whole->box;
    one_point.count[0] = one_point.count[1] = one_point.count[2] = 1;
    if (d->footprint->has_once)
        kwi_add_stage(d, once.at, once.count, &one_point, KWI_SHARED);
}

static int64_t check_shared(kwg_walk *walk, kwg_id id)
{
    const kwi_division *d = walk->data;
    const kwi_symbol *symbol = node_at(d, id).op == KWG_LOAD ? symbol_of(d, id) : NULL;
    if (symbol && symbol->kind == KWG_ARRAY &&
        (kwi_is_spread(d->split, symbol) || ((const kw_array *)symbol)->temporary))
        kwi_split_refuse(d->split, d->whole, d->statement,
                         "outside a reduction along axes, it names %s, which the ranks do not "
                         "share",
                         kwi_symbol_phrase(symbol).text);
    return id;
}

/* As divide_phases, with a partial result for each cell of the target. */
static void divide_folds(kwi_division *d, const kwg_statement *folding)
{
    const kwg_kernel *ir = &d->work->ir;
    const unsigned kept = node_at(d, folding->target).traits & KWG_HAS_COORDINATE;
    statement_list last = {0};
    kwi_stage found = {0};
    kwg_statement partials = *folding;
    kwg_box box = d->whole->box;
    partials.target = partials.value = 0;
    for (d->statement = ir->statements; d->statement < folding; d->statement++) {
        if (d->statement->verb != KWG_DO_REDUCE)
            continue;
        const uint8_t type = node_at(d, d->statement->value).type;
        const kwg_node total = {.op = KWG_TOTAL, .type = type, .bits = (uint64_t)last.count};
        kwi_total *added = KWG_PUSH(d->arena, found.totals);
        added->op = (kwg_op)d->statement->op;
        const kwg_id cell = kwi_shared_cell(d, type, kept, &box, &added->partials);
        partials.target = make(d, KWG_LIST, 0, cell, partials.target, 0);
        partials.value =
            make(d, KWG_LIST, 0, kwg_graph_add(&d->work->graph, total), partials.value, 0);
        *KWG_PUSH(d->arena, last) = *d->statement;
        last.at[last.count - 1].value = cell;
    }
    *KWG_PUSH(d->arena, last) = *folding;
    ir->statements[ir->statement_count - 1] = partials;
    kwi_stage *stage =
        kwi_add_stage(d, ir->statements, ir->statement_count, &d->whole->box, KWI_OWNED);
    stage->totals = found.totals;
    stage->kept = kept;
    stage->step.kernel->ir.options.independent = true;
    kwi_add_stage(d, last.at, last.count, &box, KWI_SHARED);
}

static void check_thickness(const kwi_split *split, const kw_kernel *kernel)
{
    const kw_shape *shape = &kernel->draft.halo_of;
    for (int axis = 0; axis < 3 && kwi_is_part(split->partition, shape); axis++)
        if (kwi_is_cut(split, axis) && shape->halo[axis] >= shape->extent[axis])
            kwi_split_refuse(split, &kernel->ir, NULL,
                             "kw_halo_kernel made it for a block that is no thicker than its halo; "
                             "call kw_sequence_halo instead");
}

void kwi_divide_kernel(kwi_split *split, const kw_kernel *kernel, const kwg_footprint *footprint)
{
    kwi_split_plan *plan = split->plan;
    kwg_arena *arena = kwi_split_arena(split);
    kwi_division d = {
        split, arena, footprint, footprint->kernel, .targets.arena = arena, .probes.arena = arena};
    check_thickness(split, kernel);
    classify(&d);
    d.work = kwi_split_copy(split, kernel);
    d.work->draft.arena.escape = arena->escape;
    const kwg_statement *folding = d.statement = kwi_folding_statement(&d.work->ir);
    kwg_walk walk = {&d.work->graph, {.arena = arena}, .visit = check_shared, .data = &d};
    kwg_walk_from(&walk, folding ? folding->target : 0);
    kwg_walk_from(&walk, folding ? folding->value : 0);
    kwi_rewrite_accesses(&d);
    const bool runs =
        d.whole->statement_count && d.whole->statements[d.whole->statement_count - 1].yield;
    const bool on_demand = d.writes_temporary && !d.store && !d.writes_shared &&
                           !footprint->reductions && !footprint->prints &&
                           !kwg_is_swept(&d.whole->domain);
    if ((runs || folding) && (d.located || d.writes_temporary))
        kwi_split_refuse(split, d.whole, NULL, "assign its result to an array, at the point");
    if (folding && d.is_spread)
        divide_folds(&d, folding);
    else if (!runs && (d.is_spread || on_demand))
        divide_phases(&d, on_demand ? KWI_ON_DEMAND : KWI_OWNED);
    else
        kwi_add_stage(&d, d.work->ir.statements, d.work->ir.statement_count, &d.whole->box,
                      d.is_spread ? KWI_OWNED : KWI_SHARED);
    for (int n = 0; n < footprint->accesses.count && d.is_spread; n++)
        if (footprint->accesses.at[n].writes)
            kwg_map_put(&plan->spread,
                        (uintptr_t)plan->recorded.symbols.at[footprint->accesses.at[n].object], 1);
}
