/* From recorded steps to the compiler's input. Objects are numbered in the order of their first
 * use, so that the source does not depend on the order in which they were made. */
#include "base/error.h"
#include "data/scalar.h"
#include "expr/random.h"
#include "kernel/kernel.h"
#include "run/executable_block.h"
#include "run/merger.h"
#include "support/text.h"

typedef struct gatherer {
    kwi_compiled *compiled;
    kwg_unit *unit;
    kwg_arena *arena;
    kwg_map objects;  /* by symbol, and its root's stand-in */
    kwg_map locals;   /* likewise, for the kernel in hand */
    kwg_map memories; /* by storage */
    kwg_walk walk;
    const kw_kernel *kernel;
    kw_scalar *first_point; /* of the block that the kernel runs on, or NULL */
    int tag, swaps;

    /* By root: the root whose storage the swaps since the last host step have given it. */
    kwg_map stand_ins;
    kwg_map varying; /* roots that swaps give other layouts */
} gatherer;

static void watch(const gatherer *g, const uint64_t *revision)
{
    *KWG_PUSH(g->arena, g->compiled->watches) = (kwi_watch){revision, *revision};
}

bool kwi_is_addressable(const kw_context *context, const kw_array *root)
{
    return context->device.target.host_memory && (!root->storage || root->storage->buffer.host ||
                                                  !root->bytes || !context->device.context);
}

static kw_array *stand_in(const gatherer *g, kw_array *root)
{
    const int64_t *other = kwg_map_find(&g->stand_ins, (uintptr_t)root);
    return other ? (kw_array *)g->compiled->symbols.at[*other] : root;
}

static int memory_of(gatherer *g, kw_array *root, const kwi_storage *storage, kwg_memory described)
{
    const int64_t *known = storage ? kwg_map_find(&g->memories, (uintptr_t)storage) : NULL;
    if (known)
        return (int)*known;
    kwi_memory live = {0};
    if (storage) {
        live = (kwi_memory){root, storage->buffer.wrapped, false};
        kwg_map_put(&g->memories, (uintptr_t)storage, g->unit->memories.count);
    }
    described.addressable = kwi_is_addressable(g->compiled->context, root);
    described.varies = kwg_map_find(&g->varying, (uintptr_t)root);
    g->compiled->has_wraps |= live.wrapped;
    *KWG_PUSH(g->arena, g->compiled->memories) = live;
    *KWG_PUSH(g->arena, g->unit->memories) = described;
    return g->unit->memories.count - 1;
}

static int object_of(gatherer *g, kwi_symbol *symbol);

static void describe_array(gatherer *g, kw_array *array, kwg_object *object)
{
    kwi_array_describe(array, object, NULL);
    if (array->root != array) {
        object->root = object_of(g, &array->root->symbol);
        object->memory = g->unit->objects.at[object->root].memory;
        object->layout =
            kwg_view_layout(g->unit->target, g->unit->objects.at[object->root].layout, object);
        return;
    }
    kw_array *holder = stand_in(g, array);
    kwg_object held;
    kwg_memory memory = {0};
    const kwi_storage *storage = kwi_array_describe(holder, &held, &memory);
    object->root = g->unit->objects.count;
    object->memory = memory_of(g, holder, storage, memory);
    object->layout = held.layout;
    object->layout.aligned &= !g->unit->memories.at[object->memory].varies;
}

static int object_of(gatherer *g, kwi_symbol *symbol)
{
    const bool global =
        symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR || symbol->kind == KWG_FUNCTION;
    kwg_map *known = global ? &g->objects : &g->locals;
    const kwi_symbol *holder =
        symbol->kind == KWG_ARRAY ? &stand_in(g, ((kw_array *)symbol)->root)->symbol : symbol;
    const uint64_t key = symbol->id << 32 | (uint32_t)holder->id;
    const int64_t *index = kwg_map_find(known, key);
    if (index)
        return (int)*index;
    kwg_object object = {.kind = symbol->kind,
                         .type = symbol->type,
                         .name = symbol->name,
                         .shape = symbol->shape,
                         .values = symbol->values,
                         .source = symbol->source};
    if (symbol->kind == KWG_ARRAY)
        describe_array(g, (kw_array *)symbol, &object);
    else if (symbol->kind == KWG_SCALAR)
        kwi_scalar_describe((kw_scalar *)symbol, &object);
    object.alias = g->kernel ? kwi_kernel_alias(g->kernel, symbol) : NULL;
    kwg_map_put(known, key, g->unit->objects.count);
    *KWG_PUSH(g->arena, g->compiled->symbols) = symbol;
    *KWG_PUSH(g->arena, g->unit->objects) = object;
    return g->unit->objects.count - 1;
}

