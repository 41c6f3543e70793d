/* The writer of a random time step. generate_stencils.c advances the fields, generate_chains.c does
 * so through temporaries, and generate_events.c adds all that happens between those kernels. */
#ifndef REF_STENCILS_H
#define REF_STENCILS_H

#include "dice.h"
#include "program.h"

enum { MAX_FIELDS = 3, MAX_MEASURES = 6, MAX_TEMPORARIES = 12 };

typedef struct ref_stencils {
    ref_program *program;
    ref_dice dice;
    ref_array grid;
    int fields[MAX_FIELDS], field_count;
    int coefficient;
    kw_boundary rules[KW_K_HIGH + 1];
    bool filled[KW_K_HIGH + 1]; /* the halo of another face stays fixed */
    int temporaries[MAX_TEMPORARIES], temporary_count;

    unsigned events;   /* the set of kinds that this program has */
    int events_left;   /* which keeps it within the limits of a program */
    int counter, time; /* scalars that the grid does not affect */
    bool ticked;
    int measures[MAX_MEASURES], measure_count; /* scalars that it does */
    bool feeds_back, strays;                   /* kernels read those; positions leave the grid */
} ref_stencils;

const ref_node *ref_field_cell(ref_stencils *s, int array, int component);
const ref_node *ref_weight(ref_stencils *s);

/* sum + a random factor * value. */
const ref_node *ref_add_term(ref_stencils *s, const ref_node *sum, const ref_node *value);

void ref_append(ref_stencils *s, ref_kernel *kernel, ref_statement statement);
void ref_append_assignment(ref_stencils *s, ref_kernel *kernel, const ref_node *target,
                           const ref_node *value);
void ref_fill_halos(ref_stencils *s, int array);

/* target = base + a stencil of a chain of temporaries that starts from `source`. */
void ref_write_chain(ref_stencils *s, int target, int base, int source);

void ref_choose_events(ref_stencils *s);

/* Perhaps adds a source, a probe, a reduction, an until or the like, of the array or a field. */
void ref_write_events(ref_stencils *s, int array);

/* Adds those that every replay must have, if it has not had them. */
void ref_end_events(ref_stencils *s);

/* Perhaps makes the kernel reduce the value too. */
void ref_perhaps_reduce(ref_stencils *s, ref_kernel *kernel, const ref_node *value);

/* The value, or now and then that plus a scalar that the steps assign. */
const ref_node *ref_perhaps_driven(ref_stencils *s, const ref_node *value);

#endif
