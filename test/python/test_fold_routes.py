"""The search for a route, on chains that are longer than its first budgets."""

from running import tool

T = "tensor<1x1xf32>"
COPY, DOUBLE = f"nn.identity LAST : ({T})", f"nn.mul LAST, %two : ({T}, {T})"
WEIGHTS = {"two": 2.0, "three": 3.0, "five": 5.0, "seven": 7.0}


def layer(weight, data="LAST"):
    return f"nn.dense {data}, %{weight} : ({T}, {T})"


def fold(*ops):
    """The constants that are left. The input is %0, the ops give %1 and so on, and LAST is the value before."""
    lines = [f"%{name} = nn.constant dense<{value}> : {T}" for name, value in WEIGHTS.items() if name in "".join(ops)]
    lines += [f"%{i + 1} = {op.replace('LAST', f'%{i}')} -> {T}" for i, op in enumerate(ops)]
    text = "\n".join([f"func.func @f(%0: {T}) -> {T} {{", *lines, f"return %{len(ops)} : {T}", "}"])
    done = tool("nn-opt", "--nn-propagate-affine", input=text)
    assert done.returncode == 0, done.stderr
    return sorted(float(part.split(">")[0]) for part in done.stdout.split("dense<")[1:])


def test_a_route_that_was_cut_short_is_tried_again():
    assert fold(layer("three"), *[COPY] * 100, DOUBLE, *[COPY] * 300, layer("five")) == [5, 6]


def test_the_shortest_route_wins():
    """Both routes change the layer of 7: the long one backward by its input, the short one by its result."""
    ops = layer("three"), layer("seven"), COPY.replace("LAST", "%1"), *[COPY] * 100, DOUBLE
    assert fold(*ops, f"nn.add LAST, %2 : ({T}, {T})", layer("five")) == [3, 3.5, 10]
