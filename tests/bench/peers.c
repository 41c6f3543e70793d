/* Each OpenCL peer is a module beside the program, built only where its library is installed. */
#include "child.h"
#include "problem.h"

#include <dlfcn.h>
#include <stdio.h>

static contender open_module(const char *file, const char *package, const workload *work,
                             int variant)
{
    void *module = dlopen(file, RTLD_NOW);
    opener *open = module ? (opener *)dlsym(module, "open_peer") : NULL;
    if (open)
        return open(work, variant);
    if (options.verbose)
        fprintf(stderr, "%s\n", dlerror());
    contender missing = {0};
    snprintf(missing.note, sizeof missing.note, "skipped; it needs %s", package);
    return missing;
}

contender open_asl(const workload *work, int variant)
{
    return open_module("$ORIGIN/peer_asl.so", "libasl-dev", work, variant);
}

contender open_boost(const workload *work, int variant)
{
    return open_module("$ORIGIN/peer_boost.so", "libboost-dev", work, variant);
}

contender open_lbmpy(const workload *work, int variant)
{
    if (variant || !options.cpu)
        return (contender){0};
    write_shared("f", work->start[0], work->bytes[0]);
    return open_python("lbmpy", work->of->name, work->is.nx, work->steps, "f", work->bytes[0]);
}
