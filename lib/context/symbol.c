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
    if (symbol->listed)
        list_name(table, symbol);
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
    kwg_arena_free(&table->arena);
    *table = (kwi_symbol_table){0};
}

kwg_phrase kwi_symbol_phrase(const kwi_symbol *symbol)
{
    static const char *const kinds[] = {[KWG_ARRAY] = "array",
                                        [KWG_SCALAR] = "scalar",
                                        [KWG_VARIABLE] = "local",
                                        [KWG_PRIVATE_ARRAY] = "private array",
                                        [KWG_LOCAL_ARRAY] = "local array",
                                        [KWG_TABLE] = "table",
                                        [KWG_FUNCTION] = "function"};
    return kwg_describe_name(symbol->name, kinds[symbol->kind]);
}
