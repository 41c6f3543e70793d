"""The lattices of tests/bench/lattice.c in lbmpy, at the best of several settings."""

import warnings
from typing import Any

import lbmpy
import numpy as np
import pystencils as ps
from lbmpy.advanced_streaming import Timestep
from side import CASE, SIZE, STEPS, Array, Variant, aligned_like, load, serve_fastest

warnings.simplefilter("ignore")

IN_PLACE = CASE.endswith("in-place")
STENCIL = lbmpy.LBStencil(lbmpy.Stencil.D3Q19)
AHEAD = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, -1, 0)
AHEAD_IN_Z = (1, 0, 1), (1, 0, -1), (0, 1, 1), (0, 1, -1)
DIRECTIONS = [(0, 0, 0)] + [
    tuple(sign * n for n in ahead) for ahead in AHEAD + AHEAD_IN_Z for sign in (1, -1)
]

# Where lbmpy keeps each of our populations. In place, it starts in its opposite's slot.
SLOTS = [STENCIL.index(tuple(-n if IN_PLACE else n for n in c)) for c in DIRECTIONS]

start = load("f", np.float32, len(SLOTS), *(SIZE + 2,) * 3)
grids = [aligned_like(start, 1) for _ in range(1 if IN_PLACE else 2)]
f, g = grids[0].T, grids[-1].T


def reset() -> None:
    for grid in grids:
        grid[SLOTS] = start


def field(name: str, array: Array) -> Any:
    """With the sizes and strides as constants."""
    return ps.Field.create_from_numpy_array(name, array, index_dimensions=1)


def kernel(stores: str, timestep: Any) -> Any:
    config = ps.CreateKernelConfig(target=ps.Target.auto_cpu(), default_dtype="float32")
    config.cpu.openmp.enable = True
    vectors = config.cpu.vectorize
    vectors.enable = vectors.assume_inner_stride_one = True
    vectors.assume_aligned = vectors.use_nontemporal_stores = stores == "streaming"
    return lbmpy.create_lb_function(
        config=config,
        lbm_config=lbmpy.LBMConfig(
            stencil=STENCIL,
            method=lbmpy.Method.SRT,
            relaxation_rate=1.2,
            compressible=True,
            zero_centered=False,
            continuous_equilibrium=False,
            streaming_pattern="aa" if IN_PLACE else "pull",
            timestep=timestep,
        ),
        lbm_optimisation=lbmpy.LBMOptimisation(
            cse_global=True,
            field_layout="fzyx",
            symbolic_field=field("src", f),
            symbolic_temporary_field=field("dst", g),
        ),
    )


def variant(stores: str) -> Variant:
    if IN_PLACE:
        calls = [(kernel(stores, step), {"src": f}) for step in (Timestep.ODD, Timestep.EVEN)]
    else:
        pull = kernel(stores, Timestep.BOTH)
        calls = [(pull, {"src": f, "dst": g}), (pull, {"src": g, "dst": f})]
    return Variant(
        f"{'AA pattern' if IN_PLACE else 'pull'}, {stores} stores",
        reset,
        lambda: [call(**arrays) for call, arrays in calls * (STEPS // 2)],
        lambda: {"f": grids[0][SLOTS]},
    )


serve_fastest(map(variant, ["plain"] if IN_PLACE else ["plain", "streaming"]))
