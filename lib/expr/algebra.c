/* Products of small vectors and matrices, and polynomials. */
#include "expr/algebra.h"

#include "ir/type.h"

bool kwi_unpack(kw_expr e, kwi_matrix *m)
{
    if (kw_expr_status(e))
        return false;
    m->context = kwi_expr_context(e);
    m->rows = kw_rows(e);
    m->columns = kw_columns(e);
    return kwi_entries(e, m->at) > 0;
}

bool kwi_unpack_square(const char *function, kw_expr e, kwi_matrix *m)
{
    if (!kwi_unpack(e, m))
        return false;
    if (m->rows != m->columns)
        kwi_mismatch(function, "a square matrix", m, NULL);
    return m->rows == m->columns;
}

kw_expr kwi_pack(const kwi_matrix *m)
{
    return kwi_entry_count(m) == 1 ? m->at[0] : kw_matrix(m->context, m->at, m->rows, m->columns);
}

kw_expr kwi_mismatch(const char *function, const char *expected, const kwi_matrix *a,
                     const kwi_matrix *b)
{
    if (!b)
        return KWI_POISON(KW_ERROR_SHAPE, "%s takes %s, not %dx%d (rows x columns)", function,
                          expected, a->rows, a->columns);
    return KWI_POISON(KW_ERROR_SHAPE, "%s takes %s, not %dx%d and %dx%d (rows x columns)", function,
                      expected, a->rows, a->columns, b->rows, b->columns);
}

static bool has_type(const kwi_matrix *m, kw_type type)
{
    for (int n = 0; m && n < kwi_entry_count(m); n++)
        if (!kwi_is_untyped(m->at[n]) && kwi_expr_type(m->at[n]) == type)
            return true;
    return false;
}

kw_type kwi_real_type(const kwi_matrix *a, const kwi_matrix *b)
{
    const bool has_double = has_type(a, KW_F64) || has_type(b, KW_F64);
    return !has_double && (has_type(a, KW_F32) || has_type(b, KW_F32)) ? KW_F32 : KW_F64;
}

bool kwi_is_bare(const kwi_matrix *m)
{
    for (int n = 0; n < kwi_entry_count(m); n++)
        if (!kwi_is_untyped(m->at[n]))
            return false;
    return true;
}

bool kwi_has_floats(const kwi_matrix *m)
{
    for (int n = 0; n < kwi_entry_count(m); n++)
        if (kwg_is_float(kwi_expr_type(m->at[n])))
            return true;
    return false;
}

void kwi_make_real(kwi_matrix *m, kw_type type)
{
    const bool all_bare = kwi_is_bare(m);
    for (int n = 0; n < kwi_entry_count(m); n++)
        m->at[n] = all_bare ? kw_mul(m->at[n], 1.0) : kw_convert(type, m->at[n]);
}

static kw_expr sum_of_products(const kw_expr *a, const kw_expr *b, int b_stride, int count)
{
    kw_expr sum = kw_mul(a[0], b[0]);
    for (int n = 1, at = b_stride; n < count; n++, at += b_stride)
        sum = kw_add(sum, kw_mul(a[n], b[at]));
    return sum;
}

static bool is_vector(const kwi_matrix *m)
{
    return m->rows == 1 || m->columns == 1;
}

kw_expr(kw_dot)(kw_expr a, kw_expr b)
{
    kwi_matrix x, y;
    if (!kwi_unpack(a, &x) || !kwi_unpack(b, &y))
        return kwi_poison();
    if (kwi_entry_count(&x) != kwi_entry_count(&y) ||
        (x.rows != y.rows && !(is_vector(&x) && is_vector(&y))))
        return kwi_mismatch("dot", "operands of one size", &x, &y);
    return sum_of_products(x.at, y.at, 1, kwi_entry_count(&x));
}

/* Where the largest entry is beyond a bound, the squares could overflow or vanish, so the entries
 * are scaled by a power of two, which is exact. */
