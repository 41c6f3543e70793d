/* Disjoint spans of addresses, found in logarithmic time. It is a treap whose nodes the caller
 * owns, so no call allocates or fails. */
#ifndef KWI_SPAN_TREE_H
#define KWI_SPAN_TREE_H

#include <stdint.h>

/* From `begin` up to `end`. In a tree it may shrink or grow, if it stays apart from the others and
 * is not empty. */
typedef struct kwi_span {
    uintptr_t begin, end;
    struct kwi_span *side[2];
} kwi_span;

void kwi_span_insert(kwi_span **tree, kwi_span *span);
void kwi_span_remove(kwi_span **tree, const kwi_span *span);

/* Any span that overlaps this one, or NULL. */
kwi_span *kwi_span_find(kwi_span *tree, uintptr_t begin, uintptr_t end);

#endif
