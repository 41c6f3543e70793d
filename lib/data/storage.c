#include "data/storage.h"

#include "base/error.h"
#include "context/context.h"
#include "data/array.h"
#include "data/layout.h"
#include "runtime/guest.h"
#include "runtime/launch.h"

#include <stdlib.h>

/* A region of several wraps starts at such a multiple, so that all are aligned in its mirror. */
enum { WIDEST_ELEMENT = 8 };

/* A storage with more users is crowded: a change to it must not visit each. */
enum { CROWD = 64 };

bool kwi_storage_is_shared(const kwi_storage *storage)
{
    return storage->user_count > 1;
}

static kwi_span **tree_of(kw_context *context, const kwi_storage *storage)
{
    return storage->buffer.wrapped ? &context->wrapped : &context->handles;
}

static kwi_storage *find(kwi_span *tree, uintptr_t begin, uintptr_t end)
{
    return (kwi_storage *)kwi_span_find(tree, begin, end);
}

/* Takes over the buffer, whose making gave `status`. A wrap's is not yet listed. */
static kwi_storage *new_storage(kw_context *context, kwi_buffer *buffer, kw_status status)
{
    if (status)
        return NULL;
    kwi_storage *storage = malloc(sizeof *storage);
    if (!storage) {
        kwi_buffer_free(&context->device, buffer);
        kwi_out_of_memory();
        return NULL;
    }
    *storage = (kwi_storage){.buffer = *buffer};
    if (!buffer->wrapped && buffer->handle) {
        storage->span.begin = (uintptr_t)buffer->handle;
        storage->span.end = storage->span.begin + 1;
        kwi_span_insert(&context->handles, &storage->span);
    }
    return storage;
}

static void free_storage(kw_context *context, kwi_storage *storage)
{
    if (storage->span.begin != storage->span.end)
        kwi_span_remove(tree_of(context, storage), &storage->span);
    kwi_buffer_free(&context->device, &storage->buffer);
    free(storage);
}

static void stamp_users(kw_context *context, const kwi_storage *storage)
{
    if (storage->user_count > CROWD) {
        kwi_context_stamp(context, &context->changed);
        return;
    }
    for (kw_array *user = storage->users; user; user = user->next_user)
        kwi_context_stamp(context, &user->changed);
}

static void add_user(kwi_storage *storage, kw_array *root)
{
    root->storage = storage;
    root->user_at = &storage->users;
    root->next_user = storage->users;
    if (root->next_user)
        root->next_user->user_at = &root->next_user;
    storage->users = root;
    storage->user_count++;
}

static void remove_user(kw_array *root)
{
    *root->user_at = root->next_user;
    if (root->next_user)
        root->next_user->user_at = root->user_at;
    root->storage->user_count--;
    root->storage = NULL;
}

static void place(kw_array *root, kwi_storage *storage, int64_t offset)
{
    root->layout.origin += offset - root->offset;
    root->offset = offset;
    add_user(storage, root);
}

static kwi_storage *new_owned(const kw_array *root)
{
    kw_context *context = root->symbol.context;
    kwi_buffer buffer;
    return new_storage(context, &buffer,
                       kwi_buffer_new(&context->device, &buffer, (size_t)root->bytes));
}

kw_status kwi_storage_new(kw_array *root)
{
    kwi_storage *storage = new_owned(root);
    if (!storage)
        return kwi_last_status();
    place(root, storage, 0);
    return KW_OK;
}

/* Memory used in place counts as unaligned wherever it lies, so that wraps of one shape have one
 * layout. */
static void place_wrap(kw_array *root, kwi_storage *storage, const char *memory)
{
    const kwi_symbol *symbol = &root->symbol;
    const kwg_target *target = &symbol->context->device.target;
    place(root, storage, (int64_t)((uintptr_t)memory - (uintptr_t)storage->buffer.host));
    root->layout.aligned =
        !target->host_memory && kwi_layout_is_aligned(&root->layout, target, symbol->type,
                                                      &symbol->shape, root->offset + root->bytes);
}

static void set_window(kwi_storage *storage, uintptr_t begin, uintptr_t end)
{
    storage->span.begin = begin;
    storage->span.end = end;
    storage->buffer.window_begin = begin - (uintptr_t)storage->buffer.host;
    storage->buffer.window_end = end - (uintptr_t)storage->buffer.host;
}

