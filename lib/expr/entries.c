/* Vectors and matrices from the entries of others, and folds over entries. */
#include "expr/algebra.h"

#include <string.h>

static kw_expr too_many_entries(void)
{
    return KWI_POISON(KW_ERROR_LIMIT, "a vector or matrix has at most %d entries", KWI_MAX_ENTRIES);
}

/* `count` entries that are `stride` apart, as a vector. */
static kw_expr every(const kwi_matrix *m, int first, int stride, int count)
{
    kwi_matrix part = {m->context, count, .columns = 1};
    for (int n = 0; n < count; n++)
        part.at[n] = m->at[first + n * stride];
    return kwi_pack(&part);
}

kw_expr(kw_join)(kw_context *context, kw_expr a, kw_expr b)
{
    kwi_matrix x, y;
    if (!kwi_unpack(a, &x) || !kwi_unpack(b, &y))
        return kwi_poison();
    if (x.columns != y.columns)
        return kwi_mismatch("join", "vectors, or matrices with rows of one length", &x, &y);
    if (kwi_entry_count(&x) + kwi_entry_count(&y) > KWI_MAX_ENTRIES)
        return too_many_entries();
    memcpy(x.at + kwi_entry_count(&x), y.at, (size_t)kwi_entry_count(&y) * sizeof *y.at);
    return kw_matrix(context, x.at, x.rows + y.rows, x.columns);
}

kw_expr(kw_slice_entries)(kw_expr x, int first, int count)
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    if (first < 0 || count < 1 || count > m.rows - first)
        return KWI_POISON(KW_ERROR_SHAPE,
                          "slice takes a first %s and a count, and %d from %d on are not among %d",
                          m.columns == 1 ? "entry" : "row", count, first, m.rows);
    memmove(m.at, m.at + (ptrdiff_t)first * m.columns,
            (size_t)count * (size_t)m.columns * sizeof *m.at);
    m.rows = count;
    return kwi_pack(&m);
}

static kw_expr no_such(const char *what, int index, int count)
{
    return KWI_POISON(KW_ERROR_SHAPE, "there is no %s %d among %d, counted from 0", what, index,
                      count);
}

kw_expr(kw_row)(kw_expr x, int row)
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    return row < 0 || row >= m.rows ? no_such("row", row, m.rows)
                                    : every(&m, row * m.columns, 1, m.columns);
}

kw_expr(kw_column)(kw_expr x, int column)
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    return column < 0 || column >= m.columns ? no_such("column", column, m.columns)
                                             : every(&m, column, m.columns, m.rows);
}

/* NULL for `entries` stands for ones. */
static kw_expr diagonal_matrix(kw_context *context, const kw_expr *entries, int size)
{
    if (size > KWI_MAX_ENTRIES / size)
        return too_many_entries();
    kwi_matrix m = {context, size, .columns = size};
    for (int n = 0; n < size * size; n++)
        m.at[n] = n % (size + 1) ? kw_int(0) : entries ? entries[n / size] : kw_int(1);
    return kwi_pack(&m);
}

kw_expr kw_identity(kw_context *context, int size)
{
    if (size < 1)
        return KWI_POISON(KW_ERROR_ARGUMENT, "identity takes a size of at least 1, not %d", size);
    return diagonal_matrix(context, NULL, size);
}

kw_expr(kw_diagonal)(kw_expr x)
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    if (m.rows == 1 || m.columns == 1)
        return diagonal_matrix(m.context, m.at, kwi_entry_count(&m));
    return every(&m, 0, m.columns + 1, m.rows < m.columns ? m.rows : m.columns);
}

static kw_expr fold(kw_expr x, kw_expr (*combine)(kw_expr, kw_expr))
{
    kwi_matrix m;
    if (!kwi_unpack(x, &m))
        return kwi_poison();
    for (int n = 1; n < kwi_entry_count(&m); n++)
        m.at[0] = combine(m.at[0], m.at[n]);
    return m.at[0];
}

kw_expr(kw_sum_entries)(kw_expr x)
{
    return fold(x, kw_add);
}

kw_expr(kw_product_entries)(kw_expr x)
{
    return fold(x, kw_mul);
}

kw_expr(kw_min_entries)(kw_expr x)
{
    return fold(x, kw_min);
}

kw_expr(kw_max_entries)(kw_expr x)
{
    return fold(x, kw_max);
}

kw_expr(kw_any_entry)(kw_expr x)
{
    return fold(kw_ne(x, 0), kw_or);
}

kw_expr(kw_all_entries)(kw_expr x)
{
    return fold(kw_ne(x, 0), kw_and);
}

kw_expr kwi_stack(kw_context *context, const kw_expr *items, int count)
{
    kwi_matrix m = {context, count, .columns = 0}, row;
    for (int n = 0; n < count; n++) {
        if (!kwi_unpack(items[n], &row))
            return kwi_poison();
        if (row.columns != 1 || (n && row.rows != m.columns))
            return KWI_POISON(KW_ERROR_SHAPE,
                              "the items must be single values, or rows of one length; item %d "
                              "does not fit",
                              n + 1);
        m.columns = row.rows;
        if (count > KWI_MAX_ENTRIES / m.columns)
            return too_many_entries();
        memcpy(m.at + (ptrdiff_t)n * m.columns, row.at, (size_t)m.columns * sizeof *m.at);
    }
    return kw_matrix(context, m.at, m.rows, m.columns);
}

kw_expr kw_tabulate(kw_context *context, int first, int last, kw_term *term, void *data)
{
    if (!term || last < first)
        return KWI_POISON(KW_ERROR_ARGUMENT, "kw_tabulate needs a term, and at least one counter");
    if ((int64_t)last - first >= KWI_MAX_ENTRIES)
        return too_many_entries();
    kw_expr items[KWI_MAX_ENTRIES];
    for (int n = 0; n <= last - first; n++)
        items[n] = term(first + n, data);
    return kwi_stack(context, items, last - first + 1);
}
