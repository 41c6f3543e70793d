/* A position between cells, for interpolation and for its transpose, a deposit. */
#ifndef KWI_STENCIL_H
#define KWI_STENCIL_H

#include <kernweave.h>

typedef struct kwi_cell {
    int rank;
    kw_expr base[3];     /* the subscripts of the cell at or before the position */
    kw_expr fraction[3]; /* of the way to the next one */
} kwi_cell;

kw_status kwi_locate(kw_expr position, kwi_cell *cell);

/* `e` at the base, plus 1 on each axis whose bit is set in `corner`. */
kw_expr kwi_corner(kw_expr e, const kwi_cell *cell, unsigned corner);

#endif
