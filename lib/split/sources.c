/* A source assigns cells that do not follow its points, so every rank runs it, under a test of who
 * has the cell. If the kernel keeps to one cell, one test covers all of it. Otherwise, as in a
 * deposit, each assignment has its own, and all else is computed alike on every rank. */
#include "split/division.h"

static kwg_id bound(const kwi_division *d, int axis, int which)
{
    kw_scalar **scalar = &d->split->plan->bounds[axis][which];
    if (!*scalar)
        *scalar = kwi_split_scalar(d->split, KW_I64);
    return name(d, &(*scalar)->symbol, 0);
}

static kwg_id between(const kwi_division *d, kwg_id at, kwg_id low, kwg_id high)
{
    const kwg_id above = make(d, KWG_GE, KW_I32, at, low, 0);
    return make(d, KWG_BIT_AND, KW_I32, above, make(d, KWG_LE, KW_I32, at, high, 0), 0);
}

kwg_id kwi_confine(const kwi_division *d, kwg_node *cell, unsigned axes)
{
    kwg_id owns = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1))
            continue;
        const kwg_id at = cell->operand[axis], low = bound(d, axis, 0);
        const kwg_id inside = between(d, at, low, bound(d, axis, 1));
        cell->operand[axis] = make(d, KWG_SELECT, KW_I64, inside, at, bound(d, axis, 2));
        owns = owns ? make(d, KWG_BIT_AND, KW_I32, owns, inside, 0) : inside;
    }
    return owns;
}

/* A cell of a periodic halo stands for the far side's. Past the halo it is still a mistake. */
static void wrap(const kwi_division *d, kwg_node *cell, const kw_shape *shape)
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t length = d->split->partition->blocks.global.extent[axis];
        if (!(d->wrapped >> axis & 1))
            continue;
        const kwg_id at = cell->operand[axis], low = number(d, -shape->halo[axis]);
        const kwg_id exists = between(d, at, low, number(d, length - 1 + shape->halo[axis]));
        cell->operand[axis] = make(d, KWG_SELECT, KW_I64, exists,
                                   make(d, KWG_MOD, KW_I64, at, number(d, length), 0), at);
    }
}

static void find_axes(kwi_division *d)
{
    for (int n = 0; n < d->footprint->accesses.count; n++) {
        const kwg_access *access = &d->footprint->accesses.at[n];
        const kwi_symbol *symbol = d->split->plan->recorded.symbols.at[access->object];
        if (!access->writes || !kwi_is_spread(d->split, symbol) ||
            ((const kw_array *)symbol)->temporary)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            const kwg_affine *index = &access->index[axis], *first = &d->store->index[axis];
            if (index->unknown == KWG_EXACT &&
                (d->walks || kwg_affine_moves(index) || kwg_affine_equal(index, first)))
                continue;
            d->located |= (unsigned)kwi_is_cut(d->split, axis) << axis;
            d->wrapped |= (unsigned)d->split->partition->blocks.periodic[axis] << axis;
        }
    }
}

static bool is_target(const kwi_division *d, kwg_id id)
{
    return kwg_map_find(&d->targets, (uint64_t)id);
}

static bool is_one_cell(const kwi_division *d, kwg_id id)
{
    return d->whole->rank && !(node_at(d, id).traits & (KWG_HAS_COORDINATE | KWG_HAS_LOCAL));
}

static bool is_at_source(const kwi_division *d, kwg_id id)
{
    bool same = d->source;
    for (int axis = 0; axis < 3; axis++)
        same &= !(d->located >> axis & 1) ||
                node_at(d, id).operand[axis] == node_at(d, d->source).operand[axis];
    return same;
}

/* The copy's graph has only the statements' nodes. A local has no value ahead of the kernel. */
static bool keeps_to_one_cell(kwi_division *d)
{
    for (kwg_id id = 1; id < d->work->graph.nodes.count; id++) {
        if (!is_spread_cell(d, id) || (!is_target(d, id) && is_one_cell(d, id)))
            continue;
        d->source = d->source ? d->source : id;
        for (int axis = 0; axis < 3; axis++)
            if (d->located >> axis & 1 &&
                node_at(d, node_at(d, id).operand[axis]).traits & KWG_HAS_LOCAL)
                return false;
        if (!is_at_source(d, id))
            return false;
    }
    return true;
}

static _Noreturn void refuse_source(const kwi_division *d, const char *cause)
{
    kwi_split_refuse(d->split, d->whole, d->statement, "it scatters across the cut along %c, %s",
                     "ijk"[__builtin_ctz(d->located)], cause);
}

