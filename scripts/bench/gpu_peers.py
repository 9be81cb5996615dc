"""The rows of gpu.lua in PyTorch and CuPy. A peer that is not installed is left out."""

import importlib.util
import sys
from collections.abc import Callable
from typing import Protocol

from peers import report

SHIFTS, AXES = (1001, -77), (0, 1)
Shape = tuple[int, ...]


class Array(Protocol):
    def __add__(self, other: "Array") -> "Array": ...


def repeat_add(x: Array, calls: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(calls):
            _ = x + x

    return run


def time_torch(side: int, calls: int, transposes: dict[str, Shape]) -> None:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    x, y = torch.randn(side, side), torch.randn(side, side)
    x16, y16, row, mask, near = x.half(), y.half(), y[0], x > 0, x + x * y * 1e-7
    a, b = (torch.randn(side // 2, side // 2) for _ in range(2))
    z, tiny = torch.complex(a, b), torch.ones(8)
    operands = {name: torch.randn(shape) for name, shape in transposes.items()}
    torch.set_default_device(None)  # its dispatch hook would slow every call
    rows = {
        "copy": x.clone,
        "add": lambda: x + y,
        "add, float16": lambda: x16 + y16,
        "add a row": lambda: x + row,
        "exp": x.exp,
        "where": lambda: torch.where(mask, x, y),
        "astype float16": x.half,
        "roll": lambda: torch.roll(x, SHIFTS, AXES),
        "transpose": lambda: x.T.contiguous(),
        "sum": x.sum,
        "fft2d, complex64": lambda: torch.fft.fft2(z),
        "matmul": lambda: a @ b,
        "compare": lambda: torch.testing.assert_close(near, x, rtol=1e-5, atol=1e-8),
        f"{calls} tiny adds": repeat_add(tiny, calls),
    }
    rows |= {name: t.permute(0, 2, 1).contiguous for name, t in operands.items()}
    report("PyTorch", rows, torch.cuda.synchronize)


def time_cupy(side: int, calls: int, transposes: dict[str, Shape]) -> None:
    import cupy as cp

    rng = cp.random.default_rng(1)
    x, y = (rng.standard_normal((side, side), cp.float32) for _ in range(2))
    x16, y16, row, mask = x.astype(cp.float16), y.astype(cp.float16), y[0], x > 0
    a, b = (rng.standard_normal((side // 2, side // 2), cp.float32) for _ in range(2))
    z = (a + 1j * b).astype(cp.complex64)
    rows = {
        "copy": x.copy,
        "add": lambda: x + y,
        "add, float16": lambda: x16 + y16,
        "add a row": lambda: x + row,
        "exp": lambda: cp.exp(x),
        "where": lambda: cp.where(mask, x, y),
        "astype float16": lambda: x.astype(cp.float16),
        "roll": lambda: cp.roll(x, SHIFTS, AXES),
        "transpose": lambda: cp.ascontiguousarray(x.T),
        "sum": x.sum,
        "fft2d, complex64": lambda: cp.fft.fft2(z),
        "matmul": lambda: a @ b,
        f"{calls} tiny adds": repeat_add(cp.ones(8, cp.float32), calls),
    }
    for name, shape in transposes.items():
        view = rng.standard_normal(shape, cp.float32).transpose(0, 2, 1)
        rows[name] = lambda view=view: cp.ascontiguousarray(view)
    report("CuPy", rows, cp.cuda.runtime.deviceSynchronize)


if __name__ == "__main__":
    side, calls = int(sys.argv[3]), int(sys.argv[4])
    transposes = {
        f"transpose {text} ({i})": tuple(map(int, text.split("x")))
        for i, text in enumerate(sys.argv[5:], 1)
    }
    if importlib.util.find_spec("torch"):
        time_torch(side, calls, transposes)
    if importlib.util.find_spec("cupy"):
        time_cupy(side, calls, transposes)
