/* Rebinding. A kernel keeps the text of its formulas, and what each name in them stood for. When a
 * name has been given another value, the formulas are parsed again, so the value may be anything.
 */
#include "kernel/edit.h"
#include "kernel/names.h"

#include <string.h>

static void take_settings(kwi_settings *settings, const kw_kernel *kernel)
{
    memcpy(&settings->domain, &kernel->ir.domain, sizeof settings->domain);
    memcpy(&settings->options, &kernel->ir.options, sizeof settings->options);
}

/* What the caller has done to the kernel since its last formula. Padding that differs only makes
 * settings count as changed. */
static kwi_formula interlude_of(kw_kernel *kernel)
{
    kwi_draft *draft = &kernel->draft;
    draft->has_builders |= draft->statements.count + draft->local_names.list.count != draft->parsed;
    kwi_formula next = {0};
    take_settings(&next.settings, kernel);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    next.changed = memcmp(&next.settings, &draft->settings, sizeof next.settings) != 0;
    return next;
}

typedef struct logging {
    kwi_draft *draft;
    kwi_formula formula;
} logging;

static void log_formula(void *data)
{
    logging *job = data;
    job->formula.text = kwg_copy_string(&job->draft->arena, job->formula.text);
    *KWG_PUSH(&job->draft->arena, job->draft->formulas) = job->formula;
}

kw_status kwi_kernel_parse(kw_kernel *kernel, const char *text, kwi_parse *parse)
{
    kwi_draft *draft = &kernel->draft;
    logging job = {draft, interlude_of(kernel)};
    job.formula.text = text;
    draft->parse = parse;
    draft->parsing = true;
    const kw_status status = parse(kernel, text);
    draft->parsing = false;
    draft->parsed = draft->statements.count + draft->local_names.list.count;
    take_settings(&draft->settings, kernel);
    return status ? status : kwi_kernel_attempt(kernel, log_formula, &job);
}

/* The binding that is to take the place of a use, or NULL. Only a name's latest use has one. */
static const kwi_name *replacement_of(const kwi_draft *draft, const kwi_name *use)
{
    const kwi_name *bound = kwi_names_find(&draft->bindings, use->text);
    return bound && use == kwi_names_find(&draft->uses, use->text) && !kwi_same_value(bound, use)
               ? bound
               : NULL;
}

static void apply_settings(kw_kernel *kernel, const kwi_formula *formula)
{
    if (!formula->changed)
        return;
    kernel->ir.domain = formula->settings.domain;
    kernel->ir.domain.list = 0;
    kernel->ir.options = formula->settings.options;
}

typedef struct carrying {
    kw_kernel *kernel;
    const char *extensions;
    kwi_symbol *list;
} carrying;

static void carry_over(void *data)
{
    const carrying *job = data;
    kw_kernel *kernel = job->kernel;
    if (job->extensions)
        kernel->ir.extensions = kwg_copy_string(&kernel->draft.arena, job->extensions);
    if (job->list) {
        *KWG_PUSH(&kernel->draft.arena, kernel->symbols) = job->list;
        kwi_symbol_keep(job->list);
        kernel->draft.list_index = 1;
    }
}

/* Each formula sees just the names that it found the first time. */
static kw_status parse_again(kw_kernel *kernel, const kwi_draft *old)
{
    kwi_draft *draft = &kernel->draft;
    kw_status status = KW_OK;
    draft->bindings_only = true;
    for (int n = 0, next = 0; n < old->formulas.count && !status; n++) {
        for (; !status && next < old->uses.list.count && old->uses.list.at[next].formula == n;
             next++) {
            const kwi_name *use = &old->uses.list.at[next], *bound = replacement_of(old, use);
            status = kwi_kernel_bind_kept(kernel, &old->kept, bound ? bound : use);
        }
        apply_settings(kernel, &old->formulas.at[n]);
        if (!status && kwi_kernel_parse(kernel, old->formulas.at[n].text, old->parse))
            status = kwi_kernel_blame(
                kernel, kwi_fail(kwi_last_status(), "with its new bindings: %s", kw_error()));
    }
    draft->bindings_only = old->bindings_only;
    draft->bindings = (kwi_names){.latest.arena = &draft->arena};
    for (int n = 0; n < old->bindings.list.count && !status; n++) {
        const kwi_name *bound = &old->bindings.list.at[n];
        if (bound == kwi_names_find(&old->bindings, bound->text))
            status = kwi_kernel_bind_kept(kernel, &old->kept, bound);
    }
    return status;
}

/* A new draft lets go of the old arrays, and does not grow with each rebinding. A failure is the
 * kernel's mistake. */
static void rewrite(kw_kernel *kernel, const kwi_formula *ending)
{
    const int list_index = kernel->draft.list_index;
    carrying job = {kernel, kernel->ir.extensions,
                    list_index ? kernel->symbols.at[list_index - 1] : NULL};
    /* The binding has outdated every plan already, and a new one may be in the making. */
    const uint64_t revision = kernel->revision;
    kwi_draft old = kwi_kernel_restart(kernel);
    if (kw_scope_begin(kernel->context)) {
        kwi_kernel_blame(kernel, kwi_last_status());
    } else {
        if (!kwi_kernel_attempt(kernel, carry_over, &job) && !parse_again(kernel, &old))
            apply_settings(kernel, ending);
        kw_scope_end(kernel->context);
    }
    kwi_draft_free(&old, job.list);
    kernel->revision = revision;
}

kw_status kwi_kernel_rebind(kw_kernel *kernel)
{
    kwi_draft *draft = &kernel->draft;
    const kwi_name *changed = NULL;
    for (int n = 0; n < draft->uses.list.count; n++) {
        const kwi_name *bound = replacement_of(draft, &draft->uses.list.at[n]);
        if (bound && bound->formula != draft->formulas.count)
            return kwi_fail(KW_ERROR_STATE,
                            "'%s' was bound anew between two formulas, and only the earlier one "
                            "uses it; to change that one, bind it after the last formula",
                            bound->text);
        changed = bound ? bound : changed;
    }
    const kwi_formula ending = interlude_of(kernel);
    if (changed && draft->has_builders)
        return kwi_fail(KW_ERROR_STATE,
                        "'%s' cannot be bound anew, since the kernel has statements from builders "
                        "beside its formulas; call kw_kernel_clear, and add them all again",
                        changed->text);
    if (changed)
        rewrite(kernel, &ending);
    draft->may_rebind = false;
    return KW_OK;
}