static int64_t copy_node(kwg_walk *walk, kwg_id id)
{
    gatherer *g = walk->data;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (node.op == KWG_SYMBOL || node.op == KWG_LOAD || node.op == KWG_EXTENT ||
        node.op == KWG_CALL)
        node.bits = (uint64_t)object_of(g, g->kernel->symbols.at[node.bits]);
    if (node.op == KWG_FENCE && node.aux == KWI_POINT_NUMBER && g->first_point) {
        const kwg_node first = {.op = KWG_SYMBOL,
                                .type = KW_I64,
                                .bits = (uint64_t)object_of(g, &g->first_point->symbol)};
        node = (kwg_node){.op = KWG_ADD,
                          .type = KW_I64,
                          .operand = {node.operand[0], kwg_graph_add(&g->unit->graph, first)}};
    }
    return kwg_graph_add(&g->unit->graph, node);
}

static kwg_step *add_step(const gatherer *g, kwg_step_kind kind)
{
    kwg_step *step = KWG_PUSH(g->arena, g->unit->steps);
    *step = (kwg_step){.kind = kind, .tag = g->tag};
    return step;
}

static void add_kernel(gatherer *g, kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_check(kernel);
    if (status)
        kwg_refuse(g->arena->escape, status, "%s", "");
    g->kernel = kernel;
    g->first_point = g->compiled->partition ? NULL : kwi_first_point_of(kernel);
    g->walk.graph = &kernel->graph;
    kwg_map_clear(&g->walk.results);
    kwg_map_clear(&g->locals);

    kwg_kernel copy = kernel->ir;
    kwi_whole_domain(g->compiled, kernel, &copy.domain);
    copy.id = kernel->id;
    copy.swaps_before = g->swaps;
    copy.statements =
        kwg_copy(g->arena, copy.statements, (size_t)copy.statement_count * sizeof *copy.statements);
    for (int n = 0; n < copy.statement_count; n++) {
        kwg_statement *statement = &copy.statements[n];
        statement->target = (kwg_id)kwg_walk_from(&g->walk, statement->target);
        statement->value = (kwg_id)kwg_walk_from(&g->walk, statement->value);
    }
    if (copy.domain.kind == KWG_LISTED)
        copy.domain.list = object_of(g, kernel->symbols.at[copy.domain.list]);
    add_step(g, KWG_STEP_KERNEL)->kernel = g->unit->kernels.count;
    *KWG_PUSH(g->arena, g->unit->kernels) = copy;
}

static kwg_phrase array_name(const kw_array *array)
{
    return kwg_describe_name(array->symbol.name, "array");
}

static const char *host_label(kwg_arena *arena, const kwi_step *step)
{
    switch (step->kind) {
    case KWI_SWAP:
        return kwg_format(arena, "swap %s and %s, which are laid out differently",
                          array_name(step->array).text, array_name(step->other).text);
    case KWI_WRITE:
        return kwg_format(arena, "write %s", array_name(step->array).text);
    case KWI_READ:
        return kwg_format(arena, "read %s", array_name(step->array).text);
    case KWI_CALL:
        return "host call";
    case KWI_OVERLAP:
        return "overlapping host call";
    default:
        return "hand-written kernel";
    }
}

/* Kernels take origins and strides as parameters, so they can follow a swap of any arrays that they
 * reach by address, row by row. */
static bool can_vary(const gatherer *g, const kw_array *root)
{
    return kwi_is_addressable(g->compiled->context, root) && root->layout.stride[0] == 1 &&
           !kwi_storage_is_shared(root->storage);
}

