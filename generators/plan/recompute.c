/* A cheap temporary that would need memory is computed by its readers instead, at their shifts. */
#include "analysis/overlap.h"
#include "plan/stages.h"

/* The producer's cost times the reads of one consumer: about what a trip through memory costs. */
enum { MAX_RECOMPUTED_COST = 160 };

/* Of one consumer. Each may bring in another temporary, and a long chain would all end up in it. */
enum { MAX_REWRITES = 24 };

typedef struct candidate {
    kwg_plan *plan;
    kwg_arena *scratch;
    int *rewrites; /* by kernel */
    const kwg_footprint *producer;
    int object;
    kwg_id value[256]; /* by component */
    bool covered;      /* the current consumer reads only what the producer wrote */
} candidate;

static const kwg_node *node_at(const candidate *c, kwg_id id)
{
    return &c->plan->unit->graph.nodes.at[id];
}

static bool is_bare(const candidate *c, const kwg_node *target)
{
    for (int axis = 0; axis < c->plan->unit->objects.at[target->bits].shape.rank; axis++)
        if (node_at(c, target->operand[axis])->op != KWG_COORDINATE ||
            node_at(c, target->operand[axis])->aux != axis)
            return false;
    return true;
}

/* The component that a load names, or -1 if it is not a constant of the array. */
static int component_of(const candidate *c, const kwg_node *load)
{
    const kwg_node *index = node_at(c, load->operand[KWG_COMPONENT_AXIS]);
    const uint64_t count = (uint64_t)c->plan->unit->objects.at[load->bits].shape.components;
    return index->op == KWG_NOTHING                           ? 0
           : index->op == KWG_CONSTANT && index->bits < count ? (int)index->bits
                                                              : -1;
}

/* Whether the producer is one assignment of a whole temporary, at the point, from checked inputs.
 */
static bool find_values(candidate *c)
{
    const kwg_kernel *kernel = c->producer->kernel;
    const kwg_statement *statement = kernel->statements;
    if (kernel->statement_count != 1 || statement->verb != KWG_DO_ASSIGN ||
        kernel->domain.kind > KWG_SHAPED ||
        kwg_max(kernel->box.step[0], kwg_max(kernel->box.step[1], kernel->box.step[2])) > 1 ||
        kernel->extensions)
        return false;
    c->object = (int)node_at(c, node_at(c, statement->target)->operand[0])->bits;
    const kwg_object *object = &c->plan->unit->objects.at[c->object];
    int component = 0;
    for (kwg_id targets = statement->target, values = statement->value; targets; component++) {
        const kwg_node *target = node_at(c, node_at(c, targets)->operand[0]);
        if (!object->temporary || target->bits != (uint64_t)c->object || !is_bare(c, target) ||
            component_of(c, target) != component)
            return false;
        c->value[component] = node_at(c, values)->operand[0];
        targets = node_at(c, targets)->operand[1];
        values = node_at(c, values)->operand[1];
    }
    for (int n = 0; n < c->producer->accesses.count; n++) {
        const kwg_access *access = &c->producer->accesses.at[n];
        for (int axis = 0; axis < 4; axis++)
            if (access->guarded || access->index[axis].unknown != KWG_EXACT ||
                (!access->writes && access->object == c->object))
                return false;
    }
    return component == object->shape.components && kernel->rank == object->shape.rank;
}

static bool produces_interior(const candidate *c)
{
    const kwg_box *box = &c->producer->kernel->box;
    for (int axis = 0; axis < 3; axis++)
        if (box->begin[axis] ||
            box->count[axis] != c->plan->unit->objects.at[c->object].shape.extent[axis])
            return false;
    return true;
}

