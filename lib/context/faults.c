#include "base/error.h"
#include "context/context.h"

#include <stdio.h>
#include <stdlib.h>

/* Tables of plans that are gone wait for the next report. This many make the host wait instead. */
enum { MAX_DROPPED = 256 };

typedef struct site {
    kwg_phrase kernel, array, shape;
} site;

typedef struct kwi_fault_table {
    struct kwi_fault_table *next;
    uint32_t id, count;
    bool dropped;
    site sites[];
} table;

static table **link_of(kwi_faults *faults, int64_t id)
{
    table **link = &faults->tables;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

static void free_table(table **link)
{
    table *gone = *link;
    *link = gone->next;
    free(gone);
}

static void free_dropped(kwi_faults *faults)
{
    for (table **link = &faults->tables; faults->dropped;) {
        if ((*link)->dropped) {
            free_table(link);
            faults->dropped--;
        } else {
            link = &(*link)->next;
        }
    }
}

static void describe_fault(kwi_faults *faults, uint32_t id, uint32_t code)
{
    const table *names = *link_of(faults, id);
    if (!names || code < 1 || code > names->count) {
        snprintf(faults->message, sizeof faults->message, "a kernel went out of bounds");
        return;
    }
    const site *at = &names->sites[code - 1];
    snprintf(faults->message, sizeof faults->message,
             "kernel %s went out of the bounds of %s (%s) while it ran: reads there gave 0, and "
             "writes were skipped",
             at->kernel.text, at->array.text, at->shape.text);
}

/* Moves a fault from the device into the message, unless an earlier one is there. */
static kw_status collect(kw_context *context)
{
    _Static_assert(KWG_FAULT_SLOT == 0, "the fault cell is cleared from the buffer's start");
    kwi_faults *faults = &context->faults;
    uint32_t fault[2] = {0, 0};
    if (kwi_slots_read(&context->slots, &context->device, KWG_FAULT_SLOT, 1, fault) ||
        (fault[0] && kwi_buffer_zero(&context->device, &context->slots.buffer, sizeof fault)))
        return kwi_last_status();
    if (fault[0] && !faults->message[0])
        describe_fault(faults, fault[0], fault[1]);
    faults->possible = false;
    free_dropped(faults);
    return KW_OK;
}

static site site_of(const kwg_unit *unit, const kwg_fault_site *place)
{
    const kwg_object *array = &unit->objects.at[place->object];
    const char *kernel = unit->kernels.at[place->kernel].name;
    return (site){kernel && *kernel ? kwg_describe_name(kernel, "") : (kwg_phrase){"(unnamed)"},
                  kwg_describe_name(array->name, "array"), kwg_describe_shape(&array->shape)};
}

kw_status kwi_faults_add(kw_context *context, kwg_plan *plan)
{
    kwi_faults *faults = &context->faults;
    const size_t count = (size_t)plan->faults.list.count;
    plan->fault_id = 0;
    if (!count)
        return KW_OK;
    if (faults->dropped >= MAX_DROPPED && collect(context))
        return kwi_last_status();
    table *names = malloc(sizeof *names + count * sizeof(site));
    if (!names)
        return kwi_out_of_memory();
    faults->last_id = faults->last_id % INT32_MAX + 1;
    *names = (table){faults->tables, faults->last_id, (uint32_t)count, false};
    for (size_t n = 0; n < count; n++)
        names->sites[n] = site_of(plan->unit, &plan->faults.list.at[n]);
    faults->tables = names;
    plan->fault_id = names->id;
    return KW_OK;
}

void kwi_faults_drop(kw_context *context, int64_t fault_id)
{
    kwi_faults *faults = &context->faults;
    table **link = fault_id ? link_of(faults, fault_id) : NULL;
    if (!link || !*link)
        return;
    if (faults->possible) {
        (*link)->dropped = true;
        faults->dropped++;
    } else {
        free_table(link);
    }
}

kw_status kwi_faults_report(kw_context *context)
{
    kwi_faults *faults = &context->faults;
    if (faults->possible && collect(context))
        return kwi_last_status();
    if (!faults->message[0])
        return KW_OK;
    kwi_fail(KW_ERROR_BOUNDS, "%s", faults->message);
    faults->message[0] = '\0';
    return KW_ERROR_BOUNDS;
}

void kwi_faults_close(kwi_faults *faults)
{
    while (faults->tables)
        free_table(&faults->tables);
}
