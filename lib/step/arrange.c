/* From statements to ordinary steps.
 *
 * An assignment whose points would race writes its array's twin instead, the cells that it leaves
 * are copied there, and the two are swapped. Where that would copy more than it saves, or the array
 * cannot be swapped, the values go to a temporary, the stage, and from there to the array.
 *
 * A field may be computed again at the edge of a core's share, or by each of its readers, only
 * while its inputs stand. So an array that a live field reads at shifts is assigned through a twin
 * too, and the swap is put off until that field's last reader. Until then the twin stands for it.
 */
#include "run/merger.h"
#include "step/state.h"

#include <stdlib.h>

/* An array whose values are in a twin, until the swap after statement `due`. */
typedef struct detour {
    kw_array *array;
    kwi_twin *twin;
    int due;
} detour;

/* The last statements that need an array as it is: through any field, and through one at shifts. */
typedef struct watch {
    int by_any, at_shifts;
} watch;

typedef struct arranger {
    kwi_survey survey;
    kwi_step_state *state;
    kwg_arena *arena;
    KWG_LIST(kwi_step) steps;
    kwi_arrangement own;
    KWG_LIST(detour) detours;
    watch *watches; /* by memory */
} arranger;

/* The cells of one array that an assignment writes. */
typedef struct written {
    kw_array *array;
    kwi_cells cells;
    bool components[KWI_MAX_ENTRIES];
    int component_count;
} written;

static int memory_of(const arranger *a, const kw_array *array)
{
    const int64_t object = *kwg_map_find(&a->survey.objects, (uintptr_t)array);
    return a->survey.compiled.unit.objects.at[object].memory;
}

static void make_room(arranger *a)
{
    (void)KWG_RESERVE(a->arena, a->steps);
    (void)KWG_RESERVE(&a->own.arena, a->own.steps);
}

/* After make_room, so that a lack of memory cannot lose the kernel. */
static kw_kernel *add_kernel(arranger *a, kw_kernel *kernel)
{
    kwi_survey_check(&a->survey, kernel);
    a->steps.at[a->steps.count++] = a->own.steps.at[a->own.steps.count++] =
        (kwi_step){KWI_KERNEL, .kernel = kernel};
    return kernel;
}

static void end_detour(arranger *a, int index)
{
    const detour ended = a->detours.at[index];
    make_room(a);
    kwi_symbol_keep(&ended.array->symbol);
    kwi_symbol_keep(&ended.twin->array->symbol);
    a->steps.at[a->steps.count++] = a->own.steps.at[a->own.steps.count++] =
        (kwi_step){KWI_SWAP, .array = ended.array, .other = ended.twin->array};
    a->detours.at[index] = a->detours.at[--a->detours.count];
}

static void end_detours_due(arranger *a, int statement)
{
    for (int n = a->detours.count; n--;)
        if (a->detours.at[n].due <= statement)
            end_detour(a, n);
}

static void end_detour_of(arranger *a, const kw_array *root)
{
    for (int n = a->detours.count; n--;)
        if (a->detours.at[n].array == root)
            end_detour(a, n);
}

static kwi_symbol *current_symbol(kwi_symbol *symbol, const void *data)
{
    const arranger *a = data;
    for (int n = 0; n < a->detours.count; n++)
        if (&a->detours.at[n].array->symbol == symbol)
            return &a->detours.at[n].twin->array->symbol;
    return symbol;
}

static kw_kernel *add_copy(arranger *a, int statement, int first)
{
    const kwi_statement *original = &a->state->statements.at[statement];
    const kwi_finding *finding = &a->survey.findings[statement];
    make_room(a);
    kw_kernel *copy = add_kernel(a, kwi_kernel_copy(original->kernel, first, current_symbol, a));
    if (original->field || finding->reads_fields)
        kwi_kernel_place(copy, finding->rank, &finding->box);
    return copy;
}

static bool is_busy(const arranger *a, const kwi_twin *twin)
{
    for (int n = 0; n < a->detours.count; n++)
        if (a->detours.at[n].twin == twin)
            return true;
    return false;
}

static kwi_twin *free_twin(arranger *a, kw_array *array)
{
    for (int n = 0; n < a->own.twins.count; n++)
        if (kwi_twin_serves(a->own.twins.at[n], array) && !is_busy(a, a->own.twins.at[n]))
            return a->own.twins.at[n];
    (void)KWG_RESERVE(&a->own.arena, a->own.twins);
    for (const kw_sequence *other = a->survey.compiled.context->sequences; other;
         other = other->next) {
        const kwi_step_state *state = other->hooks.state;
        for (int n = 0; state && n < state->arranged.twins.count; n++)
            if (kwi_twin_serves(state->arranged.twins.at[n], array) &&
                !is_busy(a, state->arranged.twins.at[n])) {
                state->arranged.twins.at[n]->references++;
                return a->own.twins.at[a->own.twins.count++] = state->arranged.twins.at[n];
            }
    }
    kwi_twin *twin = kwi_twin_new(array);
    kwi_survey_check(&a->survey, twin);
    return a->own.twins.at[a->own.twins.count++] = twin;
}

