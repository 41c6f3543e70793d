/* Recording statements: each becomes a kernel as it was written, and waits to be arranged. */
#include "kernel/edit.h"
#include "recipes/halo.h"
#include "step/state.h"
#include "support/text.h"

#include <stdlib.h>

enum { MAX_STATEMENTS = 1 << 14 };

static void forget(kw_sequence *sequence)
{
    kwi_step_state *state = sequence->hooks.state;
    sequence->hooks = (kwi_sequence_hooks){0};
    sequence->executable.prepare = NULL;
    for (int n = 0; n < state->statements.count; n++)
        kw_kernel_free(state->statements.at[n].kernel);
    kw_kernel_free(state->scope);
    kwi_arrangement_close(&state->arranged);
    for (int n = 0; n < state->hidden.count; n++)
        kwi_symbol_give_up(state->hidden.at[n]);
    kwi_evaluation_free(state->evaluation);
    kwg_arena_free(&state->arena);
    free(state);
}

static kw_status open_state(kw_sequence *sequence)
{
    kwi_step_state *state = calloc(1, sizeof *state);
    if (!state)
        return kwi_out_of_memory();
    state->sequence = sequence;
    state->scope = kw_kernel_new(sequence->executable.context, NULL);
    if (!state->scope) {
        free(state);
        return kwi_last_status();
    }
    sequence->hooks = (kwi_sequence_hooks){state, kwi_twins_settle, kwi_steps_follow, forget};
    sequence->executable.prepare = kwi_steps_arrange;
    return KW_OK;
}

static kw_status push(kwi_step_state *state, kwi_statement statement)
{
    if (state->statements.count == MAX_STATEMENTS)
        return kwi_fail(KW_ERROR_LIMIT, "a sequence has at most %d steps", MAX_STATEMENTS);
    if (!KWG_RESERVE(&state->arena, state->statements) || !KWG_RESERVE(&state->arena, state->swaps))
        return kwi_out_of_memory();
    if (statement.step.kind == KWI_SWAP)
        state->swaps.at[state->swaps.count++] = state->statements.count;
    state->statements.at[state->statements.count++] = statement;
    return KW_OK;
}

kw_status kwi_steps_adopt(kwi_step_state *state)
{
    const kwi_executable *executable = &state->sequence->executable;
    for (; state->known_steps < executable->step_count; state->known_steps++)
        if (push(state,
                 (kwi_statement){KWI_ORDINARY, .step = executable->steps[state->known_steps]}))
            return kwi_last_status();
    return KW_OK;
}

kw_kernel *kwi_steps_enter(kw_sequence *sequence)
{
    if (kwi_sequence_enter(sequence) ||
        (!sequence->hooks.state && kwi_sequence_fail(sequence, open_state(sequence))))
        return NULL;
    return sequence->hooks.state->scope;
}

/* The first array or scalar that the kernel assigns and that has a name, or NULL. */
static const char *target_name(const kw_kernel *kernel)
{
    const kwg_node *nodes = kernel->graph.nodes.at;
    for (int n = 0; n < kernel->ir.statement_count; n++)
        for (kwg_id list = kernel->ir.statements[n].target; list; list = nodes[list].operand[1]) {
            const kwi_symbol *symbol = kernel->symbols.at[nodes[nodes[list].operand[0]].bits];
            const char *name = symbol->name ? symbol->name : kwi_kernel_alias(kernel, symbol);
            if ((symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR) && name)
                return name;
        }
    return NULL;
}

typedef struct naming {
    kwi_step_state *state;
    kw_kernel *kernel;
} naming;

/* Plans and profiles show these names, so the second statement that assigns u is "u #2". */
static void name_kernel(void *data)
{
    const naming *job = data;
    kw_kernel *kernel = job->kernel;
    kwg_arena *arena = &kernel->draft.arena;
    kwi_kernel_take_aliases(kernel, job->state->scope);
    const char *name = target_name(kernel);
    if (!name)
        name = kernel->draft.label.line ? kwg_format(arena, "line %d", kernel->draft.label.line)
                                        : "statement";
    job->state->arena.escape = arena->escape;
    const int64_t *earlier = kwg_map_find(&job->state->names, kwi_name_hash(name));
    const int number = earlier ? (int)*earlier + 1 : 1;
    kwg_map_put(&job->state->names, kwi_name_hash(name), number);
    kernel->ir.name =
        number > 1 ? kwg_format(arena, "%s #%d", name, number) : kwg_copy_string(arena, name);
}

kw_status kwi_steps_record(kw_sequence *sequence, kwi_statement statement)
{
    kwi_step_state *state = sequence->hooks.state;
    kw_kernel *kernel = statement.kernel;
    if (!kernel->ir.statement_count)
        return KW_OK;
    state->names.arena = &state->arena;
    const kw_status status =
        kernel->ir.name ? KW_OK : kwi_kernel_attempt(kernel, name_kernel, &(naming){state, kernel});
    state->arena.escape = NULL;
    if (status || kwi_steps_adopt(state) || push(state, statement))
        return kwi_last_status();
    kwi_kernel_keep(kernel);
    return KW_OK;
}

kw_status kwi_steps_block(kw_sequence *sequence, kw_kernel *kernel)
{
    return kwi_steps_record(sequence, (kwi_statement){KWI_BLOCK, .kernel = kernel});
}

kw_status kwi_steps_halo(kw_sequence *sequence, kw_array *array, kw_face first, kw_face last,
                         kw_boundary rule, kw_expr value)
{
    const kw_shape shape = kwi_whole_shape(sequence->executable.partition, kw_array_shape(array));
    bool filled = false;
    for (kw_face face = first; face <= last; face++) {
        if (!shape.halo[face / 2])
            continue;
        kw_kernel *kernel = kwi_halo_kernel(array, shape, face, rule, value);
        const kw_status status = kernel ? kwi_steps_block(sequence, kernel) : kwi_last_status();
        kw_kernel_free(kernel);
        if (status)
            return status;
        filled = true;
    }
    /* The first face says what is wrong. */
    return filled || kw_halo_kernel(array, first, rule, value) ? KW_OK : kwi_last_status();
}

kw_status kwi_steps_swap(kw_sequence *sequence, kw_array *a, kw_array *b)
{
    const kw_status status = kwi_array_check_swap(a, b);
    return status ? status : kw_sequence_swap(sequence, a, b);
}

kw_status kwi_steps_name(kw_sequence *sequence, const char *name, kw_expr value)
{
    kw_kernel *scope = sequence->hooks.state->scope;
    const kw_status status = kw_kernel_bind(scope, name, value);
    return status ? kwi_fail(status, "%s", kwi_kernel_mistake(scope)) : KW_OK;
}

kw_array *kwi_steps_array(kw_expr e)
{
    kw_shape shape;
    const kwg_node node = kwi_node_of(e);
    kwi_symbol *symbol = kwi_shape_of(e, &shape) ? kwi_symbol_of(kwi_pool_of(e), &node) : NULL;
    return symbol && !kwi_is_field(symbol) ? (kw_array *)symbol : NULL;
}

bool kwi_steps_has_only_tables(const kw_kernel *scope)
{
    for (int n = 0; n < scope->symbols.count; n++)
        if (scope->symbols.at[n]->kind != KWG_TABLE)
            return false;
    return true;
}
