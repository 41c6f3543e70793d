/* Inlining: a cheap temporary that would need memory is computed by its readers, at their shifts.
 */
#include "schedule/strategies.h"

typedef struct candidate {
    kwg_scheduling *plan;
    kwg_arena *scratch;
    int *rewrites; /* by kernel */
    int64_t most_cost;
    const kwg_lifetime *life;
    int last_reader;
    const kwg_footprint *producer;
    int object;
    kwg_map locals;    /* the producer's, with their values */
    kwg_id value[256]; /* by component */
    bool reads_itself;
    bool covered; /* the current consumer reads only what the producer wrote */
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

static kwg_id make(const candidate *c, kwg_op op, kw_type type, kwg_id a, kwg_id b, kwg_id third)
{
    return kwg_graph_add(
        &c->plan->unit->graph,
        (kwg_node){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b, third}});
}

static int64_t replace_local(kwg_walk *walk, kwg_id id)
{
    candidate *c = walk->data;
    const kwg_node node = kwg_walk_rebuilt(walk, id);
    c->reads_itself |= node.op == KWG_LOAD && node.bits == (uint64_t)c->object;
    const int64_t *value = node.op == KWG_SYMBOL ? kwg_map_find(&c->locals, node.bits) : NULL;
    return value ? *value : kwg_graph_add(&c->plan->unit->graph, node);
}

/* Takes in a statement that sets locals or components of the temporary; false for any other. */
static bool take_statement(candidate *c, const kwg_statement *statement)
{
    kwg_unit *unit = c->plan->unit;
    if ((statement->verb != KWG_DO_ASSIGN && statement->verb != KWG_DO_DECLARE) ||
        !statement->value)
        return false;
    kwg_walk walk = {&unit->graph, {.arena = c->scratch}, NULL, replace_local, .data = c};
    kwg_id values = (kwg_id)kwg_walk_from(&walk, statement->value);
    for (kwg_id targets = statement->target; targets; targets = node_at(c, targets)->operand[1]) {
        const kwg_node target = *node_at(c, node_at(c, targets)->operand[0]);
        kwg_id value = make(c, KWG_FENCE, target.type, node_at(c, values)->operand[0], 0, 0);
        if (unit->objects.at[target.bits].type == KW_F16)
            value = make(c, KWG_CONVERT, KW_F32, make(c, KWG_CONVERT, KW_F16, value, 0, 0), 0, 0);
        if (unit->objects.at[target.bits].kind == KWG_VARIABLE)
            kwg_map_put(&c->locals, target.bits, value);
        else if (target.bits == (uint64_t)c->object && is_bare(c, &target) &&
                 component_of(c, &target) >= 0)
            c->value[component_of(c, &target)] = value;
        else
            return false;
        values = node_at(c, values)->operand[1];
    }
    return !c->reads_itself;
}

