"""The property of sweep_property.lua in Hypothesis with NumPy, if they are installed.

Prints the median seconds for as many cases as the argument says.
"""

import importlib.util
import statistics
import sys
import timeit
from collections.abc import Callable


def hypothesis_run(cases: int) -> Callable[[], None]:
    import hypothesis
    import numpy as np
    from hypothesis import strategies as st
    from hypothesis.extra import numpy as hnp

    names = "f2 f4 f8 c8 c16 i1 i2 i4 i8 u1 u2 u4 u8"
    dtypes = st.sampled_from([np.dtype(name) for name in names.split()])
    shapes = hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=6)
    ran = 0

    # With no database, deadline or health check, which would only slow it down.
    @hypothesis.seed(1)
    @hypothesis.settings(
        max_examples=cases,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hnp.arrays(dtypes, shapes), st.integers(-500, 500), st.integers(0, 5))
    def roll_undoes_roll(x: np.ndarray, shift: int, pick: int) -> None:
        nonlocal ran
        ran += 1
        axis = pick % x.ndim
        assert np.roll(np.roll(x, shift, axis), -shift, axis).tobytes() == x.tobytes()

    def run() -> None:
        before = ran
        roll_undoes_roll()
        assert ran - before == cases

    return run


if importlib.util.find_spec("hypothesis") and importlib.util.find_spec("numpy"):
    print(statistics.median(timeit.repeat(hypothesis_run(int(sys.argv[1])), number=1, repeat=5)))
