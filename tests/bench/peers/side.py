"""What the peers share: arguments, arrays in files, and the protocol of tests/bench/child.h."""

import itertools
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

Array = Any

CASE, SIZE, STEPS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
VERBOSE = "-v" in sys.argv

# Only the protocol goes to the parent, whatever a peer or its compiler prints.
_parent = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
_placed = itertools.count()


class Variant(NamedTuple):
    """One of a peer's settings. Only `run` is timed."""

    name: str
    reset: Callable[[], None]
    run: Callable[[], object]
    results: Callable[[], Mapping[str, Array]]


def load(name: str, dtype: Any, *shape: int) -> Array:
    return np.fromfile(name, dtype).reshape(shape)


def answer(line: object, results: Mapping[str, Array]) -> None:
    for name, values in results.items():
        np.ascontiguousarray(values).tofile(f"{name}.result")
    print(line, file=_parent)


def aligned_like(values: Array, halo: int) -> Array:
    """Zeros whose rows' interiors start on cache lines, in other sets than the last array's."""
    line = 64 // values.itemsize
    *outer, length = values.shape
    pitch = (length // line + 2) * line
    count = math.prod(outer) * pitch
    skip = (1 + 71 * next(_placed)) * line - halo
    block = np.zeros(count + skip + line, values.dtype)
    first = -block.ctypes.data % 64 // values.itemsize + skip
    return block[first : first + count].reshape(*outer, pitch)[..., :length]


def seconds(variant: Variant) -> float:
    variant.reset()
    start = time.perf_counter()
    variant.run()
    return time.perf_counter() - start


def trial(variant: Variant) -> float:
    best = min(seconds(variant), seconds(variant))
    if VERBOSE:
        print(f"{CASE}, {variant.name}: {best / STEPS:.3g} s a step", file=sys.stderr)
    return best


def serve_fastest(variants: Iterable[Variant]) -> None:
    best = min(variants, key=trial)
    seconds(best)
    answer(best.name, best.results())
    for _ in sys.stdin:
        answer(seconds(best), {})
