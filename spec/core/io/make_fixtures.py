"""Writes fixtures/ with NumPy, safetensors, ml_dtypes and gguf, and torch for two files that must be refused.

Files under fixtures/saved/ are vernier's own, from an earlier release, and are never written again.
"""

import pickle
import zipfile
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import safetensors.numpy
import torch

FOLDER = Path(__file__).parent / "fixtures"
DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()


def sample(dtype: str | type) -> np.ndarray:
    """spec/files/samples.lua makes the same."""
    values = np.array([[0, 1, 2], [3, 100, 5]])
    kind = np.dtype(dtype).kind
    return {"b": values, "u": values, "i": -values, "c": values / 4 - 1j * values}.get(kind, values / 4).astype(dtype)


def write_npy() -> None:
    np.save(FOLDER / "plain.npy", sample("float32"))
    np.save(FOLDER / "scalar.npy", np.float64(2.5))
    np.save(FOLDER / "empty.npy", np.zeros((3, 0), "int16"))
    np.save(FOLDER / "fortran_big_endian.npy", np.asfortranarray(np.arange(24, dtype=">i4").reshape(2, 3, 4)))
    for major in (2, 3):
        with open(FOLDER / f"version_{major}.npy", "wb") as file:
            np.lib.format.write_array(file, sample("float32"), version=(major, 0))


def write_archives() -> None:
    arrays = {name: sample(name) for name in DTYPES}
    np.savez(FOLDER / "stored.npz", **arrays)
    swapped = {name: np.asfortranarray(x.astype(x.dtype.newbyteorder(">"))) for name, x in arrays.items()}
    np.savez_compressed(FOLDER / "deflated_fortran_big_endian.npz", **swapped)
    np.savez(FOLDER / "empty.npz")
    np.savez(FOLDER / "names.npz", 0, **{"a/b c": 1, "größe": 2, "x.npy": 3, "": 4, "bell\a": 5})
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 0  # every size and offset, as past 4 GB
    np.savez(FOLDER / "zip64.npz", a=sample("int8"), b=sample("float64"))
    zipfile.ZIP64_LIMIT = limit

    del arrays["complex128"]
    arrays["bfloat16"] = sample(ml_dtypes.bfloat16)
    safetensors.numpy.save_file(arrays, FOLDER / "all.safetensors", metadata={"größe": 'a "b"\n'})
    safetensors.numpy.save_file({}, FOLDER / "empty.safetensors")


def write_refused() -> None:
    np.savez(
        FOLDER / "unsupported.npz",
        fine=sample("int8"),
        object=np.array([{"a": 1}, None]),
        structured=np.zeros(2, [("x", "<f4"), ("y", "<i8")]),
        strings=np.array(["ab"]),
        dates=np.array(["2020-01-01"], "datetime64[D]"),
        long=np.zeros(1, np.longdouble),
        bfloat16=sample(ml_dtypes.bfloat16),
        deep=np.zeros((1,) * 17),
    )
    tiny = {"fine": sample("int8"), "tiny": sample(ml_dtypes.float8_e4m3fn)}
    safetensors.numpy.save_file(tiny, FOLDER / "float8.safetensors")
    torch.save(torch.ones(1), FOLDER / "torch.pt")
    torch.save(torch.ones(1), FOLDER / "torch_legacy.pt", _use_new_zipfile_serialization=False)
    (FOLDER / "list.pickle").write_bytes(pickle.dumps([1.5, 2.5]))


def write_gguf() -> None:
    """Blocks of random bytes in each quantised type, and beside them the weights that gguf makes of those."""
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(FOLDER / "quantised.gguf", "test")
    writer.add_custom_alignment(128)
    writer.add_array("tokens", ["a", "bc"])
    writer.add_float32("epsilon", 0.1)
    weights = {}
    for name in "Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q4_K Q5_K Q6_K IQ2_XS".split():
        kind = gguf.GGMLQuantizationType[name]
        blocks = random.integers(0, 256, (2, gguf.GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        weights[name] = gguf.quants.dequantize(blocks, kind)
    writer.add_tensor("plain", np.arange(6, dtype=np.float16).reshape(2, 3))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    np.savez_compressed(FOLDER / "dequantised.npz", **weights)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_npy()
    write_archives()
    write_refused()
    write_gguf()
