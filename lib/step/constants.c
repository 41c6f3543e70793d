/* The bounds of ranges: whole numbers that are known when a statement is recorded. */
#include "expr/value.h"
#include "step/state.h"

#include <math.h>

typedef struct evaluation {
    const kwi_pool *pool;
    const kw_partition *partition;
    kwg_id root;
    int64_t value;
    kwg_arena scratch;
} evaluation;

static _Noreturn void refuse(const evaluation *job)
{
    kwg_refuse(job->scratch.escape, KW_ERROR_EXPRESSION,
               "a range is made of whole numbers and arrays' extents, with + - * /; for points "
               "that change as the step runs, use if");
}

static int64_t evaluate_node(kwg_walk *walk, kwg_id id)
{
    const evaluation *job = walk->data;
    const kwg_node *node = &walk->graph->nodes.at[id];
    const int64_t a = kwg_walk_result(walk, node->operand[0]);
    const int64_t b = kwg_walk_result(walk, node->operand[1]);
    if (node->op == KWG_CONSTANT && !kwg_is_float((kw_type)(node->type & ~KWI_BARE)))
        return (int64_t)node->bits;
    if (node->type != KW_I64)
        refuse(job);
    const kwi_symbol *array = node->op == KWG_EXTENT ? kwi_symbol_of(job->pool, node) : NULL;
    if (array && !job->partition)
        kwi_check_local_extent(job->scratch.escape, array, node->aux);
    if (array && !kwi_is_field(array))
        return kwi_whole_shape(job->partition, array->shape).extent[node->aux];
    int64_t result = 0;
    if ((node->op == KWG_ADD && !__builtin_add_overflow(a, b, &result)) ||
        (node->op == KWG_SUB && !__builtin_sub_overflow(a, b, &result)) ||
        (node->op == KWG_NEG && !__builtin_sub_overflow(0, a, &result)) ||
        (node->op == KWG_MUL && !__builtin_mul_overflow(a, b, &result)))
        return result;
    if (node->op != KWG_DIV || b <= 0)
        refuse(job);
    return a / b;
}

static void evaluate(void *data)
{
    evaluation *job = data;
    if (!job->pool)
        refuse(job);
    kwg_walk walk = {
        &job->pool->graph, {.arena = &job->scratch}, .visit = evaluate_node, .data = job};
    job->value = kwg_walk_from(&walk, job->root);
}

kw_status kwi_steps_constant(const kw_sequence *sequence, kw_expr e, int64_t *value)
{
    double literal;
    if (kwi_literal_value(e, &literal) && literal == floor(literal)) {
        *value = (int64_t)fmax(-0x1p62, fmin(literal, 0x1p62));
        return KW_OK;
    }
    kwg_escape escape;
    kwi_pool *pool = kwi_pool_of(e);
    evaluation job = {pool, sequence ? sequence->executable.partition : NULL,
                      pool ? kwi_id_of(pool, e) : 0, .scratch.escape = &escape};
    const kw_status status = kwg_attempt(&escape, evaluate, &job);
    kwg_arena_free(&job.scratch);
    *value = kwg_max(-(INT64_C(1) << 62), kwg_min(job.value, INT64_C(1) << 62));
    return status ? kwi_fail(status, "%s", escape.message) : KW_OK;
}
