"""The rows of cpu.lua in NumPy and PyTorch. A peer that is not installed is left out."""

import importlib.util
import sys

from peers import Rows, report

SHIFTS, AXES = (1001, -77), (0, 1)


def numpy_rows(side: int) -> Rows:
    import numpy as np

    rng = np.random.default_rng(1)
    x, y = (rng.standard_normal((side, side), np.float32) for _ in range(2))
    near = x + x * y * np.float32(1e-7)
    return {
        "copy": x.copy,
        "add": lambda: x + y,
        "transpose": lambda: np.ascontiguousarray(x.T),
        "roll": lambda: np.roll(x, SHIFTS, AXES),
        "compare": lambda: np.testing.assert_allclose(near, x, rtol=1e-5, atol=1e-8),
    }


def torch_rows(side: int, threads: int) -> Rows:
    import torch

    torch.set_num_threads(threads)
    torch.manual_seed(1)
    x, y = torch.randn(side, side), torch.randn(side, side)
    near = x + x * y * 1e-7
    return {
        "copy": x.clone,
        "add": lambda: x + y,
        "transpose": lambda: x.T.contiguous(),
        "roll": lambda: torch.roll(x, SHIFTS, AXES),
        "compare": lambda: torch.testing.assert_close(near, x, rtol=1e-5, atol=1e-8),
    }


if __name__ == "__main__":
    side, threads = int(sys.argv[3]), int(sys.argv[4])
    if importlib.util.find_spec("numpy"):
        report("NumPy", numpy_rows(side))
    if importlib.util.find_spec("torch"):
        report("PyTorch", torch_rows(side, threads))
