/* Step formulas are kept as they were written, one kernel for each statement. Before the sequence
 * is planned they are arranged into its ordinary steps, since a later statement, or a change of an
 * array's storage, can change what an earlier one needs:
 *
 * 1. survey.c finds each statement's points and accesses;
 * 2. fields.c finds the cells of each field, backwards from its readers;
 * 3. arrange.c gives a statement that reads what it assigns a twin (twins.c) or a stage. */
#ifndef KWI_STEP_STATE_H
#define KWI_STEP_STATE_H

#include "context/partition.h"
#include "ir/affine.h"
#include "kernel/copy.h"
#include "run/sequence.h"
#include "step/record.h"

typedef enum kwi_statement_kind {
    KWI_ASSIGNMENT, /* its kernel ends with the assignment */
    KWI_FIELD,      /* likewise */
    KWI_BLOCK,
    KWI_ORDINARY /* a step that was recorded as it is */
} kwi_statement_kind;

typedef struct kwi_statement {
    kwi_statement_kind kind;
    kw_kernel *kernel;
    kw_array *field;
    kwi_step step; /* the sequence keeps alive what it names */
} kwi_statement;

/* A second buffer for arrays that are assigned from themselves. Between runs, and at host calls, it
 * holds nothing, so all sequences of a context share it. */
typedef struct kwi_twin {
    kw_array *array;
    int references;
    kw_array *wrap; /* the only array that it serves, or NULL if it serves the library's own */
    char *pages;    /* which a wrap's twin wraps */
    char *cells;
} kwi_twin;

/* What was made of the statements. */
typedef struct kwi_arrangement {
    kwg_arena arena;
    KWG_LIST(kwi_step) steps; /* the sequence holds their references */
    KWG_LIST(kwi_twin *) twins;
} kwi_arrangement;

typedef struct kwi_step_state {
    kw_sequence *sequence;
    kwg_arena arena; /* without an escape */
    kw_kernel *scope;
    KWG_LIST(kwi_statement) statements;
    KWG_LIST(int) swaps;           /* the statements that are */
    KWG_LIST(kwi_symbol *) hidden; /* fields and scalars, whose handles it holds */
    kwg_map names;                 /* by hash: how many kernels are named after it */

    /* The sequence's first `known_steps` are statements already, or were made of them. */
    int known_steps, arranged_statements;
    uint64_t epoch, storage_kinds; /* when they were arranged */
    kwi_arrangement arranged;

    struct kwi_evaluation *evaluation; /* if kw_evaluate keeps the sequence */
} kwi_step_state;

/* The cells or points from `begin` up to `end`. */
typedef struct kwi_cells {
    int64_t begin[3], end[3];
} kwi_cells;

typedef struct kwi_access {
    kw_array *array;
    int field; /* the statement that defines the array, or -1 */
    kwg_affine index[4];
    bool writes, conditional, once;
} kwi_access;

/* What is found about a statement. */
typedef struct kwi_finding {
    int kernel; /* in the unit */
    KWG_LIST(kwi_access) accesses;
    int rank;
    kwg_box box;
    bool reads_fields;

    /* Of a field. */
    kw_shape shape;
    unsigned measured;  /* a bit for each axis to which an array gives an extent */
    unsigned sized;     /* likewise, where its arrays agree on it */
    unsigned gathered;  /* likewise, where a reader's subscript is known only as it runs */
    kwi_cells possible; /* where its inputs suffice */
    int last_reader;    /* through any chain of fields; 0 if it has none */
    bool shifted;       /* it is read away from the point, through any chain */
} kwi_finding;

/* One arrangement. All that it has is in `compiled`, whose escape takes every failure. */
typedef struct kwi_survey {
    kwi_step_state *state;
    kwi_compiled compiled;
    kwg_arena scratch;
    kwg_map fields, objects; /* by array: its statement, and its object in the unit */
    kwi_finding *findings;   /* by statement */
} kwi_survey;

/* record.c: makes statements of the steps that were recorded as they are since the last call. */
kw_status kwi_steps_adopt(kwi_step_state *state);

