/* A kernel as its calls have built it. */
#ifndef KWI_KERNEL_H
#define KWI_KERNEL_H

#include "kernel/draft.h"

struct kw_kernel {
    kw_context *context;
    int references;
    int64_t id;

    /* Statements over `graph`, whose symbols, like ir.domain.list, are indices of `symbols`.
     * The kernel keeps those alive. */
    kwg_kernel ir;
    kwg_graph graph;
    KWG_LIST(kwi_symbol *) symbols;

    uint64_t revision;       /* grows with every change but a new range on a ranged axis... */
    uint64_t range_revision; /* ...and this with those */

    /* Made by the first setup, and freed with the kernel. */
    struct kwi_executable *executable;
    void (*free_executable)(struct kwi_executable *executable);

    /* Private to lib/kernel. */
    kwi_draft draft;
    kw_kernel *next, **linked_at; /* among the context's */
    char name[];
};

void kwi_kernel_keep(kw_kernel *kernel);
void kwi_kernel_release(kw_kernel *kernel);

/* Refuses a kernel that has a mistake or an open block. It first puts new bindings into effect, so
 * call it before reading the statements. */
kw_status kwi_kernel_check(kw_kernel *kernel);

/* The name by which the kernel's formulas know a symbol, or NULL. Source that uses this name stays
 * the same when it is rebound. */
const char *kwi_kernel_alias(const kw_kernel *kernel, const kwi_symbol *symbol);

/* Within kwi_kernel_attempt: gives it one such name, unless it has one or either is NULL; and those
 * under which another kernel has bound what it uses. */
void kwi_kernel_add_alias(kw_kernel *kernel, const kwi_symbol *symbol, const char *text);
void kwi_kernel_take_aliases(kw_kernel *kernel, const kw_kernel *scope);

#endif
