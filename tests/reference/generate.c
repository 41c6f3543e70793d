#include "generate.h"

#include "author.h"

enum { PARAMETERS = 4 };

static const kw_type RESULT_TYPES[] = {KW_F64, KW_I64, KW_F64, KW_F32, KW_U64, KW_I16};

static void add_scalars(ref_program *p, ref_dice *dice)
{
    for (int n = 0; n < PARAMETERS; n++)
        ref_add_scalar(p, n == 0 ? KW_F32 : (kw_type)ref_below(dice, TYPE_COUNT));
    p->first_result = p->scalar_count;
    for (int n = 0; n < COUNT_OF(RESULT_TYPES); n++)
        ref_add_scalar(p, RESULT_TYPES[n]);
}

static void choose_results(ref_author *a, int count)
{
    const int first = ref_below(a->dice, COUNT_OF(RESULT_TYPES));
    for (a->result_count = 0; a->result_count < count; a->result_count++)
        a->results[a->result_count] =
            a->program->first_result + (first + a->result_count) % COUNT_OF(RESULT_TYPES);
}

static ref_array random_array(ref_dice *dice, kw_type type, int rank)
{
    static const ref_storage STORAGE[] = {OWNED,   OWNED,   OWNED,        OWNED,
                                          WRAPPED, WRAPPED, STRUCT_MEMBER};
    ref_array array =
        ref_plain_array(type, rank, ref_chance(dice, 15) ? 0 : ref_between(dice, 1, 2));
    array.storage = PICK(dice, STORAGE);
    array.components = ref_chance(dice, 25) ? ref_between(dice, 2, 3) : 1;
    if (ref_chance(dice, 20)) {
        const int axis = ref_below(dice, rank);
        array.halo[axis] = ref_below(dice, 4);
    }
    return array;
}

/* Adds a parent with two cells to spare along each axis, and returns a view of it. */
static ref_array view_of_new_parent(ref_program *p, ref_dice *dice, ref_array view)
{
    ref_array parent = view;
    for (int axis = 0; axis < view.rank; axis++) {
        const int step = ref_chance(dice, 30) ? ref_between(dice, 2, 3) : 1;
        parent.halo[axis] = ref_below(dice, 2);
        parent.scale[axis] = step;
        parent.extra[axis] = step * (view.extra[axis] + 2 * view.halo[axis]) + 2;
        view.step[axis] = step;
        view.first[axis] = step * view.halo[axis] + ref_between(dice, -parent.halo[axis], 1);
    }
    view.root = ref_add_array(p, parent);
    view.storage = VIEW;
    return view;
}

static ref_array component_of(const ref_program *p, ref_dice *dice, int parent)
{
    ref_array view = p->arrays[parent];
    view.storage = COMPONENT;
    view.component = ref_below(dice, view.components);
    view.components = 1;
    return view;
}

/* The array itself, or a view of its shape in something larger. */
static int add_somehow(ref_program *p, ref_dice *dice, ref_array array)
{
    if (ref_chance(dice, 25))
        return ref_add_array(p, view_of_new_parent(p, dice, array));
    const int id = ref_add_array(p, array);
    return array.components > 1 && ref_chance(dice, 30)
               ? ref_add_array(p, component_of(p, dice, id))
               : id;
}

/* Some inputs are staggered, and some are tables that lie along one axis of the grid. */
static int add_input(ref_program *p, ref_dice *dice, kw_type type)
{
    const bool table = ref_chance(dice, 15);
    ref_array array = random_array(dice, type, table ? 1 : p->rank);
    if (table)
        array.along[0] = ref_below(dice, p->rank);
    if (ref_chance(dice, 20))
        array.extra[ref_below(dice, array.rank)] = 1;
    return add_somehow(p, dice, array);
}

ref_program *ref_random_kernel(uint64_t seed, bool strict)
{
    static const kw_type COUNTS[] = {KW_I32, KW_U32, KW_I64, KW_U64};
    ref_dice dice = {seed * 2 + strict};
    ref_program *p = ref_program_new(seed, (int)(seed % 3) + 1, strict);
    ref_author a = {.program = p, .dice = &dice, .histogram = -1, .depth = 3, .addressing = 35};
    a.kernel = ref_add_kernel(p, p->rank);
    a.kernel->unchecked = ref_chance(&dice, 10);
    a.control = ref_chance(&dice, 20) ? 0 : 22;
    add_scalars(p, &dice);
    choose_results(&a, ref_chance(&dice, 40) ? 0 : ref_between(&dice, 1, 3));
    for (int n = 0; n < 6; n++)
        a.inputs[a.input_count++] =
            add_input(p, &dice, (kw_type)((seed + 3 * (uint64_t)n) % TYPE_COUNT));
    for (int n = 0; n < 4; n++) {
        const kw_type type = n == 0 ? KW_U64 : (kw_type)ref_below(&dice, TYPE_COUNT);
        a.outputs[a.output_count++] = add_somehow(p, &dice, random_array(&dice, type, p->rank));
    }
    if (!a.kernel->unchecked && ref_chance(&dice, 40))
        a.histogram = ref_add_array(p, ref_plain_array(PICK(&dice, COUNTS), 1, 1));
    ref_write_kernel(&a, a.control ? 12 : 20);
    return p;
}