/* The caller may free memory that no wrap covers any more, so a mirror must leave it alone. */
static void fit_window(kwi_storage *storage)
{
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    for (const kw_array *user = storage->users; user; user = user->next_user) {
        begin = kwg_min(begin, user->offset);
        end = kwg_max(end, user->offset + user->bytes);
    }
    const uintptr_t base = (uintptr_t)storage->buffer.host;
    set_window(storage, base + (uintptr_t)begin, base + (uintptr_t)end);
}

/* Moves the users of `part` into `region`. Where both start at one address they keep their places,
 * and the region takes the part's place instead, so a long row of overlapping wraps is cheap. */
static kwi_storage *absorb(kw_context *context, kwi_storage *region, kwi_storage *part)
{
    kwi_drain(&context->device);
    stamp_users(context, part);
    kwi_span_remove(&context->wrapped, &part->span);
    part->span.end = part->span.begin;
    if (part->buffer.host == region->buffer.host && part->user_count > region->user_count) {
        const kwi_buffer whole = region->buffer;
        kwi_storage *const larger = part;
        region->buffer = part->buffer;
        part->buffer = whole;
        part = region;
        region = larger;
    }
    while (part->users) {
        kw_array *user = part->users;
        remove_user(user);
        place_wrap(user, region, part->buffer.host + user->offset);
    }
    region->maps += part->maps;
    region->mapping = region->buffer.host;
    free_storage(context, part);
    return region;
}

/* Where the buffer of a region starts. Moving the start moves every user, so one that takes in a
 * crowded part keeps that part's start if it can, and else leaves room below for more. Bytes
 * outside the window are never touched. */
static uintptr_t base_of(const kw_context *context, const kwi_storage *part, uintptr_t begin,
                         uintptr_t end)
{
    const uintptr_t most = (uintptr_t)context->device.target.property[KW_PROPERTY_MAX_ALLOCATION];
    uintptr_t base = begin;
    if (part && part->user_count > CROWD) {
        const uintptr_t earlier = (uintptr_t)part->buffer.host;
        base = earlier <= begin ? earlier : begin - (end - begin) / 2;
        if (base > begin || end - base > most)
            base = begin;
    }
    return base - base % WIDEST_ELEMENT;
}

kw_status kwi_storage_wrap(kw_array *root, void *memory)
{
    kw_context *context = root->symbol.context;
    if ((uint64_t)root->bytes > UINTPTR_MAX - (uintptr_t)memory)
        return kwi_fail(KW_ERROR_ARGUMENT, "the memory would end past the last address");

    /* The region is the new wrap together with all that it overlaps. */
    uintptr_t begin = (uintptr_t)memory, end = begin + (uintptr_t)root->bytes;
    const bool merges = find(context->wrapped, begin, end);
    const kwi_storage *first = merges ? find(context->wrapped, begin, begin + 1) : NULL;
    const kwi_storage *last = merges ? find(context->wrapped, end - 1, end) : NULL;
    begin = first ? first->span.begin : begin;
    end = last ? last->span.end : end;
    const uintptr_t base = merges ? base_of(context, first ? first : last, begin, end) : begin;
    char *start = (char *)memory - ((uintptr_t)memory - base);
    kwi_buffer buffer;
    kwi_storage *region = new_storage(
        context, &buffer, kwi_buffer_wrap(&context->device, &buffer, start, end - base));
    if (!region)
        return kwi_last_status();
    for (kwi_storage *part; (part = find(context->wrapped, begin, end));)
        region = absorb(context, region, part);
    place_wrap(root, region, memory);
    set_window(region, begin, end);
    if (begin != end)
        kwi_span_insert(&context->wrapped, &region->span);
    root->lender = root->tenant = root;
    return KW_OK;
}

static kwi_storage *storage_of_handle(kw_context *context, cl_mem handle)
{
    kwi_storage *storage = find(context->handles, (uintptr_t)handle, (uintptr_t)handle + 1);
    if (storage) {
        stamp_users(context, storage);
        return storage;
    }
    kwi_buffer buffer;
    return new_storage(context, &buffer, kwi_buffer_adopt(&context->device, &buffer, handle));
}

