"""The ops whose model is PyTorch."""

import numpy as np
from cases import Case, Draw, covers
from peers import Index, in_torch, like, moderate, sides, with_corners

REAL = "float32 float64"
ACTIVATION_OPTIONS = {
    "nn.leaky_relu": {"negative_slope": -0.2},
    "nn.elu": {"alpha": 0.7},
    "nn.gelu": {"approximate": "tanh"},
    "nn.softplus": {"beta": 2, "threshold": 5},
}


def torch(d: Draw, *given: object, **options: object) -> Case:
    return like(d, in_torch(d.op.replace("nn.", "nn.functional.")), *given, **options)  # type: ignore[arg-type]


def of_each_rank(*patterns: str) -> str:
    return " ".join(pattern.format(rank) for pattern in patterns for rank in (1, 2, 3))


def image(d: Draw, channels: int, least: int) -> list[int]:
    """The shape of an operand of the op, with a batch or without."""
    return [*sides(d, d.integer(0, 1), 1, 2), channels, *sides(d, int(d.op[-2]), least, least + 4)]


@covers("topk", f"int16 {REAL}", needs="torch")
def topk(d: Draw) -> Case:
    x = d.rng.permutation(21).reshape(3, 7).astype(d.dtype)  # PyTorch breaks ties as it likes
    if d.dtype.kind == "f":
        x[0, :3] = np.nan, np.inf, -np.inf
    return torch(d, x, d.integer(0, 4), Index(d.axis(2)), largest=d.chance(), indices=(1,), roundings=0)


@covers("cummax cummin", f"int16 {REAL}", needs="torch")
def running_extreme(d: Draw) -> Case:
    return torch(d, with_corners(d, *sides(d, 2, 0, 9)), Index(d.axis(2)), indices=(1,), roundings=0)


@covers("masked_select", f"int16 {REAL}", needs="torch")
def masked_select(d: Draw) -> Case:
    shape = d.shape(most=60)
    return torch(d, with_corners(d, *d.narrowed(shape)), d.array(d.narrowed(shape), np.dtype(bool)), roundings=0)


@covers("scatter_add", f"bool int64 {REAL} complex64", needs="torch")
def scatter_add(d: Draw) -> Case:
    at = d.rng.integers(0, 3, sides(d, 2, 1, 4))
    source = d.array((4, 4)) if d.dtype.kind == "i" else with_corners(d, 4, 4)
    return torch(d, moderate(d, 3, 3), Index(d.axis(2)), Index(at), source)


@covers("nn.relu nn.silu nn.mish nn.hardsigmoid nn.hardswish " + " ".join(ACTIVATION_OPTIONS), REAL, needs="torch")
def activation(d: Draw) -> Case:
    x = np.append(moderate(d, 20) * d.choice((1, 8, 100)), [np.nan, 3, -3, 0]).astype(d.dtype)
    return torch(d, x, **(ACTIVATION_OPTIONS.get(d.op, {}) if d.chance() else {}), roundings=4)


@covers("nn.linear", REAL, needs="torch")
def linear(d: Draw) -> Case:
    given, taken = sides(d, 2, 0, 5)
    x = moderate(d, *sides(d, d.integer(0, 2), 0, 3), taken)
    return torch(d, x, moderate(d, given, taken), d.maybe(moderate(d, given)))


@covers("nn.embedding", REAL, needs="torch")
def embedding(d: Draw) -> Case:
    limit = {"max_norm": 1.5, "norm_type": d.choice((1, 2))} if d.chance() else {}
    return torch(d, Index(d.rng.integers(0, 5, sides(d, 2, 0, 3))), moderate(d, 5, 3), **limit)


@covers("nn.one_hot", "int64", needs="torch")
def one_hot(d: Draw) -> Case:
    return torch(d, Index(d.rng.integers(0, 5, sides(d, 2, 0, 3))), num_classes=d.choice((-1, 3, 7)))


@covers("nn.layer_norm nn.rms_norm", REAL, needs="torch")
def normalize_last_axes(d: Draw) -> Case:
    last = sides(d, d.integer(1, 2), 1, 5)
    rest = [d.maybe(moderate(d, *last)) for _ in range(2 if d.op == "nn.layer_norm" else 1)]
    return torch(d, moderate(d, d.integer(0, 3), *last), last, *rest, eps=0.01, roundings=64)


