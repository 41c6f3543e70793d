/* Lowering: from the statements of one or more kernels to a body. */
#ifndef KWG_LOWER_H
#define KWG_LOWER_H

#include "ir/body.h"

/* A kernel's statements are lowered twice. Each phase keeps its own effects, and refuses them if
 * they need a value that only the other phase has. */
typedef enum kwg_phase {
    KWG_POINTS, /* at every point: all but assignments to scalars */
    KWG_ONCE    /* after the points: assignments to scalars */
} kwg_phase;

/* So many terms of 32 bits cannot overflow a total. Past it, a body depends on its kernel's box. */
#define KWG_FEW_POINTS (INT64_C(1) << 32)

typedef enum kwg_fault_kind {
    KWG_FAULT_BOUNDS,
    KWG_FAULT_DIVISION, /* of integers, by zero */
    KWG_FAULT_OVERFLOW, /* of an integer total */
    KWG_FAULT_CLAMPED   /* a real total, in an integer */
} kwg_fault_kind;

/* A check that is made while running. A fault code is its index, plus 1. */
typedef struct kwg_fault_site {
    kwg_fault_kind kind;
    int kernel;
    const kwg_statement *statement;
    int object, axis; /* of an access */
    kw_type type;     /* that a total does not fit */
} kwg_fault_site;

typedef struct kwg_fault_sites {
    kwg_arena *arena;
    KWG_LIST(kwg_fault_site) list;
    kwg_map codes; /* by the hash of a site */
} kwg_fault_sites;

typedef struct kwg_lowering {
    const kwg_unit *unit;
    kwg_phase phase;
    const int *kernels; /* in order; for KWG_POINTS they have one domain */
    int kernel_count;
    const bool *in_registers; /* by object: temporaries that need no memory. May be NULL. */
    kwg_fault_sites *faults;
    const kwg_kind *watched; /* in a rehearsal; else NULL */
    bool may_alternate;      /* the loops can skip every second point; see colours.c */
} kwg_lowering;

/* A pruned body. Its accumulators are those of the kernels' reductions, in order: one for each,
 * or two for an integer total that is checked. */
kwg_body *kwg_lower(kwg_arena *arena, const kwg_lowering *job);

/* The same body with faster loops, and faster still if it has a single lane; see speculate.c. */
kwg_body *kwg_speculate(const kwg_body *body, bool single_lane);

/* A kernel's points, for analysis alone: the predicate of a load from an object of the `watched`
 * kind says which points reach it, and no access is guarded. */
kwg_body *kwg_lower_for_rehearsal(kwg_arena *arena, const kwg_unit *unit, int kernel,
                                  kwg_kind watched);

/* Refuses, with the kernel's name and the statement's label, if there is one, before the text. */
_Noreturn void kwg_refuse_kernel(kwg_escape *escape, kw_status status, const kwg_kernel *kernel,
                                 const kwg_statement *statement, const char *format, ...)
    KWG_PRINTF(5, 6);

#endif
