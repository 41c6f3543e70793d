/* Statements outside a split sequence see one block of a field, and other ranks may not be running
 * them at all. So they are allowed only where that cannot matter: cell by cell across each cut. */
#include "expr/random.h"
#include "step/state.h"

/* What a value depends on. The three low bits are coordinates, other than in a part's subscripts.
 */
enum {
    COORDINATES = 7,
    PART = 8,
    NEIGHBOURS = 16,
    EXTENT = 32,
    DRAW = 64,       /* which is global in a kernel that names a part */
    FIELD_DRAW = 128 /* in a field that names none */
};

typedef struct inspection {
    kwi_survey *survey;
    const kw_partition *partition;
    const kw_kernel *kernel;
    kwg_map fields;       /* by array: what it depends on */
    const kw_array *part; /* the last that was met */
} inspection;

/* Any rank's block counts, so that all ranks judge a table alike. */
static bool may_be_part(const kw_partition *partition, const kw_shape *shape)
{
    const kw_blocks *blocks = &partition->blocks;
    bool fits = shape->rank == blocks->global.rank && kwi_is_unmarked(shape);
    for (int axis = 0; axis < 3; axis++)
        fits &= shape->extent[axis] == blocks->global.extent[axis] / blocks->count[axis] ||
                shape->extent[axis] == kwi_block_start(blocks, axis, 1);
    return fits || kwi_is_part(partition, shape);
}

static bool is_on_block(const kw_partition *partition, const kwi_symbol *symbol)
{
    return symbol->kind == KWG_ARRAY &&
           (kwi_is_part(partition, &symbol->shape) ||
            may_be_part(partition, &((const kw_array *)symbol)->root->symbol.shape));
}

static bool is_marked(const kw_partition *partition, const kw_array *array)
{
    return kwi_is_part(partition, &array->symbol.shape) ||
           kwi_is_part(partition, &array->root->symbol.shape);
}

static const char *advice_on(const kw_partition *partition, const kw_array *array)
{
    return is_marked(partition, array)
               ? "is one block of a field on several ranks; for the whole grid, call "
                 "kw_mpi_evaluate or take the sequence from kw_mpi_sequence_new, and for the block "
                 "alone use a kernel"
               : KWI_BLOCK_OR_SHARED;
}

static int64_t inspect_load(inspection *job, const kwg_walk *walk, const kwg_node *load)
{
    const kwi_symbol *symbol = job->kernel->symbols.at[load->bits];
    const int64_t *field = kwg_map_find(&job->fields, (uintptr_t)symbol);
    int64_t found = field ? *field : 0;
    if (is_on_block(job->partition, symbol)) {
        job->part = (const kw_array *)symbol;
        found = PART;
    }
    for (int axis = 0; axis < KWG_NODE_OPERANDS; axis++) {
        const kwg_node *index = &walk->graph->nodes.at[load->operand[axis]];
        if (!load->operand[axis] ||
            ((field || found & PART) && index->op == KWG_COORDINATE && index->aux == axis))
            continue;
        found |= kwg_walk_result(walk, load->operand[axis]);
        if (found & PART && axis < 3 && (field || is_on_block(job->partition, symbol)) &&
            (kwi_cut_axes(job->partition) >> axis & 1 || job->partition->blocks.periodic[axis]))
            found |= NEIGHBOURS;
    }
    return found;
}

static int64_t inspect_node(kwg_walk *walk, kwg_id id)
{
    inspection *job = walk->data;
    const kwg_node *node = &walk->graph->nodes.at[id];
    if (node->op == KWG_COORDINATE)
        return 1 << node->aux;
    if (node->op == KWG_FENCE && node->aux == KWI_POINT_NUMBER)
        return DRAW;
    if (node->op == KWG_LOAD)
        return inspect_load(job, walk, node);
    if (node->op == KWG_EXTENT && kwi_cut_axes(job->partition) >> node->aux & 1) {
        const kwi_symbol *symbol = job->kernel->symbols.at[node->bits];
        const int64_t *field = kwg_map_find(&job->fields, (uintptr_t)symbol);
        if (is_on_block(job->partition, symbol))
            job->part = (const kw_array *)symbol;
        return is_on_block(job->partition, symbol) || (field && *field & PART) ? EXTENT : 0;
    }
    int64_t found = 0;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        found |= kwg_walk_result(walk, node->operand[n]);
    return found;
}

