/* Second buffers. A twin is laid out like its array, so that swapping them changes no plan. The
 * twin of a wrap is a wrap too, of memory that the library holds, and the caller's memory gets the
 * result back whenever the caller could look. */
#include "data/layout.h"
#include "runtime/launch.h"
#include "runtime/pages.h"
#include "step/state.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 128 };

static kwi_twinning kind_of_storage(const kw_array *root)
{
    if (!root->storage || kwi_storage_is_shared(root->storage))
        return KWI_NO_TWIN;
    const kwi_buffer *buffer = &root->storage->buffer;
    if (!buffer->wrapped)
        return buffer->counted || !buffer->handle ? KWI_OWN_TWIN : KWI_NO_TWIN;
    kwg_layout dense;
    kwi_layout_dense(&dense, root->symbol.type, &root->symbol.shape);
    dense.aligned = root->layout.aligned;
    return kwi_layout_equal(&dense, &root->layout) ? KWI_WRAP_TWIN : KWI_NO_TWIN;
}

/* The sequence's own swaps pass storage from array to array. Once the caller's memory is among it,
 * a twin could not tell where a result belongs. */
kwi_twinning kwi_twin_kind(const kwi_step_state *state, const kw_array *array)
{
    bool swapped = false, all_own = true;
    for (int n = 0; n < state->swaps.count; n++) {
        const kwi_step *swap = &state->statements.at[state->swaps.at[n]].step;
        swapped |= swap->array == array || swap->other == array;
        all_own &= kind_of_storage(swap->array) == KWI_OWN_TWIN &&
                   kind_of_storage(swap->other) == KWI_OWN_TWIN;
    }
    return array->root != array || (swapped && !all_own) ? KWI_NO_TWIN : kind_of_storage(array);
}

/* Its rows are aligned as the caller's are. */
static kw_array *wrap_pages(kwi_twin *twin, const kw_array *root)
{
    size_t stagger = root->symbol.id % 16 + 1;
    twin->pages = kwi_pages_new((size_t)root->bytes + ALIGNMENT, &stagger);
    if (!twin->pages)
        return kwi_out_of_memory(), NULL;
    twin->cells = twin->pages + (uintptr_t)root->storage->buffer.host % ALIGNMENT;
    return kw_array_wrap(root->symbol.context, NULL, root->symbol.type, root->symbol.shape,
                         twin->cells);
}

kwi_twin *kwi_twin_new(kw_array *root)
{
    kwi_twin *twin = malloc(sizeof *twin);
    if (!twin)
        return kwi_out_of_memory(), NULL;
    const kwi_symbol *like = &root->symbol;
    *twin = (kwi_twin){.references = 1, .wrap = root->storage->buffer.wrapped ? root : NULL};
    if (twin->wrap)
        kwi_symbol_keep(&root->symbol);
    twin->array =
        kwi_hidden_array(twin->wrap ? wrap_pages(twin, root)
                                    : kw_array_new(like->context, NULL, like->type, like->shape),
                         "twin");
    if (twin->array)
        return twin;
    kwi_fail(kwi_last_status(), "%s reads what it assigns, and needs a second buffer: %s",
             root->label.text, kw_error());
    kwi_twin_release(twin);
    return NULL;
}

bool kwi_twin_serves(const kwi_twin *twin, const kw_array *root)
{
    const kwi_symbol *own = &twin->array->symbol;
    return (twin->wrap ? twin->wrap == root : !root->storage->buffer.wrapped) &&
           own->type == root->symbol.type &&
           !memcmp(&own->shape, &root->symbol.shape, sizeof own->shape) &&
           kwi_swap_is_regular(twin->array, root);
}

void kwi_twin_release(kwi_twin *twin)
{
    if (--twin->references)
        return;
    kw_array_free(twin->array);
    if (twin->wrap)
        kwi_symbol_release(&twin->wrap->symbol);
    if (twin->pages)
        kwi_pages_free(twin->pages);
    free(twin);
}

kw_status kwi_twins_settle(kw_sequence *sequence)
{
    const kwi_step_state *state = sequence->hooks.state;
    kw_status status = KW_OK;
    for (int n = 0; n < state->arranged.twins.count; n++) {
        const kwi_twin *twin = state->arranged.twins.at[n];
        if (!twin->wrap || twin->wrap->storage->buffer.host != twin->cells)
            continue;
        /* Even after a failure the wrap gets its own memory back. */
        if (!status)
            status = kwi_wait(&sequence->executable.context->device);
        memcpy(twin->array->storage->buffer.host, twin->cells, (size_t)twin->wrap->bytes);
        kwi_array_exchange(twin->wrap, twin->array);
    }
    return status;
}
