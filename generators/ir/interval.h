/* What is known of integers that are not affine: their bounds, the counters of loops, and quotients
 * such as (i - 1) >> 1. */
#ifndef KWG_INTERVAL_H
#define KWG_INTERVAL_H

#include "ir/body.h"

/* A variable that only its loop's step changes, and that the loop tests against a bound. */
typedef struct kwg_loop_counter {
    kwg_value loop, exit; /* past the exit, an active lane's counter has not reached the bound */
    kwg_value first, bound;
    int64_t step;
    bool inclusive; /* the bound is its last value */
} kwg_loop_counter;

/* Whether a value of a finished body is a read of such a variable, within its loop. */
bool kwg_find_counter(const kwg_body *body, kwg_value read, kwg_loop_counter *counter);

/* Bounds on an integer of a finished body, in every lane, when the instruction `user` runs. They
 * follow from constants, masks, shifts, remainders, sums, products, choices and counters, and never
 * from a size. False if there are none within KWG_MAX_EXTENT. */
bool kwg_interval_of(const kwg_body *body, kwg_value value, kwg_value user, kwg_interval *interval);

/* offset + numerator/divisor, with an exact numerator. A divisor of 0 is none. */
typedef struct kwg_quotient {
    kwg_affine numerator;
    kwg_value numerator_value;
    int64_t divisor, offset;
    bool truncates; /* as C's division does; otherwise it rounds down */
} kwg_quotient;

kwg_quotient kwg_quotient_of(const kwg_body *body, kwg_value value);

/* Its values over a box that is not empty. */
kwg_interval kwg_quotient_range(const kwg_quotient *quotient, const kwg_box *box);

#endif
