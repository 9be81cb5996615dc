"""vernier's dtypes in NumPy, and the wide arithmetic in which true values are carried."""

import functools

import numpy as np

try:
    import ml_dtypes

    BFLOAT16: np.dtype | None = np.dtype(ml_dtypes.bfloat16)
except ImportError:
    BFLOAT16 = None

NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128"
).split()
USABLE = [np.dtype(name) for name in NAMES if name != "bfloat16" or BFLOAT16 is not None]


def is_bfloat16(dtype: np.dtype) -> bool:
    return dtype.name == "bfloat16"


def is_real(dtype: np.dtype) -> bool:
    return dtype.kind not in "biuc"


def is_floating(dtype: np.dtype) -> bool:
    return dtype.kind not in "biu"


@functools.cache
def limits(dtype: np.dtype) -> tuple[float, float, float]:
    """The eps, the smallest normal value and the largest one, of a floating dtype or its parts."""
    info = ml_dtypes.finfo(dtype) if is_bfloat16(dtype) else np.finfo(dtype)
    return float(info.eps), float(info.tiny), float(info.max)


def stand_in(dtype: np.dtype) -> np.dtype:
    """NumPy has no rules for bfloat16, which in vernier promotes as float16 does."""
    return np.dtype(np.float16) if is_bfloat16(dtype) else dtype


def restore(result: np.dtype, *operands: np.dtype) -> np.dtype:
    """The dtype that `result` stands for, when it was found with stand-ins for these operands."""
    if result != np.float16 or not any(map(is_bfloat16, operands)):
        return result
    return np.dtype(np.float32 if np.dtype(np.float16) in operands else BFLOAT16)


def promote(*dtypes: np.dtype) -> np.dtype:
    return restore(np.result_type(*map(stand_in, dtypes)), *dtypes)


def wide(x: object) -> np.ndarray:
    """Floating values as long doubles. Integers and booleans stay as they are."""
    x = np.asarray(x)
    if not is_floating(x.dtype):
        return x
    x = x.astype(np.float32) if is_bfloat16(x.dtype) else x
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def from_parts(re: np.ndarray, im: np.ndarray) -> np.ndarray:
    """Unlike `re + 1j * im`, it keeps infinities and signed zeros."""
    z = np.empty(np.broadcast_shapes(np.shape(re), np.shape(im)), np.clongdouble)
    z.real, z.imag = re, im
    return z


def ulp(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The gap between the values of `dtype` around each wide real."""
    eps, tiny, _ = limits(dtype)
    size = np.where(np.isfinite(x), np.maximum(abs(x), tiny), 1)
    return np.ldexp(np.longdouble(eps), np.frexp(size)[1] - 1)


def rounded(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The nearest values of a floating dtype, still wide. NumPy's own casts to the half types round twice."""
    if dtype.itemsize > 2:
        return wide(x.astype(dtype))
    x = x.astype(np.longdouble)
    gap = ulp(x, dtype)
    nearest = np.rint(x / gap) * gap
    return np.where(abs(nearest) > limits(dtype)[2], nearest * np.inf, nearest)


def convert(x: object, dtype: np.dtype) -> np.ndarray:
    """An operand as an op of `dtype` sees it."""
    return rounded(wide(x), dtype) if is_floating(dtype) else np.asarray(x).astype(dtype)
