#include "context/symbol.h"

#include "base/error.h"
#include "base/limits.h"
#include "context/context.h"

#include <stdlib.h>
#include <string.h>

/* An id is a slot's index below its generation. */
struct kwi_symbol_slot {
    kwi_symbol *symbol;
    uint32_t generation;
    int next_free; /* plus one */
};

enum { MAX_UNMADE = 256, MAX_UNMADE_VIEWS = 32 };

static _Thread_local struct {
    uint64_t hashes[MAX_UNMADE_VIEWS];
    unsigned count;
} unmade_views;

typedef struct kwi_unmade_name {
    struct kwi_unmade_name *next;
    kw_status status;
    bool function;
    const char *cause; /* after the name */
    char name[];
} unmade_name;

static const char *const kind_names[] = {[KWG_ARRAY] = "array",
                                         [KWG_SCALAR] = "scalar",
                                         [KWG_VARIABLE] = "local",
                                         [KWG_PRIVATE_ARRAY] = "private array",
                                         [KWG_LOCAL_ARRAY] = "local array",
                                         [KWG_TABLE] = "table",
                                         [KWG_FUNCTION] = "function"};

uint64_t kwi_name_hash(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = kwg_mix(hash, (unsigned char)*name);
    return hash;
}

bool kwi_is_identifier(const char *text)
{
    static const char characters[] =
        "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    return text && *text && (*text < '0' || *text > '9') && !text[strspn(text, characters)];
}

static kwi_symbol **bucket_of(const kwi_symbol_table *table, const char *name)
{
    return &table->buckets[kwi_name_hash(name) & (uint64_t)(table->bucket_count - 1)];
}

static void list_name(const kwi_symbol_table *table, kwi_symbol *symbol)
{
    symbol->listed_at = bucket_of(table, symbol->name);
    symbol->next_listed = *symbol->listed_at;
    if (symbol->next_listed)
        symbol->next_listed->listed_at = &symbol->next_listed;
    *symbol->listed_at = symbol;
}

static void unlist_name(kwi_symbol *symbol)
{
    if (!symbol->listed)
        return;
    symbol->listed = false;
    *symbol->listed_at = symbol->next_listed;
    if (symbol->next_listed)
        symbol->next_listed->listed_at = symbol->listed_at;
}

kwi_symbol *kwi_symbol_in_slot(const kwi_symbol_table *table, int slot)
{
    return table->slots.at[slot].symbol;
}

static bool make_room(kwi_symbol_table *table)
{
    if (!table->first_free && !KWG_RESERVE(&table->arena, table->slots))
        return false;
    if (table->bucket_count == table->slots.capacity)
        return true;
    kwi_symbol **buckets = KWG_NEW(&table->arena, kwi_symbol *, table->slots.capacity);
    if (!buckets)
        return false;
    table->buckets = buckets;
    table->bucket_count = table->slots.capacity;
    for (int slot = 0; slot < table->slots.count; slot++) {
        kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (symbol && symbol->listed)
            list_name(table, symbol);
    }
    return true;
}

static bool is_named(const unmade_name *entry, const char *name, bool function)
{
    return entry->function == function && !strcmp(entry->name, name);
}

static void free_unmade(unmade_name **link)
{
    unmade_name *gone = *link;
    *link = gone->next;
    free(gone);
}

static void forget_unmade(kwi_symbol_table *table, const char *name, bool function)
{
    unmade_name **link = &table->unmade;
    while (*link && !is_named(*link, name, function))
        link = &(*link)->next;
    if (*link)
        free_unmade(link);
}

void *kwi_symbol_unmade(kw_context *context, kwg_kind kind, const char *name)
{
    kwi_unmade(kind_names[kind]);
    if (!context || !name)
        return NULL;
    kwi_symbol_table *table = &context->pool.symbols;
    forget_unmade(table, name, kind == KWG_FUNCTION);
    unmade_name **end = &table->unmade;
    int count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    const char *cause = kwi_error_cause();
    unmade_name *entry = malloc(sizeof *entry + strlen(name) + strlen(cause) + 2);
    if (!entry)
        return NULL;
    *entry = (unmade_name){NULL, kwi_last_status(), kind == KWG_FUNCTION, NULL};
    char *after = stpcpy(entry->name, name) + 1;
    entry->cause = memcpy(after, cause, strlen(cause) + 1);
    *end = entry;
    if (count == MAX_UNMADE)
        free_unmade(&table->unmade);
    return NULL;
}

