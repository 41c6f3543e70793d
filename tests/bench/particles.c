/* Molecular dynamics: a Lennard-Jones liquid in a periodic cube, in floats. Every ten steps the
 * particles are sorted into cells, and each gets a new list of all its neighbours. */
#include "solvers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_PER_LIST = 10, LISTS = 2, MOST_NEIGHBOURS = 128 };

static const float spacing = 1.08f, cutoff = 2.5f, reach = 2.8f, dt = 0.004f;

static const char start_text[] =
    "{ x = {i % side, i/side % side, i/side/side}*spacing + 0.1f*uniformf(1, {0, 1, 2});"
    "  v = uniformf(2, {0, 1, 2}) - 0.5f; }";

static const char bin_text[] = "let apart(a, b) = a - b - box*rint((a - b)*(1/box));"
                               "let bin(p) = mod(int(floor(p*(bins/box))), bins);"
                               "cell = bin(x.x) + bins*(bin(x.y) + bins*bin(x.z)); order = i;";

static const char list_text[] =
    "x = x[order]; v = v[order];"
    "{ int low = 0, high = extent(cell, 0);"
    "  while (low < high) {"
    "      let middle = (low + high)/2;"
    "      if (cell[middle] < i) low = middle + 1; else high = middle; }"
    "  first = low; }"
    "{ int n = 0; let here = x, home = {cell % bins, cell/bins % bins, cell/bins/bins};"
    "  for (int s = 0; s < 27; s++) {"
    "      let c = (home + {s % 3, s/3 % 3, s/9} + bins - 1) % bins;"
    "      let other = c.x + bins*(c.y + bins*c.z);"
    "      for (int q = first[other]; q < first[other + 1]; q++) {"
    "          let d = apart(here, x[q]);"
    "          if (dot(d, d) < reach*reach && q != i) { list[i,n] = q; n++; } } }"
    "  count = n; }";

static const char step_text[] =
    "{ float fx = 0, fy = 0, fz = 0;"
    "  for (int n = 0; n < count; n++) {"
    "      let d = apart(x, x[list[i,n]]), r2 = dot(d, d), s2 = 1/r2, s6 = s2*s2*s2;"
    "      {fx, fy, fz} += (r2 < cutoff*cutoff ? 48*s6*(s6 - 0.5)*s2 : 0)*d; }"
    "  v += dt*{fx, fy, fz}; }"
    "x += dt*v;";

/* x and v have three planes each, and v follows x. */
typedef struct liquid {
    int count, bins;
    float box, *initial, *x, *spare;
    int *cell, *order, *first, *neighbours, *list;
} liquid;

static float apart(float a, float b, float box)
{
    return a - b - box * rintf((a - b) * (1 / box));
}

static void sort_into_cells(liquid *l)
{
    const int count = l->count, bins = l->bins, cells = bins * bins * bins;
    int *cell = l->list, *first = l->first;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        cell[i] = 0;
        for (int axis = 2; axis >= 0; axis--) {
            const int bin = (int)floorf(l->x[axis * count + i] * ((float)bins / l->box));
            cell[i] = cell[i] * bins + (bin % bins + bins) % bins;
        }
    }
    memset(first, 0, (size_t)(cells + 2) * sizeof *first);
    for (int i = 0; i < count; i++)
        first[cell[i] + 2]++;
    for (int c = 0; c < cells; c++)
        first[c + 2] += first[c + 1];
    for (int i = 0; i < count; i++)
        l->order[first[cell[i] + 1]++] = i;
    float *sorted = l->spare;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        l->cell[i] = cell[l->order[i]];
        for (int plane = 0; plane < 6; plane++)
            sorted[plane * count + i] = l->x[plane * count + l->order[i]];
    }
    l->spare = l->x;
    l->x = sorted;
}

static void list_neighbours(const liquid *l)
{
    const int count = l->count, bins = l->bins, *restrict first = l->first;
    const float box = l->box, *restrict x = l->x, *restrict y = x + count, *restrict z = y + count;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        int n = 0, *restrict list = l->list + (size_t)i * MOST_NEIGHBOURS;
        const int a = l->cell[i] % bins, b = l->cell[i] / bins % bins, c = l->cell[i] / bins / bins;
        for (int s = 0; s < 27; s++) {
            const int other =
                (a + s % 3 + bins - 1) % bins +
                bins * ((b + s / 3 % 3 + bins - 1) % bins + bins * ((c + s / 9 + bins - 1) % bins));
            for (int q = first[other]; q < first[other + 1]; q++) {
                const float dx = apart(x[i], x[q], box), dy = apart(y[i], y[q], box),
                            dz = apart(z[i], z[q], box);
                if (dx * dx + dy * dy + dz * dz < reach * reach && q != i && n < MOST_NEIGHBOURS)
                    list[n++] = q;
            }
        }
        l->neighbours[i] = n;
    }
}

