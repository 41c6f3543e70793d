/* A whole application as data: its variables, a step formula, and the same steps in C. Every run of
 * every side begins from what the formula `start` leaves. */
#ifndef KW_BENCH_APPLICATION_H
#define KW_BENCH_APPLICATION_H

#include "bench.h"

enum { MAX_VARIABLES = 12, MAX_SIZES = 5, PROBES = 32 };

typedef enum variable_kind {
    GRID,    /* has the application's type, extents, halo and components */
    SCRATCH, /* a grid that only C has */
    SERIES,  /* a value for each step */
    TRACES,  /* PROBES values for each step */
    PLACES,  /* PROBES of KW_I32 */
    REAL,    /* a scalar of the application's type; in C, a double */
    COUNTER  /* a scalar of KW_I32, which C does not have */
} variable_kind;

typedef struct variable {
    const char *name;
    variable_kind kind;
    bool result; /* is compared */
} variable;

/* What a C loop works on. Grids are dense with their halos, and strides count elements. */
typedef struct model {
    int64_t n;               /* cells along each axis */
    int64_t sy, sz, sc;      /* between rows, planes and components */
    void *at[MAX_VARIABLES]; /* first interior cells */
    int steps;               /* even, so that swaps end where they began */
    bool parallel;
} model;

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Runs the statement for each j in a range, with these OpenMP clauses or without OpenMP. */
#define FOR_ROWS(m, begin, end, clauses, ...)                                                      \
    do {                                                                                           \
        if ((m)->parallel) {                                                                       \
            PRAGMA(omp parallel for clauses)                                                       \
            for (int64_t j = (begin); j < (end); j++)                                              \
                __VA_ARGS__;                                                                       \
        } else                                                                                     \
            for (int64_t j = (begin); j < (end); j++)                                              \
                __VA_ARGS__;                                                                       \
    } while (0)

/* Zero is the default for every field. A table ends with a NULL name. */
typedef struct application {
    const char *name, *title;
    kw_type type;
    int rank, halo, components;
    int64_t sizes[MAX_SIZES]; /* with several, C is the better of serial and OpenMP */
    int steps;                /* in one timed run */
    int64_t most_cells;       /* that a run updates: larger grids get fewer steps */
    bool singly;              /* each step is a run of its own, so none can share a pass */
    variable variables[MAX_VARIABLES];
    const char *start, *step;
    void (*loop)(const model *m);
    double tolerance; /* as a share of each result's largest value */

    const char *peer, *peer_label; /* the first names a script */
    const char *bare, *bare_label; /* a step that does less, and is only timed */
    bool weighs_stages;            /* reports the memory that its fields take */
    bool mocks_caches;             /* races itself on machines that misreport their caches */
} application;

extern const application pipeline_applications[], wave_applications[], small_applications[];

void measure_application(const application *of);

/* Runs the library's side as a child; see child.h. */
void serve_application(const application *of);

/* The wave with its source, probes and energy, which is also one of the small grids. */
void wave_loop(const model *m);
extern const char wave_start[], wave_step[];
#define WAVE                                                                                       \
    KW_F32, .rank = 2, .halo = 2, .start = wave_start, .step = wave_step, .loop = wave_loop,       \
            .variables = {{"u", GRID, true},                                                       \
                          {"v"},                                                                   \
                          {"c"},                                                                   \
                          {"wavelet", SERIES},                                                     \
                          {"px", PLACES},                                                          \
                          {"py", PLACES},                                                          \
                          {"traces", TRACES, true},                                                \
                          {"energy", SERIES, true},                                                \
                          {"n", COUNTER}}

/* An application at one size, and the two sides that run in this process. */
typedef struct instance {
    const application *of;
    int64_t size;
    int steps, count; /* of variables */
} instance;

/* Each variable, dense with its halo, or NULL. */
typedef struct snapshot {
    void *of[MAX_VARIABLES];
} snapshot;

kw_shape variable_shape(const instance *in, int index);
size_t variable_bytes(const instance *in, int index);

/* The `read` of these sides fills in those variables that a snapshot has room for. */
contender open_formula(const instance *in, const char *step, bool tiled);
contender open_c(const instance *in, const snapshot *start, bool parallel);

kw_sequence *formula_sequence(const contender *side);

/* What the context holds beyond its variables and one more grid, as a share of a grid. */
double stage_memory(const contender *side);

#endif
