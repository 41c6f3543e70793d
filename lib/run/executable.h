/* Steps, compiled and built: what a kernel, a merger and a sequence each run through. */
#ifndef KWI_EXECUTABLE_H
#define KWI_EXECUTABLE_H

#include "ir/unit.h"

#include <kernweave.h>

typedef struct kwi_compiled kwi_compiled;

typedef enum kwi_step_kind {
    KWI_KERNEL,
    KWI_MERGER,
    KWI_SPLIT,
    KWI_SWAP,
    KWI_UNTIL,
    KWI_WRITE,
    KWI_READ,
    KWI_CALL,
    KWI_OVERLAP,
    KWI_HAND_WRITTEN
} kwi_step_kind;

/* Whoever records a step keeps alive what it names. */
typedef struct kwi_step {
    kwi_step_kind kind;
    kw_kernel *kernel;
    kw_merger *merger;
    kw_array *array, *other;
    kw_scalar *condition;
    const void *from; /* host memory */
    void *to;
    size_t bytes;
    kw_host_call *call;
    void *data;
    struct kwi_hand_written *hand_written;
} kwi_step;

/* What the limits count, with every merger written out. */
typedef struct kwi_size {
    int64_t steps, statements, operations;
} kwi_size;

typedef struct kwi_executable {
    kw_context *context;
    char *name; /* or NULL */
    kwi_step *steps;
    int step_count, step_capacity;
    kwi_size size;     /* of the steps, when they were last measured */
    uint64_t revision; /* grows with every change of the steps or the next four fields */
    kw_status status;  /* of the first step that was refused */
    char *mistake;     /* its message; NULL also if there was no memory for it */
    bool replayed;
    kwg_tiling_request tiling;
    const struct kw_partition *partition; /* if its kernels are in global coordinates */
    const struct kwi_windows *windows;    /* see executable_block.h */
    bool lone;                            /* it is a kernel's own */

    /* Brings the steps up to date before each look at the plan. May be NULL. */
    kw_status (*prepare)(struct kwi_executable *executable);

    /* The plan before the current one is kept if only a layout ended it, because the next swap of
     * two unlike arrays brings that layout back. */
    kwi_compiled *current, *previous;
    struct kwi_kept *kept; /* scratch that outlasts them */
    uint64_t generation;   /* grows whenever `current` changes */
} kwi_executable;

/* Sets up a zeroed executable. Closing releases nothing that its steps name. */
kw_status kwi_executable_open(kwi_executable *executable, kw_context *context, const char *name);
void kwi_executable_close(kwi_executable *executable);

/* Closes and frees a kernel's own. Accepts NULL. */
void kwi_executable_free(kwi_executable *executable);

/* Forgets the steps, their plans and the mistake. */
void kwi_executable_clear(kwi_executable *executable);

/* executable_steps.c. Refuses a step that would pass a limit, or a merger that has a mistake or
 * holds the executable. */
kw_status kwi_executable_append(kwi_executable *executable, kwi_step step);

/* Refuse what cannot be one of its steps: NULL, an object of another context, a faulty kernel. */
kw_status kwi_executable_admit(const kwi_executable *executable, const kw_context *owner,
                               const char *kind, const char *name);
kw_status kwi_executable_admit_kernel(const kwi_executable *executable, kw_kernel *kernel);
kw_status kwi_executable_admit_merger(const kwi_executable *executable, const kw_merger *merger);

/* Unless `status` is KW_OK, the first makes the thread's last error the mistake, if there is none
 * yet. Both raise the mistake. */
kw_status kwi_executable_fail(kwi_executable *executable, kw_status status);
kw_status kwi_executable_mistake(const kwi_executable *executable);

/* Ahead of planning: refuses a mistake at any depth, and steps that have grown past a limit. */
kw_status kwi_executable_check(kwi_executable *executable);

/* Brings `current` up to date; the second also builds its plain schedule. */
kw_status kwi_executable_plan(kwi_executable *executable);
kw_status kwi_executable_setup(kwi_executable *executable);

/* Builds a schedule of the current plan, and checks that it can run right now. */
kw_status kwi_executable_ready(kwi_executable *executable, int schedule);

/* Runs steps that have no host step or until, once, by the plain schedule. */
kw_status kwi_executable_compute(kwi_executable *executable);

typedef enum kwi_text { KWI_SOURCE, KWI_EXPLANATION, KWI_GRAPHVIZ, KWI_TEXTS } kwi_text;

/* In the plain schedule, or -1 on failure. */
int kwi_executable_launches(kwi_executable *executable);

/* Valid as long as the plan is. NULL on failure. */
const char *kwi_executable_text(kwi_executable *executable, kwi_text text);

#endif
