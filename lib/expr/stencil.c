/* Central differences, and values between cells. */
#include "expr/stencil.h"

#include "expr/subscript.h"
#include "expr/value.h"

#include <math.h>
#include <stdlib.h>

enum { HIGHEST_ORDER = 8, HIGHEST_ACCURACY = 16 };
enum { LONGEST_REACH = (HIGHEST_ORDER + 1) / 2 - 1 + HIGHEST_ACCURACY / 2 };

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

/* `times` the weight of the cell at `offset`: order! times the coefficient of x^order in its
 * Lagrange polynomial. In lowest terms both sides are exact as doubles, so it is rounded once. */
static double weight(int order, int reach, int offset, int times)
{
    int64_t coefficients[HIGHEST_ORDER + 1] = {1}, below[2 * LONGEST_REACH];
    int count = 0;
    for (int node = -reach; node <= reach; node++) {
        if (node == offset)
            continue;
        for (int power = order; power >= 0; power--)
            coefficients[power] =
                (power ? coefficients[power - 1] : 0) - node * coefficients[power];
        below[count++] = offset - node;
    }
    int64_t above[2] = {coefficients[order], times}, denominator = 1;
    for (int n = 2; n <= order; n++)
        above[1] *= n;
    for (int n = 0; n < count; n++) {
        for (int part = 0; part < 2; part++) {
            const int64_t shared = common_divisor(above[part], below[n]);
            above[part] /= shared;
            below[n] /= shared;
        }
        denominator *= below[n];
    }
    return (double)(above[0] * above[1]) / (double)denominator;
}

/* Derivatives of one order, added over the axes whose bits are set. */
typedef struct difference {
    unsigned axes;
    int order, reach;
    double weights[LONGEST_REACH + 1];
    bool is_whole;
} difference;

static kw_expr shifted(kw_expr e, int axis, int by)
{
    return kw_shift(e, axis == 0 ? by : 0, axis == 1 ? by : 0, axis == 2 ? by : 0);
}

/* The cells that share a weight, up to its sign. */
static kw_expr ring(const difference *d, kw_expr e, int offset)
{
    kw_expr sum = e;
    bool is_first = true;
    for (int axis = 0; axis < 3 && offset; axis++) {
        if (!(d->axes >> axis & 1))
            continue;
        const kw_expr behind = shifted(e, axis, -offset), ahead = shifted(e, axis, offset);
        if (d->order % 2)
            return kw_sub(ahead, behind);
        sum = kw_add(is_first ? behind : kw_add(sum, behind), ahead);
        is_first = false;
    }
    return sum;
}

/* The small outer terms come first. Unsigned differences would wrap. */
static kw_expr difference_of_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    (void)pool;
    const difference *d = data;
    const kw_type type = kwi_expr_type(*entry);
    kw_expr e = *entry, sum = {0};
    if (!kwg_is_float(type) && !kwi_is_literal(e) && (!d->is_whole || type == KW_U64))
        e = kw_convert(KW_F64, e);
    else if (type == KW_U32)
        e = kw_convert(KW_I64, e);
    for (int offset = d->reach; offset >= d->order % 2; offset--) {
        const bool is_first = offset == d->reach;
        const double w = is_first ? d->weights[offset] : fabs(d->weights[offset]);
        kw_expr term = ring(d, e, offset);
        if (w != 1)
            term = kw_mul(d->is_whole ? kw_int((int64_t)w) : kw_real(w), term);
        sum = is_first ? term : d->weights[offset] < 0 ? kw_sub(sum, term) : kw_add(sum, term);
    }
    return sum;
}

static kw_expr differentiate(kwi_pool *pool, kw_expr e, unsigned axes, int order, int accuracy)
{
    if (order < 1 || order > HIGHEST_ORDER)
        return KWI_POISON(KW_ERROR_ARGUMENT, "a derivative's order is 1 to %d, not %d",
                          HIGHEST_ORDER, order);
    if (accuracy < 2 || accuracy > HIGHEST_ACCURACY || accuracy % 2)
        return KWI_POISON(KW_ERROR_ARGUMENT,
                          "a central difference's accuracy is an even number from 2 to %d, not %d",
                          HIGHEST_ACCURACY, accuracy);
    difference d = {axes, order, (order + 1) / 2 - 1 + accuracy / 2, .is_whole = true};
    for (int offset = 0; offset <= d.reach; offset++) {
        d.weights[offset] = weight(order, d.reach, offset, offset ? 1 : __builtin_popcount(axes));
        d.is_whole &= d.weights[offset] == floor(d.weights[offset]);
    }
    return kwi_map(pool, &e, 1, difference_of_entry, &d);
}

