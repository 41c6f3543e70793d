#include "translate.h"

typedef struct translator {
    const ref_objects *objects;
    const ref_kernel *source;
    kw_kernel *kernel;
    kw_expr locals[MAX_LOCALS];
} translator;

static void translate_block(translator *t, const ref_statement *first);

kw_expr ref_translate_literal(ref_value value)
{
    if (value.type == INT_LITERAL)
        return kw_int(value.i);
    return value.type == KW_F32 ? kw_float((float)value.f) : kw_real(value.f);
}

static kw_expr build_cell(const translator *t, const ref_node *node, const kw_expr *x)
{
    kw_expr cell = kw_of_array(t->objects->arrays[node->id]);
    if (node->operand[2])
        cell = kw_at3(cell, x[0], x[1], x[2]);
    else if (node->operand[1])
        cell = kw_at2(cell, x[0], x[1]);
    else if (node->operand[0])
        cell = kw_at1(cell, x[0]);
    return node->operand[3] ? kw_component(cell, x[3]) : cell;
}

static kw_expr build_operation(const ref_operator *entry, const kw_expr *x)
{
    if (entry->arity == 1)
        return entry->unary(x[0]);
    return entry->arity == 2 ? entry->binary(x[0], x[1]) : entry->ternary(x[0], x[1], x[2]);
}

static kw_expr build(const translator *t, const ref_node *node)
{
    static kw_expr (*const REDUCTIONS[])(kw_expr) = {
        [OP_ADD] = kw_sum, [OP_MUL] = kw_product, [OP_MIN] = kw_minimum, [OP_MAX] = kw_maximum};
    kw_expr x[4] = {0};
    for (int n = 0; n < 4; n++)
        if (node->operand[n])
            x[n] = build(t, node->operand[n]);
    switch (node->kind) {
    case LITERAL:
        return ref_translate_literal(node->literal);
    case SCALAR:
        return kw_of_scalar(t->objects->scalars[node->id]);
    case COORDINATE:
        return kw_coordinate(t->objects->context, node->axis);
    case EXTENT:
        return kw_extent(t->objects->arrays[node->id], node->axis);
    case LOCAL:
        return t->locals[node->id];
    case ELEMENT:
        return kw_at1(t->locals[node->id], x[0]);
    case CELL:
        return build_cell(t, node, x);
    case SHIFT:
        return kw_shift(x[0], node->offset[0], node->offset[1], node->offset[2]);
    case CONVERT:
        return kw_convert((kw_type)node->type, x[0]);
    case REINTERPRET:
        return kw_reinterpret((kw_type)node->type, x[0]);
    case REDUCTION:
        /* A reduction of a literal has no context, so another literal could not be added to it. */
        if (node->op == OP_MIN || node->op == OP_MAX)
            x[0] = kw_select(kw_of_scalar(t->objects->scalars[0]), x[0], x[0]);
        return REDUCTIONS[node->op](x[0]);
    default:
        return build_operation(&REF_OPERATORS[node->op], x);
    }
}

static kw_expr build_vector(const translator *t, const ref_node *const *nodes, int count)
{
    kw_expr entries[MAX_TARGETS] = {0};
    for (int n = 0; n < count; n++)
        entries[n] = build(t, nodes[n]);
    return count == 1 ? entries[0] : kw_vector(t->objects->context, entries, count);
}

static kw_expr declare(const translator *t, const ref_statement *statement)
{
    const ref_local *local = &t->source->locals[statement->local];
    char name[16];
    snprintf(name, sizeof name, "t%d", statement->local);
    if (statement->kind == LET)
        return kw_let(t->kernel, name, build(t, statement->value[0]));
    if (statement->kind == FOR)
        return kw_kernel_for(t->kernel, name, build(t, statement->value[0]),
                             build(t, statement->value[1]));
    if (!local->is_table)
        return kw_private_array(t->kernel, name, local->type, local->length);
    uint64_t values[MAX_ELEMENTS];
    for (int n = 0; n < local->length; n++)
        ref_store(values, n, local->table[n]);
    return kw_table(t->kernel, name, local->type, values, local->length);
}

/* All of a statement but its blocks. */
static void translate_head(translator *t, const ref_statement *statement)
{
    static const kw_atomic_op ATOMICS[] = {[OP_ADD] = KW_ATOMIC_ADD,
                                           [OP_SUB] = KW_ATOMIC_SUB,
                                           [OP_MIN] = KW_ATOMIC_MIN,
                                           [OP_MAX] = KW_ATOMIC_MAX};
    static kw_status (*const JUMPS[])(kw_kernel *) = {
        [BREAK] = kw_kernel_break, [CONTINUE] = kw_kernel_continue, [RETURN] = kw_kernel_return};
    switch (statement->kind) {
    case ASSIGN:
    case SET:
    case REDUCE:
        kw_kernel_add(t->kernel, kw_assign(build_vector(t, statement->target, statement->count),
                                           build_vector(t, statement->value, statement->count)));
        break;
    case ATOMIC:
        kw_atomic(t->kernel, ATOMICS[statement->op], build(t, statement->target[0]),
                  build(t, statement->value[0]));
        break;
    case LET:
    case DECLARE:
    case FOR:
        t->locals[statement->local] = declare(t, statement);
        break;
    case IF:
        kw_kernel_if(t->kernel, build(t, statement->value[0]));
        break;
    case WHILE:
        kw_kernel_while(t->kernel, build(t, statement->value[0]));
        break;
    default:
        JUMPS[statement->kind](t->kernel);
    }
}

static void translate_block(translator *t, const ref_statement *first)
{
    for (const ref_statement *statement = first; statement; statement = statement->next) {
        translate_head(t, statement);
        translate_block(t, statement->body);
        if (statement->other)
            (statement->kind == IF ? kw_kernel_else : kw_kernel_step)(t->kernel);
        translate_block(t, statement->other);
        if (statement->kind == IF || statement->kind == FOR || statement->kind == WHILE)
            kw_kernel_end(t->kernel);
    }
}

void ref_translate(const ref_objects *objects, const ref_kernel *source, kw_kernel *kernel)
{
    translator t = {.objects = objects, .source = source, .kernel = kernel};
    translate_block(&t, source->body);
}