/* The kernel's reads of the temporary, or -1 if it uses it in a way that needs memory. */
static int count_reads(candidate *c, const kwg_footprint *consumer)
{
    const kwg_box *box = &c->producer->kernel->box;
    int reads = 0;
    c->covered = true;
    for (int n = 0; n < consumer->accesses.count; n++) {
        const kwg_access *access = &consumer->accesses.at[n];
        const kwg_affine *component = &access->index[KWG_COMPONENT_AXIS];
        if (access->object != c->object)
            continue;
        if (access->writes || access->guarded || access->phase != KWG_POINTS ||
            !kwg_affine_is_constant(component) ||
            consumer->kernel->options.strict != c->producer->kernel->options.strict)
            return -1;
        for (int axis = 0; axis < 3; axis++) {
            if (access->index[axis].unknown != KWG_EXACT)
                return -1;
            c->covered &= access->reach[axis].low >= box->begin[axis] &&
                          access->reach[axis].high < box->begin[axis] + box->count[axis];
        }
        reads++;
    }
    return c->covered || produces_interior(c) ? reads : -1;
}

static bool changes_inputs(const candidate *c, const kwg_step *step)
{
    const kwg_unit *unit = c->plan->unit;
    if (step->kind == KWG_STEP_SWAP)
        return kwg_touches_memory(c->producer, unit->objects.at[step->swapped[0]].memory) ||
               kwg_touches_memory(c->producer, unit->objects.at[step->swapped[1]].memory);
    if (step->kind != KWG_STEP_KERNEL)
        return true;
    const kwg_footprint *other = &c->plan->footprints[step->kernel];
    for (int n = 0; n < other->accesses.count; n++) {
        const kwg_object *object = &unit->objects.at[other->accesses.at[n].object];
        if (other->accesses.at[n].writes && object->kind == KWG_ARRAY &&
            kwg_touches_memory(c->producer, object->memory))
            return true;
    }
    for (int m = 0; m < other->scalars.count; m++)
        for (int n = 0; n < c->producer->scalars.count; n++)
            if ((other->scalars.at[m].uses & KWG_ASSIGNED) &&
                other->scalars.at[m].object == c->producer->scalars.at[n].object)
                return true;
    return false;
}

/* Whether all other uses of the temporary are reads that can compute it. */
static bool all_can_recompute(candidate *c, int producing_step)
{
    const kwg_unit *unit = c->plan->unit;
    const int64_t cost =
        kwg_max(1, c->producer->cost / unit->objects.at[c->object].shape.components);
    bool inputs_hold = false;
    for (int index = 0; index < unit->steps.count; index++) {
        const kwg_step *step = &unit->steps.at[index];
        inputs_hold = index == producing_step || (inputs_hold && !changes_inputs(c, step));
        if (index == producing_step || step->kind != KWG_STEP_KERNEL)
            continue;
        const int reads = count_reads(c, &c->plan->footprints[step->kernel]);
        if (reads < 0 || reads * cost > MAX_RECOMPUTED_COST ||
            (reads && (!inputs_hold || c->rewrites[step->kernel] == MAX_REWRITES)))
            return false;
    }
    return true;
}

static kwg_id make(const candidate *c, kwg_op op, kw_type type, kwg_id a, kwg_id b, kwg_id third)
{
    return kwg_graph_add(
        &c->plan->unit->graph,
        (kwg_node){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b, third}});
}

/* The halo of a temporary that nothing fills is zero. */
static kwg_id zero_in_halo(const candidate *c, const kwg_node *load, kwg_id value)
{
    kwg_graph *graph = &c->plan->unit->graph;
    kwg_id inside = 0;
    for (int axis = 0; axis < 3 && load->operand[axis]; axis++) {
        const kwg_id extent = kwg_graph_add(
            graph,
            (kwg_node){.op = KWG_EXTENT, .type = KW_I64, .aux = (uint8_t)axis, .bits = load->bits});
        const kwg_id index = make(c, KWG_CONVERT, KW_U64, load->operand[axis], 0, 0);
        const kwg_id within =
            make(c, KWG_LT, KW_I32, index, make(c, KWG_CONVERT, KW_U64, extent, 0, 0), 0);
        inside = inside ? make(c, KWG_AND, KW_I32, inside, within, 0) : within;
    }
    return make(c, KWG_SELECT, load->type, inside, value, kwg_graph_constant(graph, load->type, 0));
}