kw_expr(kw_norm)(kw_expr x)
{
    static const struct {
        double high, down, low, up;
    } ranges[] = {{0x1p58, 0x1p-70, 0x1p-50, 0x1p100}, {0x1p500, 0x1p-530, 0x1p-450, 0x1p640}};
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    const kw_type type = kwi_real_type(&m, NULL);
    const int count = kwi_entry_count(&m), r = type == KW_F64;
    kwi_make_real(&m, type);
    kw_expr largest = kw_abs(m.at[0]);
    if (count == 1)
        return largest;
    for (int n = 1; n < count; n++)
        largest = kw_max(largest, kw_abs(m.at[n]));
    const kw_expr is_huge = kw_gt(largest, ranges[r].high), is_tiny = kw_lt(largest, ranges[r].low);
    const kw_expr scale = kw_select(is_huge, ranges[r].down, kw_select(is_tiny, ranges[r].up, 1.0));
    for (int n = 0; n < count; n++)
        m.at[n] = kw_mul(m.at[n], scale);
    const kw_expr root = kw_sqrt(sum_of_products(m.at, m.at, 1, count));
    return kw_select(is_huge, kw_mul(root, 1 / ranges[r].down),
                     kw_select(is_tiny, kw_mul(root, 1 / ranges[r].up), root));
}

/* Each entry of the product is a sum of signed terms a[m] * b[n]. */
typedef struct product_rule {
    const char *name, *expected;
    int size, terms;
    struct {
        signed char sign, a, b;
    } term[4][4];
} product_rule;

static kw_expr multiply_by_rule(const product_rule *rule, kw_expr a, kw_expr b)
{
    kwi_matrix x, y;
    if (!kwi_unpack(a, &x) || !kwi_unpack(b, &y))
        return kwi_poison();
    if (kwi_entry_count(&x) != rule->size || kwi_entry_count(&y) != rule->size || !is_vector(&x) ||
        !is_vector(&y))
        return kwi_mismatch(rule->name, rule->expected, &x, &y);
    kw_expr entries[4];
    for (int n = 0; n < rule->size; n++)
        for (int t = 0; t < rule->terms; t++) {
            const kw_expr term = kw_mul(x.at[rule->term[n][t].a], y.at[rule->term[n][t].b]);
            if (!t)
                entries[n] = term;
            else
                entries[n] = (rule->term[n][t].sign > 0 ? kw_add : kw_sub)(entries[n], term);
        }
    return kw_vector(x.context, entries, rule->size);
}

kw_expr(kw_cross)(kw_expr a, kw_expr b)
{
    static const product_rule rule = {
        "cross",
        "two vectors of 3 entries",
        3,
        2,
        {{{1, 1, 2}, {-1, 2, 1}}, {{1, 2, 0}, {-1, 0, 2}}, {{1, 0, 1}, {-1, 1, 0}}}};
    return multiply_by_rule(&rule, a, b);
}

kw_expr(kw_complex_mul)(kw_expr a, kw_expr b)
{
    static const product_rule rule = {"complex_mul",
                                      "two vectors of 2 entries",
                                      2,
                                      2,
                                      {{{1, 0, 0}, {-1, 1, 1}}, {{1, 0, 1}, {1, 1, 0}}}};
    return multiply_by_rule(&rule, a, b);
}

kw_expr(kw_quaternion_mul)(kw_expr a, kw_expr b)
{
    static const product_rule rule = {"quaternion_mul",
                                      "two vectors of 4 entries",
                                      4,
                                      4,
                                      {{{1, 0, 0}, {-1, 1, 1}, {-1, 2, 2}, {-1, 3, 3}},
                                       {{1, 0, 1}, {1, 1, 0}, {1, 2, 3}, {-1, 3, 2}},
                                       {{1, 0, 2}, {-1, 1, 3}, {1, 2, 0}, {1, 3, 1}},
                                       {{1, 0, 3}, {1, 1, 2}, {-1, 2, 1}, {1, 3, 0}}}};
    return multiply_by_rule(&rule, a, b);
}

