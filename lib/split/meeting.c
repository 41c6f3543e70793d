/* Meetings of all ranks. One record carries a stage's partial results or probed cells, and says how
 * the run stands, so that learning of a failure costs no message of its own. */
#include "split/split.h"

#include <math.h>
#include <stdio.h>

typedef struct partial {
    uint64_t bits; /* as a constant's */
    uint8_t op, type;
    bool present; /* some rank had points */
} partial;

/* Its partials follow it, and then bytes of which at most one rank's are not zero. */
typedef struct kwi_record {
    int64_t partials, bytes;
    uint64_t hash, ending;
    int32_t failed; /* the first rank that has, or INT32_MAX */
    bool differs, parted, ended, stop, overflowed;
} record;

static partial *partials_of(record *r)
{
    return (partial *)(r + 1);
}

static char *bytes_of(record *r)
{
    return (char *)(partials_of(r) + r->partials);
}

static uint64_t combine_reals(kwg_op op, double a, double b)
{
    if (op == KWG_ADD || op == KWG_MUL)
        return kwg_real_bits(op == KWG_ADD ? a + b : a * b);
    const bool less = a < b || (a == b && signbit(a));
    return kwg_real_bits(isnan(a) || (!isnan(b) && less == (op == KWG_MIN)) ? a : b);
}

/* Returns whether it overflowed. */
static bool combine_partials(const partial *a, partial *b)
{
    const int64_t x = (int64_t)a->bits, y = (int64_t)b->bits;
    const bool is_signed = kwg_is_signed(a->type);
    if (!a->present || !b->present)
        *b = a->present ? *a : *b;
    else if (kwg_is_float(a->type))
        b->bits = combine_reals(a->op, kwg_bits_real(a->bits), kwg_bits_real(b->bits));
    else if (a->op == KWG_ADD)
        return is_signed ? __builtin_add_overflow(x, y, (int64_t *)&b->bits)
                         : __builtin_add_overflow(a->bits, b->bits, &b->bits);
    else if (a->op == KWG_MUL)
        return is_signed ? __builtin_mul_overflow(x, y, (int64_t *)&b->bits)
                         : __builtin_mul_overflow(a->bits, b->bits, &b->bits);
    else if ((is_signed ? x < y : a->bits < b->bits) == (a->op == KWG_MIN))
        b->bits = a->bits;
    return false;
}

void kw_partition_combine(const void *earlier, void *later)
{
    const record *a = earlier;
    record *b = later;
    b->differs |= a->differs || a->hash != b->hash;
    b->parted |= a->parted || a->ended != b->ended || a->ending != b->ending;
    b->stop |= a->stop;
    b->overflowed |= a->overflowed;
    b->failed = a->failed < b->failed ? a->failed : b->failed;
    const partial *partials = (const partial *)(a + 1);
    for (int64_t n = 0; n < b->partials; n++)
        b->overflowed |= combine_partials(&partials[n], &partials_of(b)[n]);
    const unsigned char *from = (const unsigned char *)(partials + b->partials);
    unsigned char *to = (unsigned char *)bytes_of(b);
    for (int64_t n = 0; n < b->bytes; n++)
        to[n] |= from[n];
}

void kwi_split_fail(kwi_split *split, kw_status status)
{
    if (!status || split->status || split->over)
        return;
    split->ended = true;
    split->status = status;
    snprintf(split->message, sizeof split->message, "%s", kw_error());
}

void kwi_split_abandon(kwi_split *split, kw_status status)
{
    kwi_split_fail(split, status);
    split->over |= status != KW_OK;
}

static bool combine(kwi_split *split, record *r)
{
    const kw_transport *transport = &split->partition->transport;
    const size_t size = (size_t)(bytes_of(r) + r->bytes - (char *)r);
    kwi_split_abandon(split, transport->combine(transport->data, r, size));
    return !split->over;
}

static void spread_failure(kwi_split *split, int from)
{
    struct {
        record head;
        kw_status status;
        char message[KWI_ERROR_SIZE];
    } failure;
    memset(&failure, 0, sizeof failure);
    failure.head.bytes = sizeof failure - sizeof failure.head;
    if (from == split->partition->rank) {
        failure.status = split->status;
        memcpy(failure.message, split->message, strlen(split->message));
    }
    if (!combine(split, &failure.head))
        return;
    split->status = KW_OK;
    kwi_split_abandon(split, kwi_fail(failure.status, "rank %d: %s", from, failure.message));
}