static bool same_cell(const kwi_access *a, const kwi_access *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (!kwg_affine_equal(&a->index[axis], &b->index[axis]))
            return false;
    return a->array == b->array;
}

/* Whether the statement writes the memory of `store` as one solid box of an array that can have a
 * twin, and so much of it that copying the rest costs less than a stage. */
static bool suits_twin(const arranger *a, int statement, const kwi_access *store, written *found)
{
    const kwi_finding *finding = &a->survey.findings[statement];
    const kw_shape whole = kwi_survey_shape(&a->survey, store->array), *shape = &whole;
    *found = (written){.array = store->array};
    if (kwi_twin_kind(a->state, store->array) == KWI_NO_TWIN || !kwi_access_is_shift(store) ||
        shape->rank != finding->rank ||
        a->state->statements.at[statement].kernel->ir.domain.kind > KWG_SHAPED)
        return false;
    for (int n = 0; n < finding->accesses.count; n++) {
        const kwi_access *other = &finding->accesses.at[n];
        const kwg_affine *component = &other->index[KWG_COMPONENT_AXIS];
        if (!other->writes || memory_of(a, other->array) != memory_of(a, store->array))
            continue;
        if (!same_cell(store, other) || other->conditional || !kwg_affine_is_constant(component) ||
            component->offset < 0 || component->offset >= shape->components)
            return false;
        found->component_count += !found->components[component->offset];
        found->components[component->offset] = true;
    }
    double share = (double)found->component_count / shape->components;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t begin = finding->box.begin[axis] + store->index[axis].offset;
        const int64_t end = begin + finding->box.count[axis];
        if (finding->box.step[axis] != 1 || begin == end || begin < kwg_shape_begin(shape, axis) ||
            end > kwg_shape_end(shape, axis))
            return false;
        found->cells.begin[axis] = begin;
        found->cells.end[axis] = end;
        share *= (double)(end - begin) / (double)kwg_max(1, shape->extent[axis]);
    }
    return share >= 0.5;
}

static void add_copying(arranger *a, kw_array *twin, const written *part, const kwi_cells *cells,
                        const bool *skipped_components)
{
    for (int axis = 0; axis < 3; axis++)
        if (cells->begin[axis] == cells->end[axis])
            return;
    make_room(a);
    add_kernel(a, kwi_copying_kernel(twin, part->array, cells, skipped_components));
}

/* Takes slabs off the array, the longest rows first, until the written box is left. */
static void copy_the_rest(arranger *a, kw_array *twin, const written *part)
{
    const kw_shape whole = kwi_survey_shape(&a->survey, twin), *shape = &whole;
    kwi_cells left;
    for (int axis = 0; axis < 3; axis++) {
        left.begin[axis] = kwg_shape_begin(shape, axis);
        left.end[axis] = kwg_shape_end(shape, axis);
    }
    for (int axis = shape->rank; axis--;) {
        kwi_cells below = left, above = left;
        below.end[axis] = left.begin[axis] = part->cells.begin[axis];
        above.begin[axis] = left.end[axis] = part->cells.end[axis];
        add_copying(a, twin, part, &below, NULL);
        add_copying(a, twin, part, &above, NULL);
    }
    if (part->component_count < shape->components)
        add_copying(a, twin, part, &left, part->components);
}

/* Whether the statement reads the memory of `store` at any other cell. */
static bool reads_elsewhere(const arranger *a, const kwi_finding *finding, const kwi_access *store)
{
    for (int n = 0; n < finding->accesses.count; n++) {
        const kwi_access *read = &finding->accesses.at[n];
        if (!read->writes && memory_of(a, read->array) == memory_of(a, store->array) &&
            !(same_cell(read, store) && kwi_access_is_shift(read) &&
              read->array->symbol.shape.rank == finding->rank))
            return true;
    }
    return false;
}

/* A stage takes cells alone, at subscripts that the second kernel can compute. */
static bool can_be_staged(const kw_kernel *kernel)
{
    const kwg_node *nodes = kernel->graph.nodes.at;
    const kwg_id targets = kernel->ir.statements[kernel->ir.statement_count - 1].target;
    for (kwg_id list = targets; list; list = nodes[list].operand[1])
        if (nodes[nodes[list].operand[0]].op != KWG_LOAD)
            return false;
    return !(nodes[targets].traits & KWG_HAS_LOCAL) && !kernel->draft.reductions;
}

