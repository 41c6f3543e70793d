/* Blocks, loops and jumps. */
#include "kernel/edit.h"

static kw_status append_verb(kw_kernel *kernel, kwg_verb verb)
{
    return kwi_kernel_append(kernel, (kwg_statement){.verb = verb}, NULL, NULL);
}

static kwi_block *innermost(const kw_kernel *kernel)
{
    const kwi_draft *draft = &kernel->draft;
    return draft->blocks.count ? &draft->blocks.at[draft->blocks.count - 1] : NULL;
}

static kw_status open_block(kw_kernel *kernel, kwi_block_kind kind)
{
    kwi_draft *draft = &kernel->draft;
    if (draft->blocks.count == KWI_MAX_NESTING)
        return KWI_MISTAKE(kernel, KW_ERROR_LIMIT, "blocks nest deeper than the limit of %d",
                           KWI_MAX_NESTING);
    if (!KWG_RESERVE(&draft->arena, draft->blocks))
        return kwi_kernel_fail(kernel, kwi_out_of_memory());
    draft->blocks.at[draft->blocks.count++] =
        (kwi_block){kind, draft->local_names.list.count, draft->locals.count, NULL, false};
    return KW_OK;
}

static kw_status append_condition(kw_kernel *kernel, kwg_verb verb, kw_expr condition)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_single(&site, &condition, 1, "a condition"))
        return kwi_kernel_take(kernel, site.poison);
    condition = kwi_truth(condition);
    if (verb == KWG_DO_TEST && kwi_is_literal(condition) && condition.bits)
        return KW_OK;
    return kwi_kernel_append(kernel, (kwg_statement){.verb = verb}, NULL, &condition);
}

kw_status kwi_kernel_block(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : open_block(kernel, KWI_PLAIN);
}

kw_status(kw_kernel_if)(kw_kernel *kernel, kw_expr condition)
{
    if (kwi_kernel_enter(kernel) || append_condition(kernel, KWG_DO_IF, condition))
        return kwi_last_status();
    return open_block(kernel, KWI_THEN);
}

kw_status(kw_kernel_while)(kw_kernel *kernel, kw_expr condition)
{
    if (kwi_kernel_enter(kernel) || append_verb(kernel, KWG_DO_LOOP) ||
        open_block(kernel, KWI_BODY))
        return kwi_last_status();
    return append_condition(kernel, KWG_DO_TEST, condition);
}

kw_status kwi_kernel_test(kw_kernel *kernel, kw_expr condition)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : append_condition(kernel, KWG_DO_TEST, condition);
}

kw_expr(kw_kernel_for)(kw_kernel *kernel, const char *name, kw_expr begin, kw_expr end)
{
    if (kwi_kernel_enter(kernel))
        return kwi_poison();
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    kw_expr x[2] = {begin, end};
    if (!kwi_accept_single(&site, x, 2, "a loop's bound"))
        return kwi_kernel_take(kernel, site.poison), kwi_poison();
    if (kwg_is_float(kwi_expr_type(x[0])))
        return KWI_MISTAKE(kernel, KW_ERROR_EXPRESSION, "a counter must begin at an integer"),
               kwi_poison();
    const kw_expr counter = kw_let(kernel, name, kwi_meet(KW_I64, x[0]));
    if (kw_kernel_while(kernel, kw_lt(counter, x[1])))
        return kwi_poison();
    innermost(kernel)->counter = kernel->draft.locals.at[kernel->draft.locals.count - 1];
    innermost(kernel)->names_counter = name;
    return counter;
}

static kw_status start_second_part(kw_kernel *kernel, kwi_block_kind kind, kwg_verb verb)
{
    kwi_block *block = innermost(kernel);
    block->kind = kind;
    kwi_kernel_end_locals(kernel, block->locals, block->names);
    return append_verb(kernel, verb);
}

static kw_status enter_block(kw_kernel *kernel, kwi_block_kind kind, const char *otherwise)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status || (innermost(kernel) && innermost(kernel)->kind == kind))
        return status;
    return KWI_MISTAKE(kernel, KW_ERROR_STATE, "%s", otherwise);
}

kw_status kw_kernel_else(kw_kernel *kernel)
{
    const kw_status status =
        enter_block(kernel, KWI_THEN, "kw_kernel_else stands once, directly in a kw_kernel_if");
    return status ? status : start_second_part(kernel, KWI_ELSE, KWG_DO_ELSE);
}

kw_status kw_kernel_step(kw_kernel *kernel)
{
    const kw_status status =
        enter_block(kernel, KWI_BODY, "kw_kernel_step stands once, directly in a loop");
    return status ? status : start_second_part(kernel, KWI_STEP, KWG_DO_STEP);
}

static kw_status advance_counter(kw_kernel *kernel, const kwi_block *loop)
{
    if (loop->kind == KWI_BODY && kw_kernel_step(kernel))
        return kwi_last_status();
    const kw_expr counter = kwi_of_symbol(loop->counter);
    return kw_kernel_add(kernel, kw_assign(counter, kw_add(counter, 1)));
}

kw_status kw_kernel_end(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    const kwi_block *block = innermost(kernel);
    if (!block)
        return KWI_MISTAKE(kernel, KW_ERROR_STATE, "kw_kernel_end finds no if or loop to close");
    if (block->counter && advance_counter(kernel, block))
        return kwi_last_status();
    kwi_kernel_end_locals(kernel, block->locals - (block->counter != NULL),
                          block->names - block->names_counter);
    kernel->draft.blocks.count--;
    return block->kind == KWI_PLAIN ? KW_OK : append_verb(kernel, KWG_DO_END);
}

/* The part of the innermost loop that is open, or KWI_PLAIN outside all loops. */
static kwi_block_kind loop_part(const kwi_draft *draft)
{
    for (int n = draft->blocks.count - 1; n >= 0; n--)
        if (draft->blocks.at[n].kind == KWI_BODY || draft->blocks.at[n].kind == KWI_STEP)
            return draft->blocks.at[n].kind;
    return KWI_PLAIN;
}

kw_status kw_kernel_break(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (loop_part(&kernel->draft) == KWI_PLAIN)
        return KWI_MISTAKE(kernel, KW_ERROR_EXPRESSION, "break stands outside any loop");
    return append_verb(kernel, KWG_DO_BREAK);
}

kw_status kw_kernel_continue(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (loop_part(&kernel->draft) != KWI_BODY)
        return KWI_MISTAKE(kernel, KW_ERROR_EXPRESSION, "continue stands outside any loop's body");
    return append_verb(kernel, KWG_DO_CONTINUE);
}

kw_status kw_kernel_return(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : append_verb(kernel, KWG_DO_RETURN);
}

kw_status kw_kernel_barrier(kw_kernel *kernel)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : append_verb(kernel, KWG_DO_BARRIER);
}
