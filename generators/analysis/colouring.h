/* Colourings: conditions such as (i + j) % 2 == c, under which all active points agree in a sum of
 * their coordinates, modulo the number of colours. */
#ifndef KWG_COLOURING_H
#define KWG_COLOURING_H

#include "ir/body.h"

enum { KWG_MAX_COLOURINGS = 3 };

typedef struct kwg_colouring {
    kwg_value condition; /* 0 is none. Accesses under the same one have the same colour. */
    int32_t colours;
    int32_t coefficient[3];
} kwg_colouring;

/* The colourings of the branches around an access. */
void kwg_find_colourings(const kwg_body *body, const kwg_instruction *access,
                         kwg_colouring found[KWG_MAX_COLOURINGS]);

#endif
