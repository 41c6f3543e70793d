/* A program of one size, made of the library's objects and run in one of several ways. */
#ifndef REF_INSTANCE_H
#define REF_INSTANCE_H

#include "state.h"
#include "translate.h"

typedef enum ref_driver {
    ONE_BY_ONE, /* temporaries are ordinary arrays, zeroed before each replay */
    MERGED,     /* for programs whose kernels all come before their swaps */
    SEQUENCE,
    TILED
} ref_driver;

typedef struct ref_way {
    ref_driver driver;
    int width;
} ref_way;

enum { MESSAGE_BYTES = 1500 };

typedef struct ref_instance {
    ref_way way;
    ref_state *state; /* as last read back; `must_report` is unused */
    ref_objects objects;
    void *wrapped[MAX_ARRAYS];
    kw_index_list *lists[MAX_KERNELS];
    kw_kernel *kernels[MAX_STEPS];
    kw_merger *merger;
    kw_sequence *sequence;
    int reports;                /* of accesses out of bounds, in the latest run */
    char report[MESSAGE_BYTES]; /* the first of them */
    char error[MESSAGE_BYTES];  /* the first other failure, or "" */
} ref_instance;

ref_instance *ref_instance_new(kw_context *context, const ref_program *program,
                               const int64_t size[3], ref_way way);
void ref_instance_free(ref_instance *instance);

/* Gives the arrays, and the scalars that kernels assign, the values that they have in `state`. */
void ref_instance_load(ref_instance *instance, const ref_state *state);

/* Sets the scalars, ranges and tiles of a run. */
void ref_instance_configure(ref_instance *instance, const ref_run *run);

/* Configures, runs, waits, and reads everything back. */
void ref_instance_run(ref_instance *instance, const ref_run *run);

/* The explanation of its sequence or merger, or NULL. */
const char *ref_instance_plan(const ref_instance *instance);

#endif
