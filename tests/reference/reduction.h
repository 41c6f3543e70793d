/* The fixed order of a reduction. Points go to 16 slots by their place in the row, blocks of
 * points go to 256 slots by their number, and each set of slots is combined by halving. */
#ifndef REF_REDUCTION_H
#define REF_REDUCTION_H

#include "operators.h"

enum { BLOCK_POINTS = 4096, POINT_SLOTS = 16, BLOCK_SLOTS = 256 };

__extension__ typedef __int128 ref_wide;

typedef struct ref_reduction {
    ref_op op;
    ref_value identity;
    ref_wide exact; /* an integer sum or product; the latter stops growing past 64 bits */
    int64_t block;  /* the one that is being filled */
    ref_value points[POINT_SLOTS], blocks[BLOCK_SLOTS];
} ref_reduction;

/* `op` is OP_ADD, OP_MUL, OP_MIN or OP_MAX. */
ref_type ref_reduction_type(ref_op op, ref_type operand);
void ref_reduction_start(ref_reduction *reduction, ref_op op, ref_type type);

/* Takes the value at point number `place` of a domain of `count` points, along each axis. Points
 * must come in order. */
void ref_reduction_take(ref_reduction *reduction, const int64_t count[3], const int64_t place[3],
                        ref_value value);
ref_value ref_reduction_result(ref_reduction *reduction);
bool ref_reduction_overflowed(const ref_reduction *reduction);

#endif
