"""Times saving and loading 1 GiB beside NumPy and safetensors, and measures the memory that each adds.

Every call runs in a new process, on a new file in the page cache. The least of the rounds is shown.

Example:
  python scripts/bench/files.py --rounds 3
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

VERNIER = Path(__file__).resolve().parents[1] / "vernier"

LUA = """
local function peak() return io.open "/proc/self/status":read "a":match "VmHWM:%s*(%d+)" / 1024 end
local x = {make}
local memory, start = peak(), vn.clock()
local _ = {call}
print(vn.clock() - start, peak() - memory)
"""
PYTHON = """
import re, time, numpy as np, safetensors.numpy as st
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
x = {make}
memory, start = peak(), time.perf_counter()
kept = {call}
print(time.perf_counter() - start, peak() - memory)
"""

OURS, THEIRS = "vn.ones({16384, 16384}, 'float32')", "np.ones((16384, 16384), 'float32')"

# Each row: the title, the file, vernier's tensor and call, and the peer's. A load reads what the peer saved last.
ROWS = [
    ("save .npy", "x.npy", OURS, "vn.save(P, x)", THEIRS, "np.save(P, x)"),
    ("load .npy", "x.npy", "0", "vn.load(P)", "0", "np.load(P)"),
    ("save .npy, transposed", "x.npy", OURS, "vn.save(P, x:permute_dims{2, 1})", THEIRS, "np.save(P, x.view('>f4').T)"),
    ("load .npy, Fortran, big-endian", "x.npy", "0", "vn.load(P)", "0", "np.load(P).byteswap(True)"),
    ("save .npz", "x.npz", OURS, "vn.save(P, {x = x})", THEIRS, "np.savez(P, x=x)"),
    ("load .npz", "x.npz", "0", "vn.load(P)", "0", "np.load(P)['x']"),
    ("save .safetensors", "x.safetensors", OURS, "vn.save(P, {x = x})", THEIRS, "st.save_file({'x': x}, P)"),
    ("load .safetensors", "x.safetensors", "0", "vn.load(P)", "0", "st.load_file(P)"),
]


def measure(command: list[str | Path], path: Path, saves: bool, rounds: int) -> str:
    runs = []
    for _ in range(rounds):
        if saves:
            path.unlink(missing_ok=True)
        runs.append([float(word) for word in subprocess.check_output(command).split()])
    seconds, memory = min(runs)
    return f"{seconds:.2f} s, {memory:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--format", choices=["npy", "npz", "safetensors"], help="time only this one")
    options = parser.parse_args()
    rounds, rows = options.rounds, [row for row in ROWS if row[1].endswith(options.format or "")]
    print("| | vernier | NumPy or safetensors |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, name, our_tensor, our_call, their_tensor, their_call in rows:
            path, saves = Path(folder, name), title.startswith("save")
            ours = LUA.format(make=our_tensor, call=our_call.replace("P", repr(str(path))))
            theirs = PYTHON.format(make=their_tensor, call=their_call.replace("P", repr(str(path))))
            commands = [[VERNIER, "-e", ours], [sys.executable, "-c", theirs]]
            print("|", " | ".join([title, *(measure(each, path, saves, rounds) for each in commands)]), "|", flush=True)
            if not saves:
                path.unlink()


if __name__ == "__main__":
    main()
