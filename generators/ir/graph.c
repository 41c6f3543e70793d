#include "ir/graph.h"

#include <string.h>

static kwg_id *bucket_of(const kwg_graph *graph, const kwg_node *node)
{
    uint64_t hash =
        kwg_mix(node->bits, (uint64_t)node->op << 16 | (uint64_t)node->type << 8 | node->aux);
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        hash = kwg_mix(hash, (uint64_t)node->operand[n]);
    return &graph->buckets[hash & (uint64_t)(graph->bucket_count - 1)];
}

static bool same_node(const kwg_node *a, const kwg_node *b)
{
    return a->op == b->op && a->type == b->type && a->aux == b->aux && a->bits == b->bits &&
           !memcmp(a->operand, b->operand, sizeof a->operand);
}

/* The newest node heads its chain, which is what lets truncation unlink it. */
static void link_node(kwg_graph *graph, kwg_id id)
{
    kwg_id *bucket = bucket_of(graph, &graph->nodes.at[id]);
    graph->nodes.at[id].next = *bucket;
    *bucket = id;
}

static bool make_room(kwg_graph *graph)
{
    if (!KWG_RESERVE(graph->arena, graph->nodes))
        return false;
    if (!graph->nodes.count)
        graph->nodes.count = 1;
    if (graph->bucket_count >= graph->nodes.capacity)
        return true;
    kwg_id *buckets = KWG_NEW(graph->arena, kwg_id, graph->nodes.capacity);
    if (!buckets)
        return false;
    graph->buckets = buckets;
    graph->bucket_count = graph->nodes.capacity;
    for (kwg_id id = 1; id < graph->nodes.count; id++)
        link_node(graph, id);
    return true;
}

static uint8_t traits_of(const kwg_graph *graph, const kwg_node *node)
{
    unsigned traits = node->traits;
    if (node->op == KWG_COORDINATE)
        traits |= 1U << node->aux;
    if (node->op == KWG_REDUCTION)
        traits |= KWG_HAS_REDUCTION;
    if (node->op == KWG_SELECT || node->op == KWG_AND || node->op == KWG_OR)
        traits |= KWG_HAS_BRANCH;
    if (node->op == KWG_LOAD && node->traits & KWG_HAS_LOCAL)
        traits |= KWG_HAS_LOCAL_CELL;
    if (node->op == KWG_CALL)
        traits |= KWG_HAS_CALL;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        traits |= graph->nodes.at[node->operand[n]].traits;
    return (uint8_t)traits;
}

kwg_id kwg_graph_add(kwg_graph *graph, kwg_node node)
{
    graph->requests++;
    if (!make_room(graph))
        return 0;
    for (kwg_id id = *bucket_of(graph, &node); id; id = graph->nodes.at[id].next)
        if (same_node(&graph->nodes.at[id], &node))
            return id;
    const kwg_id id = graph->nodes.count++;
    node.traits = traits_of(graph, &node);
    node.era = graph->era;
    graph->nodes.at[id] = node;
    link_node(graph, id);
    return id;
}

void kwg_graph_truncate(kwg_graph *graph, int count)
{
    while (graph->nodes.count > count && graph->nodes.count > 1) {
        const kwg_node *node = &graph->nodes.at[--graph->nodes.count];
        *bucket_of(graph, node) = node->next;
    }
    graph->era++;
}

kwg_id kwg_graph_constant(kwg_graph *graph, kw_type type, uint64_t bits)
{
    return kwg_graph_add(graph,
                         (kwg_node){.op = KWG_CONSTANT, .type = (uint8_t)type, .bits = bits});
}

/* A walk meets ids in runs, so its map holds the places of pages, and stays in the cache. */
enum { PAGE_IDS = 16 };

struct kwg_page {
    unsigned visited; /* a bit for each */
    int64_t result[PAGE_IDS];
};

static const int64_t *find_result(const kwg_walk *walk, kwg_id id)
{
    const int64_t *place = id ? kwg_map_find(&walk->results, (uint64_t)(id / PAGE_IDS)) : NULL;
    const struct kwg_page *page = place ? &walk->pages.at[*place] : NULL;
    return page && page->visited >> id % PAGE_IDS & 1 ? &page->result[id % PAGE_IDS] : NULL;
}

static void put_result(kwg_walk *walk, kwg_id id, int64_t result)
{
    const int64_t *known = kwg_map_find(&walk->results, (uint64_t)(id / PAGE_IDS));
    const int place = known ? (int)*known : (int)walk->results.count;
    if (!known) {
        walk->pages.count = place;
        KWG_PUSH(walk->results.arena, walk->pages)->visited = 0;
        kwg_map_put(&walk->results, (uint64_t)(id / PAGE_IDS), place);
    }
    walk->pages.at[place].visited |= 1U << id % PAGE_IDS;
    walk->pages.at[place].result[id % PAGE_IDS] = result;
}

