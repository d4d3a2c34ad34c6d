"""A program that uses each of axletree's processor-specific kernels, and checks it by Python's."""

KERNELS = """
import math, axletree as ax
row = [0.1 + i / 19 for i in range(37)]
total, mean = sum(map(math.exp, row)), sum(row) / 37
deviation = math.sqrt(sum((v - mean) ** 2 for v in row) / 37 + 1e-5)
for dtype in (ax.float32, ax.float64):
    x = ax.asarray(row, dtype=dtype)
    square = ax.broadcast_to(x, (37, 37))
    for result, exact in [
        *((getattr(ax, f)(x), getattr(math, f)) for f in ("exp", "log", "sqrt", "tanh", "erf")),
        (ax.pow(x, x), lambda v: v**v),
        (ax.atan2(x, 1 - x), lambda v: math.atan2(v, 1 - v)),
        (ax.nn.sigmoid(x), lambda v: 1 / (1 + math.exp(-v))),
        (ax.nn.gelu(x), lambda v: v * (1 + math.erf(v / math.sqrt(2))) / 2),
        (ax.nn.softmax(x), lambda v: math.exp(v) / total),
        (ax.nn.log_softmax(x), lambda v: v - math.log(total)),
        (ax.nn.layer_norm(x, ax.ones_like(x), x), lambda v: (v - mean) / deviation + v),
        ((square @ square)[5], lambda v: v * sum(row)),
    ]:
        for got, v in zip(result.tolist(), row, strict=True):
            assert math.isclose(got, exact(v), rel_tol=1e-5, abs_tol=1e-6), (got, exact(v))
    assert (ax.arange(-50, 50, dtype=dtype) ** 3).tolist() == [n**3 for n in range(-50, 50)]
"""
