/* From kernels to stages. Three things in a kernel concern more than a rank's own cells:
 *
 * - A probe reads cells that every rank needs. It becomes a stage in which each rank copies those
 *   that it has, and the kernel reads the combined copies.
 * - A source writes cells that are known only as it runs. It is put under a test of who has them.
 * - A reduction leaves a rank's partial result. The assignments to scalars move to a second stage,
 *   which reduces the combined result over one point, and so keeps all checks of a total. */
#include "kernel/edit.h"
#include "split/split.h"

enum { MOST_SHARED = 1 << 20 };

typedef KWG_LIST(kwg_statement) statement_list;

/* One kernel, as it is taken apart. `work` is a copy, in whose graph all new nodes are made. */
typedef struct division {
    kwi_split *split;
    kwg_arena *arena;
    const kwg_footprint *footprint;
    const kwg_kernel *whole;
    kw_kernel *work;
    const kwg_statement *statement;
    kwg_map targets;         /* nodes */
    const kwg_access *store; /* the first to a part */
    bool is_spread, writes_shared, writes_temporary;
    unsigned located;
    kwg_node source; /* the cell of that store */
    kwg_id owns_source;
} division;

static kwg_node node_at(const division *d, kwg_id id)
{
    return d->work->graph.nodes.at[id];
}

static kwg_id make(const division *d, kwg_op op, kw_type type, kwg_id a, kwg_id b, kwg_id c)
{
    return kwg_graph_add(
        &d->work->graph,
        (kwg_node){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b, c}});
}

static kwg_id number(const division *d, int64_t value)
{
    return kwg_graph_constant(&d->work->graph, KW_I64, (uint64_t)value);
}

static kwg_id name(const division *d, kwi_symbol *symbol, kwg_id first, kwg_id second)
{
    return kwg_graph_add(&d->work->graph,
                         (kwg_node){.op = symbol->kind == KWG_ARRAY ? KWG_LOAD : KWG_SYMBOL,
                                    .type = (uint8_t)symbol->type,
                                    .bits = (uint64_t)kwi_kernel_index(d->work, symbol),
                                    .operand = {first, second}});
}

static kwg_statement assignment(const division *d, kwg_id target, kwg_id value)
{
    return (kwg_statement){KWG_DO_ASSIGN, make(d, KWG_LIST, 0, target, 0, 0),
                           make(d, KWG_LIST, 0, value, 0, 0), .label = d->statement->label};
}

static kwi_symbol *symbol_of(const division *d, kwg_id id)
{
    return d->work->symbols.at[node_at(d, id).bits];
}

/* A stage with the kernel's name and options, and these statements. */
static kwi_stage *add_stage(const division *d, kwg_statement *statements, int count,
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

static kwg_id bound(const division *d, int axis, int which)
{
    kw_scalar **scalar = &d->split->plan->bounds[axis][which];
    if (!*scalar)
        *scalar = kwi_split_scalar(d->split, KW_I64);
    return name(d, &(*scalar)->symbol, 0, 0);
}

/* Whether this rank has the cell, as far as `axes` tell. Loads can run ahead of their conditions,
 * so the cell is moved into the block where it does not. */
static kwg_id confine(const division *d, kwg_node *cell, unsigned axes)
{
    kwg_id owns = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1))
            continue;
        const kwg_id at = cell->operand[axis];
        const kwg_id inside =
            make(d, KWG_BIT_AND, KW_I32, make(d, KWG_GE, KW_I32, at, bound(d, axis, 0), 0),
                 make(d, KWG_LE, KW_I32, at, bound(d, axis, 1), 0), 0);
        cell->operand[axis] = make(d, KWG_SELECT, KW_I64, inside, at, bound(d, axis, 2));
        owns = owns ? make(d, KWG_BIT_AND, KW_I32, owns, inside, 0) : inside;
    }
    return owns;
}

static unsigned cut_axes(const kwi_split *split)
{
    return (unsigned)(kwi_is_cut(split, 0) | kwi_is_cut(split, 1) << 1 | kwi_is_cut(split, 2) << 2);
}

static void check_probe(const division *d, kwg_id id)
{
    const kw_array *array = (const kw_array *)symbol_of(d, id);
    if (node_at(d, id).traits & KWG_HAS_LOCAL)
        kwi_split_refuse(d->split, d->whole, d->statement,
                         "all ranks need cells of %s whose subscripts hold a local; write the "
                         "subscripts out",
                         array->label.text);
    for (int n = 0; n < d->footprint->accesses.count && d->footprint->has_once; n++) {
        const kwg_access *access = &d->footprint->accesses.at[n];
        const kwi_symbol *written = d->split->plan->recorded.symbols.at[access->object];
        if (access->writes && written->kind == KWG_ARRAY &&
            ((const kw_array *)written)->root == array->root)
            kwi_split_refuse(d->split, d->whole, d->statement,
                             "it both assigns %s and reads one cell of it; use two kernels",
                             array->label.text);
    }
}

/* A new shared array with a cell for each point along some axes, and the point's cell in it. `box`
 * gets one point along the other axes. */