/* What a kernel that names a part does with its points, if that needs other blocks; or NULL. */
static const char *objection(const inspection *job)
{
    const kwg_kernel *ir = &job->kernel->ir;
    const kwg_node *nodes = job->kernel->graph.nodes.at;
    const unsigned cuts = kwi_cut_axes(job->partition);
    for (int axis = 0; axis < 3; axis++)
        if (cuts >> axis & 1 && (ir->domain.ranged[axis] || ir->domain.step[axis] > 1 ||
                                 ir->domain.sweep[axis] || ir->domain.kind > KWG_SHAPED))
            return "has a range, a face or a sweep across a cut";
    for (const kwg_statement *s = ir->statements; s < ir->statements + ir->statement_count; s++) {
        if (s->verb == KWG_DO_REDUCE &&
            (s->yield < KWG_YIELD_RUNNING || cuts >> (s->yield - KWG_YIELD_RUNNING) & 1))
            return "has a reduction";
        for (kwg_id list = s->target; list; list = nodes[list].operand[1]) {
            const kwi_symbol *to = job->kernel->symbols.at[nodes[nodes[list].operand[0]].bits];
            if (to->kind == KWG_ARRAY && !kwi_is_field(to) && !is_on_block(job->partition, to))
                return "assigns an array that all ranks share";
        }
    }
    return NULL;
}

static void inspect(inspection *job, int index)
{
    const kwi_statement *statement = &job->survey->state->statements.at[index];
    const kw_kernel *kernel = job->kernel = statement->kernel;
    kwg_walk walk = {
        &kernel->graph, {.arena = &job->survey->scratch}, .visit = inspect_node, .data = job};
    int64_t found = 0;
    for (int n = 0; n < kernel->ir.statement_count; n++) {
        found |= kwg_walk_from(&walk, kernel->ir.statements[n].value);
        if (!statement->field || n + 1 < kernel->ir.statement_count)
            found |= kwg_walk_from(&walk, kernel->ir.statements[n].target);
    }
    bool names_part = false;
    for (int n = 0; n < kernel->symbols.count; n++)
        names_part |= is_on_block(job->partition, kernel->symbols.at[n]);
    if (found & DRAW && (!names_part || !job->part || !is_marked(job->partition, job->part)))
        found |= FIELD_DRAW;
    if (statement->field)
        kwg_map_put(&job->fields, (uintptr_t)statement->field, found & ~DRAW);
    const char *why = found & PART ? objection(job) : NULL;
    if (found & PART && !why)
        why = found & NEIGHBOURS                     ? "has a subscript away from the point"
              : found & kwi_cut_axes(job->partition) ? "uses a coordinate"
              : found & FIELD_DRAW                   ? "draws random numbers"
                                                     : NULL;
    if (found & EXTENT && !why)
        why = "uses an extent";
    if (why)
        kwi_survey_refuse(job->survey, KW_ERROR_SHAPE, index, "it %s, but %s %s", why,
                          job->part->label.text, advice_on(job->partition, job->part));
}

void kwi_check_pointwise(kwi_survey *survey)
{
    const kwi_step_state *state = survey->state;
    if (state->sequence->executable.partition)
        return;
    for (const kw_partition *p = survey->compiled.context->partitions; p; p = p->next) {
        inspection job = {survey, p, .fields.arena = &survey->scratch};
        for (int n = 0; n < state->statements.count && p->size > 1; n++)
            if (state->statements.at[n].kernel)
                inspect(&job, n);
    }
}

void kwi_check_local_extent(kwg_escape *escape, const kwi_symbol *array, int axis)
{
    for (const kw_partition *p = array->context->partitions; p; p = p->next)
        if (kwi_cut_axes(p) >> axis & 1 && is_on_block(p, array))
            kwg_refuse(escape, KW_ERROR_SHAPE, "the range uses an extent, but %s %s",
                       ((const kw_array *)array)->label.text,
                       advice_on(p, (const kw_array *)array));
}