kw_status kwi_storage_adopt(kw_array *root, cl_mem handle, size_t offset)
{
    kw_context *context = root->symbol.context;
    const size_t size = kw_type_size(root->symbol.type);
    kwi_extent extent;
    if (kwi_buffer_extent(&context->device, handle, &extent))
        return kwi_last_status();
    if (offset > extent.bytes || (size_t)root->bytes > extent.bytes - offset)
        return kwi_fail(KW_ERROR_SHAPE,
                        "%zu bytes from offset %zu do not fit in an OpenCL buffer of %zu bytes",
                        (size_t)root->bytes, offset, extent.bytes);
    if (offset % size)
        return kwi_fail(KW_ERROR_ARGUMENT, "the offset %zu is not aligned to elements of %zu bytes",
                        offset, size);
    kwi_storage *storage = storage_of_handle(context, extent.whole);
    if (!storage)
        return kwi_last_status();
    place(root, storage, (int64_t)(extent.offset + offset));
    root->lender = root->tenant = root;
    return KW_OK;
}

/* Ends a root's use of its storage. */
static void leave(kw_array *root)
{
    kw_context *context = root->symbol.context;
    kwi_storage *storage = root->storage;
    remove_user(root);
    if (root->lender)
        root->lender->tenant = NULL;
    root->lender = NULL;
    if (!storage->users) {
        free_storage(context, storage);
        return;
    }
    const kwi_buffer *buffer = &storage->buffer;
    const bool at_edge = (size_t)root->offset == buffer->window_begin ||
                         (size_t)(root->offset + root->bytes) == buffer->window_end;
    if (buffer->wrapped && at_edge && !context->closing)
        fit_window(storage);
    if (!kwi_storage_is_shared(storage))
        stamp_users(context, storage);
}

static kw_status copy_bytes(kwi_device *device, const kw_array *root, const kwi_buffer *to)
{
    if (!device->context)
        return KW_OK;
    const kwi_buffer *from = &root->storage->buffer;
    char *memory = NULL;
    if (kwi_buffer_map(device, from, &memory))
        return kwi_last_status();
    const kwi_box all = {0, 1, {(size_t)root->bytes, 1, 1, 1}, {1}};
    const kw_status status = kwi_buffer_write(device, to, &all, memory + root->offset);
    const kw_status unmapped = kwi_buffer_unmap(device, from, memory);
    return status ? status : unmapped;
}

/* Gives a root storage of its own, with the same layout and values. */
static kw_status move_out(kw_array *root)
{
    kw_context *context = root->symbol.context;
    kwi_storage *storage = new_owned(root);
    if (!storage)
        return kwi_last_status();
    if (copy_bytes(&context->device, root, &storage->buffer)) {
        free_storage(context, storage);
        return kwi_last_status();
    }
    root->layout.aligned &= !root->offset;
    leave(root);
    place(root, storage, 0);
    kwi_context_stamp(context, &root->changed);
    return KW_OK;
}

static void end_maps(const kw_array *root)
{
    const kwi_symbol_table *table = &root->symbol.context->pool.symbols;
    for (int slot = 0; root->storage->maps && slot < table->slots.count; slot++) {
        kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (symbol && symbol->kind == KWG_ARRAY && ((kw_array *)symbol)->root == root)
            kwi_array_end_map((kw_array *)symbol);
    }
}

void kwi_storage_recall(kw_array *wrap)
{
    kw_context *context = wrap->symbol.context;
    kw_array *tenant = wrap->tenant;
    if (!tenant || tenant == wrap || context->closing || kwi_forked())
        return;
    end_maps(tenant);
    if (!move_out(tenant))
        return;
    kwi_fail(kwi_last_status(),
             "%s lost its values, which were in the memory of %s when that was freed: %s",
             tenant->label.text, wrap->label.text, kw_error());
    kwi_context_postpone(context, kwi_last_status());
    end_maps(wrap);
    kwi_array_exchange(wrap, tenant);
}

void kwi_storage_leave(kw_array *root)
{
    if (!root->storage)
        return;
    kwi_storage_recall(root);
    leave(root);
    if (root->tenant)
        root->tenant->lender = NULL;
}

void kwi_storage_exchange(kw_array *a, kw_array *b)
{
    kwi_storage *of_a = a->storage;
    kwi_storage *of_b = b->storage;
    const kwg_layout layout = a->layout;
    const int64_t offset = a->offset;
    const int64_t bytes = a->bytes;
    kw_array *lender = a->lender;
    remove_user(a);
    remove_user(b);
    a->layout = b->layout;
    a->offset = b->offset;
    a->bytes = b->bytes;
    b->layout = layout;
    b->offset = offset;
    b->bytes = bytes;
    a->lender = b->lender;
    b->lender = lender;
    if (a->lender)
        a->lender->tenant = a;
    if (b->lender)
        b->lender->tenant = b;
    add_user(of_b, a);
    add_user(of_a, b);
}
