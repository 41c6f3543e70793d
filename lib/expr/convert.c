/* Conversions, and how bare literals take a type. */
#include "expr/fold.h"
#include "expr/origin.h"

#include <inttypes.h>
#include <math.h>

/* Beside a type: bare literals must fit it. */
enum { MUST_FIT = 32 };

static bool is_lost_as_float(double value)
{
    return isfinite(value) && value != 0 && (isinf((float)value) || (float)value == 0);
}

/* A conversion saturates, and the greatest 64-bit integers round up to a power of two. */
static bool is_kept_as_integer(kw_expr real, kw_expr integer)
{
    const double value = kwg_bits_real(real.bits);
    double kept = 0;
    kwi_literal_value(integer, &kept);
    return kept == value && value < (kwg_is_signed(kwi_expr_type(integer)) ? 0x1p63 : 0x1p64);
}

static kw_expr not_whole(kw_expr real, kw_type to)
{
    if (kwi_differs_from_c(kwi_origin_of(real)))
        return kwi_ambiguous_quotient();
    return KWI_POISON(KW_ERROR_EXPRESSION,
                      "%.9g does not fit %s, the type that it meets; round it, or convert it with "
                      "%s(...)",
                      kwg_bits_real(real.bits), kwg_type_name(to), kwg_type_name(to));
}

static kw_expr convert_literal(unsigned request, kw_expr literal)
{
    const kw_type from = kwi_expr_type(literal), to = (kw_type)(request & ~(unsigned)MUST_FIT);
    double value;
    if (request & MUST_FIT && kwi_is_untyped(literal) && to == KW_F32 &&
        kwi_literal_value(literal, &value) && is_lost_as_float(value))
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "a number near 1e%d does not fit f32, the type that it meets; rescale "
                          "it, or convert one side",
                          (int)lround(log10(fabs(value))));
    const kw_expr converted = kwi_literal(to, kwg_convert_constant(literal.bits, from, to));
    if (!(request & MUST_FIT) || !kwi_is_untyped(literal) || kwg_is_float(to))
        return converted;
    if (kwg_is_float(from))
        return is_kept_as_integer(literal, converted) ? converted : not_whole(literal, to);
    if (kwi_fits(literal, to))
        return converted;
    const bool negative = !kwi_fits(literal, KW_U64);
    return KWI_POISON(KW_ERROR_EXPRESSION,
                      "%s%" PRIu64 " does not fit %s, the type that it meets; convert one side",
                      negative ? "-" : "", negative ? 0 - literal.bits : literal.bits,
                      kwg_type_name(to));
}

static int descend_while_bare(const kwg_node *node)
{
    return node->type & KWI_BARE ? KWG_NODE_OPERANDS : 0;
}

static int64_t give_type(kwg_walk *walk, kwg_id id)
{
    kwi_pool *pool = walk->data;
    if (!(pool->graph.nodes.at[id].type & KWI_BARE))
        return id;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (node.op == KWG_CONSTANT)
        node = kwi_node_of(convert_literal(pool->typed_as, kwi_expr_of(pool, id)));
    if (node.op == KWG_NOTHING)
        kwg_refuse(pool->scratch.escape, kwi_last_status(), "%s", kw_error());
    node.type = (uint8_t)(pool->typed_as & ~(unsigned)MUST_FIT);
    node.aux = 0;
    if (node.op == KWG_SELECT)
        node.bits = KWI_UNMARKED;
    const kwg_id typed = kwg_graph_add(&pool->graph, node);
    if (!typed)
        kwg_refuse(pool->scratch.escape, KW_ERROR_MEMORY, "out of host memory");
    return typed;
}

typedef struct typing {
    kwi_pool *pool;
    kwg_id id;
} typing;

static void walk_choice(void *data)
{
    typing *job = data;
    job->id = (kwg_id)kwg_walk_from(&job->pool->typed, job->id);
}

/* The walk's results are kept, so a choice that grows and is used at each step costs no more. */
static kw_expr convert_choice(unsigned request, kw_expr choice)
{
    kwi_pool *pool = kwi_pool_of(choice);
    if (!pool->typed.graph)
        pool->typed = (kwg_walk){
            &pool->graph, {.arena = &pool->scratch}, descend_while_bare, give_type, .data = pool};
    if (pool->typed_as != request)
        kwg_map_clear(&pool->typed.results);
    pool->typed_as = request;

    kwg_escape escape;
    typing job = {pool, kwi_id_of(pool, choice)};
    pool->scratch.escape = &escape;
    const kw_status status = kwg_attempt(&escape, walk_choice, &job);
    pool->scratch.escape = NULL;
    if (!status)
        return kwi_expr_of(pool, job.id);
    kwg_arena_free(&pool->scratch);
    pool->typed = (kwg_walk){0};
    return KWI_POISON(status, "%s", escape.message);
}

