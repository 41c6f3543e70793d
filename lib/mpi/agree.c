/* Errors, and making every rank see them. */
#include "grid.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = 4096 };

kw_status kwi_mpi_fail(kw_status status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return kw_error_set(status, message);
}

static _Thread_local struct {
    kw_status status;
    char message[512];
} unmade;

void kwi_mpi_keep_unmade(kw_status status)
{
    unmade.status = status;
    snprintf(unmade.message, sizeof unmade.message, "%s", kw_error());
}

kw_status kwi_mpi_fail_null(void)
{
    if (!unmade.status)
        return kw_error_set(KW_ERROR_ARGUMENT, "the grid is NULL");
    return kwi_mpi_fail(unmade.status, "the grid is NULL; this failed earlier: %s", unmade.message);
}

kw_status kwi_mpi_out_of_memory(void)
{
    return kw_error_set(KW_ERROR_MEMORY, "out of host memory");
}

kw_status kwi_mpi_check(int code)
{
    if (code == MPI_SUCCESS)
        return KW_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    return kwi_mpi_fail(KW_ERROR_DEVICE, "MPI failed: %s", cause);
}

static kw_status spread_failure(MPI_Comm communicator, int from, kw_status status)
{
    struct {
        kw_status status;
        char message[MESSAGE_SIZE];
    } failure = {.status = status};
    snprintf(failure.message, sizeof failure.message, "%s", kw_error());
    status = kwi_mpi_check(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, from, communicator));
    if (status)
        return status;
    /* A failure that has been spread before names its rank already. */
    return strncmp(failure.message, "rank ", 5) == 0
               ? kw_error_set(failure.status, failure.message)
               : kwi_mpi_fail(failure.status, "rank %d: %s", from, failure.message);
}

kw_status kw_mpi_agree(MPI_Comm communicator, kw_status status)
{
    int first = INT_MAX;
    kw_status own = kwi_mpi_check_communicator(communicator);
    if (!own && status)
        own = kwi_mpi_check(MPI_Comm_rank(communicator, &first));
    if (!own)
        own = kwi_mpi_check(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator));
    return own || first == INT_MAX ? own : spread_failure(communicator, first, status);
}

kw_status kwi_mpi_agree_on(MPI_Comm communicator, kw_status status, const int64_t *values,
                           int count, const char *what)
{
    status = kw_mpi_agree(communicator, status);
    if (status)
        return status;
    /* A bit that is set on one rank and clear on another survives in both halves. */
    uint64_t bits[KWI_MPI_MOST_VALUES][2];
    for (int n = 0; n < count; n++) {
        bits[n][0] = (uint64_t)values[n];
        bits[n][1] = ~bits[n][0];
    }
    status = kwi_mpi_check(
        MPI_Allreduce(MPI_IN_PLACE, bits, 2 * count, MPI_UINT64_T, MPI_BOR, communicator));
    for (int n = 0; n < count && !status; n++)
        if (bits[n][0] & bits[n][1])
            status = kwi_mpi_fail(KW_ERROR_ARGUMENT, "every rank must give the same %s", what);
    return status;
}
