/* A kernel runs as an executable of one step. */
#include "base/error.h"
#include "kernel/kernel.h"
#include "run/executable_compiled.h"

#include <stdlib.h>

static kwi_executable *make_executable(kw_kernel *kernel)
{
    kwi_executable *executable = calloc(1, sizeof *executable);
    if (!executable)
        return kwi_out_of_memory(), NULL;
    executable->lone = true;
    if (kwi_executable_open(executable, kernel->context, kernel->ir.name) ||
        kwi_executable_append(executable, (kwi_step){KWI_KERNEL, .kernel = kernel})) {
        kwi_executable_free(executable);
        return NULL;
    }
    return executable;
}

static kw_status enter(kw_kernel *kernel)
{
    if (!kernel)
        return kwi_fail_null("kernel");
    const kw_status status = kwi_context_enter(kernel->context);
    if (status || kernel->executable)
        return status;
    kernel->free_executable = kwi_executable_free;
    kernel->executable = make_executable(kernel);
    return kernel->executable ? KW_OK : kwi_last_status();
}

kw_status kw_kernel_setup(kw_kernel *kernel)
{
    const kw_status status = enter(kernel);
    return status ? status : kwi_executable_setup(kernel->executable);
}

kw_status kw_kernel_compute(kw_kernel *kernel)
{
    const kw_status status = enter(kernel);
    return status ? status : kwi_executable_compute(kernel->executable);
}

int kw_kernel_launches(kw_kernel *kernel)
{
    return enter(kernel) ? -1 : kwi_executable_launches(kernel->executable);
}

const char *kw_kernel_source(kw_kernel *kernel)
{
    return enter(kernel) ? NULL : kwi_executable_text(kernel->executable, KWI_SOURCE);
}

int kw_kernel_lanes(kw_kernel *kernel)
{
    if (enter(kernel) || kwi_executable_plan(kernel->executable))
        return 0;
    const kwg_plan *plan = &kernel->executable->current->plan;
    return plan->routines.count ? plan->routines.at[0]->leaf->vectors.lanes : 1;
}

const char *kw_kernel_explain(kw_kernel *kernel)
{
    return enter(kernel) ? NULL : kwi_executable_text(kernel->executable, KWI_EXPLANATION);
}

const char *kw_kernel_graphviz(kw_kernel *kernel)
{
    return enter(kernel) ? NULL : kwi_executable_text(kernel->executable, KWI_GRAPHVIZ);
}

cl_kernel kw_kernel_cl(kw_kernel *kernel)
{
    if (kw_kernel_setup(kernel) || kwi_context_check_real(kernel->context, "hand out kernels"))
        return NULL;
    kwi_compiled *compiled = kernel->executable->current;
    if (compiled->unit.kernels.count > 1) {
        kwi_fail(KW_ERROR_STATE, "%s reduces along axes, which takes several OpenCL kernels",
                 kwg_describe_name(kernel->ir.name, "kernel").text);
        return NULL;
    }
    for (int n = 0; n < compiled->plan.commands->count; n++) {
        kwi_launcher *launcher = &compiled->runners->launchers[n];
        if (!launcher->kernel)
            continue;
        const kw_status status = kwi_set_arguments(compiled, (kwi_pass){.depth = 1}, n);
        launcher->primed = false; /* the caller may set others */
        return status ? NULL : launcher->kernel;
    }
    kwi_fail(KW_ERROR_STATE, "%s has no effect, and so launches nothing",
             kwg_describe_name(kernel->ir.name, "kernel").text);
    return NULL;
}
