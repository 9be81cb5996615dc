"""Holds every op of vernier against NumPy 2, SciPy or PyTorch, on random dtypes, shapes, layouts and special values.

What needs ml_dtypes, SciPy or PyTorch is skipped without it. VERNIER names the command to test, by default this
checkout's.
Exit status: 0 passed, 1 a case failed or an op is not covered, 2 wrong usage or vernier did not start.

example: python3 scripts/crosscheck --seed 7 sum tanh
"""

import argparse
import importlib.util
import secrets
import sys
import warnings
import zlib
from collections import Counter

import composed  # noqa: F401
import dtypes
import elementwise  # noqa: F401
import layers  # noqa: F401
import linalg  # noqa: F401
import moving  # noqa: F401
import numpy as np
import reducing  # noqa: F401
import special  # noqa: F401
from cases import COVERAGE, Case, Draw
from judge import Expected, Refusal, check_the_judge, fault
from session import NotStarted, Request, Session

NO_PEER = {
    "to": "NumPy has one device",
    "stop_gradient": "NumPy has no gradients",
    **dict.fromkeys(["empty", "empty_like"], "NumPy leaves the elements unwritten"),
    **dict.fromkeys(["quantize", "dequantize", "nn.rope"], "its model is ONNX"),
    **dict.fromkeys(["linalg.qr", "linalg.svd", "linalg.eigh", "linalg.lu_factor"], "its factors are not unique"),
}
SHOWN_FOR_AN_OP = 3


def expectation(case: Case) -> list[Expected] | Refusal:
    try:
        expected = case.peer()
    except TypeError:
        return Refusal("type|value")
    except (ValueError, OverflowError):
        return Refusal("shape|value|type")
    return expected if isinstance(expected, list) else [expected]


def check_op(session: Session, op: str, options: argparse.Namespace) -> Counter[str]:
    """An op's cases depend only on the seed, so naming it replays them."""
    coverage = COVERAGE[op]
    if coverage.needs and not importlib.util.find_spec(coverage.needs):
        print(f"{op} is skipped: {coverage.needs} is not installed")
        return Counter(skipped=len(coverage.dtypes) * options.cases)
    usable = [dtype for dtype in dtypes.USABLE if dtype.name in coverage.dtypes]
    tally: Counter[str] = Counter(skipped=(len(coverage.dtypes) - len(usable)) * options.cases)
    drawn = []
    for dtype in usable:
        rng = np.random.default_rng([options.seed, zlib.crc32(f"{op} {dtype}".encode())])
        for _ in range(options.cases):
            case = coverage.draw(Draw(op, dtype, options.device, rng))
            drawn.append((Request(op, case.arguments, rng), expectation(case)))
    for (request, expected), answer in zip(drawn, session.ask([request for request, _ in drawn]), strict=True):
        problem = fault(expected, answer)
        tally["failed" if problem else "passed"] += 1
        tally["with elements"] += isinstance(expected, list) and any(np.size(x.value) for x in expected)
        if problem and tally["failed"] <= SHOWN_FOR_AN_OP:
            print(f"{op}: {problem}\n    {request.text}", flush=True)
    if not tally["with elements"]:
        print(f"{op}: every case was refused or empty")
        tally["failed"] += 1
    return tally


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/crosscheck", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ops", nargs="*", metavar="OP", help="by default, all")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9), help="by default, a new one")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cases", type=int, default=15, help="for each op and dtype (%(default)s)")
    options = parser.parse_args()
    if unknown := [op for op in options.ops if op not in COVERAGE]:
        parser.error(f"there are no cases for {', '.join(unknown)}")
    if options.seed < 0 or options.cases < 1:
        parser.error("--seed is 0 or more, and --cases 1 or more")
    if not hasattr(np, "cumulative_prod"):
        parser.error(f"it needs NumPy 2.1 or later, not {np.__version__}")
    return options


def main() -> int:
    options = parse_arguments()
    warnings.simplefilter("ignore")  # NumPy's, about the special values
    check_the_judge()
    session, tally = Session(options.device), Counter[str]()
    print(f"NumPy {np.__version__} against vernier on {options.device}, seed {options.seed}", flush=True)
    if dtypes.BFLOAT16 is None:
        print("bfloat16 is skipped: ml_dtypes is not installed")
    for op in options.ops or dict.fromkeys([*session.ops, *COVERAGE, *NO_PEER]):
        if op not in session.ops or (op in COVERAGE) == (op in NO_PEER):
            print(f"{op}: an op is in vn.ops(), and either has cases or is listed in NO_PEER")
            tally["failed"] += 1
        elif op in NO_PEER:
            print(f"{op} is skipped: {NO_PEER[op]}")
            tally["skipped"] += 1
        else:
            tally += check_op(session, op, options)
    if status := session.close():
        print(f"vernier ended with status {status}")
        tally["failed"] += 1
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NotStarted as error:
        print(f"scripts/crosscheck: {error}", file=sys.stderr)
        sys.exit(2)
