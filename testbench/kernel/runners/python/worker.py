"""The process in which a Python function is checked. It speaks the protocol of ../worker/worker.h."""

# ruff: noqa: B905 (zip has no `strict` in Python 3.9, which clusters still have)
from __future__ import annotations

import ast
import contextlib
import faulthandler
import fnmatch
import importlib.util
import inspect
import os
import re
import struct
import sys
import time
import traceback
import types
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

CHANNEL = 3
CALL, CALL_AGAIN, TIME = 0, 1, 2
DONE, REFUSED, NOT_CALLABLE, FAULT = 0, 1, 3, 4
GOES_ON = 1
READ = 2
REQUEST_FIELDS, ARGUMENT_FIELDS = 16, 5
LONGEST_SPAN, LONGEST_TEXT = 1 << 30, 4000
HERE = os.path.dirname(os.path.realpath(__file__))


class Fault(Exception):
    """Its arguments are the kind and the text."""


class Placement(NamedTuple):
    offset: int
    span: int
    alignment: int
    padding: int
    owner: int
    may_change: int
    poison: int


@dataclass
class Argument:
    name: str
    dtype: str
    role: str
    flags: int = 0
    element_size: int = 0
    size: int = 0
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    data: bytes = b""


def reply(outcome: int, payload: bytes = b"", detail: int = 0) -> None:
    with open(CHANNEL, "wb", closefd=False) as channel:
        channel.write(struct.pack("5q", len(payload), outcome, 0, 0, detail) + payload)


