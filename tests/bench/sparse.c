/* Conjugate gradients with a matrix in compressed rows, from a stencil on a cube. */
#include "solvers.h"

#include <stdlib.h>
#include <string.h>

enum { ITERATIONS = 20, LONG_ROW_SPACING = 64, LONG_ROW = 200 };

typedef enum pattern { SEVEN_POINTS, ALL_NEIGHBOURS, RAGGED } pattern;

typedef struct equations {
    int count, *row, *col;
    double *val, *x, *r, *p, *q;
} equations;

static const char iteration[] =
    "{ double s = 0; for (int n = row[i]; n < row[i+1]; n++) s += val[n]*p[col[n]];"
    "  q = s; alpha = rr/sum(p*s); }"
    "x += alpha*p; r -= alpha*q;"
    "let next = sum(r*r); p = r + next/rr*p; rr = next;";

static void start(void *state)
{
    const equations *e = state;
    for (int i = 0; i < e->count; i++) {
        e->x[i] = 0;
        e->r[i] = e->p[i] = 1;
    }
}

static void iterate(void *state)
{
    const equations *e = state;
    const int count = e->count, *restrict row = e->row, *restrict col = e->col;
    const double *restrict val = e->val;
    double *restrict x = e->x, *restrict r = e->r, *restrict p = e->p, *restrict q = e->q;
    double rr = count;
    for (int step = 0; step < ITERATIONS; step++) {
        double pq = 0, next = 0;
#pragma omp parallel for reduction(+ : pq)
        for (int i = 0; i < count; i++) {
            double s = 0;
            for (int n = row[i]; n < row[i + 1]; n++)
                s += val[n] * p[col[n]];
            q[i] = s;
            pq += s * p[i];
        }
        const double alpha = rr / pq;
#pragma omp parallel for reduction(+ : next)
        for (int i = 0; i < count; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            next += r[i] * r[i];
        }
        const double beta = next / rr;
#pragma omp parallel for
        for (int i = 0; i < count; i++)
            p[i] = r[i] + beta * p[i];
        rr = next;
    }
}

static void read_solution(void *state, void *result)
{
    const equations *e = state;
    memcpy(result, e->x, (size_t)e->count * sizeof *e->x);
}

/* A ragged matrix has seven points, and now and then a long run of stored zeros. */
static void assemble(const equations *e, int side, pattern kind)
{
    int n = 0;
    for (int i = 0; i < e->count; e->row[++i] = n) {
        for (int s = 0; s < 27; s++) {
            const int a = s % 3 - 1, b = s / 3 % 3 - 1, c = s / 9 - 1;
            const int x = i % side + a, y = i / side % side + b, z = i / side / side + c;
            if ((kind != ALL_NEIGHBOURS && abs(a) + abs(b) + abs(c) > 1) || x < 0 || y < 0 ||
                z < 0 || x >= side || y >= side || z >= side)
                continue;
            e->col[n] = (z * side + y) * side + x;
            e->val[n++] = s != 13 ? -1 : kind == ALL_NEIGHBOURS ? 26 : 6;
        }
        for (int s = 0; kind == RAGGED && i % LONG_ROW_SPACING == 0 && s < LONG_ROW; s++)
            e->col[n++] = (i + s) % e->count;
    }
}

static void upload(kw_context *context, const char *name, kw_type type, int count, const void *host)
{
    check(kw_array_write(kw_array_new(context, name, type, kw_1d(count)), host,
                         (size_t)count * kw_type_size(type)));
}

static void measure(const char *name, int side, pattern kind)
{
    side = options.size ? (int)options.size : side;
    const size_t count = (size_t)side * (size_t)side * (size_t)side, room = 27 * count + LONG_ROW;
    require(room <= INT32_MAX, "the matrix is too large for its 32-bit indices");
    double *vectors = allocate(4 * count * sizeof(double));
    equations e = {(int)count,
                   allocate((count + 1) * sizeof(int)),
                   allocate(room * sizeof(int)),
                   allocate(room * sizeof(double)),
                   vectors,
                   vectors + count,
                   vectors + 2 * count,
                   vectors + 3 * count};
    assemble(&e, side, kind);

    kw_context *context = open_device();
    upload(context, "row", KW_I32, e.count + 1, e.row);
    upload(context, "col", KW_I32, e.row[count], e.col);
    upload(context, "val", KW_F64, e.row[count], e.val);
    kw_array_new(context, "r", KW_F64, kw_1d(e.count));
    kw_array_new(context, "p", KW_F64, kw_1d(e.count));
    kw_array_new(context, "q", KW_F64, kw_1d(e.count));
    kw_scalar_new(context, "rr", KW_F64);
    kw_scalar_new(context, "alpha", KW_F64);
    solver ours = {context,
                   "x = 0; r = 1; p = 1; rr = extent(r, 0)",
                   kw_sequence_new(context, name),
                   ITERATIONS,
                   kw_array_new(context, "x", KW_F64, kw_1d(e.count)),
                   count * sizeof(double)};
    check(kw_sequence_formula(ours.step, iteration));
    measure_solver(name, &ours, &(contender){&e, start, iterate, read_solution}, 1e-8);
    free(e.row);
    free(e.col);
    free(e.val);
    free(vectors);
}

static void seven_points(const char *name)
{
    measure(name, 80, SEVEN_POINTS);
}

static void all_neighbours(const char *name)
{
    measure(name, 64, ALL_NEIGHBOURS);
}

static void ragged(const char *name)
{
    measure(name, 64, RAGGED);
}

const special_case sparse_cases[] = {
    {"sparse-7", "f64 conjugate gradients, CSR, 7 points on 80³", seven_points},
    {"sparse-27", "f64 conjugate gradients, CSR, 27 points on 64³", all_neighbours},
    {"sparse-ragged", "the same with 7 points, and 207 in every 64th row", ragged},
    {NULL}};
