/* A function of values: one in OpenCL C, or one whose statements a kernel copies at each call. */
#ifndef KWI_FUNCTION_H
#define KWI_FUNCTION_H

#include "expr/value.h"

/* A call of a function with a body is a KWG_CALL whose aux is set. Its list has the arguments, then
 * the coordinates that the body uses, so that a shift moves those too, and last, if the body draws
 * random numbers, a serial number that tells equal calls apart. */
struct kw_function {
    kwi_symbol symbol;
    int count;
    kw_type parameters[KWI_MAX_ARGUMENTS];

    struct kwi_body *body; /* NULL for OpenCL C */
    uint8_t axes;          /* a bit for each coordinate that the body uses... */
    uint8_t drawn_axes;    /* ...and for each that only its draws use */
    bool draws, uses_groups;
    int size; /* what a call costs, in the units of KWI_MAX_EXPANSION */
};

kw_status kwi_check_signature(const char *name, int count);

#endif