/* The arrays of a list, and which of its temporaries have been written so far. */
typedef struct pool {
    int arrays[MAX_ARRAYS], count;
    int latest; /* output */
    bool written[MAX_ARRAYS];
} pool;

/* Adds an array, and perhaps a second that overlaps it or lies between its cells. */
static void add_to_pool(pool *shared, ref_program *p, ref_dice *dice, ref_array array)
{
    const int id = add_somehow(p, dice, array);
    ref_array second = p->arrays[id];
    shared->arrays[shared->count++] = id;
    if (second.storage == VIEW) {
        second.first[ref_below(dice, second.rank)]++;
        shared->arrays[shared->count++] = ref_add_array(p, second);
    } else if (second.components > 1 || second.storage == COMPONENT) {
        shared->arrays[shared->count++] = ref_add_array(p, component_of(p, dice, second.root));
    }
}

static bool is_written(const ref_author *a, int array)
{
    bool written = false;
    for (int n = 0; n < a->output_count; n++)
        written |= a->program->arrays[a->outputs[n]].root == a->program->arrays[array].root;
    return written;
}

static void choose_outputs(ref_author *a, const pool *shared)
{
    a->outputs[a->output_count++] = shared->arrays[ref_below(a->dice, shared->count)];
    const int rank = a->program->arrays[a->outputs[0]].rank;
    const int second = shared->arrays[ref_below(a->dice, shared->count)];
    if (ref_chance(a->dice, 35) && !is_written(a, second) &&
        a->program->arrays[second].rank == rank)
        a->outputs[a->output_count++] = second;
    a->kernel = ref_add_kernel(a->program, rank);
}

/* Few inputs, and mostly the latest output among them, so that kernels form chains. */
static void choose_inputs(ref_author *a, const pool *shared)
{
    for (int n = 0; n < shared->count; n++) {
        const int id = shared->arrays[n];
        const bool temporary = a->program->arrays[id].storage == TEMPORARY;
        const int percent = id == shared->latest ? 85 : temporary ? 60 : 15;
        if (!is_written(a, id) && (!temporary || shared->written[id]) &&
            ref_chance(a->dice, percent))
            a->inputs[a->input_count++] = id;
    }
}

static void add_member(pool *shared, ref_program *p, ref_dice *dice)
{
    ref_author a = {.program = p, .dice = dice, .histogram = -1, .depth = 2, .control = 20};
    a.addressing = ref_chance(dice, 50) ? 0 : 30;
    choose_outputs(&a, shared);
    choose_inputs(&a, shared);
    choose_results(&a, ref_chance(dice, 25));
    ref_write_kernel(&a, ref_chance(dice, 60) ? 0 : ref_between(dice, 1, 2));
    for (int n = 0; n < a.output_count; n++)
        shared->written[a.outputs[n]] = true;
    shared->latest = a.outputs[0];
}

/* Swaps an array, or the parent of views, with a new twin, which the kernels use if they can. */
static ref_step add_twin(pool *shared, ref_program *p, int id)
{
    const int root = p->arrays[id].root;
    const int twin = ref_add_array(p, p->arrays[root]);
    if (root == id)
        shared->arrays[shared->count++] = twin;
    return (ref_step){.kind = SWAP, .a = root, .b = twin};
}

ref_program *ref_random_list(uint64_t seed, bool strict)
{
    static const kw_type TYPES[] = {KW_F32, KW_F32, KW_F32, KW_F64, KW_U32,
                                    KW_I32, KW_I16, KW_U8,  KW_I64};
    ref_dice dice = {seed * 2 + strict};
    ref_program *p = ref_program_new(seed, (int)(seed % 3) + 1, strict);
    pool shared = {.latest = -1};
    add_scalars(p, &dice);
    for (int n = 0; n < 4; n++) {
        const int rank = n == 3 ? ref_between(&dice, 1, p->rank) : p->rank;
        add_to_pool(&shared, p, &dice, random_array(&dice, PICK(&dice, TYPES), rank));
    }
    const ref_step swap = add_twin(&shared, p, shared.arrays[0]);
    for (int n = 0; n < 3; n++) {
        ref_array temporary = random_array(&dice, PICK(&dice, TYPES), p->rank);
        temporary.storage = TEMPORARY;
        shared.arrays[shared.count++] = ref_add_array(p, temporary);
    }
    /* The baseline of a program that is not strict costs a build for each kernel. */
    for (int n = ref_between(&dice, 4, strict ? 12 : 5); n > 0; n--)
        add_member(&shared, p, &dice);
    ref_add_step(p, swap);
    return p;
}
