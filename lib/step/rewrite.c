/* The kernels that stand for a statement: copies of its own with other targets, and plain copies of
 * the cells that it leaves. */
#include "base/shape.h"
#include "kernel/edit.h"
#include "step/state.h"

#include <stdio.h>

/* A face that is so few cells wide is too short for a vector. */
enum { NARROW = 4 };

void kwi_kernel_place(kw_kernel *kernel, int rank, const kwg_box *box)
{
    kwg_domain *domain = &kernel->ir.domain;
    if (domain->kind != KWG_DEDUCED || !rank)
        return;
    kernel->draft.placed = true;
    domain->kind = KWG_SHAPED;
    domain->rank = rank;
    for (int axis = 0; axis < 3; axis++) {
        domain->begin[axis] = box->begin[axis];
        domain->end[axis] = kwi_box_end(box, axis);
        domain->ranged[axis] |= box->begin[axis] != 0;
    }
}

static kwg_statement *last_statement(const kw_kernel *kernel)
{
    return &kernel->ir.statements[kernel->ir.statement_count - 1];
}

static int list_targets(const kw_kernel *kernel, kwg_id targets[KWI_MAX_ENTRIES])
{
    const kwg_node *nodes = kernel->graph.nodes.at;
    int count = 0;
    for (kwg_id list = last_statement(kernel)->target; list; list = nodes[list].operand[1])
        targets[count++] = nodes[list].operand[0];
    return count;
}

static kwg_id make_list(kw_kernel *kernel, const kwg_id *entries, int count)
{
    kwg_id list = 0;
    while (count--)
        list = kwg_graph_add(&kernel->graph,
                             (kwg_node){.op = KWG_LIST, .operand = {entries[count], list}});
    return list;
}

typedef struct redirection {
    kw_kernel *kernel;
    const kw_array *array;
    kw_array *twin;
} redirection;

static void redirect(void *data)
{
    const redirection *job = data;
    kw_kernel *kernel = job->kernel;
    kwg_id targets[KWI_MAX_ENTRIES];
    const int count = list_targets(kernel, targets);
    for (int n = 0; n < count; n++) {
        kwg_node cell = kernel->graph.nodes.at[targets[n]];
        if (kernel->symbols.at[cell.bits] != &job->array->symbol)
            continue;
        cell.bits = (uint64_t)kwi_kernel_index(kernel, &job->twin->symbol);
        targets[n] = kwg_graph_add(&kernel->graph, cell);
    }
    last_statement(kernel)->target = make_list(kernel, targets, count);
}

kw_status kwi_kernel_redirect(kw_kernel *kernel, const kw_array *array, kw_array *twin)
{
    return kwi_kernel_attempt(kernel, redirect, &(redirection){kernel, array, twin});
}

/* A stage has a cell for each point of the box, and a component for each target of its type. */
typedef struct staging {
    kw_kernel *kernel;
    const kwg_box *box;
    int count;
    kw_array *stage[KWI_MAX_ENTRIES];
    int component[KWI_MAX_ENTRIES];
    kwg_id *list; /* gets the stage's cells */
} staging;

static void list_stage_cells(void *data)
{
    const staging *job = data;
    kwg_graph *graph = &job->kernel->graph;
    kwg_id cells[KWI_MAX_ENTRIES];
    for (int n = 0; n < job->count; n++) {
        kwi_symbol *stage = &job->stage[n]->symbol;
        kwg_node cell = {.op = KWG_LOAD,
                         .type = (uint8_t)stage->type,
                         .bits = (uint64_t)kwi_kernel_index(job->kernel, stage)};
        for (int axis = 0; axis < stage->shape.rank; axis++) {
            const kwg_id at = kwg_graph_add(
                graph, (kwg_node){.op = KWG_COORDINATE, .type = KW_I64, .aux = (uint8_t)axis});
            const kwg_id begin = kwg_graph_constant(graph, KW_I64, (uint64_t)job->box->begin[axis]);
            const kwg_node moved = {.op = KWG_SUB, .type = KW_I64, .operand = {at, begin}};
            cell.operand[axis] = job->box->begin[axis] ? kwg_graph_add(graph, moved) : at;
        }
        if (stage->shape.components > 1)
            cell.operand[KWG_COMPONENT_AXIS] =
                kwg_graph_constant(graph, KW_I64, (uint64_t)job->component[n]);
        cells[n] = kwg_graph_add(graph, cell);
    }
    *job->list = make_list(job->kernel, cells, job->count);
}

