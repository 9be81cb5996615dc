"""Checks vernier's files against NumPy and safetensors, both ways.

Each case is a file that the real library writes. vernier loads it, dumps each tensor's dtype, shape and
bytes, and saves it again. The dump must be what was written, and the library must read the copy back.

Example:
  python scripts/crosscheck/files.py
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy

Arrays = dict[str, np.ndarray]

COMMON = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64".split()
NUMPY_DTYPES = [np.dtype(name) for name in [*COMMON, "complex128"]]
SAFETENSORS_DTYPES = [np.dtype(name) for name in COMMON] + [np.dtype(ml_dtypes.bfloat16)]
SHAPES = [(), (1,), (0,), (3, 0, 2), (10**12, 0), (7,), (3, 5), (2, 3, 1, 4), (1,) * 15 + (2,)]
NAMES = ["", " ", "a/b", "a\\b", "../up", "größe", "🙂", 'q"q', "line\nbreak", "n" * 3000, "x.npy", "model.0.weight"]

LUA = r"""
local json, vn = require "dkjson", require "vernier"
local function write(path, bytes)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
end
for line in io.lines() do
  local case = json.decode(line)
  local ok, problem = pcall(function()
    local value, metadata = vn.load(case.path, { metadata = true })
    local tensors, bytes = {}, {}
    for name, x in pairs(vn.is_tensor(value) and { [""] = value } or value) do
      tensors[#tensors + 1], bytes[#bytes + 1] = { name, x.dtype, x.shape }, x:tobytes()
    end
    write(case.path .. ".bytes", table.concat(bytes))
    vn.save(case.copy, value, { metadata = metadata, compress = case.compress })
    print(json.encode { tensors = tensors, metadata = setmetatable(metadata, { __jsontype = "object" }) })
  end)
  if not ok then print(json.encode { error = problem }) end
end
"""

rng = np.random.default_rng(8)


@dataclass
class Case:
    title: str
    extension: str
    content: bytes
    arrays: Arrays
    metadata: dict[str, str] = field(default_factory=dict)
    compress: bool = False
    copy: bytes | None = None  # what vernier must write, byte for byte


def draw(dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """Random bits, so NaNs with payloads and subnormals are among them."""
    count = int(np.prod(shape)) * dtype.itemsize
    return rng.integers(0, 2 if dtype.kind == "b" else 256, count, np.uint8).view(dtype).reshape(shape)


def stored_as(x: np.ndarray, order: str, endian: str) -> np.ndarray:
    swapped = x.byteswap().view(x.dtype.newbyteorder(">")) if endian == ">" else x
    return swapped.copy(order)


def npy_bytes(x: np.ndarray, version: tuple[int, int] | None = None) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, x, version)
    return stream.getvalue()


def npy_cases() -> Iterator[Case]:
    forms = [("C", "<", 1), ("F", "<", 2), ("C", ">", 3), ("F", ">", 1)]
    large = [(np.dtype("complex64"), (1201, 3, 601)), (np.dtype("bool"), (4099, 4101))]
    # Headers of every length near a multiple of 64 bytes.
    padded = [(np.dtype("int8"), (0, 10**digits) + (1,) * rank) for digits in range(3) for rank in range(9, 15)]
    for dtype, shape in [(dtype, shape) for dtype in NUMPY_DTYPES for shape in SHAPES] + large + padded:
        x = draw(dtype, shape)
        for order, endian, major in forms:
            content = npy_bytes(stored_as(x, order, endian), (major, 0))
            yield Case(f"{dtype} {shape} {order}{endian} version {major}", "npy", content, {"": x}, copy=npy_bytes(x))


def npz_case(title: str, arrays: Arrays, compress: bool, order: str = "C", endian: str = "<") -> Case:
    stream = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(stream, **{name: stored_as(x, order, endian) for name, x in arrays.items()})
    return Case(f"{title}, compress={compress}", "npz", stream.getvalue(), arrays, compress=compress)


def npz_cases() -> Iterator[Case]:
    for compress in (False, True):
        for shape in SHAPES:
            arrays = {dtype.name: draw(dtype, shape) for dtype in NUMPY_DTYPES}
            yield npz_case(f"{shape}", arrays, compress)
            yield npz_case(f"{shape} F>", arrays, compress, "F", ">")
        yield npz_case("no array", {}, compress)
        yield npz_case("names", {name: np.array(i) for i, name in enumerate(NAMES)}, compress)
        yield npz_case("large", {"x": draw(np.dtype("float32"), (1500, 1501))}, compress, "F", ">")
        yield npz_case("zeros", {"x": np.zeros(30_000_000, "uint8")}, compress)
    yield npz_case("more members than 16 bits count", {f"x{i}": np.array(i) for i in range(66_000)}, False)


def safetensors_case(title: str, arrays: Arrays, metadata: dict[str, str] | None = None) -> Case:
    content = safetensors.numpy.save(arrays, metadata)
    ordered = len(metadata or {}) < 2  # the library writes metadata in no fixed order
    return Case(title, "safetensors", content, arrays, metadata or {}, copy=content if ordered else None)


def safetensors_cases() -> Iterator[Case]:
    for shape in SHAPES:
        yield safetensors_case(f"{shape}", {dtype.name: draw(dtype, shape) for dtype in SAFETENSORS_DTYPES})
    yield safetensors_case("no tensor", {})
    yield safetensors_case("names", {name: np.array(i) for i, name in enumerate(NAMES)}, {"format": "pt"})
    yield safetensors_case("metadata", {"x": np.array(1)}, {name: name[::-1] for name in [*NAMES, "\x1b"]})
    yield safetensors_case("large", {"x": draw(np.dtype(ml_dtypes.bfloat16), (3001, 3003)), "y": np.array(1.5)})


def read_back(path: Path) -> tuple[Arrays, dict[str, str]]:
    if path.suffix == ".npy":
        return {"": np.load(path)}, {}
    if path.suffix == ".npz":
        with np.load(path) as archive:
            return {name: archive[name + ".npy"] for name in archive.files}, {}
    with safetensors.safe_open(path, "numpy") as file:
        return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}


def facts(arrays: Arrays) -> dict[str, tuple[str, list[int], bytes]]:
    return {name: (x.dtype.name, list(x.shape), x.tobytes()) for name, x in arrays.items()}


def find_fault(case: Case, answer: dict, path: Path, copy: Path) -> str | None:
    if "error" in answer:
        return answer["error"]
    expected, dump = facts(case.arrays), io.BytesIO(Path(f"{path}.bytes").read_bytes())
    loaded = {
        name: (dtype, shape, dump.read(int(np.prod(shape)) * np.dtype(dtype).itemsize))
        for name, dtype, shape in answer["tensors"]
    }
    if loaded != expected or answer["metadata"] != case.metadata:
        return "vernier loaded something else"
    try:
        arrays, metadata = read_back(copy)
    except (OSError, ValueError, zipfile.BadZipFile, safetensors.SafetensorError) as error:
        return f"the library cannot read vernier's file: {error}"
    if facts(arrays) != expected or metadata != case.metadata:
        return "the library read something else from vernier's file"
    if case.copy is not None and copy.read_bytes() != case.copy:
        return "vernier's file is not byte for byte the library's"
    return None


def main() -> int:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    command = [Path(__file__).resolve().parents[1] / "vernier", "-e", LUA]
    cases = [*npy_cases(), *npz_cases(), *safetensors_cases()]
    with tempfile.TemporaryDirectory() as folder:
        paths = [[Path(folder, f"{i}{end}.{case.extension}") for end in ("", "-copy")] for i, case in enumerate(cases)]
        requests = []
        for case, (path, copy) in zip(cases, paths, strict=True):
            path.write_bytes(case.content)
            requests.append(json.dumps({"path": str(path), "copy": str(copy), "compress": case.compress}))
        run = subprocess.run(command, input="\n".join(requests).encode(), stdout=subprocess.PIPE)
        answers = [json.loads(line) for line in run.stdout.splitlines()]
        answers += [{"error": f"vernier ended with status {run.returncode}"}] * (len(cases) - len(answers))
        failed = 0
        for case, answer, (path, copy) in zip(cases, answers, paths, strict=True):
            if fault := find_fault(case, answer, path, copy):
                print(f"FAIL .{case.extension} {case.title}: {fault}")
                failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed, 0 skipped")
    return 1 if failed or run.returncode else 0


if __name__ == "__main__":
    sys.exit(main())
