"""Times Python expressions in NumPy, PyTorch or CuPy for `vernier bench`. See peer.lua.

Usage: peer.py numpy|torch|cupy DEVICE THREADS. Requests and replies travel on descriptor 3,
one JSON object a line.
"""

import importlib
import json
import math
import os
import sys
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

Array: TypeAlias = Any  # of whichever library was imported
Message = dict[str, Any]
# Seconds, as in timer.lua.
SHORTEST_SAMPLE = 1e-3
QUICK_CALL, SHORTEST_QUICK_SAMPLE = 5e-6, 0.03  # shorter samples would miss interruptions that vernier's include
SETTLE_NAP, QUIET_USE, MOST_NAPS = 0.005, 0.001, 250
SLOW_CALL = 0.1  # one such call is a sample already


class Arrays:
    """NumPy, or CuPy under the same name."""

    def __init__(self, name: str, device: str, threads: int) -> None:
        self.module = importlib.import_module(name)
        self.names = {"np": self.module, "copy_into": self.copy_into}
        self.on_host, self.threads = device == "cpu", threads
        self.pool = ThreadPoolExecutor(threads)
        if not self.on_host:
            self.module.cuda.Device(int(device.partition(":")[2] or 0)).use()

    def load(self, path: str, dtype: str, shape: list[int]) -> Array:
        return self.module.fromfile(path, dtype).reshape(shape)

    def synchronize(self) -> None:
        if not self.on_host:
            self.module.cuda.runtime.deviceSynchronize()

    def is_dense(self, x: Array) -> bool:
        return x.flags.c_contiguous

    def copy_into(self, to: Array, source: Array) -> Array:
        """On the host, one memcpy in each thread."""
        if self.on_host:
            parts = (self.module.array_split(x, self.threads) for x in (to, source))
            list(self.pool.map(self.module.copyto, *parts))
        else:
            self.module.copyto(to, source)
        return to


class Tensors:
    """PyTorch."""

    def __init__(self, name: str, device: str, threads: int) -> None:
        self.module = torch = importlib.import_module(name)
        self.names = {"torch": torch, "copy_into": torch.Tensor.copy_}
        self.device = device
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        torch.empty(1, device=device)

    def load(self, path: str, dtype: str, shape: list[int]) -> Array:
        mapped = self.module.from_file(path, size=math.prod(shape), dtype=getattr(self.module, dtype))
        return mapped.reshape(shape).to(self.device, copy=True)

    def synchronize(self) -> None:
        if self.device != "cpu":
            self.module.cuda.synchronize(self.device)

    def is_dense(self, x: Array) -> bool:
        return x.is_contiguous()


Library = Arrays | Tensors


class Work:
    """An expression over x, y and z. It is compiled into the loop, so that no call is added."""

    def __init__(self, library: Library, expression: str, inputs: list[Array]) -> None:
        self.library, self.expression, self.calls = library, expression, 1
        self.names = library.names | {"inputs": inputs} | dict(zip("xyz", inputs, strict=False))
        local = "; ".join(f"{name} = inputs[{i}]" for i, name in enumerate("xyz"[: len(inputs)]))
        self.timer = timeit.Timer(expression, local or "pass", self.clock, self.names)
        self.seconds = self.sample()

    def clock(self) -> float:
        self.library.synchronize()
        return time.perf_counter()

    def sample(self) -> float:
        return self.timer.timeit(self.calls) / self.calls

    def calibrate(self) -> None:
        self.seconds = self.sample()
        while self.seconds * self.calls < (SHORTEST_QUICK_SAMPLE if self.seconds < QUICK_CALL else SHORTEST_SAMPLE):
            self.calls *= 2
            self.seconds = self.sample()

    def describe(self, fractions: list[float]) -> Message:
        """The result, with the elements that lie at these fractions of its length."""
        result = eval(self.expression, self.names)
        if not hasattr(result, "dtype"):
            return {}
        flat = result.reshape(-1)
        picked = flat[[int(f * len(flat)) for f in fractions]].tolist() if len(flat) else []
        return {
            "dtype": str(result.dtype).removeprefix("torch."),
            "shape": list(result.shape),
            "dense": self.library.is_dense(result),
            "elements": [[finite(complex(v).real), finite(complex(v).imag)] for v in picked],
        }

    def take_turn(self, budget: float) -> list[float]:
        if self.seconds < budget / 2:
            self.sample()  # wakes the threads and fills the cache
        end, samples = time.perf_counter() + budget, []
        while len(samples) < 2 or time.perf_counter() < end:
            samples.append(self.sample())
        return samples


def finite(value: float) -> float:
    return value if math.isfinite(value) else 0.0


def settle() -> bool:
    """Waits until no thread of this process spins."""
    for _ in range(MOST_NAPS):
        used = time.process_time()
        time.sleep(SETTLE_NAP)
        if time.process_time() - used < QUIET_USE:
            return True
    return False


def answer(library: Library, slots: dict[str, Work], request: Message) -> Message:
    if "budget" in request:
        return {"samples": slots[request["slot"]].take_turn(request["budget"])}
    slots.pop(request["slot"], None)
    inputs = [library.load(x["path"], x["dtype"], x["shape"]) for x in request["inputs"]]
    idioms = [Work(library, expression, inputs) for expression in request["expressions"]]
    for work in idioms:
        if len(idioms) > 1 or work.seconds < SLOW_CALL:
            work.calibrate()
    best = slots[request["slot"]] = min(idioms, key=lambda work: work.seconds)
    return best.describe(request["fractions"]) | {"expression": best.expression}


def main(name: str, device: str, threads: str) -> None:
    with os.fdopen(3) as requests, os.fdopen(os.dup(3), "w", buffering=1) as replies:
        try:
            library = (Tensors if name == "torch" else Arrays)(name, device, int(threads))
        except Exception as error:
            print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=replies)
            return
        print(json.dumps({"version": library.module.__version__, "quiet": settle()}), file=replies)
        slots: dict[str, Work] = {}
        for line in requests:
            try:
                reply = answer(library, slots, json.loads(line))
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps(reply | {"quiet": settle()}), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
