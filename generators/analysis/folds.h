/* Reductions along axes, places of extremes and running sums, as sweeps over accumulators. */
#ifndef KWG_FOLDS_H
#define KWG_FOLDS_H

#include "analysis/footprint.h"

/* folds.c: replaces each kernel that has such an assignment with kernels that have none. */
void kwg_expand_folds(kwg_unit *unit, kwg_arena *scratch);

/* The points first + n, n < count, of a kernel that is made here. */
typedef struct kwg_grid {
    int rank;
    int64_t first[3], count[3];
} kwg_grid;

/* One reduction. Its value and place are expressions over the points of the grid in hand. */
typedef struct kwg_fold {
    kwg_accumulator accumulator;
    kwg_id value;
    kwg_id place; /* of an extreme, in memory order; otherwise 0 */
} kwg_fold;

typedef KWG_LIST(kwg_fold) kwg_folds;
typedef KWG_LIST(kwg_statement) kwg_statements;

/* What is left to reduce, and the statements that its values need first. */
typedef struct kwg_terms {
    kwg_grid grid;
    kwg_statements locals;
    kwg_folds folds;
} kwg_terms;

typedef struct kwg_folder {
    kwg_unit *unit;
    kwg_arena *scratch;
    kwg_kernel original;
    const char *label;
    KWG_LIST(kwg_kernel) made;
} kwg_folder;

/* The place of an extreme among no points. */
#define KWG_NOWHERE INT64_MAX

/* accumulators.c. The first leaves the terms that remain once an axis is folded; the second runs
 * `assignment` at each point, with `finish` putting the running sums into it. */
void kwg_fold_axis(kwg_folder *f, kwg_terms *terms, int axis);
typedef kwg_statement kwg_finisher(void *data, kwg_statement assignment, const kwg_folds *totals);
void kwg_scan_axis(kwg_folder *f, const kwg_terms *terms, int axis, kwg_statement assignment,
                   kwg_finisher *finish, void *data);

/* Its parts: a kernel, swept up an axis unless that is -1; a temporary; and nodes. */
void kwg_add_fold_kernel(kwg_folder *f, kwg_grid grid, int swept, kwg_statements statements);
int kwg_add_fold_array(kwg_folder *f, kwg_grid grid, kw_type type, bool has_totals);
kwg_id kwg_fold_node(const kwg_folder *f, kwg_op op, kw_type type, kwg_id a, kwg_id b);
kwg_id kwg_fold_choice(const kwg_folder *f, kwg_id condition, kwg_id then, kwg_id otherwise);
kwg_id kwg_fold_number(const kwg_folder *f, int64_t value);
kwg_id kwg_fold_coordinate(const kwg_folder *f, int axis);
kwg_statement kwg_moved_statement(const kwg_folder *f, kwg_statement statement,
                                  const kwg_id subscript[3]);

#endif
