"""What cases are drawn from, and the table of the functions that draw them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import dtypes
import numpy as np
from judge import Expected

Item = TypeVar("Item")
Shape = tuple[int, ...]

SIDES = (0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7, 8, 15, 16, 17, 33, 64, 67, 131)


@dataclass
class Case:
    """`peer` gives what NumPy does with the same call, or raises as NumPy does."""

    arguments: tuple
    peer: Callable[[], Expected | list[Expected]]


class Draw:
    """Random arguments for one `op` in one `dtype`."""

    def __init__(self, op: str, dtype: np.dtype, device: str, rng: np.random.Generator) -> None:
        self.op, self.dtype, self.device, self.rng = op, dtype, device, rng

    def chance(self, share: float = 0.5) -> bool:
        return bool(self.rng.random() < share)

    def integer(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items) - 1)]

    def maybe(self, value: Item) -> Item | None:
        return value if self.chance(0.7) else None

    def other_dtype(self) -> np.dtype:
        return self.choice(dtypes.USABLE) if self.chance(0.25) else self.dtype

    def shape(self, least_rank: int = 0, most_rank: int = 4, most: int = 600, empty: bool = True) -> Shape:
        """Now and then one side is long enough for several threads."""
        sides = [self.choice(SIDES[not empty :]) for _ in range(self.integer(least_rank, most_rank))]
        while math.prod(sides) > most:
            sides[self.integer(0, len(sides) - 1)] = self.integer(1, 3)
        if sides and most >= 600 and self.chance(0.003):
            sides[self.integer(0, len(sides) - 1)] *= 70000 // max(math.prod(sides), 1)
        return tuple(sides)

    def narrowed(self, shape: Shape) -> Shape:
        """A shape that broadcasts to this one."""
        if self.chance():
            return shape
        return tuple(1 if self.chance(0.3) else side for side in shape[self.integer(0, len(shape)) :])

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int, least: int = 0) -> list[int]:
        chosen = self.rng.permutation(rank)[: self.integer(least, rank)]
        return [int(axis) - rank * self.chance() for axis in chosen]

    def array(self, shape: Shape, dtype: np.dtype | None = None, special: bool = True) -> np.ndarray:
        """Moderate values. With `special`, most arrays also have extreme ones and raw bit patterns."""
        dtype = self.dtype if dtype is None else dtype
        stored = self.narrowed(shape) if self.chance(0.1) else shape
        special = special and self.chance(0.75)
        if dtype.kind == "b":
            x = self.rng.random(stored) < self.choice((0.05, 0.5, 0.5, 0.95))
        elif dtype.kind == "c":
            part = np.finfo(dtype).dtype
            x = dtypes.from_parts(self.reals(stored, part, special), self.reals(stored, part, special))
        else:
            x = (self.reals if dtypes.is_real(dtype) else self.integers)(stored, dtype, special)
        return np.broadcast_to(np.asarray(x).astype(dtype), shape)

    def mix(self, plain: np.ndarray, specials: np.ndarray) -> np.ndarray:
        kinds, dtype = self.rng.integers(0, 4, plain.shape), plain.dtype
        raw = np.frombuffer(self.rng.bytes(plain.nbytes), dtype).reshape(plain.shape)
        picked = specials[self.rng.integers(0, len(specials), plain.shape)]
        return np.where(kinds == 0, picked, np.where((kinds == 1) & (raw == raw), raw, plain))

    def integers(self, shape: Shape, dtype: np.dtype, special: bool) -> np.ndarray:
        info = np.iinfo(dtype)
        x = np.asarray(self.rng.integers(max(info.min, -9), 9, shape), dtype)
        edges = [0, 1, -1 if info.min else 2, info.bits - 1, info.bits, info.min, info.min + 1, info.max - 1, info.max]
        return self.mix(x, np.array(edges, dtype)) if special else x

    def reals(self, shape: Shape, dtype: np.dtype, special: bool) -> np.ndarray:
        eps, tiny, largest = dtypes.limits(dtype)
        x = np.asarray(self.rng.normal(size=shape) * self.choice((0.1, 1, 1, 8))).astype(dtype)
        edges = np.array([0, 0, tiny * eps, tiny, 0.5, 1 - eps / 2, 1, 1 + eps, 2.5, 3, largest, np.inf, np.nan])
        return self.mix(x, np.concatenate([edges, -edges]).astype(dtype)) if special else x


def from_one(index: int | Sequence[int] | None) -> int | list | None:
    """NumPy's axes or indices as Lua counts them."""
    if index is None or isinstance(index, int):
        return index if index is None or index < 0 else index + 1
    return [from_one(item) for item in index]


Drawer = Callable[[Draw], Case]


@dataclass
class Coverage:
    """How the cases of one op are drawn."""

    draw: Drawer
    dtypes: list[str]
    needs: str | None  # a module without which the op is skipped


COVERAGE: dict[str, Coverage] = {}


def covers(names: str, only: str | None = None, needs: str | None = None) -> Callable[[Drawer], Drawer]:
    """Registers a drawer for some ops, in every dtype or `only` in some."""

    def register(drawer: Drawer) -> Drawer:
        COVERAGE.update(dict.fromkeys(names.split(), Coverage(drawer, only.split() if only else dtypes.NAMES, needs)))
        return drawer

    return register
