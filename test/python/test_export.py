"""Hand-written nn IR, exported and run in ONNX Runtime, against the same IR in nn-run."""

import numpy as np
import onnx
import pytest
from onnx_support import evaluate, needs_onnx, succeed
from running import needs_codegen

pytestmark = [needs_onnx, needs_codegen]

# Each op reads the last result as %x, and constants of the given shapes as %a and %b.
CHAINS = {
    "channels_last": (
        "2x9x8x4",
        ("nn.conv %x, %a, %b layout = channels_last filter_layout = hwio groups = 2 padding = same_upper "
         "strides = [2, 1] activation = relu6", "3x2x2x6", "6", "2x5x8x6"),
        ("nn.conv %x, %a layout = channels_last filter_layout = hwim", "2x2x6x2", "2x4x7x12"),
        ('nn.conv %x, %a layout = channels_last filter_layout = "1hwo"', "1x1x3x12", "2x4x5x12"),
        ("nn.conv_transpose %x, %a layout = channels_last filter_layout = hwoi padding = same_upper strides = [2, 3]",
         "3x2x5x12", "2x8x15x5"),
        ("nn.conv %x, %a layout = channels_last filter_layout = ohwi strides = [2, 2] rounding = ceil",
         "3x3x2x5", "2x4x8x3"),
        ("nn.avg_pool %x kernel = [3, 2] layout = channels_last padding = same_lower count_padding", "2x4x8x3"),
        ("nn.max_pool %x kernel = [3, 3] layout = channels_last strides = [2, 2] rounding = ceil", "2x2x4x3"),
        ("nn.batch_norm %x mean = %a variance = %b axis = 3 rescale_factor = 2.0", "3", "3", "2x2x4x3"),
        ("nn.bias_add %x, %a layout = channels_last", "3", "2x2x4x3"),
    ),
    "channels_first": (
        "2x3x4x5",
        ("nn.bias_add %x, %a", "3", "2x3x4x5"),
        ("nn.add_n %x, %x bias = %a activation = tanh", "60", "2x3x4x5"),
        ("nn.pad %x pads = [0, 1, 0, 2, 0, 0, 1, 0] value = 0.5", "2x4x5x7"),
        ("nn.slice %x axes = [3] starts = [-1] ends = [0] steps = [-2]", "2x4x5x3"),
        ("nn.transpose %x permutation = [0, 3, 1, 2]", "2x3x4x5"),
        ("nn.leaky_relu %x alpha = 0.25", "2x3x4x5"),
        ("nn.mean %x axes = [2]", "2x3x5"),
        ("nn.reshape %x shape = [0, -1]", "2x15"),
        ("nn.dense %x, %a alpha = 0.5 activation = relu_n1_to_1 transpose_weights", "7x15", "2x7"),
        ("nn.apply exp %x", "2x7"),
        ("nn.rsqrt %x", "2x7"),
        ("nn.combine pow %x, %a", "7", "2x7"),
        ("nn.broadcast %x shape = [3, 1, 1]", "3x2x7"),
        ("nn.concat %x, %a axis = 0", "1x2x7", "4x2x7"),
        ("nn.reduce product %x axes = [0]", "2x7"),
    ),
    "composites": (
        "2x6x4x5",
        ("nn.instance_norm %x, %a, %b epsilon = 0.1", "6", "6", "2x6x4x5"),
        ("nn.group_norm %x, %a, %b groups = 2", "6", "6", "2x6x4x5"),
        ("nn.resize %x axes = [3, 2] mode = linear coordinates = align_corners sizes = [7, 3]", "2x6x3x7"),
        ("nn.resize %x axes = [2] mode = cubic scales = [2.0] cubic_coefficient = -0.5 exclude_outside", "2x6x6x7"),
        ("nn.resize %x axes = [3] coordinates = asymmetric nearest = ceil_if_shrinking scales = [0.75]", "2x6x6x5"),
        ("nn.log_softmax %x axes = [3, 1]", "2x6x6x5"),
        ("nn.layer_norm %x, %a, %b axis = 2", "6x5", "6x5", "2x6x6x5"),
        ("nn.softmax %x axes = [2]", "2x6x6x5"),
        ("nn.rms_norm %x, %a axis = 3", "5", "2x6x6x5"),
    ),
}  # fmt: skip


def write_chain(first, *ops):
    rng, lines, shape = np.random.default_rng(0), [], first
    for index, (text, *constants, result) in enumerate(ops):
        types = [shape] * text.count("%x") + constants
        for letter, sizes in zip("ab", constants, strict=False):
            values = rng.uniform(0.1 if "x" not in sizes else -0.5, 0.7, [int(size) for size in sizes.split("x")])
            lines.append(f"%{letter}{index} = arith.constant dense<{values.round(3).tolist()}> : tensor<{sizes}xf32>")
        for letter in "xab":
            text = text.replace(f"%{letter}", f"%{letter}{index}")
        operands = ", ".join(f"tensor<{sizes}xf32>" for sizes in types)
        lines.append(f"%x{index + 1} = {text} : ({operands}) -> tensor<{result}xf32>")
        shape = result
    body = "\n".join([*lines, f"return %x{len(ops)} : tensor<{shape}xf32>"])
    return f"func.func @main(%x0: tensor<{first}xf32>) -> tensor<{shape}xf32> {{\n{body}\n}}\n"


@pytest.mark.parametrize("name", CHAINS)
def test_exported_ir_gives_the_same_results(name, tmp_path):
    source, model = tmp_path / "m.mlir", tmp_path / "m.onnx"
    source.write_text(write_chain(*CHAINS[name]))
    x = np.random.default_rng(1).normal(size=[int(size) for size in CHAINS[name][0].split("x")]).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    succeed("nn-run", source, "--no-fuse", "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    succeed("nn-translate", "--export-onnx", source, "-o", model)
    onnx.checker.check_model(model, full_check=True)
    np.testing.assert_allclose(evaluate(model, {"input": x})[0], np.load(tmp_path / "y.npy"), atol=1e-5, strict=True)
