#include "data/storage.h"

#include "base/error.h"
#include "context/context.h"
#include "data/array.h"
#include "data/layout.h"
#include "runtime/launch.h"

#include <stdlib.h>

/* A region of several wraps starts at such a multiple, so that all are aligned in its mirror. */
enum { WIDEST_ELEMENT = 8 };

/* Host addresses, from `begin` up to `end`. */
typedef struct span {
    char *begin, *end;
} span;

bool kwi_storage_is_shared(const kwi_storage *storage)
{
    return storage->users->next_user;
}

/* Takes over the buffer, whose making gave `status`. */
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
    *storage =
        (kwi_storage){.buffer = *buffer, .next = context->storages, .link = &context->storages};
    if (storage->next)
        storage->next->link = &storage->next;
    context->storages = storage;
    return storage;
}

static void free_storage(kw_context *context, kwi_storage *storage)
{
    *storage->link = storage->next;
    if (storage->next)
        storage->next->link = storage->link;
    kwi_buffer_free(&context->device, &storage->buffer);
    free(storage);
}

static void stamp_users(kw_context *context, const kwi_storage *storage)
{
    for (kw_array *user = storage->users; user; user = user->next_user)
        kwi_context_stamp(context, &user->changed);
}

static void add_user(kwi_storage *storage, kw_array *root)
{
    root->storage = storage;
    root->next_user = storage->users;
    storage->users = root;
}

static void remove_user(kw_array *root)
{
    kw_array **link = &root->storage->users;
    while (*link != root)
        link = &(*link)->next_user;
    *link = root->next_user;
    root->storage = NULL;
}

static void place(kw_array *root, kwi_storage *storage, int64_t offset)
{
    root->layout.origin += offset - root->offset;
    root->offset = offset;
    add_user(storage, root);
}

kw_status kwi_storage_new(kw_array *root)
{
    kw_context *context = root->symbol.context;
    kwi_buffer buffer;
    kwi_storage *storage = new_storage(
        context, &buffer, kwi_buffer_new(&context->device, &buffer, (size_t)root->bytes));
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

/* The caller may free memory that no wrap covers any more, so a mirror must leave it alone. */
static void fit_window(kwi_storage *storage)
{
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    for (const kw_array *user = storage->users; user; user = user->next_user) {
        begin = kwg_min(begin, user->offset);
        end = kwg_max(end, user->offset + user->bytes);
    }
    storage->buffer.window_begin = (size_t)begin;
    storage->buffer.window_end = (size_t)end;
}

static span window_of(const kwi_buffer *buffer)
{
    return (span){buffer->host + buffer->window_begin, buffer->host + buffer->window_end};
}

static bool is_before(const char *a, const char *b)
{
    return (uintptr_t)a < (uintptr_t)b;
}

static bool overlaps(const kwi_storage *storage, span wrap)
{
    if (!storage->buffer.wrapped || wrap.begin == wrap.end)
        return false;
    const span window = window_of(&storage->buffer);
    return window.begin != window.end && is_before(window.begin, wrap.end) &&
           is_before(wrap.begin, window.end);
}

/* The new wrap together with all that it overlaps. */
static span region_around(const kw_context *context, span wrap)
{
    span region = wrap;
    bool merges = false;
    for (const kwi_storage *storage = context->storages; storage; storage = storage->next) {
        if (!overlaps(storage, wrap))
            continue;
        const span window = window_of(&storage->buffer);
        region.begin = is_before(window.begin, region.begin) ? window.begin : region.begin;
        region.end = is_before(region.end, window.end) ? window.end : region.end;
        merges = true;
    }
    if (merges)
        region.begin -= (uintptr_t)region.begin % WIDEST_ELEMENT;
    return region;
}

static void absorb(kw_context *context, kwi_storage *region, kwi_storage *part)
{
    kwi_drain(&context->device);
    stamp_users(context, part);
    while (part->users) {
        kw_array *user = part->users;
        remove_user(user);
        place_wrap(user, region, part->buffer.host + user->offset);
    }
    region->maps += part->maps;
    region->mapping = region->buffer.host;
    free_storage(context, part);
}

kw_status kwi_storage_wrap(kw_array *root, void *memory)
{
    kw_context *context = root->symbol.context;
    if ((uint64_t)root->bytes > UINTPTR_MAX - (uintptr_t)memory)
        return kwi_fail(KW_ERROR_ARGUMENT, "the memory would end past the last address");
    const span wrap = {memory, (char *)memory + root->bytes};
    const span around = region_around(context, wrap);
    const size_t bytes = (uintptr_t)around.end - (uintptr_t)around.begin;
    kwi_buffer buffer;
    kwi_storage *region = new_storage(
        context, &buffer, kwi_buffer_wrap(&context->device, &buffer, around.begin, bytes));
    if (!region)
        return kwi_last_status();
    for (kwi_storage *part = region->next, *next; part; part = next) {
        next = part->next;
        if (overlaps(part, wrap))
            absorb(context, region, part);
    }
    place_wrap(root, region, memory);
    fit_window(region);
    return KW_OK;
}

static kwi_storage *storage_of_handle(kw_context *context, cl_mem handle)
{
    for (kwi_storage *storage = context->storages; storage; storage = storage->next) {
        if (storage->buffer.handle == handle) {
            stamp_users(context, storage);
            return storage;
        }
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
    return KW_OK;
}

void kwi_storage_leave(kw_array *root)
{
    kw_context *context = root->symbol.context;
    kwi_storage *storage = root->storage;
    if (!storage)
        return;
    remove_user(root);
    if (!storage->users) {
        free_storage(context, storage);
        return;
    }
    if (storage->buffer.wrapped)
        fit_window(storage);
    if (!kwi_storage_is_shared(storage))
        stamp_users(context, storage);
}

void kwi_storage_exchange(kw_array *a, kw_array *b)
{
    kwi_storage *of_a = a->storage;
    kwi_storage *of_b = b->storage;
    const kwg_layout layout = a->layout;
    const int64_t offset = a->offset;
    const int64_t bytes = a->bytes;
    remove_user(a);
    remove_user(b);
    a->layout = b->layout;
    a->offset = b->offset;
    a->bytes = b->bytes;
    b->layout = layout;
    b->offset = offset;
    b->bytes = bytes;
    add_user(of_b, a);
    add_user(of_a, b);
}