kw_status kwi_kernel_stage(kw_kernel *first, kw_kernel *second, int rank, const kwg_box *box)
{
    staging job = {.box = box};
    kwg_id targets[KWI_MAX_ENTRIES];
    kw_array *stages[UINT8_MAX + 1] = {NULL}; /* by type */
    int components[UINT8_MAX + 1] = {0};
    kw_shape shape = kwi_shared_shape(rank == 3   ? kw_3d(1, 1, 1)
                                      : rank == 2 ? kw_2d(1, 1)
                                                  : kw_1d(1));
    for (int axis = 0; axis < rank; axis++)
        shape.extent[axis] = kwi_box_end(box, axis) - box->begin[axis];
    job.count = list_targets(first, targets);
    for (int n = 0; n < job.count; n++)
        job.component[n] = components[first->graph.nodes.at[targets[n]].type]++;
    kw_status status = KW_OK;
    for (int n = 0; n < job.count && !status; n++) {
        const kw_type type = first->graph.nodes.at[targets[n]].type;
        if (!stages[type])
            stages[type] =
                kwi_hidden_array(kw_array_temporary(first->context, NULL, type,
                                                    kw_components(shape, components[type])),
                                 "stage");
        job.stage[n] = stages[type];
        status = job.stage[n] ? KW_OK : kwi_last_status();
    }
    for (int half = 0; half < 2 && !status; half++) {
        job.kernel = half ? second : first;
        job.list = half ? &last_statement(second)->value : &last_statement(first)->target;
        status = kwi_kernel_attempt(job.kernel, list_stage_cells, &job);
    }
    for (size_t type = 0; type < KWG_COUNT(stages); type++)
        kw_array_free(stages[type]);
    return status;
}

typedef struct holding {
    kw_kernel *kernel;
    kw_array *array;
} holding;

static void hold(void *data)
{
    const holding *job = data;
    kwi_kernel_hold(job->kernel, &job->array->symbol);
}

kw_kernel *kwi_copying_kernel(kw_array *to, kw_array *from, const kwi_cells *cells,
                              const bool *skipped_components)
{
    kw_context *context = to->symbol.context;
    const kw_shape *shape = &to->symbol.shape;
    char name[128];
    snprintf(name, sizeof name, "rest of %.100s", from->symbol.name ? from->symbol.name : "array");
    kw_kernel *kernel = kw_kernel_new(context, name);
    if (!kernel || kw_scope_begin(context))
        return kw_kernel_free(kernel), NULL;
    /* The caller may have freed the array's handle since the statement was recorded. */
    kwi_kernel_attempt(kernel, hold, &(holding){kernel, from});
    for (int axis = 0; axis < shape->rank; axis++)
        kw_kernel_range(kernel, axis, cells->begin[axis], cells->end[axis]);
    if (cells->end[0] - cells->begin[0] <= NARROW)
        kw_kernel_width(kernel, 1);
    for (int n = 0; n < shape->components; n++)
        if (!skipped_components || !skipped_components[n])
            kw_kernel_add(kernel, kw_assign(kw_component(to, n), kw_component(from, n)));
    kw_scope_end(context);
    if (!kwi_kernel_check(kernel))
        return kernel;
    kw_kernel_free(kernel);
    return NULL;
}
