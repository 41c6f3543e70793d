#include "step/inputs.h"

#include "ir/unit.h"

typedef struct search {
    kwi_pool *pool;
    kwg_id root;
    kwg_arena scratch;
    int64_t (*visit)(kwg_walk *walk, kwg_id id);
    kwi_part kind;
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

static bool is_setting(const kwg_node *node)
{
    return node->op == KWG_SYMBOL || (node->op == KWG_LOAD && !(node->traits & KWG_HAS_COORDINATE));
}

static int outside_settings(const kwg_node *node)
{
    return is_setting(node) ? 0 : KWG_NODE_OPERANDS;
}

static bool is_part(const search *job, kwg_id id)
{
    return (job->kind == KWI_TOTALS ? is_total : is_setting)(&job->pool->graph.nodes.at[id]);
}

static void walk_root(void *data)
{
    search *job = data;
    kwg_walk walk = {&job->pool->graph,
                     {.arena = &job->scratch},
                     job->kind == KWI_TOTALS ? outside_totals : outside_settings,
                     job->visit,
                     .data = job};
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
    const search *job = walk->data;
    kwi_inputs *inputs = job->inputs;
    const kwg_node *node = &walk->graph->nodes.at[id];
    const kwg_op op = node->op;
    inputs->reads_arrays |= op == KWG_LOAD;
    inputs->reads_scalars |= op == KWG_SYMBOL || op == KWG_CALL || op == KWG_REDUCTION;
    inputs->accumulates |= op == KWG_REDUCTION && !is_total(node);
    inputs->varies |= op == KWG_COORDINATE || inputs->accumulates;
    inputs->draws |= op == KWG_COORDINATE && node->bits == KWG_OPTIONAL;
    inputs->gathers |= op == KWG_CALL || (op == KWG_LOAD && !is_setting(node));
    unsigned axes = 0;
    if (is_total(node) && kwi_axes_of(kwi_expr_of(job->pool, id), &axes))
        kwg_refuse(job->scratch.escape, KW_ERROR_MEMORY, "out of host memory");
    inputs->reduced |= axes;
    return 0;
}

kw_status kwi_find_inputs(kw_expr value, kwi_inputs *inputs)
{
    *inputs = (kwi_inputs){0};
    return run(&(search){.visit = note_input, .inputs = inputs}, value);
}

static int64_t note_part(kwg_walk *walk, kwg_id id)
{
    search *job = walk->data;
    if (!is_part(job, id))
        return 0;
    if (job->count == KWI_MAX_ENTRIES)
        kwg_refuse(job->scratch.escape, KW_ERROR_LIMIT,
                   "this statement can have at most %d %s; split it", KWI_MAX_ENTRIES,
                   job->kind == KWI_TOTALS ? "reductions" : "scalars");
    job->found[job->count++] = kwi_expr_of(job->pool, id);
    return 0;
}

kw_status kwi_list_parts(kw_expr value, kwi_part kind, kw_expr parts[KWI_MAX_ENTRIES], int *count)
{
    search job = {.visit = note_part, .kind = kind, .found = parts};
    const bool has_none = kind == KWI_TOTALS && !(kwi_node_of(value).traits & KWG_HAS_REDUCTION);
    const kw_status status = has_none ? KW_OK : run(&job, value);
    *count = job.count;
    return status;
}

static int64_t replace(kwg_walk *walk, kwg_id id)
{
    search *job = walk->data;
    for (int n = 0; n < job->count && is_part(job, id); n++)
        if (kwi_id_of(job->pool, job->from[n]) == id)
            return kwi_id_of(job->pool, job->to[n]);
    kwg_node node = kwg_walk_rebuilt(walk, id);
    node.traits &= (uint8_t) ~(KWG_HAS_COORDINATE | KWG_HAS_REDUCTION);
    const kwg_id made = kwg_graph_add(&job->pool->graph, node);
    if (!made)
        kwg_refuse(job->scratch.escape, KW_ERROR_MEMORY, "out of host memory");
    return made;
}

kw_expr kwi_replace_parts(kw_expr value, kwi_part kind, const kw_expr *parts, const kw_expr *by,
                          int count)
{
    search job = {.visit = replace, .kind = kind, .from = parts, .to = by, .count = count};
    return run(&job, value) ? kwi_poison() : kwi_expr_of(job.pool, job.root);
}
