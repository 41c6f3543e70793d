/* What a kernel keeps while statements are added to it. kw_kernel_clear zeroes all of it. */
#ifndef KWI_DRAFT_H
#define KWI_DRAFT_H

#include "context/symbol.h"

#include <kernweave.h>

/* A local's or a binding's value outlives scopes as a node of the draft's `kept`. */
typedef struct kwi_name {
    const char *text;
    kw_expr value;            /* as last seen, which may have been released since */
    kwg_id kept;              /* 0 for a literal */
    int hidden;               /* the earlier name with the same hash, plus one */
    int formula;              /* how many the kernel had when the name got this value */
    const kwi_symbol *symbol; /* the array or scalar that the value is, or NULL */
} kwi_name;

typedef struct kwi_names {
    KWG_LIST(kwi_name) list;
    kwg_map latest; /* by hash: an index, plus one */
} kwi_names;

typedef enum kwi_block_kind { KWI_PLAIN, KWI_THEN, KWI_ELSE, KWI_BODY, KWI_STEP } kwi_block_kind;

typedef struct kwi_block {
    kwi_block_kind kind;
    int names, locals;   /* how many there were when it began */
    kwi_symbol *counter; /* of a kw_kernel_for: the last local before the block */
    bool names_counter;
} kwi_block;

typedef struct kwi_settings {
    kwg_domain domain;
    kwg_options options;
} kwi_settings;

typedef struct kwi_formula {
    const char *text;
    kwi_settings settings; /* as it began */
    bool changed;          /* by the caller, since the formula before */
} kwi_formula;

typedef struct kwi_draft {
    kwg_arena arena; /* it has an escape only inside kwi_kernel_attempt */
    KWG_LIST(kwg_statement) statements;
    int numbered, reductions;
    int list_index; /* in the kernel's symbols, plus one */
    struct {
        const char *text;
        size_t length;
        int line;
    } label;

    /* For a split sequence, which has to tell the numbers of a block from those of the grid. */
    bool placed;      /* the library found its domain */
    kw_shape halo_of; /* the shape that a halo kernel was made for; else of rank 0 */
    kw_shape spanned; /* likewise, the one that was given as the domain */
    bool periodic_halo;

    KWG_LIST(kwi_block) blocks;
    KWG_LIST(kwi_symbol *) locals; /* in scope */
    kwi_names local_names, bindings;
    bool bindings_only;
    kwg_graph kept;

    /* For rebinding: the formulas, and the values that they found for names other than locals. */
    KWG_LIST(kwi_formula) formulas;
    kw_status (*parse)(kw_kernel *kernel, const char *text);
    kwi_names uses;
    kwi_settings settings; /* after the last formula */
    int parsed;            /* statements and named locals, likewise */
    bool parsing, has_builders, may_rebind;

    /* For plans and sources: what its text first called an array or scalar. */
    KWG_LIST(const char *) aliases;
    kwg_map alias_of; /* by a symbol's id */
    kwg_map bound_as; /* likewise: its latest binding */

    /* Every symbol that the draft holds a reference to. The map gives each id its index in the
     * kernel's symbols, or -1 if no statement uses it. */
    KWG_LIST(kwi_symbol *) held;
    kwg_map index_of;
    kwg_walk walk;

    kw_status status;
    char *mistake; /* NULL also if there was no memory for it */
} kwi_draft;

#endif