static int64_t find_node(kwg_walk *walk, kwg_id id)
{
    bool found = id == *(const kwg_id *)walk->data;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        found |= kwg_walk_result(walk, walk->graph->nodes.at[id].operand[n]) != 0;
    return found;
}

static bool is_used_later(const kwi_division *d, kwg_id variable)
{
    const kwg_kernel *ir = &d->work->ir;
    kwg_walk walk = {&d->work->graph, {.arena = d->arena}, .visit = find_node, .data = &variable};
    for (const kwg_statement *s = d->statement + 1; s < ir->statements + ir->statement_count; s++)
        if (kwg_walk_from(&walk, s->value) || kwg_walk_from(&walk, s->target))
            return true;
    return false;
}

/* Sets the cell of the statement in hand, of which only one rank will know. */
static void find_source(kwi_division *d)
{
    d->source = 0;
    for (kwg_id list = d->statement->target; list; list = node_at(d, list).operand[1])
        if (is_spread_cell(d, node_at(d, list).operand[0]))
            d->source = node_at(d, list).operand[0];
    if (d->source && d->walks)
        refuse_source(d, "from the cells of a field; the place and the value of a source must come "
                         "from scalars and shared arrays, or leave the axis whole");
    if (d->source && (d->footprint->reductions || d->writes_temporary))
        refuse_source(d, "and also has a reduction or assigns a temporary; use two kernels");
    for (kwg_id list = d->statement->target; list && d->source;
         list = node_at(d, list).operand[1]) {
        const kwg_id target = node_at(d, list).operand[0];
        if (is_spread_cell(d, target) ? !is_at_source(d, target)
                                      : d->statement->verb != KWG_DO_ATOMIC)
            refuse_source(d, "to several places at once; give each cell a statement of its own");
        if (!is_spread_cell(d, target) && is_used_later(d, target))
            refuse_source(d, "and uses an atomic's old value, which only one rank has");
    }
}

static bool is_probe(const kwi_division *d, kwg_id id)
{
    if (d->owners)
        return !is_at_source(d, id) || !kwi_is_assigned(d, symbol_of(d, id), d->statement + 1);
    return !is_target(d, id) && (!d->is_spread || is_one_cell(d, id));
}

static int64_t rewrite_node(kwg_walk *walk, kwg_id old)
{
    kwi_division *d = walk->data;
    kwg_node cell = kwg_walk_rebuilt(walk, old);
    if (!is_spread_cell(d, old))
        return kwg_graph_add(&d->work->graph, cell);
    if (is_probe(d, old))
        return kwi_probe(d, old, kwg_graph_add(&d->work->graph, cell));
    if (d->located)
        wrap(d, &cell, &symbol_of(d, d->source)->shape);
    else if (is_target(d, old))
        wrap(d, &cell, &symbol_of(d, old)->shape);
    const kwg_id owns = kwi_confine(d, &cell, d->located);
    *(d->owners ? &d->owners[d->statement - d->work->ir.statements] : &d->owner) = owns;
    return kwg_graph_add(&d->work->graph, cell);
}

/* Probes look at the statements as they were written, so those are replaced last. */
void kwi_rewrite_accesses(kwi_division *d)
{
    const kwg_kernel *ir = &d->work->ir;
    const size_t size = (size_t)ir->statement_count * sizeof *ir->statements;
    if (!size)
        return;
    for (int n = 0; n < ir->statement_count; n++)
        for (kwg_id list = ir->statements[n].target; list; list = node_at(d, list).operand[1])
            kwg_map_put(&d->targets, (uint64_t)node_at(d, list).operand[0], 1);
    find_axes(d);
    if (d->located && !keeps_to_one_cell(d))
        d->owners = KWG_NEW(d->arena, kwg_id, ir->statement_count);
    for (int n = 0; n < ir->statement_count && d->owners; n++) {
        d->statement = &ir->statements[n];
        find_source(d); /* its refusals say more than a probe's would */
    }
    kwg_statement *rewritten = kwg_copy(d->arena, ir->statements, size);
    kwg_walk walk = {&d->work->graph, {.arena = d->arena}, .visit = rewrite_node, .data = d};
    for (int n = 0; n < ir->statement_count; n++) {
        d->statement = &ir->statements[n];
        if (d->owners)
            find_source(d);
        kwg_map_clear(&walk.results);
        rewritten[n].target = (kwg_id)kwg_walk_from(&walk, d->statement->target);
        rewritten[n].value = (kwg_id)kwg_walk_from(&walk, d->statement->value);
    }
    memcpy(ir->statements, rewritten, size);
}
