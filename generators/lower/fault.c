/* Faults. A value that a bad access or division went into carries a fault beside it, which is
 * reported only where the value has an effect. A fault is a list of three values: which lanes have
 * it, the code of its site, and the subscript at fault. The last two are read only behind a test of
 * the first, so points that are sound pay for nothing but masks. */
#include "lower/lowerer.h"

kwg_value kwg_make_fault(kwg_lowerer *l, kwg_fault fault)
{
    return kwg_make(l, (kwg_instruction){.op = KWG_LIST,
                                         .operand = {fault.lanes, fault.code, fault.subscript}});
}

kwg_fault kwg_fault_of(const kwg_lowerer *l, kwg_value fault)
{
    if (fault <= 0)
        return (kwg_fault){fault, fault, fault};
    const kwg_value *operand = l->body->code.at[fault].operand;
    return (kwg_fault){operand[0], operand[1], operand[2]};
}

static bool same_site(const kwg_fault_site *a, const kwg_fault_site *b)
{
    return a->kind == b->kind && a->statement == b->statement && a->object == b->object &&
           a->axis == b->axis && a->type == b->type;
}

kwg_value kwg_fault_at(kwg_lowerer *l, kwg_value lanes, kwg_fault_site site, kwg_value subscript)
{
    if (l->kernel->options.unchecked)
        return 0;
    kwg_fault_sites *sites = l->job->faults;
    site.kernel = l->kernel_index;
    site.statement = l->statement;
    const uint64_t key =
        kwg_mix(kwg_mix(site.kind, (uintptr_t)site.statement),
                (uint64_t)site.object << 16 | (uint64_t)site.axis << 8 | site.type);
    const int64_t *known = kwg_map_find(&sites->codes, key);
    int64_t code = known ? *known : 0;
    if (!code || !same_site(&sites->list.at[code - 1], &site)) {
        *KWG_PUSH(sites->arena, sites->list) = site;
        code = sites->list.count;
        sites->codes.arena = sites->arena;
        kwg_map_put(&sites->codes, key, code);
    }
    return kwg_make_fault(
        l, (kwg_fault){lanes, kwg_make_constant(l, KW_I32, (uint64_t)code), subscript});
}

kwg_value kwg_fault_where(kwg_lowerer *l, kwg_value condition, kwg_value fault)
{
    kwg_fault narrowed = kwg_fault_of(l, fault);
    if (!fault)
        return 0;
    narrowed.lanes = kwg_make_and(l, condition, narrowed.lanes);
    return kwg_make_fault(l, narrowed);
}

static kwg_value choose(kwg_lowerer *l, kwg_value condition, kwg_value a, kwg_value b)
{
    return !a ? b : !b || a == b ? a : kwg_make_select(l, condition, a, b);
}

kwg_value kwg_join_faults(kwg_lowerer *l, kwg_value a, kwg_value b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    const kwg_fault first = kwg_fault_of(l, a), second = kwg_fault_of(l, b);
    kwg_fault joined;
    joined.lanes = kwg_make_op(l, KWG_OR, KWG_BOOL, first.lanes, second.lanes);
    joined.code = choose(l, first.lanes, first.code, second.code);
    joined.subscript = choose(l, first.lanes, first.subscript, second.subscript);
    return kwg_make_fault(l, joined);
}

void kwg_report(kwg_lowerer *l, kwg_value fault)
{
    const kwg_fault found = kwg_fault_of(l, fault);
    /* What this phase cannot know, the other one reports. */
    if (fault > 0 && l->predicate >= 0)
        kwg_make_effect(l, (kwg_instruction){.op = KWG_REPORT,
                                             .operand = {found.code, found.subscript},
                                             .predicate = found.lanes});
}
