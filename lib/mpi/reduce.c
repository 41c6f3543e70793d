/* Reducing a scalar over the ranks. MPI's own minimum and maximum may drop a NaN, and a failure on
 * one rank would need a second round, so the operation is one of our own. */
#include "grid.h"

#include <math.h>

typedef enum operation { ADD, MULTIPLY, LEAST, GREATEST } operation;
typedef enum number_kind { REAL, SIGNED, UNSIGNED } number_kind;

typedef struct share {
    union {
        double real;
        int64_t integer;
        uint64_t bits;
    };
    operation operation;
    kw_type type;
    bool failed, differs, overflowed;
} share;

static number_kind kind_of(kw_type type)
{
    return type >= KW_F32 ? REAL : type >= KW_U8 ? UNSIGNED : SIGNED;
}

static bool is_less(const share *a, const share *b)
{
    const number_kind kind = kind_of(a->type);
    return kind == REAL     ? a->real < b->real
           : kind == SIGNED ? a->integer < b->integer
                            : a->bits < b->bits;
}

static void combine(const share *a, share *b)
{
    const bool real = kind_of(a->type) == REAL;
    b->failed |= a->failed;
    b->overflowed |= a->overflowed;
    b->differs |= a->differs || a->operation != b->operation || a->type != b->type;
    if (a->operation == LEAST || a->operation == GREATEST) {
        if ((real && isnan(a->real)) || (a->operation == LEAST ? is_less(a, b) : is_less(b, a)))
            b->bits = a->bits;
    } else if (real)
        b->real = a->operation == ADD ? a->real + b->real : a->real * b->real;
    else if (kind_of(a->type) == SIGNED)
        b->overflowed |= a->operation == ADD
                             ? __builtin_add_overflow(a->integer, b->integer, &b->integer)
                             : __builtin_mul_overflow(a->integer, b->integer, &b->integer);
    else
        b->overflowed |= a->operation == ADD ? __builtin_add_overflow(a->bits, b->bits, &b->bits)
                                             : __builtin_mul_overflow(a->bits, b->bits, &b->bits);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void combine_all(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int n = 0; n < *count; n++)
        combine((const share *)from + n, (share *)into + n);
}

static kw_status combine_over_ranks(MPI_Comm communicator, share *value)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op in_rank_order = MPI_OP_NULL;
    int code = MPI_Type_contiguous(sizeof *value, MPI_BYTE, &type);
    if (code == MPI_SUCCESS)
        code = MPI_Type_commit(&type);
    if (code == MPI_SUCCESS)
        code = MPI_Op_create(combine_all, 0, &in_rank_order);
    if (code == MPI_SUCCESS)
        code = MPI_Allreduce(MPI_IN_PLACE, value, 1, type, in_rank_order, communicator);
    if (in_rank_order != MPI_OP_NULL)
        MPI_Op_free(&in_rank_order);
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_free(&type);
    return kwi_mpi_check(code);
}

static kw_status read_share(kw_scalar *scalar, MPI_Op op, share *value)
{
    if (op != MPI_SUM && op != MPI_PROD && op != MPI_MIN && op != MPI_MAX)
        return kw_error_set(KW_ERROR_ARGUMENT,
                            "a scalar is reduced by MPI_SUM, MPI_PROD, MPI_MIN or MPI_MAX");
    value->operation = op == MPI_SUM    ? ADD
                       : op == MPI_PROD ? MULTIPLY
                       : op == MPI_MIN  ? LEAST
                                        : GREATEST;
    value->type = kw_scalar_type(scalar);
    const number_kind kind = kind_of(value->type);
    return kind == REAL     ? kw_scalar_get(scalar, &value->real)
           : kind == SIGNED ? kw_scalar_get_i64(scalar, &value->integer)
                            : kw_scalar_get_u64(scalar, &value->bits);
}

static kw_status write_share(kw_scalar *scalar, const share *value)
{
    if (value->differs)
        return kw_error_set(KW_ERROR_ARGUMENT,
                            "every rank must give the same operation and type of scalar");
    if (value->overflowed)
        return kw_error_set(KW_ERROR_ARGUMENT, "the total over the ranks does not fit in 64 bits");
    const number_kind kind = kind_of(value->type);
    return kind == REAL     ? kw_scalar_set(scalar, value->real)
           : kind == SIGNED ? kw_scalar_set_i64(scalar, value->integer)
                            : kw_scalar_set_u64(scalar, value->bits);
}

kw_status kw_mpi_reduce(kw_mpi_grid *grid, kw_scalar *scalar, MPI_Op op)
{
    const kw_status entered = kwi_mpi_enter(grid);
    if (entered)
        return entered;
    share value = {0};
    const kw_status own = read_share(scalar, op, &value);
    value.failed = own != KW_OK;
    const kw_status status = combine_over_ranks(grid->communicator, &value);
    if (status)
        return status;
    return value.failed ? kw_mpi_agree(grid->communicator, own) : write_share(scalar, &value);
}
