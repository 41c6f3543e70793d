/* Where each statement runs and what it touches. The compiler's own lowering tells, so that
 * statements and kernels cannot come to differ in their domains or hazards. */
#include "analysis/domain.h"
#include "analysis/footprint.h"
#include "step/state.h"

#include <stdarg.h>
#include <stdio.h>

void kwi_survey_refuse(kwi_survey *survey, kw_status status, int statement, const char *format, ...)
{
    const kwi_statement *refused = &survey->state->statements.at[statement];
    const kwg_kernel *kernel = &refused->kernel->ir;
    char cause[KWG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    kwg_refuse(&survey->compiled.escape, status, "%s %s, %s: %s",
               refused->field ? "field" : "kernel", kwg_describe_name(kernel->name, "one").text,
               kernel->statements[kernel->statement_count - 1].label, cause);
}

void kwi_survey_check(kwi_survey *survey, bool succeeded)
{
    if (!succeeded)
        kwg_refuse(&survey->compiled.escape, kwi_last_status(), "%s", "");
}

bool kwi_access_is_shift(const kwi_access *access)
{
    for (int axis = 0; axis < access->array->symbol.shape.rank; axis++)
        if (!kwg_affine_is_shift(&access->index[axis], axis) ||
            access->index[axis].unknown != KWG_EXACT)
            return false;
    return true;
}

bool kwi_access_is_at_point(const kwi_access *access)
{
    return kwi_access_is_shift(access) && !access->index[0].offset && !access->index[1].offset &&
           !access->index[2].offset;
}

static void gather(kwi_survey *survey)
{
    const kwi_step_state *state = survey->state;
    kwg_arena *arena = &survey->compiled.arena;
    kwi_executable *kernels = KWG_NEW(arena, kwi_executable, 1);
    kernels->context = survey->compiled.context;
    kernels->partition = state->sequence->executable.partition;
    kernels->steps = KWG_NEW(arena, kwi_step, state->statements.count + 1);
    for (int n = 0; n < state->statements.count; n++) {
        const kwi_statement *statement = &state->statements.at[n];
        survey->findings[n].kernel = kernels->step_count;
        if (statement->kernel)
            kernels->steps[kernels->step_count++] =
                (kwi_step){KWI_KERNEL, .kernel = statement->kernel};
        if (statement->field)
            kwg_map_put(&survey->fields, (uintptr_t)statement->field, n);
    }
    kwi_gather_unit(&survey->compiled, kernels, &survey->scratch);
    for (int n = 0; n < survey->compiled.symbols.count; n++) {
        kwg_map_put(&survey->objects, (uintptr_t)survey->compiled.symbols.at[n], n);
        /* What is found must hold for any value that a constant scalar is given later. */
        survey->compiled.unit.objects.at[n].constant = false;
    }
}

/* The statement that defines an object, or -1 if that is no field. */
static int field_of(kwi_survey *survey, int reader, int object)
{
    const kwi_symbol *symbol = survey->compiled.symbols.at[object];
    if (!kwi_is_field(symbol))
        return -1;
    const int64_t *statement = kwg_map_find(&survey->fields, (uintptr_t)symbol);
    if (!statement)
        kwi_survey_refuse(survey, KW_ERROR_STATE, reader, "%s is a field of another sequence",
                          kwi_symbol_phrase(symbol).text);
    return (int)*statement;
}

static void collect(kwi_survey *survey, int statement, const kwg_body *body, kwg_phase phase)
{
    kwi_finding *finding = &survey->findings[statement];
    KWG_EACH (const kwg_instruction, in, body->code) {
        if (!in->live || !kwg_is_access(in) ||
            survey->compiled.symbols.at[in->object]->kind != KWG_ARRAY)
            continue;
        kwi_access access = {(kw_array *)survey->compiled.symbols.at[in->object],
                             field_of(survey, statement, in->object), .writes = in->op != KWG_LOAD,
                             .conditional = in->conditional, .once = phase == KWG_ONCE};
        if (access.writes && access.field == statement)
            continue;
        if (access.writes && access.field >= 0)
            kwi_survey_refuse(survey, KW_ERROR_EXPRESSION, statement,
                              "%s is a field, and cannot be assigned", access.array->label.text);
        for (int axis = 0; axis < 4; axis++)
            access.index[axis] = body->code.at[in->operand[axis]].affine;
        finding->reads_fields |= access.field >= 0;
        *KWG_PUSH(&survey->compiled.arena, finding->accesses) = access;
    }
}

typedef struct placing {
    const kwg_unit *unit;
    kwg_kernel *kernel;
    const kwg_body *body;
} placing;

static void find_domain(void *data)
{
    const placing *job = data;
    kwg_domain_find(job->unit, job->kernel, job->body);
}

/* Runs a part of the compiler whose refusal is an answer. A lack of memory is not. */
static kw_status ask(kwi_survey *survey, void (*work)(void *data), void *data)
{
    kwg_escape escape, *outer = &survey->compiled.escape;
    survey->scratch.escape = survey->compiled.arena.escape = &escape;
    const kw_status status = kwg_attempt(&escape, work, data);
    survey->scratch.escape = survey->compiled.arena.escape = outer;
    if (status == KW_ERROR_MEMORY)
        kwg_refuse(outer, status, "%s", escape.message);
    return status;
}

/* The highest axis whose coordinate the statement's points use in a field's subscript, plus one. */
static int rank_for_fields(const kwi_finding *finding)
{
    int rank = 0;
    for (int n = 0; n < finding->accesses.count; n++)
        for (int axis = 0; axis < 3 && finding->accesses.at[n].field >= 0; axis++)
            for (int along = rank; along < 3; along++)
                if (finding->accesses.at[n].index[axis].coefficient[along])
                    rank = along + 1;
    return rank;
}

/* A field is as large as its readers need. So arrays give the domain if they can, and else the
 * fields whose own arrays agree on a size: the others' reads are hidden from the search. */
static void place(kwi_survey *survey, int statement, kwg_body *body)
{
    kwi_finding *finding = &survey->findings[statement];
    kwg_unit *unit = &survey->compiled.unit;
    kwg_kernel *kernel = &unit->kernels.at[finding->kernel];
    KWG_LIST(kwg_instruction *) sized = {0};
    KWG_EACH (kwg_instruction, in, body->code) {
        const int field =
            in->live && in->op == KWG_LOAD ? field_of(survey, statement, in->object) : -1;
        if (field < 0)
            continue;
        in->live = false;
        if (survey->findings[field].sized + 1 == 1U << survey->findings[field].shape.rank)
            *KWG_PUSH(&survey->scratch, sized) = in;
    }
    const kwg_kernel unplaced = *kernel;
    const int least_rank = rank_for_fields(finding);
    if (ask(survey, find_domain, &(placing){unit, kernel, body}) || kernel->rank < least_rank) {
        *kernel = unplaced;
        for (int n = 0; n < sized.count; n++)
            sized.at[n]->live = true;
        kwg_domain_find(unit, kernel, body);
    }
    if (least_rank && kernel->rank < least_rank)
        kwi_survey_refuse(survey, KW_ERROR_SHAPE, statement,
                          "it reads a field along %c, but no array says how far it runs there; "
                          "give it a range",
                          "ijk"[least_rank - 1]);
    finding->rank = kernel->rank;
    finding->box = kernel->box;

    kw_shape points = {.rank = kernel->rank, .components = 1};
    unsigned deduced = 0;
    for (int axis = 0; axis < 3; axis++) {
        points.extent[axis] = kernel->deduced[axis];
        if (kernel->domain.kind == KWG_DEDUCED && !kernel->domain.ranged[axis])
            deduced |= 1U << axis;
    }
    kwi_check_bare_reads(survey, statement, &points, deduced);
}

static kwg_body *lower(kwi_survey *survey, int statement, kwg_phase phase)
{
    kwg_fault_sites faults = {.arena = &survey->scratch};
    const kwg_lowering job = {.unit = &survey->compiled.unit,
                              .phase = phase,
                              .kernels = &survey->findings[statement].kernel,
                              .kernel_count = 1,
                              .faults = &faults};
    kwg_body *body = kwg_lower(&survey->scratch, &job);
    collect(survey, statement, body, phase);
    return body;
}

static void describe_field(kwi_survey *survey, int statement)
{
    const kw_array *field = survey->state->statements.at[statement].field;
    const int64_t object = *kwg_map_find(&survey->objects, (uintptr_t)field);
    survey->compiled.unit.objects.at[object].shape = survey->findings[statement].shape;
}

void kwi_survey_statements(kwi_survey *survey)
{
    const kwi_step_state *state = survey->state;
    survey->findings = KWG_NEW(&survey->compiled.arena, kwi_finding, state->statements.count + 1);
    gather(survey);
    kwi_check_pointwise(survey);
    for (int n = 0; n < state->statements.count; n++) {
        if (!state->statements.at[n].kernel)
            continue;
        const kwg_arena mark = kwg_arena_mark(&survey->scratch);
        kwg_body *points = lower(survey, n, KWG_POINTS);
        if (state->statements.at[n].field) {
            kwi_field_measure(survey, n);
            describe_field(survey, n);
        } else {
            place(survey, n, points);
            lower(survey, n, KWG_ONCE);
        }
        kwg_arena_rewind(&survey->scratch, mark);
    }
    kwi_fields_bound(survey);
    for (int n = 0; n < state->statements.count; n++)
        if (state->statements.at[n].field)
            describe_field(survey, n);
}

typedef struct judging {
    kwi_survey *survey;
    int kernel;
} judging;

static void analyse(void *data)
{
    const judging *job = data;
    kwg_footprint footprint;
    kwg_analyse(&job->survey->compiled.unit, job->kernel, &footprint, &job->survey->compiled.arena,
                &job->survey->scratch);
}

/* Any other refusal is left for setup to repeat. */
bool kwi_survey_races(kwi_survey *survey, int statement)
{
    return ask(survey, analyse, &(judging){survey, survey->findings[statement].kernel}) ==
           KW_ERROR_HAZARD;
}