def explain(error: BaseException) -> str:
    """The exception, with the last line outside the libraries that it passed."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not os.path.realpath(frame.filename).startswith(HERE) and not re.search("<frozen|-packages", frame.filename)
    ]
    where = f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}: {error}"[:LONGEST_TEXT]


@contextlib.contextmanager
def as_fault() -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # sys.exit is a fault too
        raise Fault("exception", f"it raises {explain(error)}") from error


def load(files: list[str], code: str | None) -> dict[str, object]:
    """The names of all the files; the first file to have one wins."""
    sys.path[:1] = [os.path.dirname(file) for file in files] + [os.getcwd()]
    names: dict[str, object] = {}
    for file in reversed(files):
        name = os.path.basename(file).removesuffix(".py")
        module = sys.modules.get(name)
        if getattr(module, "__file__", None) != file:
            spec = importlib.util.spec_from_file_location(name, file)
            module = importlib.util.module_from_spec(spec)
            sys.modules.setdefault(name, module)
            # From the source, since Python's cache takes an edit within the same second for none.
            exec(spec.loader.source_to_code(spec.loader.get_data(file), file), vars(module))
        names = vars(module) if len(files) == 1 else names | vars(module)
    if code is not None:
        exec(compile(code, "code", "exec"), names)
    return names


def from_statements(statements: str, parameters: list[str], names: dict[str, object]) -> Callable:
    function = ast.parse(f"def vernier_call({', '.join(parameters)}): pass")
    function.body[0].body = ast.parse(statements.strip(), "--call").body or function.body[0].body
    exec(compile(function, "--call", "exec"), names)
    return names["vernier_call"]


def takes(function: object, count: int, keywords: Sequence[str] = ()) -> bool:
    try:
        inspect.signature(function).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    except ValueError:  # built-in functions have no signature to read
        pass
    return not isinstance(function, (type, types.ModuleType))


def required_names(function: Callable) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.default is each.empty]


class Worker:
    def __init__(self, words: list[str]) -> None:
        pairs = [word.split("=", 1) for word in words]
        self.options = options = dict(pairs)
        self.arguments = [Argument(*value.split()) for key, value in pairs if key == "argument"]
        self.result = [Argument("the return value", options["result"], "output")] if "result" in options else []
        self.outputs = self.result + [each for each in self.arguments if each.role in ("output", "inout")]
        left_out = ("output",) if "call" in options else ("output", "size")
        self.passed = [each for each in self.arguments if each.role not in left_out]
        self.values: list[object] = []

        import frameworks

        self.frameworks = sys.modules.pop("frameworks")  # the user may have a module of that name
        frameworks.np.seterr(all="ignore")
        dtypes = [each.dtype for each in self.result + self.arguments if each.role not in ("size", "parameter")]
        self.framework = frameworks.choose(options.get("arrays", "numpy"), "device" in options, dtypes)
        self.names = load([value for key, value in pairs if key == "file"], options.get("code"))
        for name, module in (("np", "numpy"), ("torch", "torch"), ("jax", "jax"), ("cupy", "cupy")):
            if module in sys.modules and ("call" in options or "setup" in options):
                self.names.setdefault(name, sys.modules[module])
        exec(compile(options.get("setup", "").strip(), "--setup", "exec"), self.names)

    def matches(self) -> list[str]:
        found = sorted(fnmatch.filter(self.names, self.options["name"]))
        is_called_by_user = "call" in self.options
        return [
            name
            for name in found
            if (callable(self.names[name]) if is_called_by_user else takes(self.names[name], len(self.passed)))
        ]

    def find_function(self) -> Callable | str:
        """The function, or why there is none."""
        name, inputs = self.options["name"], [each.name for each in self.passed]
        if "call" in self.options:
            written = self.options["written"]
            statements = self.options["call"].replace(written, name) if "*" in written else self.options["call"]
            return from_statements(statements, inputs, self.names)
        if name not in self.names:
            others = [key for key, value in self.names.items() if inspect.isfunction(value)]
            return f"is not defined: it has {', '.join(others) or 'no function'}"
        function = self.names[name]
        if takes(function, len(inputs)):
            return function
        required = required_names(function)
        self.passed = [each for each in self.arguments if each in self.passed or each.name in required]
        keywords = [each.name for each in self.passed if each.role != "output"]
        if takes(function, 0, keywords):
            return lambda *values: function(**dict(zip(keywords, values)))
        return (
            f"cannot be called as {name}({', '.join(inputs)}): it gets the inputs and parameters, and returns the "
            "outputs; mark an array inout if it writes into it"
        )

    def make_value(self, argument: Argument, placement: Placement) -> object:
        if not argument.shape:
            return self.frameworks.np.frombuffer(argument.data, self.frameworks.numpy_dtype(argument.dtype))[0].item()
        span, poison = placement.span, placement.poison
        if span > max(LONGEST_SPAN, argument.size):
            raise ValueError(f"{argument.name} would span {span} bytes")
        shape, strides = argument.shape, argument.strides
        memory, first = self.frameworks.spread(argument.data, shape, strides, argument.element_size, span, poison)
        return self.framework.make(memory, first, argument.dtype, shape, strides)

    def prepare(self, placements: list[Placement]) -> None:
        placed = list(zip(self.arguments, placements))
        made = {each.name: self.make_value(each, placement) for each, placement in placed if each.flags & READ}
        for argument, placement in placed:
            other = self.arguments[placement.owner]
            if other is not argument and (argument.name not in made or other.shape != argument.shape):
                raise ValueError(f"{argument.name} cannot be an alias: only inputs of one shape can, in Python")
            made[argument.name] = made.get(other.name)
        self.values = [made[each.name] for each in self.passed]

    def output_bytes(self, output: Argument, value: object) -> bytes:
        if not hasattr(value, "dtype"):
            np, dtype = self.frameworks.np, self.frameworks.numpy_dtype(output.dtype)
            kinds = {"b": (bool,), "i": (int,), "u": (int,), "c": (int, float, complex)}.get(dtype.kind, (int, float))
            fits = not output.shape and isinstance(value, kinds)
            if not fits or dtype.kind in "iu" and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
                raise Fault("wrong value", f"it gives {value!r:.60} for {output.name}, which is {output.dtype}")
            value = np.array(value, dtype)
        dtype_name, shape, data = self.frameworks.describe(value)
        if (dtype_name, shape) != (output.dtype, output.shape):
            got, wanted = f"{dtype_name} {list(shape)}", f"{output.dtype} {list(output.shape)}"
            raise Fault("wrong value", f"it gives {got} for {output.name}, which is {wanted}")
        return data

    def call(self, function: Callable, placements: list[Placement]) -> bytes:
        with as_fault():
            results = function(*self.values)
            self.framework.wait(results)
        may_change = {each.name: placements[at.owner].may_change for each, at in zip(self.arguments, placements)}
        for argument, value in zip(self.passed, self.values):
            if argument.shape and not may_change[argument.name]:
                if self.frameworks.describe(value) != (argument.dtype, argument.shape, argument.data):
                    raise Fault("changed input", f"it changes {argument.name}, which is const")
        if results is None and all(each.role == "inout" for each in self.outputs):
            results = tuple(value for each, value in zip(self.passed, self.values) if each.role == "inout")
        if not isinstance(results, (tuple, list) if len(self.outputs) > 1 else tuple):
            results = (results,)
        if len(results) != len(self.outputs):
            raise Fault("wrong value", f"it returns {len(results)} values, but the signature has {len(self.outputs)}")
        return b"".join(self.output_bytes(output, value) for output, value in zip(self.outputs, results))

    def call_on_elements(self, function: Callable, results: Argument) -> bytes:
        """Calls a function of scalars for each element of the arguments that came as arrays."""
        np, (count,), (result,) = self.frameworks.np, results.shape, self.result
        dtype, columns = self.frameworks.numpy_dtype(result.dtype), []
        for each in self.passed:
            column = np.frombuffer(each.data, self.frameworks.numpy_dtype(each.dtype))
            columns.append(np.broadcast_to(column, count).tolist())
        with as_fault():
            values = list(map(function, *columns))
        if dtype.kind == "f" and set(map(type, values)) <= {float, dtype.type}:
            return np.array(values, dtype).tobytes()
        return b"".join(self.output_bytes(result, value) for value in values)

    def serve(self, function: Callable) -> None:
        channel = open(CHANNEL, "rb", closefd=False)

        def integers(count: int) -> tuple[int, ...]:
            return struct.unpack(f"{count}q", channel.read(8 * count))

        results, length = Argument("the results", "", "output"), Argument("their count", "int64", "size")
        while channel.peek(1):
            command, count, _, _, mapped, *_ = integers(REQUEST_FIELDS)
            if command == TIME:
                start = time.perf_counter_ns()
                for _ in range(count):
                    last = function(*self.values)
                self.framework.wait(last)
                reply(DONE, detail=time.perf_counter_ns() - start)
                continue
            sent = [*self.arguments, results, length] if mapped else self.arguments
            placements = [Placement(*integers(len(Placement._fields))) for _ in sent]
            for each in sent if command == CALL else []:
                each.flags, _, each.element_size, each.size, rank = integers(ARGUMENT_FIELDS)
                each.shape, each.strides = integers(rank), integers(rank)
            for each in sent if command == CALL else []:
                each.data = channel.read(each.size) if each.flags & READ else b""
            if not mapped:
                self.prepare(placements)
            try:
                reply(DONE, self.call_on_elements(function, results) if mapped else self.call(function, placements))
            except Fault as fault:
                kind, text = fault.args
                # An error of the GPU spoils the process. After any other, a new one would only cost time.
                reply(FAULT, f"{kind}\n{text}".encode(errors="replace"), 0 if "cuda" in text.lower() else GOES_ON)


def main() -> None:
    os.dup2(2, 1)  # the parent's standard output is for verdicts
    faulthandler.enable()
    is_listing = "list=yes" in sys.argv
    try:
        worker = Worker(sys.argv[1:])
        if is_listing:
            print("".join(f"\0{name}" for name in worker.matches()))
            return
        function = worker.find_function()
        if isinstance(function, str):
            reply(NOT_CALLABLE, function.encode())
            return
        reply(DONE)
        worker.serve(function)
    except (Exception, SystemExit) as error:
        if is_listing:
            sys.exit(explain(error))
        reply(REFUSED, explain(error).encode(errors="replace"))


if __name__ == "__main__":
    main()
