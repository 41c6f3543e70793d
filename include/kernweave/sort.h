/* A stable sort of keys with values, on the device.
 *
 * `keys` has one axis and one component, of any type, and is put in ascending order. Equal keys
 * keep their order, so the result is the same on every device. The two zeros are equal, and NaN
 * comes last. `values` may be NULL; otherwise it is as long as the keys, of any type and
 * components, and each of its cells moves with its key. Halos stay as they are. */
#ifndef KERNWEAVE_SORT_H
#define KERNWEAVE_SORT_H

#include "base.h"

KW_BEGIN

/* Sorts now, and waits. */
KW_API kw_status kw_array_sort(kw_array *keys, kw_array *values);

/* Sorts at each replay. The sequence keeps a second copy of both arrays. */
KW_API kw_status kw_sequence_sort(kw_sequence *sequence, kw_array *keys, kw_array *values);

KW_END

#endif