static void add_staged(arranger *a, int statement)
{
    const kwi_finding *finding = &a->survey.findings[statement];
    kw_kernel *first = add_copy(a, statement, 0);
    if (!can_be_staged(first))
        return; /* and setup refuses the hazard */
    kw_kernel *second = add_copy(a, statement, first->ir.statement_count - 1);
    kwi_kernel_place(first, finding->rank, &finding->box);
    kwi_kernel_place(second, finding->rank, &finding->box);
    kwi_survey_check(&a->survey, !kwi_kernel_stage(first, second, finding->rank, &finding->box));
}

static bool is_first_store(const arranger *a, const kwi_finding *finding, int index)
{
    const kwi_access *accesses = finding->accesses.at;
    for (int n = 0; n < index; n++)
        if (accesses[n].writes &&
            memory_of(a, accesses[n].array) == memory_of(a, accesses[index].array))
            return false;
    return accesses[index].writes;
}

static void add_assignment(arranger *a, int statement)
{
    const kwi_finding *finding = &a->survey.findings[statement];
    KWG_LIST(written) parts = {0};
    int races = -1; /* not asked yet */
    for (int n = 0; n < finding->accesses.count; n++) {
        const kwi_access *store = &finding->accesses.at[n];
        if (!store->writes || !is_first_store(a, finding, n))
            continue;
        const bool reads_itself = reads_elsewhere(a, finding, store);
        if (reads_itself && races < 0)
            races = kwi_survey_races(&a->survey, statement);
        if (reads_itself ? !races : a->watches[memory_of(a, store->array)].at_shifts < statement)
            continue;
        written part;
        if (suits_twin(a, statement, store, &part)) {
            *KWG_PUSH(a->arena, parts) = part;
        } else if (reads_itself) {
            add_staged(a, statement);
            return;
        }
    }
    for (int n = 0; n < parts.count; n++)
        end_detour_of(a, parts.at[n].array);
    kw_kernel *kernel = add_copy(a, statement, 0);
    for (int n = 0; n < parts.count; n++) {
        kw_array *array = parts.at[n].array;
        kwi_twin *twin = free_twin(a, array);
        kwi_survey_check(&a->survey, !kwi_kernel_redirect(kernel, array, twin->array));
        copy_the_rest(a, twin->array, &parts.at[n]);
        *KWG_PUSH(a->arena, a->detours) =
            (detour){array, twin, a->watches[memory_of(a, array)].by_any};
    }
}

static void add_field(arranger *a, int statement)
{
    const kwi_finding *field = &a->survey.findings[statement];
    add_copy(a, statement, 0);
    for (int n = 0; n < field->accesses.count; n++) {
        const kwi_access *access = &field->accesses.at[n];
        watch *input = &a->watches[memory_of(a, access->array)];
        input->by_any = (int)kwg_max(input->by_any, field->last_reader);
        if (field->shifted || !kwi_access_is_at_point(access))
            input->at_shifts = (int)kwg_max(input->at_shifts, field->last_reader);
    }
}

/* Nothing computes a field for a kernel that is no statement. */
static void check_reads_no_field(arranger *a, const kwi_step *step)
{
    for (int n = 0; step->merger && n < step->merger->executable.step_count; n++)
        check_reads_no_field(a, &step->merger->executable.steps[n]);
    for (int n = 0; step->kernel && n < step->kernel->symbols.count; n++)
        if (kwi_is_field(step->kernel->symbols.at[n]))
            kwg_refuse(a->arena->escape, KW_ERROR_STATE,
                       "kernel %s reads the field %s; append it with kw_sequence_block",
                       kwg_describe_name(step->kernel->ir.name, "one").text,
                       kwi_symbol_phrase(step->kernel->symbols.at[n]).text);
}

static void add_statement(arranger *a, int index)
{
    const kwi_statement *statement = &a->state->statements.at[index];
    const kwi_finding *finding = &a->survey.findings[index];
    if (statement->kind == KWI_ORDINARY) {
        check_reads_no_field(a, &statement->step);
        end_detours_due(a, INT32_MAX);
        *KWG_PUSH(a->arena, a->steps) = statement->step;
        return;
    }
    if (statement->field && !finding->last_reader)
        return;
    /* A view follows its parent, and knows nothing of a twin. */
    for (int n = 0; n < finding->accesses.count; n++)
        if (finding->accesses.at[n].array->root != finding->accesses.at[n].array)
            end_detour_of(a, finding->accesses.at[n].array->root);
    if (statement->kind == KWI_ASSIGNMENT)
        add_assignment(a, index);
    else if (statement->kind == KWI_FIELD)
        add_field(a, index);
    else
        add_copy(a, index, 0);
    end_detours_due(a, index);
}