static kw_expr multiply(const kwi_matrix *x, const kwi_matrix *y)
{
    if (x->rows * y->columns > KWI_MAX_ENTRIES)
        return KWI_POISON(KW_ERROR_LIMIT, "a product of %dx%d has more than %d entries", x->rows,
                          y->columns, KWI_MAX_ENTRIES);
    kwi_matrix product = {x->context ? x->context : y->context, x->rows, .columns = y->columns};
    for (int n = 0; n < kwi_entry_count(&product); n++) {
        const int row_start = n / y->columns * x->columns;
        product.at[n] =
            sum_of_products(&x->at[row_start], &y->at[n % y->columns], y->columns, x->columns);
    }
    return kwi_pack(&product);
}

kw_expr(kw_matmul)(kw_expr a, kw_expr b)
{
    kwi_matrix x, y;
    if (!kwi_unpack(a, &x) || !kwi_unpack(b, &y))
        return kwi_poison();
    if (x.columns != y.rows)
        return kwi_mismatch("matmul", "as many columns on the left as rows on the right", &x, &y);
    return multiply(&x, &y);
}

kw_expr(kw_outer)(kw_expr a, kw_expr b)
{
    kwi_matrix x, y;
    if (!kwi_unpack(a, &x) || !kwi_unpack(b, &y))
        return kwi_poison();
    if (!is_vector(&x) || !is_vector(&y))
        return kwi_mismatch("outer", "two vectors", &x, &y);
    x.rows = kwi_entry_count(&x);
    y.columns = kwi_entry_count(&y);
    x.columns = y.rows = 1;
    return multiply(&x, &y);
}

kw_expr(kw_transpose)(kw_expr x)
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    kwi_matrix flipped = {m.context, m.columns, .columns = m.rows};
    for (int n = 0; n < kwi_entry_count(&m); n++)
        flipped.at[n % m.columns * m.rows + n / m.columns] = m.at[n];
    return kwi_pack(&flipped);
}

kw_expr(kw_trace)(kw_expr x)
{
    kwi_matrix m;
    if (!kwi_unpack_square("trace", x, &m))
        return kwi_poison();
    kw_expr sum = m.at[0];
    for (int n = m.rows + 1; n < kwi_entry_count(&m); n += m.rows + 1)
        sum = kw_add(sum, m.at[n]);
    return sum;
}

static kw_expr polynomial_at(kw_expr x, const kw_expr *coefficients, int count)
{
    kw_expr sum = coefficients[count - 1];
    for (int n = count - 2; n >= 0; n--)
        sum = kw_add(kw_mul(sum, x), coefficients[n]);
    return sum;
}

/* The powers of x must not wrap or round in a narrower type than the result has. */
static kw_expr in_type_of_result(kw_expr x, const kwi_matrix *coefficients)
{
    kw_expr sum = x;
    for (int n = 0; n < kwi_entry_count(coefficients); n++)
        sum = kw_add(sum, coefficients->at[n]);
    if (kwi_is_poison(sum))
        return sum;
    return kwi_is_untyped(sum) ? x : kw_convert(kwi_expr_type(sum), x);
}

kw_expr(kw_polynomial)(kw_expr x, kw_expr coefficients)
{
    kwi_matrix points, c;
    if (!kwi_unpack(x, &points) || !kwi_unpack(coefficients, &c))
        return kwi_poison();
    if (!is_vector(&c))
        return kwi_mismatch("polynomial", "a vector of coefficients", &c, NULL);
    for (int n = 0; n < kwi_entry_count(&points); n++)
        points.at[n] =
            polynomial_at(in_type_of_result(points.at[n], &c), c.at, kwi_entry_count(&c));
    return kwi_pack(&points);
}
