/* The buffers under arrays. Arrays whose bytes may overlap are in one storage. */
#ifndef KWI_STORAGE_H
#define KWI_STORAGE_H

#include "data/span_tree.h"
#include "runtime/buffer.h"

typedef struct kwi_storage {
    kwi_span span; /* a wrap's window, or else the address of the handle; in a tree unless empty */
    kwi_buffer buffer; /* `wrapped` for the caller's host memory; no `host` for its cl_mem */
    kw_array *users;   /* roots, linked by `next_user` */
    int user_count, maps;
    int32_t room[3]; /* the halo that it is laid out for, if that is wider than its array's */
    char *mapping;   /* of the whole buffer, while there are maps */
} kwi_storage;

/* Each gives storage to a root whose `layout` and `bytes` are set, and moves the layout's origin to
 * where those bytes lie in it. */
kw_status kwi_storage_new(kw_array *root);
kw_status kwi_storage_wrap(kw_array *root, void *memory);
kw_status kwi_storage_adopt(kw_array *root, cl_mem handle, size_t offset);

/* If swaps have left another array in a wrap's memory, moves that array out. If it cannot, the
 * two swap back, and the next call that waits reports the loss. */
void kwi_storage_recall(kw_array *wrap);

/* Takes a root out of its storage, if it has any, which goes with its last user. */
void kwi_storage_leave(kw_array *root);

/* Exchanges the storage and layout of two roots. */
void kwi_storage_exchange(kw_array *a, kw_array *b);

bool kwi_storage_is_shared(const kwi_storage *storage);

#endif