static kwg_id new_shared_cell(const division *d, kw_type type, unsigned axes, kwg_box *box,
                              kw_array **array)
{
    kwg_id index = number(d, 0);
    int64_t cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1) || axis >= d->whole->rank) {
            box->count[axis] = 1;
            continue;
        }
        const kwg_node at = {.op = KWG_COORDINATE, .type = KW_I64, .aux = (uint8_t)axis};
        const kwg_id along = make(d, KWG_SUB, KW_I64, kwg_graph_add(&d->work->graph, at),
                                  number(d, box->begin[axis]), 0);
        index = make(d, KWG_ADD, KW_I64, index,
                     make(d, KWG_MUL, KW_I64, along, number(d, cells), 0), 0);
        cells *= kwg_min(MOST_SHARED + 1, kwg_max(1, box->count[axis] * box->step[axis]));
    }
    if (cells > MOST_SHARED)
        kwi_split_refuse(d->split, d->whole, d->statement,
                         "it gathers more than %d values for all ranks; to collect a field, call "
                         "kw_mpi_gather",
                         MOST_SHARED);
    /* Of another rank than the grid, so that it cannot be taken for a part. */
    const bool flat = d->split->partition->blocks.global.rank > 1;
    *array = kwi_split_array(d->split, type, flat ? kw_1d(cells) : kw_2d(cells, 1));
    return name(d, &(*array)->symbol, index, flat ? 0 : number(d, 0));
}

/* Adds the stage that copies the cells, and returns what stands for them. */
static kwg_id probe(const division *d, kwg_id id)
{
    check_probe(d, id);
    kwg_node cell = node_at(d, id);
    kwg_box box = d->whole->box;
    kw_array *copies;
    const kwg_id copied = new_shared_cell(d, cell.type, cell.traits, &box, &copies);
    const kwg_id owns = confine(d, &cell, cut_axes(d->split));
    kwg_id value = kwg_graph_add(&d->work->graph, cell);
    if (owns)
        value = make(d, KWG_SELECT, cell.type, owns, value,
                     kwg_graph_constant(&d->work->graph, cell.type, 0));
    kwg_statement statement = assignment(d, copied, value);
    kwi_stage *stage = add_stage(d, &statement, 1, &box, KWI_PROBE);
    stage->step.kernel->ir.options.independent = true;
    stage->located = cut_axes(d->split);
    stage->probed = copies;
    return copied;
}

static kwg_id locate(division *d, kwg_id id)
{
    kwg_node cell = node_at(d, id);
    if (!d->owns_source)
        d->source = cell;
    for (int axis = 0; axis < 3; axis++)
        if (d->located >> axis & 1 && (cell.operand[axis] != d->source.operand[axis] ||
                                       node_at(d, cell.operand[axis]).traits & KWG_HAS_LOCAL))
            kwi_split_refuse(d->split, d->whole, d->statement,
                             "it scatters across the cut along %c; the cell of a source must be "
                             "named by scalars or shared arrays, and alike for every part",
                             "ijk"[axis]);
    d->owns_source = confine(d, &cell, d->located);
    return kwg_graph_add(&d->work->graph, cell);
}

static int64_t rewrite_node(kwg_walk *walk, kwg_id old)
{
    division *d = walk->data;
    const kwg_id id = kwg_graph_add(&d->work->graph, kwg_walk_rebuilt(walk, old));
    const kwg_node node = node_at(d, id);
    if (node.op != KWG_LOAD || !kwi_is_spread(d->split, symbol_of(d, id)))
        return id;
    const bool is_one_cell =
        d->whole->rank && !(node.traits & (KWG_HAS_COORDINATE | KWG_HAS_LOCAL));
    if (!kwg_map_find(&d->targets, (uint64_t)old) && (!d->is_spread || is_one_cell))
        return probe(d, id);
    return d->located ? locate(d, id) : id;
}

