"""--canonicalize keeps the results of seeded chains of data movement, whose types hide some sizes.

NN_MOVES=5000, or a range such as 40:41, chooses the seeds. A failure names its function, @seedN.
"""

import numpy as np
from running import seeds, tool


def reshape(random, shape):
    """Keeps some leading sizes, by 0 or by name, and regroups the others."""
    kept = random.integers(len(shape))
    rest = int(np.prod(shape[kept:]))
    first = random.choice([size for size in range(1, rest + 1) if rest % size == 0])
    result = [*shape[:kept], first, rest // first][: -1 if rest == first else None]
    entries = [0 if axis < kept and random.random() < 0.7 else size for axis, size in enumerate(result)]
    if random.random() < 0.6:
        entries[random.integers(len(entries))] = -1
    return f"shape = {listed(entries)}", result


def transpose(random, shape):
    order = random.permutation(len(shape))
    return f"permutation = {listed(order)}", [shape[axis] for axis in order]


def slice_(random, shape):
    axis, step = random.integers(len(shape)), random.choice([1, 1, 2, -1, -2])
    while True:
        # A start before the axis is left out, since Python and ONNX clamp it differently.
        start, end = random.integers(-shape[axis], shape[axis] + 2), random.integers(-9, 10)
        if count := len(range(shape[axis])[start:end:step]):
            settings = f"axes = [{axis}] starts = [{start}] ends = [{end}] steps = [{step}]"
            return settings, [*shape[:axis], count, *shape[axis + 1 :]]
        step = random.choice([1, -1])


def pad(random, shape):
    pads = random.choice([0, 0, 0, 1], (2, len(shape)))
    fill = random.choice(["", "value = 3.0", "mode = edge", "mode = edge", "mode = wrap"])
    return f"pads = {listed(pads.flat)} {fill}", list(shape + pads.sum(0))


def broadcast(random, shape):
    wanted = [random.choice([1, 3 if size == 1 else size]) for size in shape]
    return f"shape = {listed(wanted)}", list(np.maximum(shape, wanted))


def listed(numbers):
    return [int(number) for number in numbers]


def write_function(seed):
    random = np.random.default_rng(seed)

    def write_type(shape, hidden):
        return f"tensor<{''.join('?x' if random.random() < hidden else f'{size}x' for size in shape)}f32>"

    shape = listed(random.choice([1, 2, 4, 7], random.integers(1, 4)))
    argument, source = write_type(shape, 0), write_type(shape, 0.3)
    lines = [f"%0 = nn.identity %x : ({argument}) -> {source}"]
    moves = [reshape, transpose, slice_, pad, broadcast]
    for i, move in enumerate(np.repeat(random.choice(moves, 2), 2)):
        settings, shape = move(random, shape)
        result = write_type(shape, 0.3)
        lines.append(f"%{i + 1} = nn.{move.__name__.rstrip('_')} %{i} {settings} : ({source}) -> {result}")
        source = result
    body = "\n".join([*lines, f"return %{len(lines) - 1} : {source}"])
    return f"func.func @seed{seed}(%x: {argument}) -> {source} {{\n{body}\n}}\n"


def test_results_stay(tmp_path):
    path = tmp_path / "moves.mlir"
    path.write_text("".join(map(write_function, seeds("NN_MOVES", 500))))
    result = tool("nn-compare", path, "--passes=canonicalize")
    assert result.returncode == 0, result.stderr
    assert tool("nn-opt", path, "--canonicalize").stdout.count("nn.") < 0.75 * path.read_text().count("nn.")
