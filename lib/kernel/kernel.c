/* A kernel's life, its mistake and its options. */
#include "kernel/edit.h"
#include "kernel/names.h"

#include <stdlib.h>
#include <string.h>

static void start_draft(kw_kernel *kernel)
{
    kwg_arena *arena = &kernel->draft.arena;
    kernel->draft = (kwi_draft){.local_names.latest.arena = arena,
                                .bindings.latest.arena = arena,
                                .kept.arena = arena,
                                .uses.latest.arena = arena,
                                .alias_of.arena = arena,
                                .bound_as.arena = arena,
                                .index_of.arena = arena,
                                .walk.results.arena = arena};
    kernel->ir =
        (kwg_kernel){.name = *kernel->name ? kernel->name : NULL, .domain.step = {1, 1, 1}};
    kernel->graph = (kwg_graph){.arena = arena};
    memset(&kernel->symbols, 0, sizeof kernel->symbols);
    kernel->revision++;
}

void kwi_draft_free(kwi_draft *draft, kwi_symbol *list)
{
    for (int n = 0; n < draft->held.count; n++)
        kwi_symbol_release(draft->held.at[n]);
    if (list)
        kwi_symbol_release(list);
    free(draft->mistake);
    kwg_arena_free(&draft->arena);
}

kwi_draft kwi_kernel_restart(kw_kernel *kernel)
{
    kwi_kernel_end_locals(kernel, 0, kernel->draft.local_names.list.count);
    const kwi_draft old = kernel->draft;
    start_draft(kernel);
    return old;
}

static void clear(kw_kernel *kernel)
{
    if (kernel->executable)
        kernel->free_executable(kernel->executable);
    kernel->executable = NULL;
    const int list_index = kernel->draft.list_index;
    kwi_symbol *list = list_index ? kernel->symbols.at[list_index - 1] : NULL;
    kwi_draft old = kwi_kernel_restart(kernel);
    kwi_draft_free(&old, list);
}

static void destroy(kw_kernel *kernel)
{
    clear(kernel);
    *kernel->linked_at = kernel->next;
    if (kernel->next)
        kernel->next->linked_at = kernel->linked_at;
    free(kernel);
}

static void close_all(kw_context *context)
{
    for (kw_kernel *kernel = context->pool.kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        destroy(kernel);
    }
}

kw_kernel *kw_kernel_new(kw_context *context, const char *name)
{
    if (kwi_context_enter(context))
        return kwi_unmade("kernel");
    const size_t length = name ? strlen(name) : 0;
    kw_kernel *kernel = calloc(1, sizeof *kernel + length + 1);
    if (!kernel)
        return kwi_out_of_memory(), kwi_unmade("kernel");
    if (name)
        memcpy(kernel->name, name, length + 1);
    kernel->context = context;
    context->hooks.close_kernels = close_all;
    kernel->references = 1;
    kernel->id = ++context->pool.kernels_made;
    kernel->linked_at = &context->pool.kernels;
    kernel->next = context->pool.kernels;
    if (kernel->next)
        kernel->next->linked_at = &kernel->next;
    context->pool.kernels = kernel;
    start_draft(kernel);
    return kernel;
}

void kwi_kernel_keep(kw_kernel *kernel)
{
    kernel->references++;
}

void kwi_kernel_release(kw_kernel *kernel)
{
    if (!--kernel->references)
        destroy(kernel);
}

void kw_kernel_free(kw_kernel *kernel)
{
    if (!kernel)
        return;
    kwi_context_settle(kernel->context);
    kwi_kernel_release(kernel);
}

static kw_status enter_context(const kw_kernel *kernel)
{
    return kernel ? kwi_context_enter(kernel->context) : kwi_fail_null("kernel");
}

kw_status kw_kernel_clear(kw_kernel *kernel)
{
    const kw_status status = enter_context(kernel);
    if (!status)
        clear(kernel);
    return status;
}

int64_t kw_kernel_id(const kw_kernel *kernel)
{
    return kernel ? kernel->id : 0;
}

kw_context *kwi_kernel_context(const kw_kernel *kernel)
{
    return kernel->context;
}

const char *kwi_kernel_mistake(const kw_kernel *kernel)
{
    if (!kernel->draft.status)
        return NULL;
    return kernel->draft.mistake ? kernel->draft.mistake : "out of host memory";
}

