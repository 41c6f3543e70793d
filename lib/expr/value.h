/* What a kw_expr holds: poison, a literal, or a node of a pool. Literals need no context.
 *
 * A pool's nodes have the forms that lowering takes, and these besides:
 * - A bare type, on a constant or on a KWG_SELECT among such. Its aux counts the constants.
 * - KWG_TUPLE, and a KWG_LOAD of all an array's components. Their aux is their entries less one.
 * - A KWG_SYMBOL whose aux is set: a table, or a private or local array, before its subscripts. */
#ifndef KWI_VALUE_H
#define KWI_VALUE_H

#include "context/pool.h"
#include "expr/inspect.h"

/* Marks the type of a literal that takes the type it meets. The rest of it is the type that the
 * literal would take alone: KW_I32, KW_I64, KW_U64 or KW_F64. */
enum { KWI_BARE = 16 };

kw_expr kwi_literal(unsigned type, uint64_t bits);
kw_expr kwi_marked_literal(unsigned type, uint64_t bits, uint8_t origin);
bool kwi_is_literal(kw_expr e);

/* A reduction of a literal, which becomes a node when it meets a context. */
kw_expr kwi_deferred_reduction(kwg_op op, kw_expr literal);

/* NULL unless `e` is a valid node. */
kwi_pool *kwi_pool_of(kw_expr e);

/* A copy, since nodes move. A literal is a KWG_CONSTANT, and poison KWG_NOTHING. */
kwg_node kwi_node_of(kw_expr e);

/* Between expressions and ids; 0 stands for a lack of memory. */
kw_expr kwi_expr_of(const kwi_pool *pool, kwg_id id);
kwg_id kwi_id_of(kwi_pool *pool, kw_expr e);

/* `node`, with its first operands set. It passes poison on. */
kw_expr kwi_make(kwi_pool *pool, kwg_node node, const kw_expr *operands, int count);

/* A KWG_LIST of at least one entry. */
kw_expr kwi_list(kwi_pool *pool, const kw_expr *entries, int count);

/* What checking a builder's operands finds. Set `pool` beforehand, if it is known. */
typedef struct kwi_site {
    kwi_pool *pool; /* NULL if all are literals */
    kw_expr poison; /* to return, after a refusal */
} kwi_site;

/* These check that operands are valid and of one context, and may rewrite them. The second wants
 * values, unlike statements or arrays that need subscripts; the third single ones. */
bool kwi_accept_any(kwi_site *site, kw_expr *operands, int count);
bool kwi_accept(kwi_site *site, kw_expr *operands, int count);
bool kwi_accept_single(kwi_site *site, kw_expr *operands, int count, const char *what);

/* The symbol of a node that has one; NULL, with an error, if that is destroyed. */
kwi_symbol *kwi_symbol_of(const kwi_pool *pool, const kwg_node *node);
bool kwi_names_symbol(const kwg_node *node);

/* A coordinate that the user did not write, with the mark that says why it is there. */
kw_expr kwi_coordinate(kw_context *context, int axis, uint64_t mark);

/* A bit for each coordinate in a valid expression. Those of a random draw do not count, since it
 * takes all three, whatever the grid. */
kw_status kwi_axes_of(kw_expr e, unsigned *axes);

/* An array at the point, or any other symbol but a function. */
kw_expr kwi_of_symbol(const kwi_symbol *symbol);

/* Vectors and matrices. `kwi_map` builds from each entry of accepted operands, and spreads single
 * values. */
int kwi_size_of(kw_expr e);
typedef kw_expr kwi_entry_builder(kwi_pool *pool, const kw_expr *entries, const void *data);
kw_expr kwi_map(kwi_pool *pool, const kw_expr *operands, int count, kwi_entry_builder *build,
                const void *data);

/* Conversions of single values, which pass poison on. With `kwi_meet`, a bare literal must fit the
 * type. `kwi_settle` gives a bare value the type that it takes alone. */
kw_expr kwi_cast(kw_type type, kw_expr e);
kw_expr kwi_meet(kw_type type, kw_expr e);
kw_expr kwi_settle(kw_expr e);

/* A single value as a KW_I64; floats are refused. */
kw_expr kwi_subscript(kw_expr index);

/* A value with a type that is true where `e` is. */
kw_expr kwi_truth(kw_expr e);

/* C's usual arithmetic conversions, with the rules for literals. Bare if all operands are. */
unsigned kwi_common_type(const kw_expr *operands, int count);

/* An operator on accepted single values. It passes poison on. */
kw_expr kwi_operate(kwg_op op, const kw_expr *operands);

/* Whether a base to a power is written with multiplications and roots; and that form. */
bool kwi_power_expands(const kw_expr operands[2]);
kw_expr kwi_expand_power(const kw_expr operands[2]);

/* The serial number of the context's next random draw, or less. Later draws have higher ones. */
uint64_t kwi_draw_serial(const kw_context *context);

/* The widest float of the pool's device. */
kw_type kwi_widest_real(const kwi_pool *pool);

#endif