static bool is_planned_swap(const gatherer *g, const kwi_step *step)
{
    return step->kind == KWI_SWAP && (kwi_swap_is_regular(step->array, step->other) ||
                                      (can_vary(g, step->array) && can_vary(g, step->other)));
}

static void find_varying(gatherer *g, const kwi_executable *list)
{
    for (size_t before = SIZE_MAX; before != g->varying.count;) {
        before = g->varying.count;
        for (int n = 0; n < list->step_count; n++) {
            const kwi_step *step = &list->steps[n];
            if (!is_planned_swap(g, step) || (kwi_swap_is_regular(step->array, step->other) &&
                                              !kwg_map_find(&g->varying, (uintptr_t)step->array) &&
                                              !kwg_map_find(&g->varying, (uintptr_t)step->other)))
                continue;
            kwg_map_put(&g->varying, (uintptr_t)step->array, 1);
            kwg_map_put(&g->varying, (uintptr_t)step->other, 1);
        }
    }
}

static void add_swap(gatherer *g, const kwi_step *recorded)
{
    kw_array *const arrays[2] = {recorded->array, recorded->other};
    kw_array *const holders[2] = {stand_in(g, arrays[0]), stand_in(g, arrays[1])};
    const kwg_map stand_ins = g->stand_ins;
    int swapped[2], held[2];
    /* The step itself names the arrays by their own memories. */
    g->stand_ins = (kwg_map){0};
    g->kernel = NULL;
    for (int side = 0; side < 2; side++) {
        swapped[side] = object_of(g, &arrays[side]->symbol);
        held[side] = object_of(g, &holders[side]->symbol);
    }
    g->stand_ins = stand_ins;
    kwg_step *step = add_step(g, KWG_STEP_SWAP);
    for (int side = 0; side < 2; side++) {
        step->swapped[side] = swapped[side];
        kwg_map_put(&g->stand_ins, (uintptr_t)arrays[side], held[!side]);
    }
    g->swaps++;
}

static void add_steps(gatherer *g, const kwi_executable *list, int depth)
{
    watch(g, &list->revision);
    for (int n = 0; n < list->step_count; n++) {
        const kwi_step *step = &list->steps[n];
        g->tag = depth ? g->tag : n;
        if (step->kind == KWI_KERNEL) {
            watch(g, &step->kernel->revision);
            if (!list->lone)
                watch(g, &step->kernel->range_revision);
            add_kernel(g, step->kernel);
        } else if (step->kind == KWI_MERGER) {
            add_steps(g, &step->merger->executable, depth + 1);
        } else if (step->kind == KWI_SPLIT) {
            add_step(g, KWG_STEP_SPLIT);
        } else if (step->kind == KWI_UNTIL) {
            const int condition = object_of(g, &step->condition->symbol);
            add_step(g, KWG_STEP_UNTIL)->condition = condition;
        } else if (is_planned_swap(g, step)) {
            add_swap(g, step);
        } else {
            const char *label = host_label(g->arena, step);
            add_step(g, KWG_STEP_HOST)->label = label;
            g->compiled->has_host_steps = true;
            kwg_map_clear(&g->stand_ins);
        }
    }
}

void kwi_gather_unit(kwi_compiled *compiled, const kwi_executable *executable, kwg_arena *scratch)
{
    gatherer g = {.compiled = compiled,
                  .unit = &compiled->unit,
                  .arena = &compiled->arena,
                  .objects.arena = scratch,
                  .locals.arena = scratch,
                  .memories.arena = scratch,
                  .stand_ins.arena = scratch,
                  .varying.arena = scratch,
                  .walk = {.results.arena = scratch, .visit = copy_node, .data = &g}};
    const kwg_target *target = &compiled->context->device.target;
    compiled->unit = (kwg_unit){.name = executable->name,
                                .target = target,
                                .tuning = target->tuning ? target->tuning : &kwg_default_tuning,
                                .graph.arena = &compiled->arena,
                                .replayed = executable->replayed,
                                .tiling = executable->tiling};
    compiled->epoch = compiled->context->epoch;
    compiled->range_revision = executable->lone ? executable->steps->kernel->range_revision : 0;
    compiled->partition = executable->partition;
    find_varying(&g, executable);
    add_steps(&g, executable, 0);
    kwi_whole_unit(compiled, executable->windows);
}