static kw_expr convert(unsigned request, kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    const uint8_t type = (uint8_t)(request & ~(unsigned)MUST_FIT);
    if (node.op == KWG_NOTHING || node.type == type)
        return e;
    const kwi_origin origin = kwi_origin_of(e);
    const bool unasked = request & MUST_FIT && kwg_is_float(type);
    if (!kwg_is_float(type) && origin == KWI_FROM_QUOTIENT)
        return kwi_ambiguous_quotient();
    if (unasked && origin >= KWI_FRACTION)
        return kwi_truncated_fraction();
    if (node.op == KWG_CONSTANT)
        return convert_literal(request, e);
    if (node.type & KWI_BARE)
        return convert_choice(request, e);
    const uint64_t mark = unasked && origin == KWI_STAIRS ? KWG_OF_QUOTIENT : 0;
    return kwi_make(kwi_pool_of(e), (kwg_node){.op = KWG_CONVERT, .type = type, .bits = mark}, &e,
                    1);
}

/* A cast says that a truncation is meant, also if it changes no type. */
kw_expr kwi_cast(kw_type type, kw_expr e)
{
    kwg_node node = kwi_node_of(e);
    if (node.type != type || !kwi_is_truncated(kwi_origin_of(e)))
        return convert(type, e);
    if (node.op >= KWG_NAMED_END)
        return kwi_operate(KWG_BIT_OR, (const kw_expr[]){e, e}); /* a symbol keeps its mark */
    node.bits = KWI_UNMARKED;
    return kwi_make(kwi_pool_of(e), node, NULL, 0);
}

kw_expr kwi_meet(kw_type type, kw_expr e)
{
    return convert(type | MUST_FIT, e);
}

kw_expr kwi_settle(kw_expr e)
{
    return kwi_meet(kwi_expr_type(e), e);
}

kw_expr kwi_truth(kw_expr e)
{
    double value;
    return kwi_literal_value(e, &value) ? kwi_literal(KW_I32, value != 0) : kwi_settle(e);
}

unsigned kwi_common_type(const kw_expr *operands, int count)
{
    /* No operand promotes to less than KW_I32. */
    kw_type typed = KW_I32, bare = KW_I32;
    bool has_type = false;
    for (int n = 0; n < count; n++) {
        const bool is_bare = kwi_is_untyped(operands[n]);
        kw_type *common = is_bare ? &bare : &typed;
        *common = kwg_common_type(*common, kwi_expr_type(operands[n]));
        has_type |= !is_bare;
    }
    if (!has_type)
        return KWI_BARE | bare;
    return kwg_is_float(bare) && !kwg_is_float(typed) ? KW_F64 : typed;
}

static kw_expr map_conversion(kw_type type, kw_expr x, kwi_entry_builder *build)
{
    kwi_site site = {0};
    if (!kwi_accept(&site, &x, 1))
        return site.poison;
    if (!kwg_type_is_valid(type))
        return KWI_POISON(KW_ERROR_ARGUMENT, "%d %s", (int)type, kwg_type_fault(type));
    return kwi_map(site.pool, &x, 1, build, &type);
}

static kw_expr convert_entry(kwi_pool *pool, const kw_expr *x, const void *type)
{
    (void)pool;
    return kwi_cast(*(const kw_type *)type, *x);
}

kw_expr(kw_convert)(kw_type type, kw_expr x)
{
    return map_conversion(type, x, convert_entry);
}

static kw_expr coerce_entry(kwi_pool *pool, const kw_expr *x, const void *type)
{
    return kwg_is_float(*(const kw_type *)type) && kwi_is_truncated(kwi_origin_of(*x))
               ? kwi_meet(*(const kw_type *)type, *x)
               : convert_entry(pool, x, type);
}

kw_expr kwi_coerce(kw_type type, kw_expr x)
{
    return map_conversion(type, x, coerce_entry);
}

/* A bare literal takes the type of its own kind that has the size. */
static kw_expr with_size(kw_expr x, int size)
{
    const kw_type alone = kwi_expr_type(x), natural = kwg_integer_type(size, false);
    if (kwg_is_float(alone))
        return kwi_cast(size == 4 ? KW_F32 : KW_F64, x);
    const bool is_natural = kwi_is_literal(x) && kwi_fits(x, natural);
    return kwi_meet(is_natural ? natural : kwg_integer_type(size, true), x);
}

static kw_expr reinterpret_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    const kw_type type = *(const kw_type *)data;
    const kw_expr x = kwi_is_untyped(*entry) ? with_size(*entry, kwg_type_size(type)) : *entry;
    const kw_type from = kwi_expr_type(x);
    if (kwi_is_poison(x) || from == type)
        return x;
    if (kwg_type_size(from) != kwg_type_size(type))
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "the bits of %s cannot be read as %s, which has another size; convert "
                          "the value first",
                          kwg_type_name(from), kwg_type_name(type));
    if (!kwi_is_literal(x))
        return kwi_make(pool, (kwg_node){.op = KWG_REINTERPRET, .type = (uint8_t)type}, &x, 1);
    uint64_t element;
    kwg_store_constant(&element, from, x.bits);
    return kwi_literal(type, kwg_load_constant(&element, type));
}

kw_expr(kw_reinterpret)(kw_type type, kw_expr x)
{
    return map_conversion(type, x, reinterpret_entry);
}
