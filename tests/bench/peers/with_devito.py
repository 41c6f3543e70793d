"""The seismic shot of tests/bench/waves.c in Devito, with the best compiler and blocks."""

from collections.abc import Iterator

import devito as dv
import numpy as np
from side import SIZE, STEPS, Array, Variant, load, serve_fastest

HALO, RECEIVERS = 4, 32
INTERIOR = (slice(HALO, -HALO),) * 3
BLOCKS = (8, 8), (32, 16), (128, 16), (128, 32)


def grid_values(name: str) -> Array:
    return load(name, np.float32, *(SIZE + 2 * HALO,) * 3)[INTERIOR]


dv.configuration["language"] = "openmp"
dv.configuration["log-level"] = "ERROR"

# Devito's last axis is the contiguous one, so its x is k.
grid = dv.Grid((SIZE,) * 3, extent=(SIZE - 1,) * 3)
u = dv.TimeFunction(
    name="u", grid=grid, time_order=2, space_order=(8, HALO, HALO), save=dv.Buffer(2)
)
c, d = (dv.Function(name=name, grid=grid, space_order=0) for name in "cd")
source = dv.SparseTimeFunction(name="source", grid=grid, npoint=1, nt=STEPS)
traces = dv.SparseTimeFunction(name="traces", grid=grid, npoint=RECEIVERS, nt=STEPS)
start = grid_values("u"), grid_values("v")
c.data[:], d.data[:] = grid_values("c"), grid_values("d")
source.data[:] = load("wavelet", np.float32, STEPS, 1)
source.coordinates.data[:] = 10.75, SIZE / 2 + 0.5, SIZE / 2 + 0.25
traces.coordinates.data[:] = [
    (12.5, SIZE / 2 + 0.25, (SIZE - 1) * (n + 0.5) / RECEIVERS) for n in range(RECEIVERS)
]
equations = [
    dv.Eq(u.forward, (2 * u - (1 - d) * u.backward + c * u.laplace) / (1 + d)),
    source.inject(field=u.forward, expr=source),
    traces.interpolate(expr=u),
]


def reset() -> None:
    u.data[0], u.data[1] = start


def results() -> dict[str, Array]:
    return {"u": np.pad(np.asarray(u.data[0]), HALO), "traces": traces.data}


def variants(compiler: str) -> Iterator[Variant]:
    dv.configuration["compiler"] = compiler
    operator = dv.Operator(equations, subs=grid.spacing_map, opt="advanced")
    function = operator.cfunction

    def variant(x: int, y: int) -> Variant:
        """Calls the compiled function itself, so that no Python is timed."""
        named = operator.arguments(time_m=0, time_M=STEPS - 1, x0_blk0_size=x, y0_blk0_size=y)
        values = [named[parameter.name] for parameter in operator.parameters]
        return Variant(
            f"{compiler}, blocks of {x} by {y}", reset, lambda: function(*values), results
        )

    return (variant(min(x, SIZE), min(y, SIZE)) for x, y in BLOCKS)


serve_fastest(variant for compiler in ("gcc", "clang") for variant in variants(compiler))