void *kwi_symbol_unmade_view(const char *name)
{
    if (name)
        unmade_views.hashes[unmade_views.count++ % MAX_UNMADE_VIEWS] = kwi_name_hash(name);
    return kwi_unmade("array");
}

kw_status kwi_symbols_raise_unmade(const kwi_symbol_table *table, const char *name, bool functions)
{
    for (const unmade_name *entry = table->unmade; entry; entry = entry->next)
        if (is_named(entry, name, functions))
            return kwi_fail(entry->status, "%s", entry->cause);
    for (unsigned n = 0; !functions && n < unmade_views.count && n < MAX_UNMADE_VIEWS; n++)
        if (unmade_views.hashes[n] == kwi_name_hash(name))
            return kwi_fail_null("array");
    return KW_OK;
}

kw_status kwi_symbol_add(kwi_symbol *symbol, const char *name, bool listed)
{
    kwi_symbol_table *table = &symbol->context->pool.symbols;
    if (!make_room(table))
        return kwi_out_of_memory();
    symbol->name = name ? strdup(name) : NULL;
    if (name && !symbol->name)
        return kwi_out_of_memory();

    const int index = table->first_free ? table->first_free - 1 : table->slots.count++;
    struct kwi_symbol_slot *slot = &table->slots.at[index];
    table->first_free = slot->next_free;
    slot->symbol = symbol;
    symbol->id = (uint64_t)++slot->generation << 32 | (uint64_t)index;
    symbol->references = 1;
    symbol->given_up = false;
    symbol->listed = listed && name && *name;
    if (symbol->listed) {
        list_name(table, symbol);
        forget_unmade(table, name, symbol->kind == KWG_FUNCTION);
    }
    return KW_OK;
}

void kwi_symbol_keep(kwi_symbol *symbol)
{
    symbol->references++;
}

void kwi_symbol_release(kwi_symbol *symbol)
{
    if (--symbol->references)
        return;
    kwi_symbol_table *table = &symbol->context->pool.symbols;
    const int index = (int)(uint32_t)symbol->id;
    struct kwi_symbol_slot *slot = &table->slots.at[index];
    slot->symbol = NULL;
    if (slot->generation < UINT32_MAX) {
        slot->next_free = table->first_free;
        table->first_free = index + 1;
    }
    unlist_name(symbol);
    char *name = symbol->name;
    symbol->destroy(symbol);
    free(name);
}

void kwi_symbol_give_up(kwi_symbol *symbol)
{
    if (symbol->listed && symbol->context->hooks.forget_name)
        symbol->context->hooks.forget_name(symbol->context, symbol);
    unlist_name(symbol);
    symbol->given_up = true;
    kwi_symbol_release(symbol);
}

kwi_symbol *kwi_symbol_with_id(const kwi_symbol_table *table, uint64_t id)
{
    kwi_symbol *symbol = kwi_symbol_in_slot(table, (int)(uint32_t)id);
    return symbol && symbol->id == id ? symbol : NULL;
}

int kwi_symbols_named(const kwi_symbol_table *table, const char *name, bool functions,
                      kwi_symbol **found)
{
    int count = 0;
    for (kwi_symbol *symbol = table->buckets ? *bucket_of(table, name) : NULL; symbol && count < 2;
         symbol = symbol->next_listed)
        if ((symbol->kind == KWG_FUNCTION) == functions && !strcmp(symbol->name, name)) {
            *found = symbol;
            count++;
        }
    return count;
}

void kwi_symbols_close(kwi_symbol_table *table)
{
    for (int slot = 0; slot < table->slots.count; slot++) {
        kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (symbol && !symbol->given_up)
            kwi_symbol_give_up(symbol);
    }
    while (table->unmade)
        free_unmade(&table->unmade);
    kwg_arena_free(&table->arena);
    *table = (kwi_symbol_table){0};
}

kwg_phrase kwi_symbol_phrase(const kwi_symbol *symbol)
{
    return kwg_describe_name(symbol->name, kind_names[symbol->kind]);
}