kw_expr(kw_derivative)(kw_expr e, int axis, int order, int accuracy)
{
    kwi_site site = {0};
    if (!kwi_accept(&site, &e, 1))
        return site.poison;
    if (axis < 0 || axis > 2)
        return KWI_POISON(KW_ERROR_ARGUMENT, "there is no axis %d; they are 0, 1 and 2", axis);
    const unsigned used = kwi_node_of(e).traits & KWG_HAS_COORDINATE;
    if (used && !(used >> axis))
        return KWI_POISON(KW_ERROR_SHAPE,
                          "this value has no axis %d; axes count from 0, which is that of i", axis);
    return differentiate(site.pool, e, 1U << axis, order, accuracy);
}

kw_expr(kw_laplacian)(kw_expr e, int accuracy)
{
    kwi_site site = {0};
    if (!kwi_accept(&site, &e, 1))
        return site.poison;
    if (!(kwi_node_of(e).traits & KWG_HAS_COORDINATE))
        return differentiate(site.pool, e, 1, 2, accuracy);
    unsigned axes = 0;
    if (kwi_axes_of(e, &axes))
        return kwi_poison();
    if (!axes)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "a random draw alone has no axes for laplacian; store it in an array, or "
                          "add a derivative for each axis");
    return differentiate(site.pool, e, axes, 2, accuracy);
}

kw_status kwi_locate(kw_expr position, kwi_cell *cell)
{
    kwi_site site = {0};
    if (!kwi_accept(&site, &position, 1))
        return kw_expr_status(site.poison);
    cell->rank = kwi_size_of(position);
    if (cell->rank > 3)
        return kwi_fail(KW_ERROR_SHAPE, "a position has 1 to 3 entries, one for each axis, not %d",
                        cell->rank);
    for (int axis = 0; axis < cell->rank; axis++) {
        const kw_expr x = kw_component(position, axis);
        const kw_expr whole = kwg_is_float(kwi_expr_type(x)) ? kw_floor(x) : x;
        cell->base[axis] = kw_convert(KW_I64, whole);
        cell->fraction[axis] = kw_sub(x, whole);
    }
    return KW_OK;
}

kw_expr kwi_corner(kw_expr e, const kwi_cell *cell, unsigned corner)
{
    kw_expr index[3] = {{0}};
    for (int axis = 0; axis < cell->rank; axis++)
        index[axis] = corner >> axis & 1 ? kw_add(cell->base[axis], 1) : cell->base[axis];
    return kwi_at_rank(e, index, cell->rank);
}

/* On a cell, the next one is not selected, so it need not exist or be finite. */
static kw_expr interpolate_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    (void)pool;
    const kwi_cell *cell = data;
    const kw_type type = kwi_expr_type(*entry) == KW_F32 ? KW_F32 : KW_F64;
    kw_expr values[8] = {{0}};
    size_t count = (size_t)1 << cell->rank;
    for (unsigned corner = 0; corner < count; corner++)
        values[corner] = kw_convert(type, kwi_corner(*entry, cell, corner));
    for (int axis = 0; axis < cell->rank; axis++) {
        const kw_expr t = kw_convert(type, cell->fraction[axis]);
        count /= 2;
        for (size_t n = 0; n < count; n++) {
            const kw_expr low = values[2 * n], high = values[2 * n + 1];
            values[n] = kw_select(kw_eq(t, 0), low, kw_add(low, kw_mul(t, kw_sub(high, low))));
        }
    }
    return values[0];
}

kw_expr(kw_interpolate)(kw_expr e, kw_expr position)
{
    kwi_site site = {0};
    kwi_cell cell = {0};
    if (!kwi_accept_any(&site, (kw_expr[]){e, position}, 2))
        return site.poison;
    if (kwi_locate(position, &cell))
        return kwi_poison();
    /* A table or a private array is no value until it has its subscripts. */
    if (kwi_node_of(e).op != KWG_SYMBOL && !kwi_accept(&site, &e, 1))
        return site.poison;
    return kwi_map(site.pool, &e, 1, interpolate_entry, &cell);
}
