/* One kernel, as stages.c, probes.c and sources.c take it apart. */
#ifndef KWI_DIVISION_H
#define KWI_DIVISION_H

#include "kernel/edit.h"
#include "split/split.h"

/* `work` is a copy, in whose graph all new nodes are made. */
typedef struct kwi_division {
    kwi_split *split;
    kwg_arena *arena;
    const kwg_footprint *footprint;
    const kwg_kernel *whole;
    kw_kernel *work;
    const kwg_statement *statement;
    kwg_map targets;         /* nodes */
    kwg_map probes;          /* by cell and condition: what stands for the cell */
    const kwg_access *store; /* the first to a part */
    bool walks;              /* it reads a part at cells that follow its points */
    bool is_spread, writes_shared, writes_temporary;

    /* A bit for each axis along which its sources test who has a cell; or wrap round. */
    unsigned located, wrapped;
    kwg_id source;  /* the cell that the statement in hand assigns, as it was written */
    kwg_id *owners; /* by statement, if they have cells of their own: the test, or 0 */
    kwg_id owner;   /* else the test for the whole kernel */
} kwi_division;

/* stages.c: a stage with the kernel's name and options, and these statements. */
kwi_stage *kwi_add_stage(const kwi_division *d, kwg_statement *statements, int count,
                         const kwg_box *box, kwi_role role);

/* probes.c. The first gives a new shared array with a cell for each point along some axes, and the
 * point's cell in it; `box` gets one point along the other axes. The second adds the stage that
 * copies a load's cells, and returns what stands for them. */
kwg_id kwi_shared_cell(const kwi_division *d, kw_type type, unsigned axes, kwg_box *box,
                       kw_array **array);
kwg_id kwi_probe(kwi_division *d, kwg_id as_written, kwg_id load);

/* Whether the kernel assigns any view of the symbol before the statement `end`. */
bool kwi_is_assigned(const kwi_division *d, const kwi_symbol *symbol, const kwg_statement *end);

/* sources.c. The first gives whether this rank has the cell, as far as `axes` tell. Loads can run
 * ahead of their conditions, so the cell is moved into the block where it does not. The second
 * turns each access to a part into a probe or a source, if it is one. */
kwg_id kwi_confine(const kwi_division *d, kwg_node *cell, unsigned axes);
void kwi_rewrite_accesses(kwi_division *d);

static inline kwg_node node_at(const kwi_division *d, kwg_id id)
{
    return d->work->graph.nodes.at[id];
}

static inline kwg_id make(const kwi_division *d, kwg_op op, kw_type type, kwg_id a, kwg_id b,
                          kwg_id c)
{
    return kwg_graph_add(
        &d->work->graph,
        (kwg_node){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b, c}});
}

static inline kwg_id number(const kwi_division *d, int64_t value)
{
    return kwg_graph_constant(&d->work->graph, KW_I64, (uint64_t)value);
}

/* A scalar, or a cell of an array of one axis. */
static inline kwg_id name(const kwi_division *d, kwi_symbol *symbol, kwg_id subscript)
{
    return kwg_graph_add(&d->work->graph,
                         (kwg_node){.op = symbol->kind == KWG_ARRAY ? KWG_LOAD : KWG_SYMBOL,
                                    .type = (uint8_t)symbol->type,
                                    .bits = (uint64_t)kwi_kernel_index(d->work, symbol),
                                    .operand = {subscript}});
}

static inline kwg_statement assignment(const kwi_division *d, kwg_id target, kwg_id value)
{
    return (kwg_statement){KWG_DO_ASSIGN, make(d, KWG_LIST, 0, target, 0, 0),
                           make(d, KWG_LIST, 0, value, 0, 0), .label = d->statement->label};
}

static inline kwi_symbol *symbol_of(const kwi_division *d, kwg_id id)
{
    return d->work->symbols.at[node_at(d, id).bits];
}

static inline bool is_spread_cell(const kwi_division *d, kwg_id id)
{
    return node_at(d, id).op == KWG_LOAD && kwi_is_spread(d->split, symbol_of(d, id));
}

#endif
