/* One plan of an executable, and the live objects, program and buffers that it runs with. */
#ifndef KWI_EXECUTABLE_COMPILED_H
#define KWI_EXECUTABLE_COMPILED_H

#include "context/context.h"
#include "data/array.h"
#include "plan/plan.h"
#include "run/executable.h"

/* An revision as it was when the plan was made. */
typedef struct kwi_watch {
    const uint64_t *revision;
    uint64_t seen;
} kwi_watch;

typedef struct kwi_memory {
    kw_array *root;            /* whose storage it is; NULL for a temporary */
    const kwi_buffer *scratch; /* a temporary's, if it has any */
    bool wrapped, addressable; /* as its storage was when the plan was made */
    bool written;
} kwi_memory;

/* A call's kernel function, and the arguments that it was given last. */
typedef struct kwi_launcher {
    const kwg_call *call;
    cl_kernel kernel;
    bool takes_addresses;
    bool primed; /* the rest describes its arguments */
    int64_t *words;
    uint64_t *serials; /* of its buffers */
    kwi_buffer table;  /* holds the words, if they are too many for an argument */
} kwi_launcher;

typedef struct kwi_timing {
    double seconds, bytes;
    int64_t launches;
} kwi_timing;

struct kwi_compiled {
    kw_context *context;
    kwg_escape escape;
    kwg_arena arena;
    kwg_unit unit;
    kwg_plan plan;
    const char *texts[KWI_TEXTS];

    /* The plan keeps nothing alive. A holder's watch comes before those of what it holds, so while
     * the watches so far are unchanged the next is safe to read; and after the last, the symbols.
     */
    KWG_LIST(kwi_watch) watches;
    uint64_t epoch, range_revision;
    KWG_LIST(kwi_symbol *) symbols; /* by object */
    KWG_LIST(kwi_memory) memories;
    bool has_wraps, has_host_steps;

    bool built;
    cl_program program;
    kwi_launcher *launchers; /* two for each group, like its calls; then the tiled one */
    kwi_buffer *scratch;
    kwi_buffer partials;
    bool uploaded; /* the mirrors of wraps hold their latest values */
};

/* executable_unit.c: fills in the unit, watches, symbols and memories. Both arenas have an escape.
 * The tag of a unit's step is the index of the executable's step that it comes from. */
void kwi_gather_unit(kwi_compiled *compiled, const kwi_executable *executable, kwg_arena *scratch);

/* executable_build.c: gives a plan its launchers, without OpenCL; builds what it still lacks; and
 * releases all that. */
void kwi_link_plan(kwi_compiled *compiled, kwg_arena *scratch);
kw_status kwi_build(kwi_compiled *compiled);
void kwi_unbuild(kwi_compiled *compiled);

/* executable_launch.c. `timing` may be NULL. */
kw_status kwi_set_arguments(kwi_compiled *compiled, kwi_launcher *launcher);
kw_status kwi_launch_group(kwi_compiled *compiled, int group, kwi_timing *timing);
kw_status kwi_launch_tiles(kwi_compiled *compiled, int64_t depth);

/* Queues the copies that bring wrapped memory up to date; the caller then waits. */
kw_status kwi_download_wraps(kwi_compiled *compiled);

/* Ends a run that has come to `status` so far: waits, with wrapped memory up to date. */
kw_status kwi_conclude(kw_context *context, kwi_compiled *compiled, kw_status status);

static inline int kwi_launcher_count(const kwi_compiled *compiled)
{
    return 2 * compiled->plan.groups.count + 1;
}

static inline const kwi_buffer *kwi_memory_buffer(const kwi_memory *memory)
{
    return memory->root ? &memory->root->storage->buffer : memory->scratch;
}

#endif
