/* Hand-written OpenCL kernels as steps. */
#include "data/scalar.h"
#include "run/sequence.h"
#include "runtime/launch.h"

#include <stdlib.h>

typedef struct kwi_hand_written {
    cl_kernel kernel;
    kwi_grid grid;
    int argument_count;
    kwi_symbol *arguments[]; /* an array, a scalar, or NULL for one that the caller sets */
} kwi_hand_written;

void kwi_hand_written_free(kwi_hand_written *launch)
{
    for (int n = 0; n < launch->argument_count; n++)
        if (launch->arguments[n])
            kwi_symbol_release(launch->arguments[n]);
    kwi_launcher_free(launch->kernel);
    free(launch);
}

static kw_status read_grid(kwi_grid *grid, int rank, const size_t *global, const size_t *local)
{
    if (rank < 1 || rank > 3)
        return kwi_fail(KW_ERROR_ARGUMENT, "a launch has 1 to 3 axes, not %d", rank);
    if (!global)
        return kwi_fail(KW_ERROR_ARGUMENT, "the launch's global size is NULL");
    grid->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        if (local && (!local[axis] || global[axis] % local[axis]))
            return kwi_fail(KW_ERROR_ARGUMENT,
                            "the local size %zu does not divide the global size %zu on axis %d",
                            local[axis], global[axis], axis);
        grid->global[axis] = global[axis];
        grid->local[axis] = local ? local[axis] : 0;
    }
    return KW_OK;
}

kw_status kw_sequence_cl(kw_sequence *sequence, cl_kernel kernel, int rank, const size_t *global,
                         const size_t *local)
{
    kwi_grid grid = {0};
    int count = 0;
    if (kwi_sequence_enter(sequence))
        return kwi_last_status();
    kw_context *context = sequence->executable.context;
    if (kwi_context_check_real(context, "take an OpenCL kernel") ||
        read_grid(&grid, rank, global, local) ||
        kwi_launcher_adopt(&context->device, kernel, &count))
        return kwi_sequence_fail(sequence, kwi_last_status());
    kwi_hand_written *launch = calloc(1, sizeof *launch + (size_t)count * sizeof(kwi_symbol *));
    if (!launch) {
        kwi_launcher_free(kernel);
        return kwi_sequence_fail(sequence, kwi_out_of_memory());
    }
    launch->kernel = kernel;
    launch->grid = grid;
    launch->argument_count = count;
    const kw_status status = kwi_executable_append(
        &sequence->executable, (kwi_step){KWI_HAND_WRITTEN, .hand_written = launch});
    if (status)
        kwi_hand_written_free(launch);
    return kwi_sequence_fail(sequence, status);
}

static kw_status name_argument(const kwi_executable *executable, int argument, kwi_symbol *symbol)
{
    kwi_hand_written *launch = NULL;
    for (int n = executable->step_count - 1; n >= 0 && !launch; n--)
        launch = executable->steps[n].hand_written;
    if (!launch)
        return kwi_fail(KW_ERROR_STATE, "%s has no hand-written kernel yet: call kw_sequence_cl",
                        kwg_describe_name(executable->name, "sequence").text);
    if (argument < 0 || argument >= launch->argument_count)
        return kwi_fail(KW_ERROR_ARGUMENT, "the OpenCL kernel has no argument %d: it takes %d",
                        argument, launch->argument_count);
    kwi_symbol_keep(symbol);
    if (launch->arguments[argument])
        kwi_symbol_release(launch->arguments[argument]);
    launch->arguments[argument] = symbol;
    return KW_OK;
}

kw_status kw_sequence_cl_array(kw_sequence *sequence, int argument, kw_array *array)
{
    if (kwi_sequence_enter_with(sequence, (kwi_symbol *)array, "array") ||
        !kw_array_cl(array, NULL, NULL) ||
        name_argument(&sequence->executable, argument, &array->symbol))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return KW_OK;
}

kw_status kw_sequence_cl_scalar(kw_sequence *sequence, int argument, kw_scalar *scalar)
{
    if (kwi_sequence_enter_with(sequence, (kwi_symbol *)scalar, "scalar") ||
        name_argument(&sequence->executable, argument, &scalar->symbol))
        return kwi_sequence_fail(sequence, kwi_last_status());
    return KW_OK;
}

static kw_status set_array(cl_kernel kernel, int argument, kw_array *array)
{
    cl_mem buffer = kw_array_cl(array, NULL, NULL);
    if (!buffer || kwi_array_check_unmapped(array))
        return kwi_last_status();
    return kwi_launcher_set(kernel, argument, &buffer, sizeof(cl_mem));
}

static kw_status set_scalar(cl_kernel kernel, int argument, kw_scalar *scalar)
{
    const kw_type type = scalar->symbol.type;
    const kw_status status = kwi_scalar_fetch(scalar);
    uint64_t value = 0;
    kwg_store_constant(&value, type, kwg_unpack(type, scalar->value));
    return status ? status : kwi_launcher_set(kernel, argument, &value, kw_type_size(type));
}

kw_status kwi_hand_written_launch(kw_context *context, const kwi_hand_written *launch,
                                  kwi_timing *timing)
{
    for (int axis = 0; axis < launch->grid.rank; axis++)
        if (!launch->grid.global[axis])
            return KW_OK;
    for (int n = 0; n < launch->argument_count; n++) {
        kwi_symbol *symbol = launch->arguments[n];
        if (symbol &&
            (symbol->kind == KWG_ARRAY ? set_array(launch->kernel, n, (kw_array *)symbol)
                                       : set_scalar(launch->kernel, n, (kw_scalar *)symbol)))
            return kwi_last_status();
    }
    if (timing)
        timing->launches++;
    return kwi_launch(&context->device, launch->kernel, &launch->grid,
                      timing ? &timing->seconds : NULL);
}
