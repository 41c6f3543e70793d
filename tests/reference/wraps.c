#include "wraps.h"

#include <stdlib.h>
#include <string.h>

enum { SENTINEL = 0xa5, GUARD_ELEMENTS = 33, OTHER_MEMBERS = 2 };

/* In elements. The odd guard leaves the first cell with no more than its own alignment. */
static int64_t place_in_memory(const ref_state *state, int n, int64_t place)
{
    const kw_shape *shape = &state->shapes[n];
    if (state->program->arrays[n].storage != STRUCT_MEMBER)
        return GUARD_ELEMENTS + place;
    const int64_t cells = ref_element_count(shape) / shape->components;
    return GUARD_ELEMENTS + place % cells * (shape->components + OTHER_MEMBERS) + place / cells;
}

static size_t memory_bytes(const ref_state *state, int n)
{
    const int64_t elements = ref_element_count(&state->shapes[n]) * (1 + OTHER_MEMBERS);
    return (size_t)(GUARD_ELEMENTS + elements + GUARD_ELEMENTS) *
           ref_bytes(state->program->arrays[n].type);
}

void *ref_wrap_memory(const ref_state *state, int n)
{
    return memset(ref_allocate(memory_bytes(state, n)), SENTINEL, memory_bytes(state, n));
}

kw_array *ref_wrap(kw_context *context, const char *name, const ref_state *state, int n,
                   void *memory)
{
    const ref_array *array = &state->program->arrays[n];
    const size_t bytes = ref_bytes(array->type);
    char *first = (char *)memory + GUARD_ELEMENTS * bytes;
    if (array->storage == WRAPPED)
        return kw_array_wrap(context, name, array->type, state->shapes[n], first);
    const size_t stride = (size_t)(array->components + OTHER_MEMBERS) * bytes;
    return kw_array_wrap_strided(context, name, array->type, state->shapes[n], first, stride);
}

void ref_wrap_write(const ref_state *state, int n, void *memory)
{
    const size_t bytes = ref_bytes(state->program->arrays[n].type);
    for (int64_t place = 0; place < ref_element_count(&state->shapes[n]); place++)
        memcpy((char *)memory + (size_t)place_in_memory(state, n, place) * bytes,
               (char *)state->cells[n] + (size_t)place * bytes, bytes);
}

bool ref_wrap_read(ref_state *state, int n, const void *memory)
{
    const size_t bytes = ref_bytes(state->program->arrays[n].type);
    for (int64_t place = 0; place < ref_element_count(&state->shapes[n]); place++)
        memcpy((char *)state->cells[n] + (size_t)place * bytes,
               (const char *)memory + (size_t)place_in_memory(state, n, place) * bytes, bytes);
    void *intact = ref_wrap_memory(state, n);
    ref_wrap_write(state, n, intact);
    const bool same = memcmp(intact, memory, memory_bytes(state, n)) == 0;
    free(intact);
    return same;
}
