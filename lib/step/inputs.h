/* What a statement's value reads, and the parts of it that can be computed ahead. */
#ifndef KWI_STEP_INPUTS_H
#define KWI_STEP_INPUTS_H

#include "expr/value.h"

typedef struct kwi_inputs {
    /* Outside its totals. */
    bool reads_arrays, reads_scalars;
    bool varies;      /* from point to point */
    bool accumulates; /* it has a running sum */
    bool draws;
    bool gathers; /* it calls a function, or reads cells that differ from point to point */

    unsigned reduced; /* a bit for each axis of its totals' terms */
} kwi_inputs;

typedef enum kwi_part {
    KWI_TOTALS,
    KWI_SETTINGS /* scalars, and cells that are the same at all points */
} kwi_part;

/* These take accepted values. A part within another is not counted. */
kw_status kwi_find_inputs(kw_expr value, kwi_inputs *inputs);
kw_status kwi_list_parts(kw_expr value, kwi_part kind, kw_expr parts[KWI_MAX_ENTRIES], int *count);
kw_expr kwi_replace_parts(kw_expr value, kwi_part kind, const kw_expr *parts, const kw_expr *by,
                          int count);

#endif
