"""The steps of tests/bench/pipelines.c in Halide, at the best of several schedules."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import halide as hl
import numpy as np
from side import CASE, SIZE, STEPS, Array, Variant, aligned_like, answer, load, serve_fastest

HALO = 2
SIDE = SIZE + 2 * HALO
TARGET = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts)
TARGET = TARGET.with_feature(hl.TargetFeature.NoBoundsQuery)
x, y = hl.Var("x"), hl.Var("y")

# From the inputs to the output, and to the stages that each schedule keeps in sliding windows.
Pipeline = Callable[[list[Any]], tuple[Any, dict[str, list[Any]]]]


def stage(*values: Any) -> Any:
    func = hl.Func()
    func[x, y] = hl.Tuple(values) if len(values) > 1 else values[0]
    return func


def diffusion(inputs: list[Any]) -> tuple[Any, dict[str, list[Any]]]:
    u, nu = inputs
    lap = stage(4 * u[x, y] - (u[x - 1, y] + u[x + 1, y] + u[x, y - 1] + u[x, y + 1]))

    def downhill(*ahead: Any) -> Any:
        flux = lap[ahead] - lap[x, y]
        return stage(hl.select(flux * (u[ahead] - u[x, y]) > 0, 0, flux))

    f, g = downhill(x + 1, y), downhill(x, y + 1)
    out = stage(u[x, y] - nu[x, y] * (f[x, y] - f[x - 1, y] + g[x, y] - g[x, y - 1]))
    return out, {"no stage": [], "one stage": [lap], "all stages": [lap, f, g]}


def euler(inputs: list[Any]) -> tuple[Any, dict[str, list[Any]]]:
    half, each = hl.f32(0.5), range(4)
    rho, mx, my, energy = state = [u[x, y] for u in inputs]
    s = 1 / rho
    w = stage(rho, mx * s, my * s, hl.f32(0.4) * (energy - half * (mx * mx + my * my) * s))

    def minmod(a: Any, b: Any) -> Any:
        return hl.max(hl.min(a, b), 0) + hl.min(hl.max(a, b), 0)

    def face(v: list[Any], n: int) -> tuple[list[Any], list[Any], Any]:
        total = hl.f32(2.5) * v[3] + half * v[0] * (v[1] * v[1] + v[2] * v[2])
        conserved = [v[0], v[0] * v[1], v[0] * v[2], total]
        flux = [value * v[n] for value in conserved]
        flux[n] += v[3]
        flux[3] += v[3] * v[n]
        return conserved, flux, hl.abs(v[n]) + hl.sqrt(hl.f32(1.4) * v[3] / v[0])

    def along(n: int, behind: tuple[Any, Any], ahead: tuple[Any, Any]) -> tuple[Any, Any]:
        slope = stage(*(minmod(w[x, y][q] - w[behind][q], w[ahead][q] - w[x, y][q]) for q in each))
        ul, fl, al = face([w[x, y][q] + half * slope[x, y][q] for q in each], n)
        ur, fr, ar = face([w[ahead][q] - half * slope[ahead][q] for q in each], n)
        speed = hl.max(al, ar)
        return slope, stage(*(half * (fl[q] + fr[q] - speed * (ur[q] - ul[q])) for q in each))

    (sx, f), (sy, g) = along(1, (x - 1, y), (x + 1, y)), along(2, (x, y - 1), (x, y + 1))
    change = [f[x, y][q] - f[x - 1, y][q] + g[x, y][q] - g[x, y - 1][q] for q in each]
    out = stage(*(state[q] - hl.f32(0.1) * change[q] for q in each))
    return out, {"all stages": [w, sx, sy, f, g], "three stages": [w, f, g]}


def compiled(pipeline: Pipeline, arrays: list[Array], kept: str, width: int) -> Any:
    """Tiles run in parallel. In each, the stages that are kept slide down the rows."""
    kind = hl.Float(8 * arrays[0].itemsize)
    lanes = TARGET.natural_vector_size(kind)
    inputs = [hl.ImageParam(kind, 2) for _ in arrays]
    out, stages = pipeline(inputs)
    xo, yo, xi, yi, tile = (hl.Var() for _ in range(5))
    out.tile(x, y, xo, yo, xi, yi, min(width, SIZE), min(64, SIZE))
    out.fuse(xo, yo, tile).parallel(tile).vectorize(xi, lanes)
    for func in stages[kept]:
        func.store_at(out, tile).compute_at(out, yi).vectorize(x, lanes)
    return out.compile_to_callable(inputs, TARGET)


def whole(array: Array) -> Any:
    buffer = hl.Buffer(array)
    buffer.set_min([-HALO, -HALO])
    return buffer


def interior(array: Array) -> Any:
    return hl.Buffer(array[HALO:-HALO, HALO:-HALO])


def placed(array: Array) -> Array:
    copy = aligned_like(array, HALO)
    copy[:] = array
    return copy


def variants(pipeline: Pipeline, name: str, start: Array, *fixed: Array) -> Iterator[Variant]:
    first, second = ([placed(plane) for plane in start] for _ in range(2))
    constants = [placed(array) for array in fixed]
    calls = [
        [*map(whole, source + constants), *map(interior, target)]
        for source, target in ((first, second), (second, first))
    ]

    def reset() -> None:
        for plane, values in zip(first, start):
            plane[:] = values

    def variant(kept: str, width: int) -> Variant:
        step = compiled(pipeline, first + constants, kept, width)
        return Variant(
            f"{kept} in windows {width} wide",
            reset,
            lambda: [step(*calls[n % 2]) for n in range(STEPS)],
            lambda: {name: first},
        )

    kind = hl.Float(8 * start.itemsize)
    for kept in pipeline([hl.ImageParam(kind, 2) for _ in first + constants])[1]:
        yield from (variant(kept, width) for width in {min(512, SIZE), SIZE})


def first_step() -> None:
    """From the pipeline's definition to its first result. Halide is loaded already."""
    start = load("start", np.float32, 4, SIDE, SIDE)
    began = time.perf_counter()
    result = start.copy()
    step = compiled(euler, list(start), "all stages", SIZE)
    step(*map(whole, start), *map(interior, result))
    answer(time.perf_counter() - began, {"start": result})


if CASE == "cold-euler":
    first_step()
elif CASE == "euler":
    serve_fastest(variants(euler, "U", load("U", np.float32, 4, SIDE, SIDE)))
else:
    real = np.float64 if CASE.endswith("f64") else np.float32
    u, nu = load("u", real, 1, SIDE, SIDE), load("nu", real, SIDE, SIDE)
    serve_fastest(variants(diffusion, "u", u, nu))
