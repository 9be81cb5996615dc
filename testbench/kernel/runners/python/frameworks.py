"""Turns bytes into the arrays of NumPy, PyTorch, JAX or CuPy, and any of those back into bytes."""

# ruff: noqa: B905 (zip has no `strict` in Python 3.9, which clusters still have)
from __future__ import annotations

import sys

import numpy as np

Shape = tuple[int, ...]


def numpy_dtype(name: str) -> np.dtype:
    if name == "bfloat16" or "_" in name:
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))
    return np.dtype(name)


def spread(data: bytes, shape: Shape, strides: Shape, size: int, span: int, poison: int) -> tuple[np.ndarray, int]:
    """Memory that holds the elements by their strides, with poison in the gaps, and the offset of the first."""
    memory = np.full(span // 8 + 1, poison, np.int64).view(np.uint8)[:span]
    if not data:
        return memory, 0
    first = sum(-stride * (side - 1) for side, stride in zip(shape, strides) if stride < 0)
    view = np.ndarray((*shape, size), np.uint8, memory, first, (*strides, 1))
    view[...] = np.frombuffer(data, np.uint8).reshape(view.shape)
    return memory, first


class NumPy:
    def make(self, memory: np.ndarray, first: int, dtype: str, shape: Shape, strides: Shape) -> object:
        if not memory.size:
            return np.empty(shape, numpy_dtype(dtype))
        return np.ndarray(shape, numpy_dtype(dtype), memory, first, strides)

    def wait(self, results: object) -> None:
        """Returns when the device has computed them."""


class Torch(NumPy):
    def __init__(self, on_gpu: bool) -> None:
        import torch

        if on_gpu and not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no GPU")
        self.torch, self.device = torch, "cuda" if on_gpu else "cpu"

    def make(self, memory: np.ndarray, first: int, dtype: str, shape: Shape, strides: Shape) -> object:
        kind = getattr(self.torch, dtype)
        if not memory.size:
            return self.torch.empty(shape, dtype=kind, device=self.device)
        if min(strides) < 0:
            raise ValueError("PyTorch has no negative strides")
        flat = self.torch.from_numpy(memory).to(self.device).view(kind)
        return flat.as_strided(shape, [stride // flat.element_size() for stride in strides])

    def wait(self, results: object) -> None:
        if self.device == "cuda":
            self.torch.cuda.synchronize()


class Jax(NumPy):
    def __init__(self, on_gpu: bool, is_wide: bool) -> None:
        import jax

        if is_wide:  # JAX would otherwise narrow 64-bit arrays without a word
            jax.config.update("jax_enable_x64", True)
        self.jax, self.device = jax, jax.devices("gpu" if on_gpu else "cpu")[0]

    def make(self, *layout: object) -> object:
        return self.jax.device_put(super().make(*layout), self.device)

    def wait(self, results: object) -> None:
        self.jax.block_until_ready(results)


class CuPy(NumPy):
    def __init__(self) -> None:
        import cupy

        self.cupy = cupy
        cupy.cuda.runtime.getDeviceCount()  # with no GPU it raises here, and not in a call

    def make(self, *layout: object) -> object:
        return self.cupy.asarray(super().make(*layout))

    def wait(self, results: object) -> None:
        self.cupy.cuda.Device().synchronize()


def choose(arrays: str, on_gpu: bool, dtypes: list[str]) -> NumPy:
    """`dtypes` are those of the arrays and the result."""
    if arrays == "torch":
        return Torch(on_gpu)
    for dtype in dtypes:
        numpy_dtype(dtype)
    if arrays == "jax":
        return Jax(on_gpu, any(dtype in ("float64", "int64", "uint64", "complex128") for dtype in dtypes))
    return CuPy() if arrays == "cupy" else NumPy()


def describe(array: object) -> tuple[str, Shape, bytes]:
    """The dtype, the shape and the row-major bytes of an array of any framework."""
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        flat = torch.empty(array.numel(), dtype=array.dtype).copy_(array.detach().reshape(-1))
        data = flat.view(torch.uint8).numpy().tobytes() if array.numel() else b""
        return str(array.dtype).removeprefix("torch."), tuple(array.shape), data
    host = np.asarray(array.get() if type(array).__module__.startswith("cupy") else array)
    return str(host.dtype), host.shape, host.tobytes()
