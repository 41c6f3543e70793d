/* Keeping an executable's plan up to date, and running it. */
#include "base/error.h"
#include "data/layout.h"
#include "data/scalar.h"
#include "kernel/kernel.h"
#include "run/executable_block.h"
#include "runtime/program.h"

#include <stdlib.h>
#include <string.h>

static void discard(kwi_compiled **compiled)
{
    if (!*compiled)
        return;
    kwi_unbuild(*compiled);
    kwg_arena_free(&(*compiled)->arena);
    free(*compiled);
    *compiled = NULL;
}

kw_status kwi_executable_open(kwi_executable *executable, kw_context *context, const char *name)
{
    executable->context = context;
    executable->name = name ? malloc(strlen(name) + 1) : NULL;
    if (executable->name)
        memcpy(executable->name, name, strlen(name) + 1);
    return name && !executable->name ? kwi_out_of_memory() : KW_OK;
}

void kwi_executable_clear(kwi_executable *executable)
{
    discard(&executable->current);
    discard(&executable->previous);
    kwi_free_kept(executable);
    executable->step_count = 0;
    executable->size = (kwi_size){0};
    free(executable->mistake);
    executable->mistake = NULL;
    executable->status = KW_OK;
    executable->revision++;
}

void kwi_executable_close(kwi_executable *executable)
{
    kwi_executable_clear(executable);
    free(executable->steps);
    free(executable->name);
}

void kwi_executable_free(kwi_executable *executable)
{
    if (executable)
        kwi_executable_close(executable);
    free(executable);
}

typedef enum standing { HOLDS, LAID_OUT_OTHERWISE, OUTDATED } standing;

/* Who shares a storage cannot be told from one array, so any change to such an array counts. */
static bool is_laid_out_as_planned(const kwi_compiled *compiled, const kw_array *root,
                                   const kwg_object *planned)
{
    const kwg_memory *memory = &compiled->unit.memories.at[planned->memory];
    const kwi_buffer *buffer = &root->storage->buffer;
    const kwg_layout layout = kwi_unit_layout(compiled, root);
    const bool in_place = compiled->unit.target->host_memory;
    return !memory->shared && !kwi_storage_is_shared(root->storage) &&
           (buffer->wrapped == compiled->memories.at[planned->memory].wrapped ||
            (in_place && compiled->has_wraps)) &&
           kwi_is_addressable(compiled->context, root) == memory->addressable &&
           (memory->varies ? root->layout.stride[0] == planned->layout.stride[0]
                           : kwi_layout_equal(&layout, &planned->layout));
}

static standing standing_of_symbols(const kwi_compiled *compiled)
{
    standing found = HOLDS;
    for (int n = 0; n < compiled->symbols.count && compiled->symbols.at[n]; n++) {
        const kwi_symbol *symbol = compiled->symbols.at[n];
        if (symbol->kind == KWG_SCALAR && ((const kw_scalar *)symbol)->changed > compiled->epoch)
            return OUTDATED;
        const kw_array *array = symbol->kind == KWG_ARRAY ? (const kw_array *)symbol : NULL;
        if (array && array->root == array && array->changed > compiled->epoch &&
            !is_laid_out_as_planned(compiled, array, &compiled->unit.objects.at[n]))
            found = LAID_OUT_OTHERWISE;
    }
    return found;
}

/* A lone kernel's plan may be able to follow a new range. */
static bool follow_range(kwi_compiled *compiled, const kw_kernel *kernel)
{
    if (compiled->range_revision == kernel->range_revision)
        return true;
    compiled->range_revision = kernel->range_revision;
    const bool moved = kwg_plan_move(&compiled->plan, &kernel->ir.domain);
    compiled->texts[KWI_EXPLANATION] = compiled->texts[KWI_GRAPHVIZ] = NULL;
    compiled->runners->built = false;
    for (int n = 0; n < compiled->plan.commands->count; n++)
        compiled->runners->launchers[n].primed = false;
    return moved;
}

static standing renew(const kwi_executable *executable, kwi_compiled *compiled)
{
    if (!compiled)
        return OUTDATED;
    for (int n = 0; n < compiled->watches.count; n++)
        if (*compiled->watches.at[n].revision != compiled->watches.at[n].seen)
            return OUTDATED;
    const kw_context *context = executable->context;
    if (compiled->epoch != context->epoch) {
        const standing found =
            context->changed > compiled->epoch ? OUTDATED : standing_of_symbols(compiled);
        if (found != HOLDS)
            return found;
        compiled->epoch = context->epoch;
    }
    return !executable->lone || follow_range(compiled, executable->steps->kernel) ? HOLDS
                                                                                  : OUTDATED;
}