/* Whether the producer sets the whole temporary, at the point, from inputs that need no check. */
static bool find_values(candidate *c)
{
    const kwg_kernel *kernel = c->producer->kernel;
    const kw_shape *shape = &c->plan->unit->objects.at[c->object].shape;
    if (kernel->domain.kind > KWG_SHAPED || kernel->extensions || kernel->rank != shape->rank ||
        kernel->box.step[0] * kernel->box.step[1] * kernel->box.step[2] > 1)
        return false;
    for (int n = 0; n < c->producer->accesses.count; n++) {
        const kwg_access *access = &c->producer->accesses.at[n];
        for (int axis = 0; axis < 4; axis++)
            if (access->guarded || access->index[axis].unknown != KWG_EXACT)
                return false;
    }
    for (int n = 0; n < kernel->statement_count; n++)
        if (!take_statement(c, &kernel->statements[n]))
            return false;
    for (int component = 0; component < shape->components; component++)
        if (!c->value[component])
            return false;
    return true;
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

static bool writes_an_input(const candidate *c, const kwg_footprint *consumer)
{
    const kwg_object *objects = c->plan->unit->objects.at;
    for (int n = 0; n < consumer->accesses.count; n++) {
        const kwg_access *access = &consumer->accesses.at[n];
        for (int at = 0; access->writes && at < c->producer->memories.count; at++)
            if (objects[access->object].kind == KWG_ARRAY &&
                objects[access->object].memory == c->producer->memories.at[at])
                return true;
    }
    return false;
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
    /* Past the producer's points it would seem to read cells that the producer did not. */
    return c->covered || (produces_interior(c) && !writes_an_input(c, consumer)) ? reads : -1;
}

/* Whether anything that the producer reads changes before a kernel is done. */
static bool loses_inputs(const candidate *c, int reader)
{
    const kwg_dependences *graph = &c->plan->graph;
    const int producer = kwg_first_kernel(c->life);
    for (int n = graph->first_edge[kwg_vertex_of(producer + 1, KWG_POINTS)];
         n < graph->first_edge[kwg_vertex_of(reader + 1, KWG_POINTS)]; n++)
        if (kwg_kernel_of(graph->edges.at[n].from) == producer &&
            graph->edges.at[n].kind == KWG_ANTI)
            return true;
    return graph->section_of[producer] != graph->section_of[reader];
}

/* Whether all other uses of the temporary are reads that can compute it, and cheaply. */
static bool all_can_compute(candidate *c)
{
    const kwg_unit *unit = c->plan->unit;
    const int64_t cost =
        kwg_max(1, c->producer->cost / unit->objects.at[c->object].shape.components);
    int all_reads = 0;
    bool cheap = true;
    for (int kernel = kwg_first_kernel(c->life) + 1; kernel <= c->last_reader; kernel++) {
        const int reads = count_reads(c, &c->plan->footprints[kernel]);
        if (reads < 0 || (reads && c->rewrites[kernel] == unit->tuning->inlined_inputs))
            return false;
        cheap &= reads * cost <= c->most_cost;
        all_reads += reads;
    }
    /* A sweep can share a launch with nothing, and one read repeats no work. */
    cheap |= all_reads == 1 && kwg_is_swept(&unit->kernels.at[c->last_reader].domain);
    return cheap && !loses_inputs(c, c->last_reader);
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
        const kwg_id computed = kwg_substitute(graph, c->scratch, c->value[component], subscript);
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

static bool try_lifetime(candidate c)
{
    kwg_scheduling *plan = c.plan;
    const int producer = kwg_first_kernel(c.life);
    c.object = c.life->object;
    c.producer = &plan->footprints[producer];
    if (!find_values(&c) || !all_can_compute(&c))
        return false;
    for (int kernel = producer + 1; kernel <= c.last_reader; kernel++)
        if (count_reads(&c, &plan->footprints[kernel]) > 0)
            rewrite_consumer(&c, kernel);
    *KWG_PUSH(plan->arena, plan->inlined) = c.object;
    return true;
}

/* The inputs of what was inlined are now read by its readers, and later than the graph says. */
static void extend_inputs(kwg_scheduling *plan, const kwg_lifetime *inlined, int *last_reader)
{
    const int producer = kwg_first_kernel(inlined);
    const kwg_footprint *footprint = &plan->footprints[producer];
    const int reader =
        last_reader[kwg_temporary_at(plan, inlined->object, producer) - plan->temporaries.at];
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_temporary *input =
            kwg_temporary_at(plan, footprint->accesses.at[n].object, producer);
        if (!input)
            continue;
        const ptrdiff_t index = input - plan->temporaries.at;
        plan->temporaries.at[index].home = KWG_IN_SCRATCH;
        last_reader[index] = (int)kwg_max(last_reader[index], reader);
    }
}

/* Whether it can stay in a ring or in registers without being computed again. A GPU's tiles pay
 * for that only in place of a division or worse. */
static bool has_cheap_home(const kwg_scheduling *plan, const kwg_lifetime *life, bool rings)
{
    const int rank = plan->unit->objects.at[life->object].shape.rank;
    if (life->unwritten)
        return false;
    if (kwg_may_fuse_stages(plan->unit))
        return rank == 2 && plan->footprints[kwg_first_kernel(life)].has_slow_operation;
    return rings && rank > 1;
}

bool kwg_inline(kwg_scheduling *plan, kwg_arena *scratch)
{
    kwg_unit *unit = plan->unit;
    const bool rings = kwg_wants_rings(plan);
    int *last_reader = KWG_NEW(scratch, int, plan->temporaries.count + 1);
    int *started_by = KWG_NEW(scratch, int, unit->kernels.count + 1);
    candidate c = {plan, scratch, KWG_NEW(scratch, int, unit->kernels.count + 1),
                   .locals.arena = scratch};
    for (int n = 0; n < plan->temporaries.count; n++) {
        last_reader[n] = kwg_last_kernel(&plan->temporaries.at[n].life);
        started_by[kwg_first_kernel(&plan->temporaries.at[n].life)] = n + 1;
    }
    for (int kernel = unit->kernels.count - 1; kernel >= 0; kernel--) {
        const int index = started_by[kernel] - 1;
        if (index < 0 || plan->temporaries.at[index].home != KWG_IN_SCRATCH)
            continue;
        c.life = &plan->temporaries.at[index].life;
        c.last_reader = last_reader[index];
        c.most_cost = has_cheap_home(plan, c.life, rings) ? unit->tuning->ring_cost
                                                          : unit->tuning->inline_cost;
        if (!try_lifetime(c))
            continue;
        extend_inputs(plan, c.life, last_reader);
        unit->kernels.at[kernel].statement_count = 0;
        kwg_analyse(unit, kernel, &plan->footprints[kernel], plan->arena, scratch);
    }
    return plan->inlined.count > 0;
}
