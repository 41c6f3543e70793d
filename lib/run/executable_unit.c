/* From recorded steps to the compiler's input. Objects are numbered in the order of their first
 * use, so that the source does not depend on the order in which they were made. */
#include "base/error.h"
#include "data/scalar.h"
#include "kernel/kernel.h"
#include "run/executable_compiled.h"
#include "run/merger.h"
#include "support/text.h"

/* Mergers that hold each other twice over reach any number of steps in a few calls. */
enum { MAX_NESTING = 100, MAX_STEPS = 1 << 20 };

typedef struct gatherer {
    kwi_compiled *compiled;
    kwg_unit *unit;
    kwg_arena *arena;
    kwg_map objects;  /* by symbol */
    kwg_map locals;   /* likewise, for the member in hand */
    kwg_map memories; /* by storage */
    kwg_walk walk;
    const kw_kernel *kernel;
    bool nameless;
    int tag, steps_met;
} gatherer;

static void watch(const gatherer *g, const uint64_t *revision)
{
    *KWG_PUSH(g->arena, g->compiled->watches) = (kwi_watch){revision, *revision};
}

static int memory_of(gatherer *g, kw_array *root, const kwi_storage *storage, kwg_memory described)
{
    const int64_t *known = storage ? kwg_map_find(&g->memories, (uintptr_t)storage) : NULL;
    if (known)
        return (int)*known;
    kwi_memory live = {0};
    if (storage) {
        live = (kwi_memory){root, NULL, storage->buffer.wrapped, storage->buffer.host, false};
        kwg_map_put(&g->memories, (uintptr_t)storage, g->unit->memories.count);
    }
    /* Planning asks only whether there will be an address; each launch looks it up. */
    described.address = g->unit->target->host_memory &&
                        (!storage || live.addressable || !g->compiled->context->device.context);
    g->compiled->has_wraps |= live.wrapped;
    *KWG_PUSH(g->arena, g->compiled->memories) = live;
    *KWG_PUSH(g->arena, g->unit->memories) = described;
    return g->unit->memories.count - 1;
}

static int object_of(gatherer *g, kwi_symbol *symbol);

static void describe_array(gatherer *g, kw_array *array, kwg_object *object)
{
    kwg_memory memory = {0};
    const kwi_storage *storage = kwi_array_describe(array, object, &memory);
    if (array->root == array) {
        object->root = g->unit->objects.count;
        object->memory = memory_of(g, array, storage, memory);
    } else {
        object->root = object_of(g, &array->root->symbol);
        object->memory = g->unit->objects.at[object->root].memory;
    }
}

static int object_of(gatherer *g, kwi_symbol *symbol)
{
    const bool global =
        symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR || symbol->kind == KWG_FUNCTION;
    kwg_map *known = global ? &g->objects : &g->locals;
    const int64_t *index = kwg_map_find(known, (uintptr_t)symbol);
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
    if (g->nameless)
        object.name = NULL;
    kwg_map_put(known, (uintptr_t)symbol, g->unit->objects.count);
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
    g->walk.graph = &kernel->graph;
    kwg_map_clear(&g->walk.results);
    kwg_map_clear(&g->locals);

    kwg_kernel member = kernel->ir;
    member.statements = kwg_copy(g->arena, member.statements,
                                 (size_t)member.statement_count * sizeof *member.statements);
    for (int n = 0; n < member.statement_count; n++) {
        kwg_statement *statement = &member.statements[n];
        statement->target = (kwg_id)kwg_walk_from(&g->walk, statement->target);
        statement->value = (kwg_id)kwg_walk_from(&g->walk, statement->value);
    }
    if (member.domain.kind == KWG_LISTED)
        member.domain.list = object_of(g, kernel->symbols.at[member.domain.list]);
    add_step(g, KWG_STEP_KERNEL)->kernel = g->unit->kernels.count;
    *KWG_PUSH(g->arena, g->unit->kernels) = member;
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
    case KWI_UNTIL:
        return "until";
    case KWI_CALL:
        return "host call";
    case KWI_OVERLAP:
        return "overlapping host call";
    default:
        return "hand-written kernel";
    }
}

static void add_regular_swap(gatherer *g, const kwi_step *recorded)
{
    kwg_step *step = add_step(g, KWG_STEP_SWAP);
    step->swapped[0] = object_of(g, &recorded->array->symbol);
    step->swapped[1] = object_of(g, &recorded->other->symbol);
}

static void add_steps(gatherer *g, const kwi_executable *list, int depth)
{
    g->steps_met += list->step_count;
    if (depth > MAX_NESTING || g->steps_met > MAX_STEPS)
        kwg_refuse(g->arena->escape, KW_ERROR_LIMIT,
                   "mergers nest at most %d deep, and one plan has at most %d steps", MAX_NESTING,
                   MAX_STEPS);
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
        } else if (step->kind == KWI_SWAP && kwi_swap_is_regular(step->array, step->other)) {
            add_regular_swap(g, step);
        } else {
            const char *label = host_label(g->arena, step);
            kwg_step *host = add_step(g, KWG_STEP_HOST);
            host->label = label;
            host->is_swap = step->kind == KWI_SWAP;
            g->compiled->has_host_steps = true;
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
                  .walk = {.results.arena = scratch, .visit = copy_node, .data = &g},
                  .nameless = executable->lone && executable->steps->kernel->anonymous};
    compiled->unit = (kwg_unit){.name = executable->name,
                                .target = &compiled->context->device.target,
                                .graph.arena = &compiled->arena,
                                .replayed = executable->replayed,
                                .tiling = executable->tiling};
    compiled->epoch = compiled->context->epoch;
    compiled->range_revision = executable->lone ? executable->steps->kernel->range_revision : 0;
    add_steps(&g, executable, 0);
}