static void rewrite_accesses(division *d)
{
    const kwg_kernel *ir = &d->work->ir;
    for (int n = 0; n < ir->statement_count; n++)
        for (kwg_id list = ir->statements[n].target; list; list = node_at(d, list).operand[1])
            kwg_map_put(&d->targets, (uint64_t)node_at(d, list).operand[0], 1);
    kwg_walk walk = {&d->work->graph, {.arena = d->arena}, .visit = rewrite_node, .data = d};
    for (int n = 0; n < ir->statement_count; n++) {
        d->statement = &ir->statements[n];
        ir->statements[n].target = (kwg_id)kwg_walk_from(&walk, ir->statements[n].target);
        ir->statements[n].value = (kwg_id)kwg_walk_from(&walk, ir->statements[n].value);
    }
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

static void classify(division *d)
{
    const kwi_split *split = d->split;
    const kwg_access *shared = NULL;
    bool walks = false, lower_rank = false;
    for (int n = 0; n < d->footprint->accesses.count; n++) {
        const kwg_access *access = &d->footprint->accesses.at[n];
        const kwi_symbol *symbol = split->plan->recorded.symbols.at[access->object];
        if (symbol->kind != KWG_ARRAY)
            continue;
        if (!access->writes) {
            walks |= kwi_is_spread(split, symbol) && walks_the_grid(split, access);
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
    d->is_spread = d->store || (walks && !shared && !lower_rank);
    for (int axis = 0; axis < 3 && d->store; axis++)
        if (kwi_is_cut(split, axis) && d->store->index[axis].unknown != KWG_EXACT)
            d->located |= 1U << axis;
}

static bool assigns(const division *d, const kwg_statement *statement, kwg_kind kind)
{
    for (kwg_id list = statement->target; list; list = node_at(d, list).operand[1])
        if (symbol_of(d, node_at(d, list).operand[0])->kind == kind)
            return true;
    return false;
}

/* The stage of the points, and if the kernel assigns scalars, the stage that does. */
static void divide_phases(division *d, kwi_role role)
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
        const kwg_id named = name(d, &partial->symbol, 0, 0);
        *KWG_PUSH(d->arena, found.totals) = (kwi_total){partial, NULL, (kwg_op)d->statement->op};
        *KWG_PUSH(d->arena, partials) = assignment(d, named, kwg_graph_add(&d->work->graph, total));
        *KWG_PUSH(d->arena, once) = *d->statement;
        once.at[once.count - 1].value = named;
    }
    if (d->located)
        *KWG_PUSH(d->arena, points) =
            (kwg_statement){KWG_DO_IF, .value = d->owns_source, .label = ir->statements->label};
    for (int n = 0; n < ir->statement_count; n++) {
        const kwg_statement *s = &ir->statements[n];
        const bool to_scalar = assigns(d, s, KWG_SCALAR), to_array = assigns(d, s, KWG_ARRAY);
        if (to_array && d->footprint->has_once && (to_scalar || s->verb == KWG_DO_ATOMIC))
            kwi_split_refuse(d->split, d->whole, s, "assign the scalars in a kernel of their own");
        if (!to_scalar)
            *KWG_PUSH(d->arena, points) = *s;
        if (!to_array && s->verb != KWG_DO_REDUCE && s->verb != KWG_DO_PRINT)
            *KWG_PUSH(d->arena, once) = *s;
    }
    if (d->located)
        *KWG_PUSH(d->arena, points) = (kwg_statement){KWG_DO_END, .label = ir->statements->label};
    for (int n = 0; n < partials.count; n++)
        *KWG_PUSH(d->arena, points) = partials.at[n];

    kwi_stage *stage = add_stage(d, points.at, points.count, &d->whole->box, role);
    stage->totals = found.totals;
    stage->located = d->located;
    /* Its points were judged before the test hid their cells. */
    stage->step.kernel->ir.options.independent |= d->located != 0;
    kwg_box one_point = d->whole->box;
    one_point.count[0] = one_point.count[1] = one_point.count[2] = 1;
    if (d->footprint->has_once)
        add_stage(d, once.at, once.count, &one_point, KWI_SHARED);
}

static int64_t check_shared(kwg_walk *walk, kwg_id id)
{
    const division *d = walk->data;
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
static void divide_folds(division *d, const kwg_statement *folding)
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
        const kwg_id cell = new_shared_cell(d, type, kept, &box, &added->partials);
        partials.target = make(d, KWG_LIST, 0, cell, partials.target, 0);
        partials.value =
            make(d, KWG_LIST, 0, kwg_graph_add(&d->work->graph, total), partials.value, 0);
        *KWG_PUSH(d->arena, last) = *d->statement;
        last.at[last.count - 1].value = cell;
    }
    *KWG_PUSH(d->arena, last) = *folding;
    ir->statements[ir->statement_count - 1] = partials;
    kwi_stage *stage = add_stage(d, ir->statements, ir->statement_count, &d->whole->box, KWI_OWNED);
    stage->totals = found.totals;
    stage->kept = kept;
    stage->step.kernel->ir.options.independent = true;
    add_stage(d, last.at, last.count, &box, KWI_SHARED);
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
    division d = {split, arena, footprint, footprint->kernel, .targets.arena = arena};
    check_thickness(split, kernel);
    classify(&d);
    d.work = kwi_split_copy(split, kernel);
    d.work->draft.arena.escape = arena->escape;
    const kwg_statement *folding = d.statement = kwi_folding_statement(&d.work->ir);
    kwg_walk walk = {&d.work->graph, {.arena = arena}, .visit = check_shared, .data = &d};
    kwg_walk_from(&walk, folding ? folding->target : 0);
    kwg_walk_from(&walk, folding ? folding->value : 0);
    rewrite_accesses(&d);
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
        add_stage(&d, d.work->ir.statements, d.work->ir.statement_count, &d.whole->box,
                  d.is_spread ? KWI_OWNED : KWI_SHARED);
    for (int n = 0; n < footprint->accesses.count && d.is_spread; n++)
        if (footprint->accesses.at[n].writes)
            kwg_map_put(&plan->spread,
                        (uintptr_t)plan->recorded.symbols.at[footprint->accesses.at[n].object], 1);
}
