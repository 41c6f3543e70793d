/* What a checkpoint holds: a context's named arrays and scalars, in the order of their names. */
#ifndef KWI_IO_CHECKPOINT_H
#define KWI_IO_CHECKPOINT_H

#include "dataset.h"

/* A scalar's value in the widest type of its kind. */
typedef union kwi_value {
    double real;
    int64_t integer;
    uint64_t natural;
} kwi_value;

typedef struct kwi_entry {
    const char *name;
    char *link;        /* its name in the file */
    kwi_field field;   /* for a scalar: no array, and rank 0 */
    kw_scalar *scalar; /* or NULL */
    kwi_value value;
    bool alias; /* a view of another entry, and so with no cells of its own */
} kwi_entry;

typedef struct kwi_checkpoint {
    const kwi_ranks *ranks;
    kwi_entry *entries;
    int count;
    void *room; /* for one piece */
    kwi_hdf hdf;
} kwi_checkpoint;

/* Both are collective. The second closes the file, and is called even if the first fails. */
kw_status kwi_checkpoint_begin(kwi_checkpoint *checkpoint, const kwi_ranks *ranks,
                               kw_context *context);
kw_status kwi_checkpoint_end(kwi_checkpoint *checkpoint, kw_status status);

/* KW_F64, KW_I64 or KW_U64. */
kw_type kwi_value_type(kw_type type);

#endif
