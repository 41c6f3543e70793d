/* One plan of an executable, and the live objects, programs and buffers that it runs with. */
#ifndef KWI_EXECUTABLE_COMPILED_H
#define KWI_EXECUTABLE_COMPILED_H

#include "compile.h"
#include "context/context.h"
#include "data/array.h"
#include "run/executable.h"

/* A revision as it was when the plan was made. */
typedef struct kwi_watch {
    const uint64_t *revision;
    uint64_t seen;
} kwi_watch;

typedef struct kwi_memory {
    kw_array *root; /* whose storage it is; NULL for a temporary */
    bool wrapped;   /* as its storage was when the plan was made */
    bool written;
} kwi_memory;

/* Parameters that are too many for an argument. Swaps bring earlier ones back, so a few are kept.
 */
enum { KWI_KEPT_TABLES = 4 };

typedef struct kwi_table {
    kwi_buffer buffer;
    int64_t *inputs; /* as they are in it */
} kwi_table;

/* A launch's kernel function, and the arguments that it was given last. */
typedef struct kwi_launcher {
    cl_kernel kernel;
    bool primed;       /* the rest describes its arguments */
    uint64_t *serials; /* of its buffers */
    kwi_table tables[KWI_KEPT_TABLES];
    int next_table;
    const char *title; /* once it was timed */
} kwi_launcher;

/* What the run-time has for one schedule. */
typedef struct kwi_runner {
    kwi_launcher *launchers; /* by command */
    bool built;
    bool barred; /* the device had no room for it, or its shadows were given up */
    int trials;
    double seconds; /* of a replay, at best; 0 if it was not timed */
} kwi_runner;

/* Which schedule a sequence runs; see sequence_choice.c. */
typedef struct kwi_trials {
    bool looked_up, remembered, settled;
    bool cramped; /* a schedule was barred for want of room */
    int best;
    int favourite; /* the first guess, or the remembered one, which another must clearly beat */
    double spent;  /* seconds of running */
    double missed; /* seconds that a better schedule might have saved */
} kwi_trials;

typedef struct kwi_timing {
    double seconds, bytes;
    int64_t launches;
} kwi_timing;

/* Where a pass through a schedule is in its run. */
typedef struct kwi_pass {
    int schedule;
    int64_t depth, countdown;
    bool followed; /* by another, for certain */
} kwi_pass;

struct kwi_compiled {
    kw_context *context;
    const struct kw_partition *partition; /* the executable's */
    kwg_escape escape;
    kwg_arena arena;
    kwg_unit unit;
    kwg_plan plan;
    const char *texts[KWI_TEXTS];
    const char *passes; /* for a dump, until that is written */

    /* The plan keeps nothing alive. A holder's watch comes before those of what it holds, so while
     * the watches so far are unchanged the next is safe to read; and after the last, the symbols.
     */
    KWG_LIST(kwi_watch) watches;
    uint64_t epoch, range_revision;
    KWG_LIST(kwi_symbol *) symbols; /* by object */
    KWG_LIST(kwi_memory) memories;
    bool has_wraps, has_host_steps;

    kwi_runner *runners;  /* by schedule */
    cl_program *programs; /* by function */
    kwi_buffer *own;      /* by buffer of the plan */
    kwi_buffer **buffers; /* likewise: its own, the context's slots, or one that is kept */
    int *versions;        /* slots */
    int version_count;
    int64_t fault_id;
    double build_seconds;
    bool uploaded; /* the mirrors of wraps hold their latest values */
    kwi_trials choice;
};

/* executable_unit.c: fills in the unit, watches, symbols and memories. Both arenas have an escape.
 * The tag of a unit's step is the index of the executable's step that it comes from. */
void kwi_gather_unit(kwi_compiled *compiled, const kwi_executable *executable, kwg_arena *scratch);

/* Whether a kernel can be given the address of an array's storage. */
bool kwi_is_addressable(const kw_context *context, const kw_array *root);

/* executable_build.c: gives a plan its runners, without OpenCL; builds what a schedule of the
 * current plan still lacks; and releases all that. The last frees the scratch that plans keep. */
void kwi_link_plan(kwi_compiled *compiled);
kw_status kwi_build(kwi_executable *executable, int schedule);
void kwi_free_shadows(kwi_compiled *compiled);
void kwi_unbuild(kwi_compiled *compiled);
void kwi_free_kept(kwi_executable *executable);

/* Whether building a schedule would need no more from the driver. */
bool kwi_has_programs(const kwi_compiled *compiled, int schedule);

/* Whether the executable has the scratch that holds a temporary across host steps. */
bool kwi_has_kept(const kwi_executable *executable, const kwi_symbol *temporary);

/* executable_launch.c. The second does any command but a host step or a repeat. */
kw_status kwi_set_arguments(kwi_compiled *compiled, kwi_pass pass, int command);
kw_status kwi_do_command(const kwi_executable *executable, kwi_pass pass, int command,
                         kwi_timing *timing);

/* Queues the copies that bring wrapped memory up to date; the caller then waits. */
kw_status kwi_download_wraps(kwi_compiled *compiled);

/* Ends a run that has come to `status` so far: waits, with wrapped memory up to date. */
kw_status kwi_conclude(kw_context *context, kwi_compiled *compiled, kw_status status);

/* sequence_choice.c: adds what was tried, and what was chosen, to an explanation. */
void kwi_explain_choice(kwg_text *out, const kwi_compiled *compiled);

/* By the plan's numbering. */
static inline const kwi_buffer *kwi_buffer_at(const kwi_compiled *compiled, int buffer)
{
    const int memories = compiled->memories.count;
    return buffer < memories ? &compiled->memories.at[buffer].root->storage->buffer
                             : compiled->buffers[buffer - memories];
}

#endif
