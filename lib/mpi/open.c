/* Sharing a node's devices and cores among its ranks. */
#include "grid.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This rank's place among all that the launcher started on its node. */
typedef struct node {
    int rank, size;
    int cores;      /* its share */
    bool has_first; /* they are the machine's first, and no other rank may use them */
} node;

static const char *const thread_caps[] = {"POCL_CPU_MAX_CU_COUNT", "POCL_MAX_COMPUTE_UNITS",
                                          "POCL_MAX_PTHREAD_COUNT"};

/* A whole number from the environment, or -1. */
static int setting(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    const long value = text ? strtol(text, &end, 10) : -1;
    return end != text && value >= 0 && value <= CPU_SETSIZE * 1024L ? (int)value : -1;
}

static cpu_set_t cores_of(pid_t process)
{
    cpu_set_t allowed;
    if (sched_getaffinity(process, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    return allowed;
}

/* Each core that the rank may run on is divided evenly among the ranks that may run on it. */
static kw_status count_own_cores(MPI_Comm ranks, node *own)
{
    const cpu_set_t allowed = cores_of(0);
    int users[CPU_SETSIZE];
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    const kw_status status =
        kwi_mpi_check(MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, ranks));
    double share = 1e-6; /* so that three thirds make a core */
    for (size_t cpu = 0; cpu < CPU_SETSIZE && !status; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            share += 1.0 / users[cpu];
    own->cores = share < 1 ? 1 : (int)share;
    own->has_first = true;
    for (size_t cpu = 0; cpu < (size_t)own->cores; cpu++)
        own->has_first &= CPU_ISSET(cpu, &allowed) && users[cpu] == 1;
    return status;
}

/* The ranks of other communicators take no part in the call, so only the launcher tells of them.
 * All of them then get equal shares of the launcher's cores. */
static void count_other_communicators(node *own)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}};
    for (size_t n = 0; n < sizeof variables / sizeof *variables; n++) {
        const int rank = setting(variables[n][0]), size = setting(variables[n][1]);
        if (rank < 0 || size <= own->size)
            continue;
        const cpu_set_t launched = cores_of(getppid());
        const int share = CPU_COUNT(&launched) < size ? 1 : CPU_COUNT(&launched) / size;
        *own = (node){rank, size, share < own->cores ? share : own->cores, false};
    }
}

/* MPI_Init can survey the node with hwloc, whose OpenCL plugin would start PoCL before its threads
 * are limited. So this runs before main. */
__attribute__((constructor)) static void keep_hwloc_from_opencl(void)
{
    setenv("HWLOC_COMPONENTS", "-opencl", 0);
}

/* PoCL starts a thread for each core of the machine, whatever the process is bound to, and takes
 * another number only from its environment, under a name that depends on its version. The user's
 * own number stands, under any of them. POCL_AFFINITY pins thread n to the machine's core n, which
 * would put all ranks on the same cores. */
static kw_status limit_threads(const node *own)
{
    enum { CAPS = sizeof thread_caps / sizeof *thread_caps };
    int threads = own->cores;
    for (int n = CAPS; n--;)
        threads = setting(thread_caps[n]) > 0 ? setting(thread_caps[n]) : threads;
    char text[16];
    snprintf(text, sizeof text, "%d", threads);
    int failed = !own->has_first || threads > own->cores ? unsetenv("POCL_AFFINITY") : 0;
    for (int n = 0; n < CAPS; n++)
        failed |= setenv(thread_caps[n], text, 1);
    return failed ? kwi_mpi_out_of_memory() : KW_OK;
}

static kw_status join_node(MPI_Comm communicator, node *own)
{
    MPI_Comm ranks;
    kw_status status = kwi_mpi_check(
        MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &ranks));
    if (status)
        return status;
    MPI_Comm_rank(ranks, &own->rank);
    MPI_Comm_size(ranks, &own->size);
    status = count_own_cores(ranks, own);
    MPI_Comm_free(&ranks);
    count_other_communicators(own);
    return status ? status : limit_threads(own);
}

static bool names_an_index(const char *device)
{
    const char *selector = device && *device ? device : getenv("KW_DEVICE");
    return selector && strpbrk(selector, "0123456789") &&
           !selector[strspn(selector, "0123456789 \t\r\n")];
}

/* The index of the device whose turn it is among those of one name, or -1 if it has no twin. */
static int twin_in_turn(const char *name, int turn)
{
    const int count = kw_device_count();
    int twins = 0;
    for (int device = 0; device < count; device++)
        twins += strcmp(kw_device_name(device), name) == 0;
    for (int device = 0, seen = 0; device < count && twins > 1; device++)
        if (strcmp(kw_device_name(device), name) == 0 && seen++ == turn % twins)
            return device;
    return -1;
}

static kw_context *open_in_turn(const char *device, int turn)
{
    kw_context *context = kw_open(device);
    const int twin =
        context && !names_an_index(device) ? twin_in_turn(kw_context_name(context), turn) : -1;
    if (twin < 0)
        return context;
    kw_close(context);
    char index[16];
    snprintf(index, sizeof index, "%d", twin);
    return kw_open(index);
}

kw_context *kw_mpi_open(MPI_Comm communicator, const char *device)
{
    if (kwi_mpi_check_communicator(communicator))
        return NULL;
    node own = {0, 1, 1, false};
    kw_status status = join_node(communicator, &own);
    kw_context *context = status ? NULL : open_in_turn(device, own.rank);
    if (!status)
        status = context ? kw_partition_share_cache(context, own.size) : KW_ERROR_DEVICE;
    if (kw_mpi_agree(communicator, status) == KW_OK)
        return context;
    kw_close(context);
    return NULL;
}
