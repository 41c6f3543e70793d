/* A case as data: arrays, formulas and C loops. The library and each of its rivals start from the
 * same values, in memory of their own. */
#ifndef KW_BENCH_PROBLEM_H
#define KW_BENCH_PROBLEM_H

#include "bench.h"

/* The text of C code, after its macros are expanded. */
#define QUOTE(...) #__VA_ARGS__
#define TEXT(...) QUOTE(__VA_ARGS__)

KW_BEGIN

enum { MAX_ARRAYS = 8, MAX_FORMULAS = 6, MAX_LOOPS = 3, MAX_SCALARS = 4, MAX_TERMS = 25 };

typedef enum array_role {
    VALUES,   /* random, from `low` to `high` */
    TWIN,     /* starts like the first array, and is swapped with it after each step */
    INDICES,  /* random KW_I32 subscripts along the first axis */
    TEMPORARY /* starts as zeros, and only carries values between formulas */
} array_role;

typedef struct array_spec {
    const char *name;
    double low, high;
    array_role role;
} array_spec;

/* Dense arrays with their halos. Strides and offsets count elements. */
typedef struct layout {
    int64_t nx, ny, nz;
    int64_t sy, sz, sc; /* between rows, planes and components */
    int64_t origin;     /* of the first interior cell */
} layout;

/* What a C loop works on. */
typedef struct grid {
    layout is;
    void *at[MAX_ARRAYS]; /* first interior cells */
    double s;
    double *total;
    int steps;
} grid;

typedef void c_loop(const grid *g);

typedef struct baseline {
    const char *label;
    c_loop *loop;
    double tolerance; /* if not the problem's */
    bool all_steps;   /* the loop makes every step itself, not one */
} baseline;

typedef enum run_form { KERNELS, MERGER, SEQUENCE } run_form;

/* What the OpenCL peers run, beside `opencl`. */
typedef enum peer_form {
    NO_EXPRESSION,
    EXPRESSION, /* the formulas, which assign or sum one expression of arrays at fixed shifts */
    LATTICE     /* their own D3Q19 */
} peer_form;

/* Zero is the default for every field. A table ends with a NULL name. */
typedef struct problem {
    const char *name, *title;
    kw_type type;
    int halo;
    int64_t extent[3];
    int components;
    int steps;                          /* in one timed run */
    const double *weights;              /* of the starting values, by component */
    array_spec arrays[MAX_ARRAYS];      /* the first holds the result, unless `sums` */
    double s;                           /* the scalar of that name */
    const char *scalars[MAX_SCALARS];   /* further ones, of type KW_F64 */
    void (*compose)(void);              /* writes formulas that are too long to spell out */
    const char *formulas[MAX_FORMULAS]; /* a kernel each */
    run_form form;
    bool in_place; /* each formula is a step in the first array, and only rivals use the twin */
    baseline loops[MAX_LOOPS];

    double tolerance; /* as a share of the largest value */
    double outliers;  /* the share of cells that may exceed it */
    int margin;       /* cells along each face that are not compared */

    peer_form peers;
    const char *opencl[2]; /* bodies of plain kernels, at the element `n` */
    bool against_plain;    /* races those even without the other OpenCL peers */

    double bytes, flops;  /* that a cell needs in a step, for the share of the machine's limit */
    int64_t round_extent; /* a length to compare an awkward one with */
    bool also_halves;     /* races itself with its 3-D arrays stored as KW_F16 */
    bool sums;            /* the result is the first scalar */
} problem;

extern const problem stream_problems[], stencil_problems[], lattice_problems[], compute_problems[];

/* A problem at the size that it is run at. */
typedef struct workload {
    const problem *of;
    kw_shape shape;
    layout is;
    int steps, array_count;
    bool swaps;
    size_t bytes[MAX_ARRAYS];
    void *start[MAX_ARRAYS]; /* NULL for a temporary */
} workload;

workload workload_new(const problem *of, int64_t size);
void workload_free(workload *work);
kw_type array_type(const workload *work, int array);
double cell_count(const workload *work);

/* A result is the first array with its halo, or a double. */
bool results_agree(const workload *work, const void *ours, const void *theirs, double tolerance);

void measure_problem(const problem *of);

/* Each opens one of its variants, which are numbered from 0 without gaps. */
typedef contender opener(const workload *work, int variant);
opener open_forced_width, open_untiled, open_bandwidth, open_fma_peak, open_device_copy, open_plain,
    open_asl, open_boost, open_lbmpy;
contender open_library(const workload *work);
contender open_halves(const workload *work);
contender open_loop(const workload *work, const baseline *loop);
kw_context *library_context(const contender *side);

/* The formulas of an EXPRESSION problem as one expression in OpenCL C. Its terms, T00_, T01_ and so
 * on, are elements of arrays. */
typedef struct expression {
    char *text; /* to be freed */
    int target; /* the array that is assigned */
    int count;
    struct {
        char name[16];
        int array;
        int64_t offset;
    } terms[MAX_TERMS];
} expression;

expression expression_of(const workload *work);

KW_END

#endif
