/* Which steps an executable takes. A step that is refused becomes its mistake, since a run without
 * that step would compute something else. */
#include "base/error.h"
#include "base/limits.h"
#include "kernel/kernel.h"
#include "run/merger.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 1 << 14, MAX_NESTING = 100 };

static const char *kind_of(const kwi_executable *executable)
{
    return executable->replayed ? "sequence" : "merger";
}

static kwg_phrase name_of(const kwi_executable *executable)
{
    return kwg_describe_name(executable->name, kind_of(executable));
}

kw_status kwi_executable_mistake(const kwi_executable *executable)
{
    if (!executable->status)
        return KW_OK;
    const char *cause = executable->mistake ? executable->mistake : "out of host memory";
    if (!executable->name || !*executable->name)
        return kwi_fail(executable->status, "%s", cause);
    return kwi_fail(executable->status, "%s %s: %s", kind_of(executable), name_of(executable).text,
                    cause);
}

kw_status kwi_executable_fail(kwi_executable *executable, kw_status status)
{
    if (!status)
        return KW_OK;
    if (!executable->status) {
        executable->mistake = strdup(kw_error());
        executable->status = executable->mistake ? status : KW_ERROR_MEMORY;
        executable->revision++;
    }
    return kwi_executable_mistake(executable);
}

static kw_status check_size(const kwi_size *size)
{
    if (size->steps > MAX_STEPS)
        return kwi_fail(KW_ERROR_LIMIT,
                        "a merger or sequence has at most %d steps, with those of its mergers",
                        MAX_STEPS);
    if (size->statements > KWI_MAX_STATEMENTS || size->operations > KWI_MAX_OPERATIONS)
        return kwi_fail(KW_ERROR_LIMIT,
                        "the kernels of a merger or sequence have at most %d statements and %d "
                        "operations in all",
                        KWI_MAX_STATEMENTS, KWI_MAX_OPERATIONS);
    return KW_OK;
}

/* Adds a step of `owner`, with all that it holds, to `size`. It stops at the first limit, since
 * mergers that hold each other twice over reach any size in a few calls. */
static kw_status measure(const kwi_executable *owner, const kwi_step *step, int depth,
                         kwi_size *size)
{
    size->steps++;
    if (step->kind == KWI_KERNEL) {
        size->statements += step->kernel->ir.statement_count;
        size->operations += kwg_max(0, step->kernel->graph.nodes.count - 1);
    }
    kw_status status = check_size(size);
    if (status || step->kind != KWI_MERGER)
        return status;
    const kwi_executable *inner = &step->merger->executable;
    if (inner == owner)
        return kwi_fail(KW_ERROR_ARGUMENT, "%s cannot be a part of itself", name_of(owner).text);
    if (depth == MAX_NESTING)
        return kwi_fail(KW_ERROR_LIMIT, "mergers nest at most %d deep", MAX_NESTING);
    status = kwi_executable_mistake(inner);
    for (int n = 0; n < inner->step_count && !status; n++)
        status = measure(owner, &inner->steps[n], depth + 1, size);
    return status;
}

kw_status kwi_executable_check(kwi_executable *executable)
{
    kw_status status = kwi_executable_mistake(executable);
    executable->size = (kwi_size){0};
    for (int n = 0; n < executable->step_count && !status; n++)
        status = measure(executable, &executable->steps[n], 0, &executable->size);
    return status;
}

kw_status kwi_executable_append(kwi_executable *executable, kwi_step step)
{
    /* Earlier steps may have shrunk since they were measured, so look again before refusing. */
    if (measure(executable, &step, 0, &executable->size) &&
        (kwi_executable_check(executable) || measure(executable, &step, 0, &executable->size)))
        return kwi_last_status();
    if (executable->step_count == executable->step_capacity) {
        const int capacity = 2 * executable->step_capacity + 1;
        kwi_step *steps = realloc(executable->steps, (size_t)capacity * sizeof *steps);
        if (!steps)
            return kwi_out_of_memory();
        executable->steps = steps;
        executable->step_capacity = capacity;
    }
    executable->steps[executable->step_count++] = step;
    executable->revision++;
    return KW_OK;
}

kw_status kwi_executable_admit(const kwi_executable *executable, const kw_context *owner,
                               const char *kind, const char *name)
{
    if (owner == executable->context)
        return KW_OK;
    return kwi_fail(KW_ERROR_ARGUMENT, "%s cannot be part of %s: it belongs to another context",
                    kwg_describe_name(name, kind).text, name_of(executable).text);
}

kw_status kwi_executable_admit_kernel(const kwi_executable *executable, kw_kernel *kernel)
{
    if (!kernel)
        return kwi_fail_null("kernel");
    const kw_status status =
        kwi_executable_admit(executable, kernel->context, "kernel", kernel->ir.name);
    return status ? status : kwi_kernel_check(kernel);
}

kw_status kwi_executable_admit_merger(const kwi_executable *executable, const kw_merger *merger)
{
    if (!merger)
        return kwi_fail_null("merger");
    return kwi_executable_admit(executable, merger->executable.context, "merger",
                                merger->executable.name);
}
