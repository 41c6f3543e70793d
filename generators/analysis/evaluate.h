/* Integer operations on values that setup may or may not know. */
#ifndef KWG_EVALUATE_H
#define KWG_EVALUATE_H

#include "ir/operators.h"

typedef enum kwg_certainty {
    KWG_KNOWN,
    KWG_SETTING, /* it depends on an unknown that all points share, such as a scalar */
    KWG_DATA     /* or on an unknown of each point's own */
} kwg_certainty;

typedef struct kwg_known {
    uint64_t bits; /* as those of a constant */
    kwg_certainty certainty;
} kwg_known;

/* `operand_type` is that of x[0]. Operands that the operator lacks are known, and 0. The result of
 * an operation on floats, or of a call, is unknown. */
kwg_known kwg_evaluate(kwg_op op, kw_type type, kw_type operand_type, const kwg_known x[3]);

#endif
