/* What a kernel keeps while statements are added to it. kw_kernel_clear zeroes all of it. */
#ifndef KWI_DRAFT_H
#define KWI_DRAFT_H

#include "context/symbol.h"

#include <kernweave.h>

/* A local's or a binding's value outlives scopes as a node of the draft's `kept`. */
typedef struct kwi_name {
    const char *text;
    kw_expr value; /* as last seen, which may have been released since */
    kwg_id kept;   /* 0 for a literal */
    int hidden;    /* the earlier name with the same hash, plus one */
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

    KWG_LIST(kwi_block) blocks;
    KWG_LIST(kwi_symbol *) locals; /* in scope */
    kwi_names local_names, bindings;
    bool bindings_only;
    kwg_graph kept;

    /* Every symbol that the draft holds a reference to. The map gives each id its index in the
     * kernel's symbols, or -1 if no statement uses it. */
    KWG_LIST(kwi_symbol *) held;
    kwg_map index_of;
    kwg_walk walk;

    kw_status status;
    char *mistake; /* NULL also if there was no memory for it */
} kwi_draft;

#endif
