#include "step/inputs.h"

#include "ir/unit.h"

typedef struct search {
    kwi_pool *pool;
    kwg_id root;
    kwg_arena scratch;
    int64_t (*visit)(kwg_walk *walk, kwg_id id);
    kwi_inputs *inputs;
    kw_expr *found;
    const kw_expr *from, *to;
    int count;
} search;

/* A running sum has a value at each point, and so is no total. */
static bool is_total(const kwg_node *node)
{
    return node->op == KWG_REDUCTION && node->bits < KWG_YIELD_RUNNING;
}

static int outside_totals(const kwg_node *node)
{
    return is_total(node) ? 0 : KWG_NODE_OPERANDS;
}

static void walk_root(void *data)
{
    search *job = data;
    kwg_walk walk = {
        &job->pool->graph, {.arena = &job->scratch}, outside_totals, job->visit, .data = job};
    job->root = (kwg_id)kwg_walk_from(&walk, job->root);
}

static kw_status run(search *job, kw_expr value)
{
    kwg_escape escape;
    job->pool = kwi_pool_of(value);
    if (!job->pool)
        return KW_OK;
    job->root = kwi_id_of(job->pool, value);
    job->scratch.escape = &escape;
    const kw_status status = kwg_attempt(&escape, walk_root, job);
    job->scratch.escape = NULL;
    kwg_arena_free(&job->scratch);
    return status ? kwi_fail(status, "%s", escape.message) : KW_OK;
}

static int64_t note_input(kwg_walk *walk, kwg_id id)
{
    kwi_inputs *inputs = ((search *)walk->data)->inputs;
    const kwg_node *node = &walk->graph->nodes.at[id];
    const kwg_op op = node->op;
    inputs->reads_arrays |= op == KWG_LOAD;
    inputs->reads_scalars |= op == KWG_SYMBOL || op == KWG_CALL || op == KWG_REDUCTION;
    inputs->accumulates |= op == KWG_REDUCTION && !is_total(node);
    inputs->varies |= op == KWG_COORDINATE || inputs->accumulates;
    inputs->reduced |= is_total(node) ? node->traits & KWG_HAS_COORDINATE : 0;
    return 0;
}

kw_status kwi_find_inputs(kw_expr value, kwi_inputs *inputs)
{
    *inputs = (kwi_inputs){0};
    return run(&(search){.visit = note_input, .inputs = inputs}, value);
}

static int64_t note_total(kwg_walk *walk, kwg_id id)
{
    search *job = walk->data;
    if (!is_total(&walk->graph->nodes.at[id]))
        return 0;
    if (job->count == KWI_MAX_ENTRIES)
        kwg_refuse(job->scratch.escape, KW_ERROR_LIMIT,
                   "a statement has at most %d reductions; split it", KWI_MAX_ENTRIES);
    job->found[job->count++] = kwi_expr_of(job->pool, id);
    return 0;
}

kw_status kwi_list_totals(kw_expr value, kw_expr totals[KWI_MAX_ENTRIES], int *count)
{
    search job = {.visit = note_total, .found = totals};
    const kw_status status =
        kwi_node_of(value).traits & KWG_HAS_REDUCTION ? run(&job, value) : KW_OK;
    *count = job.count;
    return status;
}

static int64_t replace(kwg_walk *walk, kwg_id id)
{
    search *job = walk->data;
    for (int n = 0; n < job->count && is_total(&walk->graph->nodes.at[id]); n++)
        if (kwi_id_of(job->pool, job->from[n]) == id)
            return kwi_id_of(job->pool, job->to[n]);
    kwg_node node = kwg_walk_rebuilt(walk, id);
    node.traits &= (uint8_t) ~(KWG_HAS_COORDINATE | KWG_HAS_REDUCTION);
    const kwg_id made = kwg_graph_add(&job->pool->graph, node);
    if (!made)
        kwg_refuse(job->scratch.escape, KW_ERROR_MEMORY, "out of host memory");
    return made;
}

kw_expr kwi_replace_totals(kw_expr value, const kw_expr *totals, const kw_expr *by, int count)
{
    search job = {.visit = replace, .from = totals, .to = by, .count = count};
    return run(&job, value) ? kwi_poison() : kwi_expr_of(job.pool, job.root);
}
