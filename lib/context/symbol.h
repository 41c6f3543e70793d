/* What an expression can name. An array, a scalar, a function and an index list start with one. */
#ifndef KWI_SYMBOL_H
#define KWI_SYMBOL_H

#include "ir/unit.h"

typedef struct kwi_symbol {
    kw_context *context;
    kwg_kind kind;
    kw_type type;
    kw_shape shape;
    char *name;             /* or NULL */
    const uint64_t *values; /* a table's */
    const char *source;     /* a function's */

    /* Frees all but the name, when the last reference goes or the context closes. It may release
     * other symbols. */
    void (*destroy)(struct kwi_symbol *symbol);

    int references;
    uint64_t id;   /* in the context's expressions; never reused */
    bool listed;   /* formulas find it by name */
    bool given_up; /* its handle is freed */
    struct kwi_symbol *next_listed, **listed_at;

    const kw_kernel *scope; /* of a local, until its block ends */
    bool read_only;
    uint8_t origin; /* of a variable's or a field's value: a kwi_origin */
} kwi_symbol;

/* A context's symbols, by id and by name. A zeroed table is empty. */
typedef struct kwi_symbol_table {
    kwg_arena arena;
    KWG_LIST(struct kwi_symbol_slot) slots;
    int first_free; /* plus one */
    kwi_symbol **buckets;
    int bucket_count;
    struct kwi_unmade_name *unmade; /* the first that failed is first */
} kwi_symbol_table;

/* Enters a symbol whose fields up to `destroy` are set, with one reference and a copy of `name`.
 * After a failure the caller frees it. */
kw_status kwi_symbol_add(kwi_symbol *symbol, const char *name, bool listed);

void kwi_symbol_keep(kwi_symbol *symbol);
void kwi_symbol_release(kwi_symbol *symbol);

/* For a _free function: gives up the name, and the handle's reference. */
void kwi_symbol_give_up(kwi_symbol *symbol);

/* NULL once the symbol is destroyed. */
kwi_symbol *kwi_symbol_with_id(const kwi_symbol_table *table, uint64_t id);

/* How many functions, or else arrays and scalars, are listed under a name: 0, 1, or 2 for more. */
int kwi_symbols_named(const kwi_symbol_table *table, const char *name, bool functions,
                      kwi_symbol **found);

/* Ends the constructor of an array, scalar or function that failed: as kwi_unmade, and the context,
 * if there is one, keeps the last error under the name until a symbol has that name. */
void *kwi_symbol_unmade(kw_context *context, kwg_kind kind, const char *name);

/* The same for a view of NULL. It has no context, so the thread keeps its name, for a while. */
void *kwi_symbol_unmade_view(const char *name);

/* Raises the error that is kept under a name that kwi_symbols_named does not find, if any. */
kw_status kwi_symbols_raise_unmade(const kwi_symbol_table *table, const char *name, bool functions);

/* To visit them all: the symbol in a slot below slots.count, or NULL. */
kwi_symbol *kwi_symbol_in_slot(const kwi_symbol_table *table, int slot);

/* Gives up every handle that is left. Only other symbols may still hold references. */
void kwi_symbols_close(kwi_symbol_table *table);

/* "'u'", or "an unnamed array" and its like. */
kwg_phrase kwi_symbol_phrase(const kwi_symbol *symbol);

uint64_t kwi_name_hash(const char *name);

/* Whether the text is a name in C. Accepts NULL. */
bool kwi_is_identifier(const char *text);

#endif