static int64_t replace_load(kwg_walk *walk, kwg_id id)
{
    const candidate *c = walk->data;
    kwg_graph *graph = &c->plan->unit->graph;
    const kwg_node node = kwg_walk_rebuilt(walk, id);
    if (node.op != KWG_LOAD || node.bits != (uint64_t)c->object)
        return kwg_graph_add(graph, node);
    kwg_id subscript[3];
    for (int axis = 0; axis < 3; axis++)
        subscript[axis] =
            node.operand[axis] ? node.operand[axis] : kwg_graph_constant(graph, KW_I64, 0);

    /* A component can be constant in the lowered body, through a local, and not be so here. */
    const int named = component_of(c, &node);
    const int count = c->plan->unit->objects.at[c->object].shape.components;
    kwg_id value = 0;
    for (int component = named < 0 ? 0 : named; component < (named < 0 ? count : named + 1);
         component++) {
        const kwg_id computed =
            make(c, KWG_FENCE, node.type,
                 kwg_substitute(graph, c->scratch, c->value[component], subscript), 0, 0);
        const kwg_id number = kwg_graph_constant(graph, KW_I64, (uint64_t)component);
        value = value ? make(c, KWG_SELECT, node.type,
                             make(c, KWG_EQ, KW_I32, node.operand[KWG_COMPONENT_AXIS], number, 0),
                             computed, value)
                      : computed;
    }
    return c->covered ? value : zero_in_halo(c, &node, value);
}

static void rewrite_consumer(candidate *c, int index)
{
    kwg_unit *unit = c->plan->unit;
    kwg_walk walk = {&unit->graph, {.arena = c->scratch}, NULL, replace_load, .data = c};
    for (int n = 0; n < unit->kernels.at[index].statement_count; n++) {
        kwg_statement *statement = &unit->kernels.at[index].statements[n];
        statement->target = (kwg_id)kwg_walk_from(&walk, statement->target);
        statement->value = (kwg_id)kwg_walk_from(&walk, statement->value);
    }
    c->rewrites[index]++;
    kwg_analyse(unit, index, &c->plan->footprints[index], c->plan->arena, c->scratch);
}

static kwg_temporary *temporary_of(const kwg_plan *plan, int object)
{
    for (int n = 0; n < plan->temporaries.count; n++)
        if (plan->temporaries.at[n].object == object)
            return &plan->temporaries.at[n];
    return NULL;
}

static void recompute(candidate *c, int producer)
{
    kwg_plan *plan = c->plan;
    for (int kernel = producer + 1; kernel < plan->unit->kernels.count; kernel++)
        if (count_reads(c, &plan->footprints[kernel]) > 0)
            rewrite_consumer(c, kernel);
    /* The temporaries that it read are now read at shifts too. */
    for (int n = 0; n < c->producer->accesses.count; n++) {
        kwg_temporary *input = temporary_of(plan, c->producer->accesses.at[n].object);
        if (input)
            input->home = input->object == c->object ? KWG_RECOMPUTED : KWG_IN_SCRATCH;
    }
    plan->unit->kernels.at[producer].statement_count = 0;
    kwg_analyse(plan->unit, producer, &plan->footprints[producer], plan->arena, c->scratch);
}

bool kwg_plan_recompute(kwg_plan *plan, kwg_arena *scratch)
{
    int *rewrites = KWG_NEW(scratch, int, plan->unit->kernels.count);
    bool found = false;
    for (int index = plan->unit->steps.count - 1; index >= 0 && plan->temporaries.count; index--) {
        const kwg_step *step = &plan->unit->steps.at[index];
        candidate c = {plan, scratch, rewrites, .producer = &plan->footprints[step->kernel]};
        if (step->kind != KWG_STEP_KERNEL || !find_values(&c) ||
            temporary_of(plan, c.object)->home != KWG_IN_SCRATCH || !all_can_recompute(&c, index))
            continue;
        recompute(&c, step->kernel);
        found = true;
    }
    return found;
}
