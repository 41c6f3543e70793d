#include "context/slots.h"

#include "base/error.h"
#include "ir/unit.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256, MAX_SCALARS = 1 << 18 };

kw_status kwi_slots_read(const kwi_slots *slots, kwi_device *device, int first, int count,
                         void *values)
{
    const size_t size = sizeof(int64_t);
    const kwi_box box = {(size_t)first * size, size, {(size_t)count, 1, 1, 1}, {size}};
    return kwi_buffer_read(device, &slots->buffer, &box, values);
}

static kw_status copy_to_larger(const kwi_slots *slots, kwi_device *device, int capacity,
                                kwi_buffer *larger)
{
    int64_t *values = calloc((size_t)capacity, sizeof *values);
    if (!values)
        return kwi_out_of_memory();
    kw_status status =
        slots->buffer.handle ? kwi_slots_read(slots, device, 0, slots->capacity, values) : KW_OK;
    if (!status)
        status = kwi_buffer_table(device, larger, values, (size_t)capacity * sizeof *values);
    free(values);
    return status;
}

static kw_status grow(kwi_slots *slots, kwi_device *device, int capacity)
{
    int *spare = realloc(slots->spare, (size_t)capacity * sizeof *spare);
    if (!spare)
        return kwi_out_of_memory();
    slots->spare = spare;
    kwi_buffer larger = {0};
    if (copy_to_larger(slots, device, capacity, &larger))
        return kwi_last_status();
    kwi_buffer_free(device, &slots->buffer);
    slots->buffer = larger;
    slots->capacity = capacity;
    return KW_OK;
}

kw_status kwi_slots_open(kwi_slots *slots, kwi_device *device)
{
    slots->used = KWG_FIRST_SCALAR_SLOT;
    return grow(slots, device, FIRST_CAPACITY);
}

void kwi_slots_close(kwi_slots *slots, kwi_device *device)
{
    kwi_buffer_free(device, &slots->buffer);
    free(slots->spare);
    *slots = (kwi_slots){0};
}

/* A queued kernel may still write a spare slot, but before any that assigns its next scalar. */
kw_status kwi_slots_take(kwi_slots *slots, kwi_device *device, int *slot)
{
    if (!slots->spare_count && slots->used - KWG_FIRST_SCALAR_SLOT == MAX_SCALARS)
        return kwi_fail(KW_ERROR_LIMIT, "a context holds at most %d scalars; use an array",
                        MAX_SCALARS);
    if (!slots->spare_count && slots->used == slots->capacity &&
        grow(slots, device, 2 * slots->capacity))
        return kwi_last_status();
    *slot = slots->spare_count ? slots->spare[--slots->spare_count] : slots->used++;
    return KW_OK;
}

void kwi_slots_give_back(kwi_slots *slots, int slot)
{
    slots->spare[slots->spare_count++] = slot;
}