/* Appends a statement, unless its kernel is empty, and keeps that kernel. */
kw_status kwi_steps_record(kw_sequence *sequence, kwi_statement statement);

/* survey.c. The second asks whether setup would refuse the statement as it was written. */
void kwi_survey_statements(kwi_survey *survey);
bool kwi_survey_races(kwi_survey *survey, int statement);
_Noreturn void kwi_survey_refuse(kwi_survey *survey, kw_status status, int statement,
                                 const char *format, ...) KWG_PRINTF(4, 5);

/* Leaves through the escape with the thread's last error, unless the call succeeded. */
void kwi_survey_check(kwi_survey *survey, bool succeeded);

/* pointwise.c: outside a split sequence, these refuse what would mean something else on a block
 * than on the whole grid. The second is for the extents in a range. */
void kwi_check_pointwise(kwi_survey *survey);
void kwi_check_local_extent(kwg_escape *escape, const kwi_symbol *array, int axis);

/* fields.c: what a field's inputs say of it; and, once all statements are surveyed, its readers. */
void kwi_field_measure(kwi_survey *survey, int statement);
void kwi_fields_bound(kwi_survey *survey);

/* Refuses a mismatch that a field would hide, along the axes that have a bit. */
void kwi_check_bare_reads(kwi_survey *survey, int statement, const kw_shape *points, unsigned axes);

/* arrange.c: the sequence's `prepare` and `follow`. */
kw_status kwi_steps_arrange(kwi_executable *executable);
kw_status kwi_steps_follow(kw_sequence *sequence, int *step);
void kwi_arrangement_close(kwi_arrangement *arrangement);

/* rewrite.c: the kernels that stand for a statement. NULL on failure, or the failure's status. */
void kwi_kernel_place(kw_kernel *kernel, int rank, const kwg_box *box);
kw_status kwi_kernel_redirect(kw_kernel *kernel, const kw_array *array, kw_array *twin);
kw_status kwi_kernel_stage(kw_kernel *first, kw_kernel *second, int rank, const kwg_box *box);
kw_kernel *kwi_copying_kernel(kw_array *to, kw_array *from, const kwi_cells *cells,
                              const bool *skipped_components);

/* twins.c. A new twin has one reference; NULL on failure. */
typedef enum kwi_twinning { KWI_NO_TWIN, KWI_OWN_TWIN, KWI_WRAP_TWIN } kwi_twinning;
kwi_twinning kwi_twin_kind(const kwi_step_state *state, const kw_array *array);
kwi_twin *kwi_twin_new(kw_array *root);
bool kwi_twin_serves(const kwi_twin *twin, const kw_array *root);
void kwi_twin_release(kwi_twin *twin);
kw_status kwi_twins_settle(kw_sequence *sequence);

/* hidden.c: objects that messages name, and formulas do not find. NULL on failure. */
kw_array *kwi_hidden_array(kw_array *unnamed, const char *name);
kw_scalar *kwi_hidden_scalar(kw_context *context, const char *name, kw_type type);

/* evaluations.c. Accepts NULL. */
void kwi_evaluation_free(struct kwi_evaluation *evaluation);

/* In a split sequence, that of a block's array is the whole grid's. */
static inline kw_shape kwi_survey_shape(const kwi_survey *survey, const kw_array *array)
{
    return kwi_whole_shape(survey->compiled.partition, array->symbol.shape);
}

static inline bool kwi_is_field(const kwi_symbol *symbol)
{
    return symbol->kind == KWG_ARRAY && ((const kw_array *)symbol)->temporary && symbol->read_only;
}

static inline int64_t kwi_box_end(const kwg_box *box, int axis)
{
    return box->begin[axis] + (box->count[axis] ? (box->count[axis] - 1) * box->step[axis] + 1 : 0);
}

/* Whether the access is the cell of the point, moved by a constant. */
bool kwi_access_is_shift(const kwi_access *access);
bool kwi_access_is_at_point(const kwi_access *access);

#endif
