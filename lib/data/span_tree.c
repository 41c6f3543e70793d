#include "data/span_tree.h"

#include "support/map.h"

/* A node is above those of lower priority. Random priorities keep the tree shallow. */
static uint64_t priority(const kwi_span *span)
{
    return kwg_mix(kwg_mix(0, (uintptr_t)span), 0);
}

void kwi_span_insert(kwi_span **tree, kwi_span *span)
{
    while (*tree && priority(*tree) > priority(span))
        tree = &(*tree)->side[span->begin > (*tree)->begin];
    kwi_span *rest = *tree;
    *tree = span;

    /* What was here is split between the two sides. */
    kwi_span **ends[2] = {&span->side[0], &span->side[1]};
    while (rest) {
        const int side = rest->begin > span->begin;
        *ends[side] = rest;
        ends[side] = &rest->side[!side];
        rest = rest->side[!side];
    }
    *ends[0] = *ends[1] = NULL;
}

void kwi_span_remove(kwi_span **tree, const kwi_span *span)
{
    while (*tree != span)
        tree = &(*tree)->side[span->begin > (*tree)->begin];

    /* The two sides are merged in its place. */
    kwi_span *rest[2] = {span->side[0], span->side[1]};
    while (rest[0] && rest[1]) {
        const int side = priority(rest[1]) > priority(rest[0]);
        *tree = rest[side];
        tree = &rest[side]->side[!side];
        rest[side] = *tree;
    }
    *tree = rest[0] ? rest[0] : rest[1];
}

kwi_span *kwi_span_find(kwi_span *tree, uintptr_t begin, uintptr_t end)
{
    if (begin == end)
        return NULL;
    while (tree && (tree->end <= begin || end <= tree->begin))
        tree = tree->side[tree->end <= begin];
    return tree;
}