static void arrange(void *data)
{
    arranger *a = data;
    const kwi_step_state *state = a->state;
    kwi_survey_statements(&a->survey);
    a->watches = KWG_NEW(a->arena, watch, a->survey.compiled.unit.memories.count + 1);
    for (int n = 0; n <= a->survey.compiled.unit.memories.count; n++)
        a->watches[n] = (watch){-1, -1};
    for (int n = 0; n < state->statements.count; n++)
        add_statement(a, n);
}

/* A hash of all that an arrangement takes from the arrays' storage. */
static uint64_t storage_kinds(const kwi_step_state *state)
{
    uint64_t hash = 0;
    for (int n = 0; n < state->statements.count; n++) {
        const kw_kernel *kernel = state->statements.at[n].kernel;
        for (int m = 0; kernel && m < kernel->symbols.count; m++) {
            if (kernel->symbols.at[m]->kind != KWG_ARRAY)
                continue;
            const kw_array *root = ((const kw_array *)kernel->symbols.at[m])->root;
            const bool shared = root->storage && kwi_storage_is_shared(root->storage);
            hash = kwg_mix(hash, shared ? root->changed << 2 : kwi_twin_kind(state, root) + 1);
        }
    }
    return hash;
}

/* Puts the new steps in the place of the old. The arranger is left with what is to be released. */
static kw_status commit(arranger *a)
{
    kwi_step_state *state = a->state;
    kwi_executable *executable = &state->sequence->executable;
    kwi_executable list = {.context = executable->context};
    for (int n = 0; n < a->steps.count; n++)
        if (kwi_executable_append(&list, a->steps.at[n])) {
            free(list.steps);
            return kwi_last_status();
        }
    /* A run still needs its plan, and the temporaries that last across its host call. */
    if (state->sequence->replaying)
        executable->revision++;
    else
        kwi_executable_clear(executable);
    free(executable->steps);
    executable->steps = list.steps;
    executable->step_count = list.step_count;
    executable->step_capacity = list.step_capacity;
    executable->size = list.size;
    const kwi_arrangement old = state->arranged;
    state->arranged = a->own;
    a->own = old;
    state->known_steps = executable->step_count;
    state->arranged_statements = state->statements.count;
    return KW_OK;
}

static kw_status arrange_anew(kwi_step_state *state)
{
    arranger a = {.survey.state = state, .state = state};
    kwi_compiled *compiled = &a.survey.compiled;
    compiled->context = state->sequence->executable.context;
    a.arena = a.survey.fields.arena = a.survey.objects.arena = &compiled->arena;
    a.own.arena.escape = a.survey.scratch.escape = compiled->arena.escape = &compiled->escape;
    kw_status status = kwg_attempt(&compiled->escape, arrange, &a);
    if (status && *compiled->escape.message)
        kwi_fail(status, "%s", compiled->escape.message);
    if (!status)
        status = commit(&a);
    for (int n = 0; n < a.own.steps.count; n++)
        kwi_step_release(&a.own.steps.at[n]);
    kwi_arrangement_close(&a.own);
    kwg_arena_free(&a.survey.scratch);
    kwg_arena_free(&compiled->arena);
    return status;
}

void kwi_arrangement_close(kwi_arrangement *arrangement)
{
    for (int n = 0; n < arrangement->twins.count; n++)
        kwi_twin_release(arrangement->twins.at[n]);
    kwg_arena_free(&arrangement->arena);
}

static kw_status update(kwi_step_state *state)
{
    kwi_executable *executable = &state->sequence->executable;
    kw_status status = kwi_steps_adopt(state);
    const bool is_current = state->arranged_statements == state->statements.count;
    if (status || (is_current && state->epoch == executable->context->epoch))
        return status;
    const uint64_t kinds = storage_kinds(state);
    if (!is_current || kinds != state->storage_kinds) {
        state->arranged_statements = -1;
        status = kwi_executable_check(executable) ? kwi_last_status() : arrange_anew(state);
    }
    state->storage_kinds = kinds;
    state->epoch = executable->context->epoch;
    return status;
}

kw_status kwi_steps_arrange(kwi_executable *executable)
{
    kw_sequence *sequence = (kw_sequence *)((char *)executable - offsetof(kw_sequence, executable));
    return sequence->replaying || executable->status ? KW_OK : update(sequence->hooks.state);
}

/* Every arrangement has the same host calls, in the same order. */
kw_status kwi_steps_follow(kw_sequence *sequence, int *step)
{
    const kwi_executable *executable = &sequence->executable;
    if (sequence->hooks.state->epoch == executable->context->epoch)
        return KW_OK;
    int calls = 0;
    for (int n = 0; n <= *step; n++)
        calls += kwi_is_call(&executable->steps[n]);
    const kw_status status = update(sequence->hooks.state);
    for (*step = -1; calls; calls -= kwi_is_call(&executable->steps[*step]))
        ++*step;
    return status;
}
