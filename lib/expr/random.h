#ifndef KWI_RANDOM_H
#define KWI_RANDOM_H

#include <stdint.h>

/* The `aux` of the fence round the number of a draw's point, to which a block adds its own. */
enum { KWI_POINT_NUMBER = 1 };

/* The number of a cell. It is linear in the coordinates. */
int64_t kwi_point_number(const int64_t cell[3]);

#endif