/* A refusal without a message has set the thread's error itself. */
static kw_status attempt(kwi_compiled *compiled, void (*work)(void *), void *data)
{
    const kw_status status = kwg_attempt(&compiled->escape, work, data);
    return status && *compiled->escape.message ? kwi_fail(status, "%s", compiled->escape.message)
                                               : status;
}

typedef struct compilation {
    const kwi_executable *executable;
    kwi_compiled *compiled;
    kwg_arena scratch;
} compilation;

static void compile(void *data)
{
    compilation *job = data;
    kwi_gather_unit(job->compiled, job->executable, &job->scratch);
    kwg_text dump = {.arena = &job->scratch};
    kwg_compile(&job->compiled->plan, &job->compiled->unit, &job->scratch,
                kwi_dump_wanted() ? &dump : NULL);
    if (dump.length)
        job->compiled->passes =
            kwg_format(&job->compiled->arena, "%s%s",
                       kwg_explain(&job->compiled->plan, &job->scratch), dump.chars);
    kwi_link_plan(job->compiled);
}

static kw_status plan_anew(kwi_executable *executable)
{
    kwi_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return kwi_out_of_memory(), KW_ERROR_MEMORY;
    compiled->context = executable->context;
    compiled->arena.escape = &compiled->escape;
    compilation job = {executable, compiled, {.escape = &compiled->escape}};
    const kw_status status = attempt(compiled, compile, &job);
    kwg_arena_free(&job.scratch);
    executable->current = compiled;
    if (status)
        discard(&executable->current);
    return status;
}

kw_status kwi_executable_plan(kwi_executable *executable)
{
    if (executable->prepare && executable->prepare(executable))
        return kwi_last_status();
    const standing found = renew(executable, executable->current);
    if (found == HOLDS)
        return KW_OK;
    executable->generation++;
    kwi_compiled *ended = executable->current;
    executable->current = executable->previous;
    executable->previous = ended;
    if (found == OUTDATED)
        discard(&executable->previous);
    if (renew(executable, executable->current) == HOLDS)
        return KW_OK;
    discard(&executable->current);
    const kw_status status = kwi_executable_check(executable);
    return status ? status : plan_anew(executable);
}

static void explain(void *compiled)
{
    kwi_compiled *c = compiled;
    kwg_text out = {.arena = &c->arena};
    kwg_print(&out, "%s", kwg_explain(&c->plan, &c->arena));
    kwi_explain_choice(&out, c);
    if (c->build_seconds > 0)
        kwg_line(&out, "The driver took %.2f s to build it", c->build_seconds);
    c->texts[KWI_EXPLANATION] = kwg_string(&out);
}

static void draw(void *compiled)
{
    kwi_compiled *c = compiled;
    c->texts[KWI_GRAPHVIZ] = kwg_draw(&c->plan.scheduling, &c->arena);
}

static const char *text_of(kwi_compiled *compiled, kwi_text text)
{
    compiled->texts[KWI_SOURCE] = compiled->plan.source;
    if (!compiled->texts[text])
        attempt(compiled, text == KWI_EXPLANATION ? explain : draw, compiled);
    return compiled->texts[text];
}

const char *kwi_executable_text(kwi_executable *executable, kwi_text text)
{
    return kwi_executable_plan(executable) ? NULL : text_of(executable->current, text);
}

int kwi_executable_launches(kwi_executable *executable)
{
    return kwi_executable_plan(executable) ? -1 : kwg_plan_launches(&executable->current->plan);
}

kw_status kwi_executable_setup(kwi_executable *executable)
{
    const kw_status status = kwi_executable_plan(executable);
    return status ? status : kwi_build(executable, 0);
}

static kw_status check_unmapped(const kwi_compiled *compiled)
{
    kw_status status = KW_OK;
    for (int n = 0; n < compiled->memories.count && !status; n++)
        if (compiled->memories.at[n].root)
            status = kwi_array_check_unmapped(compiled->memories.at[n].root);
    return status;
}

kw_status kwi_executable_ready(kwi_executable *executable, int schedule)
{
    kw_status status = kwi_build(executable, schedule);
    if (!status)
        status = kwi_context_check_real(executable->context, "run kernels");
    return status || !executable->context->maps ? status : check_unmapped(executable->current);
}

kw_status kwi_executable_compute(kwi_executable *executable)
{
    if (kwi_executable_plan(executable) || kwi_executable_ready(executable, 0))
        return kwi_last_status();
    kw_status status = KW_OK;
    kwi_compiled *compiled = executable->current;
    for (int command = 0; command < compiled->plan.commands->count && !status; command++)
        status = kwi_do_command(executable, (kwi_pass){.depth = 1}, command, NULL);
    return compiled->has_wraps ? kwi_conclude(executable->context, compiled, status) : status;
}