static void meet(kwi_split *split, record *r)
{
    r->failed = split->status ? split->partition->rank : INT32_MAX;
    r->ended = split->ended;
    r->ending = split->ending;
    if (split->over || !combine(split, r))
        return;
    if (r->failed != INT32_MAX)
        spread_failure(split, r->failed);
    else if (r->parted)
        kwi_split_abandon(split, kwi_fail(KW_ERROR_STATE,
                                          "an until held on some ranks only: scalars, and arrays "
                                          "that are not blocks, must be the same on every rank"));
    else if (r->overflowed)
        kwi_split_abandon(
            split, kwi_fail(KW_ERROR_BOUNDS, "a total over all ranks does not fit in 64 bits"));
    split->over |= r->ended || r->stop;
}

bool kwi_meet_ranks(kwi_split *split, uint64_t hash, bool stop)
{
    record r;
    memset(&r, 0, sizeof r);
    r.hash = hash;
    r.stop = stop;
    meet(split, &r);
    return !r.differs;
}

static size_t probed_bytes(const kwi_stage *stage)
{
    const kwi_symbol *probed = (const kwi_symbol *)stage->probed;
    return probed ? (size_t)(kwg_shape_cells(&probed->shape) * kwg_type_size(probed->type)) : 0;
}

/* Of each total. */
static int64_t partial_count(const kwi_stage *stage)
{
    const kw_array *partials = stage->totals.count ? stage->totals.at->partials : NULL;
    return partials ? partials->symbol.shape.extent[0] : 1;
}

static size_t record_size(const kwi_stage *stage)
{
    return sizeof(record) + (size_t)(stage->totals.count * partial_count(stage)) * sizeof(partial) +
           probed_bytes(stage);
}

/* Past it is room for the cells of one total. */
record *kwi_record_new(kwi_split *split, const kwi_stage *stage)
{
    return kwg_alloc(kwi_split_arena(split),
                     record_size(stage) + (size_t)partial_count(stage) * sizeof(uint64_t), 1);
}

/* Whether this rank had points for a cell of a total. With no points anywhere, every rank has the
 * result of an empty reduction. */
static bool has_points(const kwi_stage *stage, int64_t cell)
{
    const kwg_box *whole = &stage->footprint->kernel->box, *own = &stage->box;
    bool has = kwg_box_points(own);
    for (int axis = 0; axis < 3 && has; axis++) {
        if (!(stage->kept >> axis & 1))
            continue;
        const int64_t span = whole->count[axis] * whole->step[axis];
        const int64_t at = whole->begin[axis] + cell % span - own->begin[axis];
        has = at >= 0 && at < own->count[axis] * own->step[axis];
        cell /= span;
    }
    return has || !kwg_box_points(whole);
}

static kw_status read_total(const kwi_stage *stage, const kwi_total *total, partial *partials,
                            char *cells)
{
    const kw_type type =
        total->partial ? total->partial->symbol.type : total->partials->symbol.type;
    if (total->partial ? kwi_scalar_fetch(total->partial) : kwi_array_load(total->partials, cells))
        return kwi_last_status();
    for (int64_t n = 0; n < partial_count(stage); n++) {
        partials[n].bits = total->partial
                               ? kwg_unpack(type, total->partial->value)
                               : kwg_load_constant(cells + n * kwg_type_size(type), type);
        partials[n].op = (uint8_t)total->op;
        partials[n].type = (uint8_t)type;
        partials[n].present = has_points(stage, n);
    }
    return KW_OK;
}

static kw_status write_total(const kwi_total *total, const partial *partials, int64_t count,
                             char *cells)
{
    const kw_type type = partials->type;
    if (total->partial) {
        kwi_scalar_store(total->partial, kwg_pack(type, partials->bits));
        return KW_OK;
    }
    for (int64_t n = 0; n < count; n++)
        kwg_store_constant(cells + n * kwg_type_size(type), type, partials[n].bits);
    return kwi_array_store(total->partials, cells);
}

void kwi_combine_stage(kwi_split *split, const kwi_stage *stage, record *r)
{
    const int64_t count = partial_count(stage);
    char *cells = (char *)r + record_size(stage);
    memset(r, 0, record_size(stage));
    r->partials = stage->totals.count * count;
    r->bytes = (int64_t)probed_bytes(stage);
    for (int n = 0; n < stage->totals.count && !split->ended; n++)
        kwi_split_fail(split,
                       read_total(stage, &stage->totals.at[n], partials_of(r) + n * count, cells));
    if (stage->probed && !split->ended)
        kwi_split_fail(split, kwi_array_load(stage->probed, bytes_of(r)));
    meet(split, r);
    for (int n = 0; n < stage->totals.count && !split->over; n++)
        kwi_split_fail(split,
                       write_total(&stage->totals.at[n], partials_of(r) + n * count, count, cells));
    if (stage->probed && !split->over)
        kwi_split_fail(split, kwi_array_store(stage->probed, bytes_of(r)));
}