static kw_status fail_in(const kw_kernel *kernel, kw_status status, const char *cause)
{
    if (!*kernel->name)
        return kwi_fail(status, "an unnamed kernel: %s", cause);
    return kwi_fail(status, "kernel %s: %s", kwg_describe_name(kernel->name, "").text, cause);
}

static kw_status raise_mistake(const kw_kernel *kernel)
{
    const kw_status status = kernel->draft.status;
    return status ? fail_in(kernel, status, kwi_kernel_mistake(kernel)) : KW_OK;
}

kw_status kwi_kernel_blame(kw_kernel *kernel, kw_status status)
{
    free(kernel->draft.mistake);
    kernel->draft.mistake = strdup(kw_error());
    kernel->draft.status = kernel->draft.mistake ? status : KW_ERROR_MEMORY;
    kernel->revision++;
    return kernel->draft.status;
}

kw_status kwi_kernel_fail(kw_kernel *kernel, kw_status status)
{
    kwi_kernel_blame(kernel, status);
    return raise_mistake(kernel);
}

kw_status kwi_kernel_take(kw_kernel *kernel, kw_expr e)
{
    const kw_status status = kw_expr_status(e);
    return status ? kwi_kernel_fail(kernel, status) : KW_OK;
}

kw_status kwi_kernel_enter(kw_kernel *kernel)
{
    const kw_status status = enter_context(kernel);
    return status ? status : raise_mistake(kernel);
}

kw_status kwi_kernel_check(kw_kernel *kernel)
{
    if (!kernel)
        return kwi_fail_null("kernel");
    if (!kernel->draft.status && kernel->draft.blocks.count)
        return fail_in(kernel, KW_ERROR_STATE,
                       "an if or a loop is still open; close it with kw_kernel_end");
    if (!kernel->draft.status && kernel->draft.may_rebind && kwi_kernel_rebind(kernel))
        return fail_in(kernel, kwi_last_status(), kw_error());
    return raise_mistake(kernel);
}

kw_status kwi_kernel_attempt(kw_kernel *kernel, void (*work)(void *data), void *data)
{
    kwg_escape escape;
    kernel->draft.arena.escape = &escape;
    const kw_status status = kwg_attempt(&escape, work, data);
    kernel->draft.arena.escape = NULL;
    return status ? KWI_MISTAKE(kernel, status, "%s", escape.message) : KW_OK;
}

kw_status kw_kernel_width(kw_kernel *kernel, int lanes)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (lanes < 0 || lanes > 16 || lanes & (lanes - 1))
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "a width is 1, 2, 4, 8, 16, or 0 for automatic, not %d", lanes);
    kernel->revision += kernel->ir.options.lanes != lanes;
    kernel->ir.options.lanes = lanes;
    return KW_OK;
}

static kw_status set_option(kw_kernel *kernel, bool *option, bool value)
{
    kernel->revision += *option != value;
    *option = value;
    return KW_OK;
}

kw_status kw_kernel_strict(kw_kernel *kernel, bool strict)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : set_option(kernel, &kernel->ir.options.strict, strict);
}

kw_status kw_kernel_checks(kw_kernel *kernel, bool check)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : set_option(kernel, &kernel->ir.options.unchecked, !check);
}

kw_status kw_kernel_independent(kw_kernel *kernel, bool independent)
{
    const kw_status status = kwi_kernel_enter(kernel);
    return status ? status : set_option(kernel, &kernel->ir.options.independent, independent);
}

static bool has_word(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (; *words; words += strcspn(words, " ") + 1)
        if (!strncmp(words, word, length) && words[length] == ' ')
            return true;
    return false;
}

kw_status kw_kernel_extension(kw_kernel *kernel, const char *extension)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (!kwi_is_identifier(extension))
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "\"%.100s\" is not the name of an extension, such as cl_khr_fp16",
                           extension ? extension : "");
    const char *earlier = kernel->ir.extensions ? kernel->ir.extensions : "";
    if (has_word(earlier, extension))
        return KW_OK;
    char *all = kwg_alloc(&kernel->draft.arena, strlen(earlier) + strlen(extension) + 2, 1);
    if (!all)
        return kwi_kernel_fail(kernel, kwi_out_of_memory());
    *stpcpy(stpcpy(all, earlier), extension) = ' ';
    kernel->ir.extensions = all;
    kernel->revision++;
    return KW_OK;
}
