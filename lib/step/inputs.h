/* What a statement's value reads, and the totals in it. */
#ifndef KWI_STEP_INPUTS_H
#define KWI_STEP_INPUTS_H

#include "expr/value.h"

typedef struct kwi_inputs {
    /* Outside its totals. */
    bool reads_arrays, reads_scalars;
    bool varies;      /* from point to point */
    bool accumulates; /* it has a running sum */

    unsigned reduced; /* a bit for each axis of its totals' terms */
} kwi_inputs;

/* These take accepted values. A total in the terms of another is not counted. */
kw_status kwi_find_inputs(kw_expr value, kwi_inputs *inputs);
kw_status kwi_list_totals(kw_expr value, kw_expr totals[KWI_MAX_ENTRIES], int *count);
kw_expr kwi_replace_totals(kw_expr value, const kw_expr *totals, const kw_expr *by, int count);

#endif
