/* The points of a listed domain. */
#ifndef KWI_INDEX_LIST_H
#define KWI_INDEX_LIST_H

#include "data/array.h"

struct kw_index_list {
    /* Of KW_I64, with a cell for each point, sorted by (k, j, i), and a component for each axis. */
    kw_array array;
    int rank;
    int64_t begin[3], end[3]; /* the box around the points; 0 to 1 past the rank */
};

#endif
