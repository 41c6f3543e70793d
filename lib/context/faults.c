#include "context/faults.h"

#include "base/error.h"
#include "context/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Tables of plans that are gone wait for the next report. This many make the host wait instead. */
enum { MAX_DROPPED = 256 };

typedef struct site {
    kwg_fault_kind kind;
    kwg_phrase kernel, statement, array;
    kw_shape shape;
    int axis;
    kw_type type;
} site;

typedef struct kwi_fault_table {
    struct kwi_fault_table *next;
    uint32_t id, count;
    bool dropped;
    site sites[];
} table;

/* The fault's slots, as a kernel leaves them. */
typedef struct record {
    uint32_t id, code;
    int64_t subscript;
} record;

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

static void describe_fault(kwi_faults *faults, record fault)
{
    static const char *const axes[] = {"along i", "along j", "along k", "as its component"};
    char *message = faults->message;
    const size_t size = sizeof faults->message;
    const table *names = *link_of(faults, fault.id);
    if (!names || fault.code < 1 || fault.code > names->count) {
        snprintf(message, size, "a kernel failed a check while it ran");
        return;
    }
    const site *at = &names->sites[fault.code - 1];
    if (at->kind == KWG_FAULT_BOUNDS)
        snprintf(message, size,
                 "kernel %s, %s: it went out of the bounds of %s (%s) while it ran, at %" PRId64
                 " %s, where that has only %" PRId64 " to %" PRId64
                 "; reads there gave 0, and writes were skipped",
                 at->kernel.text, at->statement.text, at->array.text,
                 kwg_describe_shape(&at->shape).text, fault.subscript, axes[at->axis],
                 kwg_shape_begin(&at->shape, at->axis), kwg_shape_end(&at->shape, at->axis) - 1);
    else if (at->kind == KWG_FAULT_DIVISION)
        snprintf(
            message, size,
            "kernel %s, %s: it divided an integer by zero while it ran, which gave 0; test the "
            "divisor first",
            at->kernel.text, at->statement.text);
    else if (at->kind == KWG_FAULT_CLAMPED)
        snprintf(message, size,
                 "kernel %s, %s: a real total overflowed %s, or was NaN; assign it to a real, or "
                 "limit it with clamp",
                 at->kernel.text, at->statement.text, kwg_type_name(at->type));
    else
        snprintf(message, size,
                 "kernel %s, %s: an integer total overflowed %s, and wrapped around; %s",
                 at->kernel.text, at->statement.text, kwg_type_name(at->type),
                 kwg_type_size(at->type) < 8
                     ? "assign it to a wider type"
                     : "convert the terms to double or, to let it wrap, turn kw_kernel_checks off");
}

/* Moves a fault from the device into the message, unless an earlier one is there. */
static kw_status collect(kw_context *context)
{
    _Static_assert(KWG_FAULT_SLOT == 0 && KWG_SUBSCRIPT_SLOT == 1, "a record starts the buffer");
    kwi_faults *faults = &context->faults;
    record fault = {0};
    if (kwi_slots_read(&context->slots, &context->device, KWG_FAULT_SLOT, 2, &fault) ||
        (fault.id && kwi_buffer_zero(&context->device, &context->slots.buffer, sizeof fault)))
        return kwi_last_status();
    if (fault.id && !faults->message[0])
        describe_fault(faults, fault);
    faults->possible = false;
    free_dropped(faults);
    return KW_OK;
}

static site site_of(const kwg_unit *unit, const kwg_fault_site *place)
{
    const char *kernel = unit->kernels.at[place->kernel].name;
    site named = {place->kind,
                  kernel && *kernel ? kwg_describe_name(kernel, "") : (kwg_phrase){"(unnamed)"},
                  .axis = place->axis, .type = place->type};
    snprintf(named.statement.text, sizeof named.statement.text, "%s", place->statement->label);
    if (place->kind == KWG_FAULT_BOUNDS) {
        named.array = kwg_describe_name(unit->objects.at[place->object].name, "array");
        named.shape = unit->objects.at[place->object].shape;
    }
    return named;
}

kw_status kwi_faults_add(kw_context *context, const kwg_unit *unit, const kwg_fault_site *sites,
                         int count, int64_t *fault_id)
{
    kwi_faults *faults = &context->faults;
    *fault_id = 0;
    if (!count)
        return KW_OK;
    if (faults->dropped >= MAX_DROPPED && collect(context))
        return kwi_last_status();
    table *names = malloc(sizeof *names + (size_t)count * sizeof(site));
    if (!names)
        return kwi_out_of_memory();
    faults->last_id = faults->last_id % INT32_MAX + 1;
    *names = (table){faults->tables, faults->last_id, (uint32_t)count, false};
    for (int n = 0; n < count; n++)
        names->sites[n] = site_of(unit, &sites[n]);
    faults->tables = names;
    *fault_id = names->id;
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
