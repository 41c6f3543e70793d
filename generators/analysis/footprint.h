/* What a kernel touches: its domain, its accesses and its scalars. */
#ifndef KWG_FOOTPRINT_H
#define KWG_FOOTPRINT_H

#include "analysis/colouring.h"
#include "ir/interval.h"
#include "lower/lower.h"

/* The indices low <= n <= high with n = residue, modulo `modulus`; that is 0 for a single one. */
typedef struct kwg_reach {
    int64_t low, high, modulus, residue;
} kwg_reach;

typedef struct kwg_access {
    int object;
    kwg_phase phase;
    bool writes, atomic;
    bool conditional; /* it does not happen at every point */
    bool looped;      /* it may happen many times at one */
    uint8_t guarded;
    kwg_affine index[4];
    kwg_quotient quotient[4]; /* of an index that is not affine */
    kwg_value value[4];       /* equal values in one phase of one kernel are equal subscripts */
    kwg_colouring colourings[KWG_MAX_COLOURINGS];
    const kwg_statement *statement;
    kwg_reach reach[4]; /* in the root's cells, over the kernel's domain */
} kwg_access;

typedef enum kwg_scalar_use {
    KWG_READ_AT_POINTS = 1,
    KWG_READ_ONCE = 2,
    KWG_ASSIGNED = 4
} kwg_scalar_use;

typedef struct kwg_scalar_access {
    int object;
    unsigned uses; /* of kwg_scalar_use */
} kwg_scalar_access;

typedef struct kwg_footprint {
    const kwg_kernel *kernel;
    KWG_LIST(kwg_access) accesses; /* in the order of their first occurrence */
    KWG_LIST(kwg_scalar_access) scalars;
    KWG_LIST(int) memories;
    int64_t cost;          /* at one point; 0 if the points have nothing to do */
    int64_t private_bytes; /* at one point */
    int reductions;
    bool has_once, prints;
    bool has_slow_operation;   /* at its points: a division, a root or a function */
    uint64_t touched, changed; /* a bit for each memory and scalar, modulo 64: a quick test */
} kwg_footprint;

/* Finds the kernel's domain, unless it has one, and its footprint; refuses a kernel that is not
 * sound. Only what is in `arena` has to outlive the call. */
void kwg_analyse(kwg_unit *unit, int index, kwg_footprint *footprint, kwg_arena *arena,
                 kwg_arena *scratch);

/* Brings box and reaches up to date after a range changed. It allocates nothing. */
void kwg_footprint_move(const kwg_unit *unit, kwg_kernel *kernel, kwg_footprint *footprint);

/* Bytes of the cells that an access reaches. */
int64_t kwg_access_bytes(const kwg_unit *unit, const kwg_access *access, const kwg_kernel *kernel);

/* Whether the access is at the point, or a shift of it, along every axis of its array. */
bool kwg_access_is_shift(const kwg_unit *unit, const kwg_access *access);

int64_t kwg_gcd(int64_t a, int64_t b);

#endif
