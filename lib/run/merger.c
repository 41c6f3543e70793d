/* Mergers. They may nest to any depth here, so nothing recurses. */
#include "run/merger.h"

#include "base/error.h"
#include "kernel/kernel.h"
#include "run/executable_compiled.h"

#include <stdlib.h>

static kw_status enter_context(const kw_merger *merger)
{
    return merger ? kwi_context_enter(merger->executable.context) : kwi_fail_null("merger");
}

static kw_status enter(const kw_merger *merger)
{
    const kw_status status = enter_context(merger);
    return status ? status : kwi_executable_mistake(&merger->executable);
}

kw_status kwi_merger_fail(kw_merger *merger, kw_status status)
{
    return !merger || enter_context(merger) ? status
                                            : kwi_executable_fail(&merger->executable, status);
}

/* Adds the mergers that nothing holds any more to `pending`, and returns that list. */
static kw_merger *release_steps(kw_merger *merger, kw_merger *pending)
{
    for (int n = 0; n < merger->executable.step_count; n++) {
        const kwi_step *step = &merger->executable.steps[n];
        if (step->kind == KWI_KERNEL)
            kwi_kernel_release(step->kernel);
        if (step->kind == KWI_MERGER && !--step->merger->references) {
            step->merger->next_pending = pending;
            pending = step->merger;
        }
    }
    kwi_executable_clear(&merger->executable);
    return pending;
}

static void destroy_all(kw_merger *pending)
{
    while (pending) {
        kw_merger *merger = pending;
        pending = release_steps(merger, merger->next_pending);
        *merger->link = merger->next;
        if (merger->next)
            merger->next->link = merger->link;
        kwi_executable_close(&merger->executable);
        free(merger);
    }
}

void kwi_merger_release(kw_merger *merger)
{
    merger->next_pending = NULL;
    if (!--merger->references)
        destroy_all(merger);
}

void kw_merger_free(kw_merger *merger)
{
    if (!merger)
        return;
    kwi_context_settle(merger->executable.context);
    kwi_merger_release(merger);
}

static void close_all(kw_context *context)
{
    for (kw_merger *merger = context->mergers; merger; merger = merger->next)
        release_steps(merger, NULL);
    for (kw_merger *merger = context->mergers; merger; merger = merger->next)
        merger->next_pending = merger->next;
    destroy_all(context->mergers);
}

kw_merger *kw_merger_new(kw_context *context, const char *name)
{
    if (kwi_context_enter(context))
        return kwi_unmade("merger");
    kw_merger *merger = calloc(1, sizeof *merger);
    if (!merger || kwi_executable_open(&merger->executable, context, name)) {
        free(merger);
        return kwi_out_of_memory(), kwi_unmade("merger");
    }
    context->hooks.close_mergers = close_all;
    merger->references = 1;
    merger->next = context->mergers;
    merger->link = &context->mergers;
    if (merger->next)
        merger->next->link = &merger->next;
    context->mergers = merger;
    return merger;
}

kw_status kw_merger_clear(kw_merger *merger)
{
    const kw_status status = enter_context(merger);
    if (!status)
        destroy_all(release_steps(merger, NULL));
    return status;
}

kw_status kw_merger_add(kw_merger *merger, kw_kernel *kernel)
{
    if (enter(merger) || kwi_executable_admit_kernel(&merger->executable, kernel) ||
        kwi_executable_append(&merger->executable, (kwi_step){KWI_KERNEL, .kernel = kernel}))
        return kwi_merger_fail(merger, kwi_last_status());
    kwi_kernel_keep(kernel);
    return KW_OK;
}

kw_status kw_merger_add_merger(kw_merger *merger, kw_merger *inner)
{
    if (enter(merger) || kwi_executable_admit_merger(&merger->executable, inner) ||
        kwi_executable_append(&merger->executable, (kwi_step){KWI_MERGER, .merger = inner}))
        return kwi_merger_fail(merger, kwi_last_status());
    inner->references++;
    return KW_OK;
}

kw_status kw_merger_split(kw_merger *merger)
{
    if (enter(merger) || kwi_executable_append(&merger->executable, (kwi_step){.kind = KWI_SPLIT}))
        return kwi_merger_fail(merger, kwi_last_status());
    return KW_OK;
}

static bool last_kernel_is_fused(const kwg_plan *plan)
{
    const kwg_scheduling *scheduling = &plan->scheduling;
    const kwg_stage *stage =
        scheduling->stage_of[kwg_vertex_of(scheduling->unit->kernels.count - 1, KWG_POINTS)];
    return stage && stage->kernels.count > 1;
}

kw_status kw_merger_would_fuse(kw_merger *merger, kw_kernel *kernel, bool *fuses)
{
    if (enter(merger) || kwi_executable_admit_kernel(&merger->executable, kernel))
        return kwi_last_status();
    if (!fuses)
        return kwi_fail(KW_ERROR_ARGUMENT, "the pointer for the answer is NULL");
    kwi_step steps[] = {{KWI_MERGER, .merger = merger}, {KWI_KERNEL, .kernel = kernel}};
    kwi_executable trial = {
        .context = merger->executable.context, .steps = steps, .step_count = KWG_COUNT(steps)};
    const kw_status status = kwi_executable_plan(&trial);
    if (!status)
        *fuses = last_kernel_is_fused(&trial.current->plan);
    kwi_executable_clear(&trial);
    return status;
}

kw_status kw_merger_setup(kw_merger *merger)
{
    const kw_status status = enter(merger);
    return status ? status : kwi_executable_setup(&merger->executable);
}

kw_status kw_merger_compute(kw_merger *merger)
{
    const kw_status status = enter(merger);
    return status ? status : kwi_executable_compute(&merger->executable);
}

int kw_merger_launches(kw_merger *merger)
{
    return enter(merger) ? -1 : kwi_executable_launches(&merger->executable);
}

const char *kw_merger_source(kw_merger *merger)
{
    return enter(merger) ? NULL : kwi_executable_text(&merger->executable, KWI_SOURCE);
}

const char *kw_merger_explain(kw_merger *merger)
{
    return enter(merger) ? NULL : kwi_executable_text(&merger->executable, KWI_EXPLANATION);
}

const char *kw_merger_graphviz(kw_merger *merger)
{
    return enter(merger) ? NULL : kwi_executable_text(&merger->executable, KWI_GRAPHVIZ);
}
