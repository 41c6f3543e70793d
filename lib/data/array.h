/* Arrays, as kernels and sequences see them. */
#ifndef KWI_ARRAY_H
#define KWI_ARRAY_H

#include "context/symbol.h"
#include "data/storage.h"

struct kw_array {
    kwi_symbol symbol;
    kwg_phrase label;
    kw_array *root; /* itself, unless it is a view, which keeps its root alive */
    int64_t first[4], step[4];
    bool temporary, mapped;

    /* The rest is a root's. Any swap changes `storage`: read it again for each launch. */
    kwi_storage *storage; /* NULL for a temporary */
    kwg_layout layout;
    int64_t offset, bytes; /* its part of the storage; a temporary needs `bytes` of scratch */
    uint64_t changed;      /* the epoch of the last change of layout, sharing or kind of storage */
    kw_array *next_user, **user_at;
    kw_array *lender; /* the wrap whose memory it is in, if any */
    kw_array *tenant; /* of a wrap: the root that is in its memory, if any */
};

/* Sets all of `object` but `root` and `memory`, which are indices in the caller's unit; a view's
 * root must be an object there too. Arrays have one memory if and only if they have one storage,
 * which this returns: NULL for a temporary. `memory` may be NULL. */
kwi_storage *kwi_array_describe(const kw_array *array, kwg_object *object, kwg_memory *memory);

/* That of a view is derived from its root's. */
kwg_layout kwi_array_layout(const kw_array *array);

/* The cells beyond each face that a root's storage holds: its halo, or more. */
int64_t kwi_array_room(const kw_array *root, int axis);

/* Refuses an array whose storage is mapped. None is while the context's `maps` is 0. */
kw_status kwi_array_check_unmapped(const kw_array *array);

/* kw_array_swap in its parts. The check covers contexts, types, shapes, views and temporaries, and
 * holds for good. A regular swap changes only buffers, so that a plan with both arrays holds. Any
 * other swap, and one of a wrap with an owned array, stamps both. Whether it is regular can change
 * only with a stamp. Mapped arrays must not be swapped. */
kw_status kwi_array_check_swap(const kw_array *a, const kw_array *b);
bool kwi_swap_is_regular(const kw_array *a, const kw_array *b);
void kwi_array_exchange(kw_array *a, kw_array *b);

/* What kw_array_read and kw_array_write check of their arguments. */
kw_status kwi_array_check_transfer(const kw_array *array, const void *host, size_t bytes);

/* "'u'", or "an unnamed array". */
const char *kwi_array_label(const kw_array *array);

/* Refuses NULL, and enters the array's context. */
kw_status kwi_array_enter(const kw_array *array);

/* Refuses what has no cells for the host to use: a temporary, or an array of a description. */
kw_status kwi_array_check_cells(const kw_array *array);

/* Refuses two arrays that differ in context, type or shape: "cannot `verb`: ...". */
kw_status kwi_array_check_pair(const kw_array *a, const kw_array *b, const char *verb,
                               bool same_halo);

/* A constructor's two ends. The first checks and gives a root without storage, or NULL. The second
 * enters it in the context, or frees it if `status` or the entry fails. */
kw_array *kwi_array_begin(kw_context *context, const char *name, kw_type type, kw_shape shape);
kw_array *kwi_array_end(kw_array *array, const char *name, kw_status status);

/* Makes the zeroed `array` an owned, unlisted one with one reference, whose last release frees it.
 * It is freed if this fails. */
kw_status kwi_array_init_unlisted(kw_array *array, kw_context *context, kw_type type,
                                  kw_shape shape);

/* Write or read the whole interior, and leave faults for a later call to report. */
kw_status kwi_array_store(kw_array *array, const void *host);
kw_status kwi_array_load(kw_array *array, void *host);

/* Ends the array's map, if it has one, whether or not the driver agrees. */
kw_status kwi_array_end_map(kw_array *array);

#endif