static void advance(const liquid *l)
{
    const int count = l->count;
    const float box = l->box;
    float *x = l->x, *y = x + count, *z = y + count, *v = z + count;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        const int *list = l->list + (size_t)i * MOST_NEIGHBOURS;
        float fx = 0, fy = 0, fz = 0;
        for (int n = 0; n < l->neighbours[i]; n++) {
            const int q = list[n];
            const float dx = apart(x[i], x[q], box), dy = apart(y[i], y[q], box),
                        dz = apart(z[i], z[q], box);
            const float r2 = dx * dx + dy * dy + dz * dz, s2 = 1 / r2, s6 = s2 * s2 * s2;
            const float force = r2 < cutoff * cutoff ? 48 * s6 * (s6 - 0.5f) * s2 : 0;
            fx += force * dx;
            fy += force * dy;
            fz += force * dz;
        }
        v[i] += dt * fx;
        v[count + i] += dt * fy;
        v[2 * count + i] += dt * fz;
    }
#pragma omp parallel for
    for (int i = 0; i < 3 * count; i++)
        x[i] += dt * v[i];
}

static void simulate(void *state)
{
    for (int step = 0; step < LISTS * STEPS_PER_LIST; step++) {
        if (step % STEPS_PER_LIST == 0) {
            sort_into_cells(state);
            list_neighbours(state);
        }
        advance(state);
    }
}

static void start(void *state)
{
    const liquid *l = state;
    memcpy(l->x, l->initial, 6 * (size_t)l->count * sizeof(float));
}

/* The rounding of a position can move a particle into another cell, and so change their order. The
 * sums of the squared velocities do not depend on that. */
static void read_energies(void *state, void *result)
{
    const liquid *l = state;
    for (int axis = 0; axis < 3; axis++) {
        const float *v = l->x + (size_t)(3 + axis) * (size_t)l->count;
        double energy = 0;
        for (int i = 0; i < l->count; i++)
            energy += (double)(v[i] * v[i]);
        ((float *)result)[axis] = (float)energy;
    }
}

static void constant(kw_context *context, const char *name, kw_type type, double value)
{
    check(kw_scalar_set(kw_scalar_new(context, name, type), value));
}

static void record(solver *ours, const liquid *l, int side)
{
    kw_context *context = ours->context;
    const kw_shape each = kw_1d(l->count);
    const size_t bytes = 3 * (size_t)l->count * sizeof(float);
    kw_array *x = kw_array_new(context, "x", KW_F32, kw_components(each, 3));
    kw_array *v = kw_array_new(context, "v", KW_F32, kw_components(each, 3));
    kw_array *cell = kw_array_new(context, "cell", KW_I32, each);
    kw_array *order = kw_array_new(context, "order", KW_I32, each);
    kw_array_new(context, "count", KW_I32, each);
    kw_array_new(context, "first", KW_I32, kw_1d(l->bins * l->bins * l->bins + 1));
    kw_array_new(context, "list", KW_I32, kw_2d(l->count, MOST_NEIGHBOURS));
    constant(context, "side", KW_I32, side);
    constant(context, "bins", KW_I32, l->bins);
    constant(context, "box", KW_F32, l->box);
    constant(context, "spacing", KW_F32, spacing);
    constant(context, "cutoff", KW_F32, cutoff);
    constant(context, "reach", KW_F32, reach);
    constant(context, "dt", KW_F32, dt);
    check(kw_evaluate(context, start_text));
    check(kw_array_read(x, l->initial, bytes));
    check(kw_array_read(v, (char *)l->initial + bytes, bytes));

    kw_sequence_formula(ours->step, bin_text);
    kw_sequence_sort(ours->step, cell, order);
    kw_sequence_formula(ours->step, list_text);
    for (int step = 0; step < STEPS_PER_LIST; step++)
        kw_sequence_formula(ours->step, step_text);
    check(kw_sequence_formula(ours->step, "energies[0] = sum(v*v)"));
}

static void measure(const char *name)
{
    const int side = options.size ? (int)fmin(fmax(8, (double)options.size / 4), 128) : 32;
    const size_t count = (size_t)side * (size_t)side * (size_t)side;
    float *reals = allocate(18 * count * sizeof(float));
    int *integers = allocate((4 + MOST_NEIGHBOURS) * count * sizeof(int));
    const float box = (float)side * spacing;
    liquid l = {(int)count,
                (int)(box / reach),
                box,
                reals,
                reals + 6 * count,
                reals + 12 * count,
                integers,
                integers + count,
                integers + 2 * count,
                integers + 3 * count,
                integers + 4 * count};
    kw_context *context = open_device();
    solver ours = {context,
                   start_text,
                   kw_sequence_new(context, name),
                   LISTS,
                   kw_array_new(context, "energies", KW_F32, kw_components(kw_1d(1), 3)),
                   3 * sizeof(float)};
    record(&ours, &l, side);
    measure_solver(name, &ours, &(contender){&l, start, simulate, read_energies}, 1e-4);
    free(reals);
    free(integers);
}

const special_case particle_cases[] = {
    {"molecules", "f32 Lennard-Jones, 32,768 particles, a new list every ten steps", measure},
    {NULL}};
