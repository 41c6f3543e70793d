/* A probe reads cells that every rank needs. It becomes a stage ahead of its kernel, in which each
 * rank copies those that it has, and the kernel reads the combined copies. */
#include "split/division.h"

enum { MOST_SHARED = 1 << 20 };

kwg_id kwi_shared_cell(const kwi_division *d, kw_type type, unsigned axes, kwg_box *box,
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
    *array = kwi_split_array(d->split, type, kw_1d(cells));
    return name(d, &(*array)->symbol, index);
}

static const kwi_symbol *root_of(const kwi_symbol *symbol)
{
    return symbol->kind == KWG_ARRAY ? &((const kw_array *)symbol)->root->symbol : symbol;
}

bool kwi_is_assigned(const kwi_division *d, const kwi_symbol *symbol, const kwg_statement *end)
{
    const kwg_kernel *ir = &d->work->ir;
    for (const kwg_statement *s = ir->statements; s < end; s++) {
        if (s->verb == KWG_DO_LOOP) /* which brings later statements round */
            end = ir->statements + ir->statement_count;
        for (kwg_id list = s->target; list; list = node_at(d, list).operand[1])
            if (root_of(symbol_of(d, node_at(d, list).operand[0])) == root_of(symbol))
                return true;
    }
    return false;
}

typedef struct search {
    const kwi_division *d;
    const kwg_statement *statement;
    kwg_id load;
    unsigned axes; /* along which the probe has points */
} search;

static int64_t find_late(kwg_walk *walk, kwg_id id)
{
    const search *job = walk->data;
    const kwg_node node = node_at(job->d, id);
    bool late = node.op == KWG_TOTAL || is_spread_cell(job->d, id) ||
                ((node.op == KWG_LOAD || node.op == KWG_SYMBOL) &&
                 kwi_is_assigned(job->d, symbol_of(job->d, id), job->statement));
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        late |= kwg_walk_result(walk, node.operand[n]) != 0;
    return late;
}

/* Whether the probe's stage can compute a value of a statement. */
static bool is_known_early(search job, const kwg_statement *statement, kwg_id id)
{
    job.statement = statement;
    kwg_walk walk = {&job.d->work->graph,
                     {.arena = &job.d->split->plan->scratch},
                     .visit = find_late,
                     .data = &job};
    return !(node_at(job.d, id).traits & (KWG_HAS_LOCAL | (KWG_HAS_COORDINATE & ~job.axes))) &&
           !kwg_walk_from(&walk, id);
}

/* Conditions are nodes, and 0 is one that never holds. */
static kwg_id either(const kwi_division *d, kwg_id a, kwg_id b)
{
    if (a == number(d, 1) || b == number(d, 1))
        return number(d, 1);
    return !a ? b : !b || a == b ? a : make(d, KWG_SELECT, KW_I64, a, number(d, 1), b);
}

/* A test that is not known early may go either way. */
static kwg_id branch(const search *job, const kwg_statement *statement, kwg_id test, kwg_id then,
                     kwg_id otherwise)
{
    const kwi_division *d = job->d;
    if (then == otherwise || !is_known_early(*job, statement, test))
        return either(d, then, otherwise);
    return make(d, KWG_SELECT, KW_I64, test, then ? then : number(d, 0),
                otherwise ? otherwise : number(d, 0));
}

/* The condition under which a node needs the load. */
static int64_t find_need(kwg_walk *walk, kwg_id id)
{
    const search *job = walk->data;
    const kwi_division *d = job->d;
    const kwg_node node = node_at(d, id), needs = kwg_walk_rebuilt(walk, id);
    const kwg_id *of = needs.operand;
    if (id == job->load)
        return number(d, 1);
    if (node.op == KWG_SELECT || node.op == KWG_AND)
        return either(d, of[0], branch(job, d->statement, node.operand[0], of[1], of[2]));
    if (node.op == KWG_OR)
        return either(d, of[0], branch(job, d->statement, node.operand[0], 0, of[1]));
    return either(d, either(d, of[0], of[1]), either(d, of[2], of[3]));
}

