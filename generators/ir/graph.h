/* Typed, immutable expression nodes. Equal nodes have one id, and operands have lower ids than
 * their users. Nothing here recurses, so an expression can be of any depth. */
#ifndef KWG_GRAPH_H
#define KWG_GRAPH_H

#include "ir/operators.h"
#include "support/map.h"

typedef int32_t kwg_id; /* 0 is none */

enum { KWG_NODE_OPERANDS = 4, KWG_COMPONENT_AXIS = 3 };

/* The bits of a coordinate that nobody wrote. They change no value. */
enum {
    KWG_IMPLIED = 1, /* a subscript of an array that is named bare */
    KWG_OPTIONAL = 2 /* 0 if the domain lacks the axis, as in a random draw */
};

/* The bits of a conversion to a real that nobody wrote, of a coordinate divided by a constant. */
enum { KWG_OF_QUOTIENT = 1 };

/* What a node, or any node under it, holds. The three low bits are the coordinates. */
typedef enum kwg_trait {
    KWG_HAS_COORDINATE = 7,
    KWG_HAS_LOCAL = 8,
    KWG_HAS_REDUCTION = 16,
    KWG_HAS_BRANCH = 32,
    KWG_HAS_CALL = 64,
    KWG_HAS_LOCAL_CELL = 128 /* a load that holds a local, as any from a local array does */
} kwg_trait;

typedef struct kwg_node {
    uint64_t bits;
    kwg_id operand[KWG_NODE_OPERANDS];
    uint8_t op, type, aux;
    uint8_t traits;
    uint32_t era; /* of the graph, when the node was made */
    kwg_id next;  /* in its hash chain */
} kwg_node;

/* Set `arena`, and zero the rest. */
typedef struct kwg_graph {
    kwg_arena *arena;
    KWG_LIST(kwg_node) nodes;
    kwg_id *buckets;
    int bucket_count;
    uint32_t era;
    int64_t requests; /* for nodes, found or new: a measure of work */
} kwg_graph;

/* Finds or adds a node, and gives it its operands' traits. 0 if there is no memory. */
kwg_id kwg_graph_add(kwg_graph *graph, kwg_node node);

/* Forgets all but the first `count` nodes, and starts a new era. */
void kwg_graph_truncate(kwg_graph *graph, int count);

kwg_id kwg_graph_constant(kwg_graph *graph, kw_type type, uint64_t bits);

/* A visit of each node under a root, once, operands first and from left to right. */
typedef struct kwg_walk kwg_walk;
struct kwg_walk {
    const kwg_graph *graph;
    kwg_map results; /* set its arena. Clear it to visit nodes again. */
    /* How many leading operands to visit; NULL visits all. */
    int (*descend)(const kwg_node *node);
    int64_t (*visit)(kwg_walk *walk, kwg_id id);
    void *data;
    KWG_LIST(kwg_id) stack;
    KWG_LIST(struct kwg_page) pages;
};

/* The result of the root's visit; 0 for id 0. */
int64_t kwg_walk_from(kwg_walk *walk, kwg_id root);

/* The result for a node that was visited, or 0. */
int64_t kwg_walk_result(const kwg_walk *walk, kwg_id id);

/* For walks that rebuild: the node, with each operand replaced by its result. */
kwg_node kwg_walk_rebuilt(const kwg_walk *walk, kwg_id id);

/* `root` with each coordinate replaced by its subscript, where that is not 0. */
kwg_id kwg_substitute(kwg_graph *graph, kwg_arena *scratch, kwg_id root, const kwg_id subscript[3]);

#endif