static kwg_id unvisited_operand(const kwg_walk *walk, kwg_id id)
{
    const kwg_node *node = &walk->graph->nodes.at[id];
    const int count = walk->descend ? walk->descend(node) : KWG_NODE_OPERANDS;
    for (int n = 0; n < count; n++)
        if (node->operand[n] && !find_result(walk, node->operand[n]))
            return node->operand[n];
    return 0;
}

int64_t kwg_walk_from(kwg_walk *walk, kwg_id root)
{
    if (root && !find_result(walk, root))
        *KWG_PUSH(walk->results.arena, walk->stack) = root;
    while (walk->stack.count) {
        const kwg_id id = walk->stack.at[walk->stack.count - 1];
        const kwg_id operand = unvisited_operand(walk, id);
        if (operand) {
            *KWG_PUSH(walk->results.arena, walk->stack) = operand;
            continue;
        }
        walk->stack.count--;
        put_result(walk, id, walk->visit(walk, id));
    }
    return kwg_walk_result(walk, root);
}

int64_t kwg_walk_result(const kwg_walk *walk, kwg_id id)
{
    const int64_t *result = find_result(walk, id);
    return result ? *result : 0;
}

kwg_node kwg_walk_rebuilt(const kwg_walk *walk, kwg_id id)
{
    kwg_node node = walk->graph->nodes.at[id];
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        node.operand[n] = (kwg_id)kwg_walk_result(walk, node.operand[n]);
    node.traits &= KWG_HAS_LOCAL;
    return node;
}

typedef struct substitution {
    kwg_graph *graph;
    const kwg_id *subscript;
} substitution;

static int descend_to_coordinates(const kwg_node *node)
{
    return node->traits & KWG_HAS_COORDINATE ? KWG_NODE_OPERANDS : 0;
}

/* (x + 1) + 2 becomes x + 3, so that shifts of shifts meet in one node however they are reached. */
static kwg_id add_with_offsets_joined(kwg_graph *graph, kwg_node node)
{
    const kwg_node *nodes = graph->nodes.at;
    const kwg_node *left = &nodes[node.operand[0]], *right = &nodes[node.operand[1]];
    const bool adds = node.op == KWG_ADD || node.op == KWG_SUB;
    if (!adds || node.type != KW_I64 || right->op != KWG_CONSTANT)
        return kwg_graph_add(graph, node);
    uint64_t offset = node.op == KWG_ADD ? right->bits : 0 - right->bits;
    if ((left->op == KWG_ADD || left->op == KWG_SUB) &&
        nodes[left->operand[1]].op == KWG_CONSTANT) {
        const uint64_t inner = nodes[left->operand[1]].bits;
        offset += left->op == KWG_ADD ? inner : 0 - inner;
        node.operand[0] = left->operand[0];
    }
    if (!offset)
        return node.operand[0];
    node.op = (int64_t)offset < 0 ? KWG_SUB : KWG_ADD;
    node.operand[1] = kwg_graph_constant(graph, KW_I64, node.op == KWG_SUB ? 0 - offset : offset);
    return node.operand[1] ? kwg_graph_add(graph, node) : 0;
}

static int64_t substitute_node(kwg_walk *walk, kwg_id id)
{
    const substitution *with = walk->data;
    const kwg_node *node = &with->graph->nodes.at[id];
    if (!(node->traits & KWG_HAS_COORDINATE))
        return id;
    if (node->op == KWG_COORDINATE) {
        const kwg_id subscript = with->subscript[node->aux];
        const kwg_node *by = &with->graph->nodes.at[subscript];
        const bool unmoved = by->op == KWG_COORDINATE && by->aux == node->aux;
        return !subscript || (unmoved && node->bits == KWG_OPTIONAL) ? id : subscript;
    }
    const kwg_id result = add_with_offsets_joined(with->graph, kwg_walk_rebuilt(walk, id));
    if (!result)
        kwg_refuse(walk->results.arena->escape, KW_ERROR_MEMORY, "out of host memory");
    return result;
}

kwg_id kwg_substitute(kwg_graph *graph, kwg_arena *scratch, kwg_id root, const kwg_id subscript[3])
{
    substitution with = {graph, subscript};
    kwg_walk walk = {
        graph, {.arena = scratch}, descend_to_coordinates, substitute_node, .data = &with};
    return (kwg_id)kwg_walk_from(&walk, root);
}
