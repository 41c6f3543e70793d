#include "program.h"

#include <check.h>
#include <stdlib.h>

struct ref_piece {
    struct ref_piece *next;
    union {
        ref_node node;
        ref_statement statement;
    };
};

void *ref_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes + 1);
    if (!memory)
        abort();
    return memory;
}

ref_program *ref_program_new(uint64_t seed, int rank, bool strict)
{
    ref_program *program = ref_allocate(sizeof *program);
    program->seed = seed;
    program->rank = rank;
    program->strict = strict;
    program->list_percent = 60;
    ref_add_scalar(program, KW_I32);
    ref_add_scalar(program, KW_I64);
    ref_add_scalar(program, KW_I32);
    return program;
}

void ref_program_free(ref_program *program)
{
    while (program->pieces) {
        struct ref_piece *piece = program->pieces;
        program->pieces = piece->next;
        free(piece);
    }
    free(program);
}

int ref_add_array(ref_program *program, ref_array array)
{
    ck_assert_int_lt(program->array_count, MAX_ARRAYS);
    if (array.storage < VIEW)
        array.root = program->array_count;
    program->arrays[program->array_count] = array;
    return program->array_count++;
}

int ref_add_scalar(ref_program *program, kw_type type)
{
    ck_assert_int_lt(program->scalar_count, MAX_SCALARS);
    program->scalars[program->scalar_count] = type;
    return program->scalar_count++;
}

void ref_add_step(ref_program *program, ref_step step)
{
    ck_assert_int_lt(program->step_count, MAX_STEPS);
    program->steps[program->step_count++] = step;
}

ref_kernel *ref_add_kernel(ref_program *program, int rank)
{
    ck_assert_int_lt(program->kernel_count, MAX_KERNELS);
    ref_add_step(program, (ref_step){.kind = RUN_KERNEL, .a = program->kernel_count});
    ref_kernel *kernel = &program->kernels[program->kernel_count++];
    *kernel = (ref_kernel){.rank = rank, .stride = {1, 1, 1}};
    return kernel;
}

ref_array ref_plain_array(kw_type type, int rank, int halo)
{
    ref_array array = {.type = type,
                       .rank = rank,
                       .components = 1,
                       .along = {0, 1, 2},
                       .scale = {1, 1, 1},
                       .step = {1, 1, 1}};
    for (int axis = 0; axis < rank; axis++)
        array.halo[axis] = halo;
    return array;
}

kw_shape ref_shape(const ref_array *array, const int64_t size[3])
{
    kw_shape shape = {.rank = array->rank, .components = array->components, .extent = {1, 1, 1}};
    for (int axis = 0; axis < array->rank; axis++) {
        shape.extent[axis] = size[array->along[axis]] * array->scale[axis] + array->extra[axis];
        shape.halo[axis] = array->halo[axis];
    }
    return shape;
}

kw_shape ref_domain(const ref_kernel *kernel, const int64_t size[3])
{
    ref_array domain = ref_plain_array(KW_F32, kernel->rank, 0);
    for (int axis = 0; axis < kernel->rank; axis++) {
        domain.halo[axis] = kernel->reach[axis];
        domain.scale[axis] = !kernel->fixed;
        domain.extra[axis] = kernel->extra[axis];
    }
    return ref_shape(&domain, size);
}

static struct ref_piece *new_piece(ref_program *program)
{
    struct ref_piece *piece = ref_allocate(sizeof *piece);
    piece->next = program->pieces;
    program->pieces = piece;
    return piece;
}

const ref_node *ref_make(ref_program *program, ref_node node)
{
    node.size = 1;
    node.locals = node.kind == LOCAL || node.kind == ELEMENT ? UINT64_C(1) << node.id : 0;
    for (int n = 0; n < 4; n++) {
        if (node.operand[n]) {
            node.size += node.operand[n]->size;
            node.locals |= node.operand[n]->locals;
        }
    }
    struct ref_piece *piece = new_piece(program);
    piece->node = node;
    return &piece->node;
}

ref_statement *ref_make_statement(ref_program *program, ref_statement statement)
{
    struct ref_piece *piece = new_piece(program);
    piece->statement = statement;
    return &piece->statement;
}

const ref_node *ref_literal(ref_program *program, ref_value value)
{
    return ref_make(program, (ref_node){.kind = LITERAL, .type = value.type, .literal = value});
}

const ref_node *ref_whole(ref_program *program, int64_t value)
{
    return ref_literal(program, ref_integer(INT_LITERAL, (uint64_t)value));
}

const ref_node *ref_scalar(ref_program *program, int scalar)
{
    return ref_make(
        program,
        (ref_node){.kind = SCALAR, .type = (ref_type)program->scalars[scalar], .id = scalar});
}

const ref_node *ref_coordinate(ref_program *program, int axis)
{
    return ref_make(program, (ref_node){.kind = COORDINATE, .type = KW_I64, .axis = axis});
}

const ref_node *ref_shifted(ref_program *program, const ref_node *node, const int offset[3])
{
    if (!offset[0] && !offset[1] && !offset[2])
        return node;
    return ref_make(program, (ref_node){.kind = SHIFT,
                                        .type = node->type,
                                        .offset = {offset[0], offset[1], offset[2]},
                                        .operand = {node}});
}

const ref_node *ref_cast(ref_program *program, ref_type type, const ref_node *node)
{
    return ref_make(program, (ref_node){.kind = CONVERT, .type = type, .operand = {node}});
}

const ref_node *ref_op3(ref_program *program, ref_op op, const ref_node *a, const ref_node *b,
                        const ref_node *c)
{
    const ref_type types[] = {a->type, b ? b->type : 0, c ? c->type : 0};
    const ref_type type = ref_result_type(op, types);
    return ref_make(program,
                    (ref_node){.kind = OPERATION, .type = type, .op = op, .operand = {a, b, c}});
}

const ref_node *ref_op2(ref_program *program, ref_op op, const ref_node *a, const ref_node *b)
{
    return ref_op3(program, op, a, b, NULL);
}

const ref_node *ref_op1(ref_program *program, ref_op op, const ref_node *a)
{
    return ref_op3(program, op, a, NULL, NULL);
}
