/* Keeping two threads out of MPI at once: the caller's, and that of a started run. */
#include "grid.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kw_mpi_grid *grids;

void kwi_mpi_list(kw_mpi_grid *grid)
{
    pthread_mutex_lock(&lock);
    grid->maker = pthread_self();
    grid->next = grids;
    grids = grid;
    pthread_mutex_unlock(&lock);
}

void kwi_mpi_unlist(const kw_mpi_grid *grid)
{
    pthread_mutex_lock(&lock);
    kw_mpi_grid **link = &grids;
    while (*link != grid)
        link = &(*link)->next;
    *link = grid->next;
    pthread_mutex_unlock(&lock);
}

/* That of the calling thread's nth grid, or NULL. */
static kw_context *own_context(int n)
{
    pthread_mutex_lock(&lock);
    const kw_mpi_grid *grid = grids;
    while (grid && (!pthread_equal(grid->maker, pthread_self()) || n--))
        grid = grid->next;
    kw_context *context = grid ? grid->context : NULL;
    pthread_mutex_unlock(&lock);
    return context;
}

/* Any call on a context waits for its started runs, except on their own thread. This one leaves
 * their errors for a call that can report them. */
static void wait_for_runs(kw_context *context)
{
    kw_context_name(context);
}

static kw_status take_turn(void)
{
    int level = MPI_THREAD_SINGLE, is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (!is_main && level < MPI_THREAD_SERIALIZED)
        return kw_error_set(
            KW_ERROR_STATE,
            "MPI takes calls from its main thread only, and a started run has a "
            "thread of its own; call MPI_Init_thread with MPI_THREAD_SERIALIZED, or "
            "use kw_sequence_run");
    kw_context *context;
    for (int n = 0; level < MPI_THREAD_MULTIPLE && (context = own_context(n)); n++)
        wait_for_runs(context);
    return KW_OK;
}

kw_status kwi_mpi_check_communicator(MPI_Comm communicator)
{
    int initialised = 0, finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (!initialised || finalised)
        return kw_error_set(KW_ERROR_STATE, "this call belongs between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL)
        return kw_error_set(KW_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    return take_turn();
}

kw_status kwi_mpi_enter(const kw_mpi_grid *grid)
{
    if (!grid)
        return kwi_mpi_fail_null();
    wait_for_runs(grid->context);
    return kwi_mpi_check_communicator(grid->communicator);
}