/* Where the statement does not need a cell, that cell need not exist: interpolate has such. */
static kwg_id condition_of(search job)
{
    const kwi_division *d = job.d;
    kwg_walk walk = {
        &d->work->graph, {.arena = &d->split->plan->scratch}, .visit = find_need, .data = &job};
    const kwg_id by_value = (kwg_id)kwg_walk_from(&walk, d->statement->value);
    kwg_id need = either(d, by_value, (kwg_id)kwg_walk_from(&walk, d->statement->target));
    int closed = 0;
    bool in_else = false;
    for (const kwg_statement *s = d->statement; s-- > d->work->ir.statements;) {
        in_else |= s->verb == KWG_DO_ELSE && !closed;
        closed += s->verb == KWG_DO_END;
        if (s->verb != KWG_DO_IF && s->verb != KWG_DO_LOOP)
            continue;
        if (!closed && s->verb == KWG_DO_IF)
            need = branch(&job, s, s->value, in_else ? 0 : need, in_else ? need : 0);
        in_else &= closed > 0;
        closed -= closed > 0;
    }
    return need;
}

static void check_probe(const search *job, kwg_id id)
{
    const kwi_division *d = job->d;
    const kw_array *array = (const kw_array *)symbol_of(d, id);
    if (node_at(d, id).traits & KWG_HAS_LOCAL)
        kwi_split_refuse(d->split, d->whole, d->statement,
                         "all ranks need cells of %s whose subscripts hold a local; write the "
                         "subscripts out",
                         array->label.text);
    for (int axis = 0; axis < KWG_NODE_OPERANDS; axis++)
        if (!is_known_early(*job, d->statement, node_at(d, id).operand[axis]))
            kwi_split_refuse(d->split, d->whole, d->statement,
                             "all ranks need cells of %s whose subscripts depend on what it "
                             "assigns; use two kernels",
                             array->label.text);
    if (kwi_is_assigned(d, &array->symbol,
                        d->footprint->has_once
                            ? d->work->ir.statements + d->work->ir.statement_count
                            : d->statement))
        kwi_split_refuse(d->split, d->whole, d->statement,
                         "it both assigns %s and reads a cell of it for all ranks; use two kernels",
                         array->label.text);
}

kwg_id kwi_probe(kwi_division *d, kwg_id as_written, kwg_id load)
{
    kwg_node cell = node_at(d, load);
    const search job = {d, d->statement, as_written, cell.traits & KWG_HAS_COORDINATE};
    check_probe(&job, load);
    const kwg_id needed = condition_of(job);
    const uint64_t key = (uint64_t)load << 32 | (uint32_t)needed;
    if (kwg_map_find(&d->probes, key))
        return (kwg_id)*kwg_map_find(&d->probes, key);

    kwg_box box = d->whole->box;
    kw_array *copies;
    const kwg_id copied = kwi_shared_cell(d, cell.type, job.axes, &box, &copies);
    const unsigned cuts = kwi_cut_axes(d->split->partition);
    const kwg_id owns = kwi_confine(d, &cell, cuts);
    const kwg_id zero = kwg_graph_constant(&d->work->graph, cell.type, 0);
    kwg_id value = kwg_graph_add(&d->work->graph, cell);
    if (owns)
        value = make(d, KWG_SELECT, cell.type, owns, value, zero);
    if (needed != number(d, 1))
        value = make(d, KWG_SELECT, cell.type, needed, value, zero);
    kwg_statement statement = assignment(d, copied, value);
    kwi_stage *stage = kwi_add_stage(d, &statement, 1, &box, KWI_PROBE);
    stage->step.kernel->ir.options.independent = true;
    stage->located = cuts;
    stage->probed = copies;
    kwg_map_put(&d->probes, key, copied);
    return copied;
}