@covers("nn.group_norm nn.batch_norm", REAL, needs="torch")
def normalize_channels(d: Draw) -> Case:
    x, affine = moderate(d, 3, 6, *sides(d, d.integer(0, 2), 1, 3)), [moderate(d, 6) for _ in range(d.choice((0, 2)))]
    if d.op == "nn.group_norm":
        return torch(d, x, d.integer(1, 4), *affine, eps=0.01, roundings=64)
    return torch(d, x, moderate(d, 6), abs(moderate(d, 6)), *affine, training=d.chance(), eps=0.01, roundings=64)


@covers("nn.nll_loss nn.cross_entropy", REAL, needs="torch")
def loss(d: Draw) -> Case:
    samples = sides(d, d.integer(0, 3), 1, 3)
    x, target = moderate(d, *samples[:1], 4, *samples[1:]), Index(np.asarray(d.rng.integers(0, 4, samples)))
    options: dict = {"reduction": d.choice(("mean", "sum", "none")), "ignore_index": Index(d.maybe(2))}
    if d.op == "nn.cross_entropy":
        options["label_smoothing"] = d.maybe(0.25)
        if d.chance(0.3):
            return torch(d, x, abs(moderate(d, *x.shape)), d.maybe(abs(moderate(d, 4))), **options)
    return torch(d, x, target, d.maybe(abs(moderate(d, 4))), **options)


@covers("nn.scaled_dot_product_attention", REAL, needs="torch")
def attention(d: Draw) -> Case:
    (queries, keys, width), heads = sides(d, 3, 1, 5), d.choice((1, 2, 4))
    seen = d.rng.random((queries, keys)) < 0.6
    mask = d.choice((None, None, seen, np.where(seen, moderate(d, 4, queries, keys), -np.inf).astype(d.dtype)))
    operands = moderate(d, 2, 4, queries, width), moderate(d, 2, heads, keys, width), moderate(d, 2, heads, keys, 3)
    return torch(d, *operands, mask, is_causal=mask is None and d.chance(), scale=d.maybe(0.7), enable_gqa=heads < 4)


@covers(of_each_rank("nn.conv{}d", "nn.conv_transpose{}d"), REAL, needs="torch")
def convolution(d: Draw) -> Case:
    rank, (groups, taken, given) = int(d.op[-2]), sides(d, 3, 1, 2)
    options: dict = {"stride": sides(d, rank, 1, 3), "padding": sides(d, rank, 0, 2), "dilation": sides(d, rank, 1, 2)}
    channels = (groups * taken, given) if "transpose" in d.op else (groups * given, taken)
    if "transpose" in d.op:
        options["output_padding"] = [d.integer(0, stride - 1) for stride in options["stride"]]
    elif d.chance(0.3):
        options |= {"stride": 1, "padding": d.choice(("same", "valid"))}
    x, weight = moderate(d, *image(d, groups * taken, 4)), moderate(d, *channels, *sides(d, rank, 1, 3))
    return torch(d, x, weight, d.maybe(moderate(d, groups * given)), groups=groups, **options)


@covers(of_each_rank("nn.max_pool{}d", "nn.avg_pool{}d"), REAL, needs="torch")
def pooling(d: Draw) -> Case:
    rank = int(d.op[-2])
    kernel, x = sides(d, rank, 1, 4), with_corners(d, *image(d, 2, 4))
    padding = [d.integer(0, side // 2) for side in kernel]
    options: dict = {"stride": d.maybe(sides(d, rank, 1, 3)), "padding": padding, "ceil_mode": d.chance()}
    if "avg" in d.op:
        return torch(
            d, x, kernel, count_include_pad=d.chance(), divisor_override=d.maybe(3 if rank > 1 else None), **options
        )
    gives_indices = not np.isnan(x).any()  # of several NaNs PyTorch names the last
    return torch(d, x, kernel, dilation=sides(d, rank, 1, 2), return_indices=gives_indices, indices=(1,), **options)


@covers("nn.interpolate", REAL, needs="torch")
def interpolate(d: Draw) -> Case:
    mode = d.choice(("nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic"))
    rank = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}.get(mode, d.integer(1, 3))
    options: dict = {"size": sides(d, rank, 1, 12)}
    if d.chance():
        factors = [d.choice((0.5, 0.75, 1.25, 2, 2.5)) for _ in range(rank)]
        options = {"scale_factor": factors, "recompute_scale_factor": d.maybe(d.chance())}
    if "linear" in mode or mode == "bicubic":
        options |= {"align_corners": d.chance(), "antialias": rank == 2 and d.chance()}
    return torch(d, moderate(d, 1, 2, *sides(d, rank, 2, 7)), mode=mode, **options)
