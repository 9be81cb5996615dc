"""Calls ops in a vernier process, which runs answer.lua."""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
LAYOUTS = ("dense", "dense", "column_major", "backwards", "spaced", "offset")

Answer = list[np.ndarray] | str  # the results, or the message of an error or a crash


@dataclass
class Source:
    """An argument that is Lua already."""

    text: str


DEVICE = Source("device")


class NotStarted(Exception):
    pass


class Request:
    """One call as Lua. Each array gets a layout at random, and stays a broadcast view if it is one."""

    def __init__(self, op: str, arguments: tuple, rng: np.random.Generator) -> None:
        self.rng, self.operands = rng, bytearray()
        function = 'vn["repeat"]' if op == "repeat" else f"vn.{op}"  # a keyword of Lua
        self.text = f"{function}({', '.join(map(self.spell, arguments))})"

    def spell(self, value: object) -> str:
        match value:
            case Source(text):
                return text
            case np.ndarray():
                return self.spell_array(value)
            case np.dtype() | str():
                return f'"{value}"'
            case dict():
                return "{" + ", ".join(f"{key} = {self.spell(item)}" for key, item in value.items()) + "}"
            case list() | tuple():
                return "{" + ", ".join(map(self.spell, value)) + "}"
            case None:
                return "nil"
            case complex():
                return f"vn.complex({value.real!r}, {value.imag!r})"
            case int() if value == -(2**63):
                return "lowest"
        return repr(value).lower()

    def spell_array(self, x: np.ndarray) -> str:
        stored = x[(..., *(slice(None if stride else 1) for stride in x.strides))] if x.size else x
        first, layout = len(self.operands) + 1, LAYOUTS[self.rng.integers(len(LAYOUTS))]
        self.operands += stored.tobytes()
        text = f'operand("{x.dtype}", {self.spell(stored.shape)}, {first}, {len(self.operands)}, "{layout}")'
        return text if stored.shape == x.shape else f"{text}:broadcast_to{self.spell(x.shape)}"


class Session:
    """`ops` has the names of vn.ops(). After a crash the next request goes to a new process."""

    def __init__(self, device: str) -> None:
        vernier = os.environ.get("VERNIER", str(HERE.parent / "vernier"))
        self.command = [vernier, "run", str(HERE / "answer.lua"), device]
        self.start()

    def start(self) -> None:
        try:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise NotStarted(str(error)) from None
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.ops = self.answers.readline().decode().split()
        if not self.ops:
            raise NotStarted(f"vernier ended with status {self.close()}")

    def close(self) -> int:
        self.process.communicate()
        return self.process.returncode

    def ask(self, requests: list[Request]) -> list[Answer]:
        """Many at a time, since a busy machine is slow to switch between two processes."""
        answers: list[Answer] = []
        while rest := requests[len(answers) :]:
            batch = b"".join(f"{len(r.operands)} {r.text}\n".encode() + r.operands for r in rest)
            with contextlib.suppress(BrokenPipeError):
                self.requests.write(f"{len(rest)}\n".encode() + batch)
                self.requests.flush()
            while len(answers) < len(requests) and (answer := self.read_answer()) is not None:
                answers.append(answer)
            if len(answers) < len(requests):
                answers.append(f"a crash, with status {self.close()}")
                self.start()
        return answers

    def read_answer(self) -> Answer | None:
        kind, _, rest = self.answers.readline().decode().rstrip().partition(" ")
        if kind == "tensors":
            return [self.read_tensor() for _ in range(int(rest))]
        return rest if kind == "error" else None

    def read_tensor(self) -> np.ndarray:
        dtype, size, *sides = self.answers.readline().decode().split()
        return np.frombuffer(self.answers.read(int(size)), dtype).reshape([int(side) for side in sides])
