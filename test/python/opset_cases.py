"""Nodes that test_opsets.py tries in each version of their operator that allows them."""

import numpy as np
from onnx import TensorProto, numpy_helper

RNG = np.random.default_rng(0)
CASES = []


def case(kinds, *inputs, since=6, until=99, results=1, same_as=None, **named):
    """`named` are attributes or inputs, as each version has them. `same_as` gives the results where no runtime does."""
    for kind in kinds.split():
        CASES.append((kind, inputs, named, range(since, until + 1), results, same_as))


def x(*shape, low=-2.0, high=2.0, dtype=np.float32):
    return RNG.uniform(low, high, shape).astype(dtype)


def ints(*shape, low=-9, high=9, dtype=np.int32):
    return RNG.integers(low, high, shape).astype(dtype)


def bools(*shape):
    return x(*shape) > 0


def f32(*values):
    return np.array(values, np.float32)


def i64(*values):
    return np.array(values, np.int64)


IMAGE, EDGES = x(1, 4, 3, 4), f32(np.inf, -np.inf, np.nan, 1)

# Elementwise
case("Abs Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity LeakyRelu", x(2, 3))
case("Mish Neg Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Swish Tanh ThresholdedRelu", x(2, 3))
case("Acos Asin Atanh Log Reciprocal Sqrt Tan", x(2, 3, low=0.1, high=0.9))
case("Acosh", x(3, low=1))
case("Abs Neg Relu Sign", ints(5))
case("Celu Elu HardSigmoid LeakyRelu Selu Swish ThresholdedRelu", x(2, 3), alpha=0.3)
case("Gelu", x(5), approximate="tanh")
case("Shrink", x(9), bias=0.25, lambd=1.0)
case("IsInf IsNaN Clip", EDGES)
case("IsInf", EDGES, detect_negative=0)
case("Clip", EDGES, min=0.0)
case("Clip", x(9, low=-9, high=9), min=0.0, max=6.0)
case("Clip", x(9), min=1.0, max=-1.0, since=13)
case("Clip", ints(9), max=np.int32(2))
case("Not", bools(4))
case("Add Sub Mul Div Max Min Mean Sum Less Greater LessOrEqual GreaterOrEqual", x(2, 3), x(2, 3))
case("Add Sub Mul Div PRelu Less Greater", x(2, 3, 4), x(3, 1), since=7)
case("Max Min Mean Sum", x(2, 1), x(3), x(1), since=8)
case("Max Min", f32(np.nan, 1), f32(1, np.nan), since=8)
case("Add Sub Mul Div Equal Mod Max", ints(8), np.int32([3, -3, 2, -2] * 2))
case("Mod", x(8), x(8), fmod=1)
case("Mod", x(8), x(8), since=28)
case("Pow", x(2, 3, low=0.1), x(2, 3))
case("Pow", x(2, 3), i64(2, 3, -1), since=12)
case("And Or Xor", bools(8), bools(8))
case("Where", bools(2, 1), x(3), x(2, 3))
case("PRelu", x(2, 3, 3), x(3), until=6, same_as=lambda a, b: np.where(a < 0, a * b[:, None], a))
for kind, function, make in [
    ("Sub", np.subtract, x),
    ("Pow", np.power, lambda *shape: x(*shape, low=0.1)),
    ("Less", np.less, x),
    ("Equal", np.equal, bools),
    ("Xor", np.logical_xor, bools),
]:
    case(kind, make(2, 3, 3), make(3), broadcast=1, axis=1, same_as=lambda a, b, f=function: f(a, b[:, None]))
    case(kind, make(2, 3, 3), make(3), broadcast=1, same_as=function)
for target in (TensorProto.INT8, TensorProto.BOOL, TensorProto.FLOAT16):
    case("Cast", x(6, low=-9, high=9), to=target)
case("Cast", i64(200, -200, 0), to=TensorProto.INT8)
case("CastLike", x(6), ints(1))
case("Dropout", x(2, 3), since=7)
case("Dropout", x(2, 3), is_test=1, same_as=lambda a: a)
case("Dropout", x(2, 3), ratio=0.5, training_mode=np.False_, results=2, since=12)

case("Expm1 Log1p", x(2, 3, low=-0.9))
case("GeGLU SwiGLU", x(2, 3), x(2, 3))

# Bits
case("BitwiseAnd BitwiseOr BitwiseXor", ints(2, 3), ints(3))
case("BitwiseNot", ints(4, low=0, dtype=np.uint16))
for direction in ("LEFT", "RIGHT"):
    case("BitShift", np.uint8([1, 200, 77]), np.uint8([7, 1, 0]), direction=direction)
case("BitCast", x(2, 3), to=TensorProto.INT32)
case("Pack", ints(5, 2, low=0, high=8, dtype=np.uint8), bits=3, axis=0)
case("Pack", ints(2, 7, low=0, high=3, dtype=np.uint8), radix=3, group_size=5, output_type=TensorProto.UINT32)
case("Unpack", ints(2, 2, low=0, high=256, dtype=np.uint8), np.int64(3), bits=5)

# Quantization
case("QuantizeLinear", x(2, 3), np.float32(0.01))
case("QuantizeLinear", x(2, 3), f32(0.1, 0.01), np.int8([3, -4]), axis=0)
case("QuantizeLinear", np.float16([1, 3]), np.float16(1), np.uint16(40001), since=21)
case("QuantizeLinear", x(4), np.float32(0.1), output_dtype=TensorProto.INT8, precision=TensorProto.FLOAT)
case("DequantizeLinear", ints(2, 3, dtype=np.int8), np.float32(0.5), np.int8(2))
case("DequantizeLinear", ints(2, 3, dtype=np.int8), f32(0.5, 2, 3), since=13)
case("DequantizeLinear", np.int32([70000, 3]), np.float16(0.25))
case("DequantizeLinear", np.int8([7, 3]), np.float16(0.25), output_dtype=1, same_as=lambda a, b: a / np.float32(4))

# Layers
for settings in [{}, {"pads": [0, 1, 2, 0], "dilations": [1, 2]}, {"auto_pad": "SAME_LOWER", "strides": [2, 1]}]:
    case("Conv", IMAGE, x(6, 2, 2, 2), x(6), group=2, **settings)
    case("ConvTranspose", IMAGE, x(4, 1, 3, 2), x(2), group=2, **settings)
for mode in ("SAME_UPPER", "SAME_LOWER"):
    case("ConvTranspose", x(1, 2, 3), x(2, 3, 2), strides=[2], output_padding=[1], auto_pad=mode)
    case("ConvTranspose", x(1, 2, 3), x(2, 3, 1), strides=[3], auto_pad=mode)
    case("MaxPool AveragePool", IMAGE, kernel_shape=[2, 3], strides=[1, 2], auto_pad=mode)
case("ConvTranspose", IMAGE, x(4, 25, 3, 2), x(25), strides=[3, 2], pads=[1, 0, 0, 1], since=11)
case("ConvTranspose", x(1, 2, 3), x(2, 3, 3), strides=[2], output_shape=[6])
case("MaxPool AveragePool", IMAGE, kernel_shape=[2, 2], pads=[1, 0, 0, 1])
case("MaxPool AveragePool", IMAGE, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
case("MaxPool AveragePool", IMAGE, kernel_shape=[2, 2], dilations=[2, 1])
case("MaxPool", x(1, 2, 4), kernel_shape=[2], strides=[2], ceil_mode=1, auto_pad="VALID")
case("AveragePool", IMAGE, kernel_shape=[2, 2], pads=[1, 0, 0, 1], count_include_pad=1)
case("GlobalAveragePool GlobalMaxPool", IMAGE)
case("MatMul", x(2, 1, 3), x(3, 4))
case("MatMul", ints(3), ints(3, 2))
case("Gemm", x(3, 2), x(4, 3), x(2, 4), transA=1, transB=1, alpha=0.5, beta=-2.0)
case("Gemm", x(2, 3), x(3, 4), EDGES, beta=0.0, since=7)
case("Gemm", x(2, 3), x(3, 4), since=11)
case("Gemm", x(2, 5, 3), x(4, 3), x(4), transB=1, since=29)
case("Conv", IMAGE, x(0, 4, 2, 2), same_as=lambda *_: x(1, 0, 2, 3))
case("MaxPool", IMAGE, kernel_shape=[2, 2], pads=[1, 0, 0, 1], results=2, since=8)
case("MaxUnpool", x(1, 2, 2), i64([[1, 2], [4, 7]]), kernel_shape=[2], strides=[2])
case("LpPool", IMAGE, kernel_shape=[2, 3], p=3)
case("GlobalLpPool", IMAGE, same_as=lambda a: np.sqrt((a * a).sum((2, 3), keepdims=True)))
case("Col2Im", x(1, 8, 6), i64(3, 4), i64(2, 2))
case("DeformConv", IMAGE, x(3, 4, 2, 2), x(1, 8, 2, 3), x(3), x(1, 4, 2, 3))
case("CausalConvWithState", x(2, 3, 5), x(3, 1, 4), x(3), x(2, 3, 3), activation="silu", results=2)
case("GroupedMatMul", x(3, 2), x(4, 2, 5), i64([0, 3], [1, 1], [2, 0]), x(4, 5))
case("Einsum", x(2, 3, 4), x(4, 5), x(5), equation="...ij,jk,k->i...")
case("Einsum", x(3, 3, 2), equation="iij")
case("Det", x(2, 3, 3))
for kind, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items():
    weights = x(1, gates * 2, 3), x(1, gates * 2, 2), x(1, gates * 4)
    case(kind, x(4, 1, 3), *weights, hidden_size=2, results=2)

# Attention
case("Attention", x(2, 4, 3, 5), x(2, 2, 3, 5), x(2, 2, 3, 6), is_causal=1)
case("Attention", x(1, 2, 6), x(1, 3, 6), x(1, 3, 4), x(2, 3), q_num_heads=2, kv_num_heads=2, scale=0.3)
case("RotaryEmbedding", x(1, 2, 3, 4), x(5, 2), x(5, 2), i64([4, 0, 2]), interleaved=1)
HEADS = {"q_num_heads": 2, "kv_num_heads": 1}
case("LinearAttention", x(2, 3, 4), x(2, 3, 2), x(2, 3, 3), update_rule="linear", results=2, **HEADS)


def normalize(a, scale, shift, mean, variance):
    scale, shift, mean, variance = (
        p.reshape(p.shape + (1,) * (a.ndim - 1 - p.ndim)) for p in (scale, shift, mean, variance)
    )
    return ((a - mean) / np.sqrt(variance + 1e-5) * scale + shift).astype(a.dtype)


def statistics(*shape):
    return x(*shape), x(*shape), x(*shape), x(*shape, low=0.5)


case("BatchNormalization", IMAGE, *statistics(4), since=7)
case("BatchNormalization", IMAGE, *statistics(4), is_test=1, same_as=normalize)
case("BatchNormalization", x(2, 3, 4), *statistics(3, 4), spatial=0, since=7)
case("BatchNormalization", x(5), *statistics(1), since=9, same_as=normalize)
case("BatchNormalization", x(2, 3, dtype=np.float16), *statistics(3), since=15, same_as=normalize)
case("InstanceNormalization", IMAGE, x(4), x(4))
case("GroupNormalization", IMAGE, x(4), x(4), num_groups=2, since=21)
case("LayerNormalization", x(2, 3, 4), x(3, 4), x(3, 4), axis=1, results=3)
case("LayerNormalization RMSNormalization", x(2, 3, 4), x(4))
case("LRN", IMAGE, size=3, alpha=0.5)
case("LpNormalization", IMAGE)
case("MeanVarianceNormalization", IMAGE, axes=[0, 2, 3])
case("LpNormalization", IMAGE, p=1, axis=1)
case("LpNormalization", np.float16([300, 400]), same_as=lambda a: a / 500)
case("MeanVarianceNormalization", x(2, 3), axes=[], epsilon=0.5, same_as=lambda a: (a - a.mean()) / (a.std() + 0.5))
case("Softmax LogSoftmax Hardmax", x(2, 3, 4))
case("Softmax LogSoftmax Hardmax", x(2, 3, 4), axis=-2, since=11)

# Reductions
REDUCTIONS = "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum"
case(REDUCTIONS + " ReduceSumSquare", x(2, 3, low=0.1))
case(REDUCTIONS + " ReduceSumSquare", x(2, 3, 4, low=0.1), axes=[-1, 0], keepdims=0)
case("ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceSum ReduceSumSquare", x(2, 3), noop_with_empty_axes=1)
case("ReduceMean ReduceMin", ints(2, 3), axes=[1])
case("ReduceMax ReduceMin", bools(4, 2), axes=[1])
case("ReduceL2", np.float16([300, 400]), same_as=lambda a: np.float16([500]))
case("ArgMax ArgMin", x(2, 3))
case("ArgMax ArgMin", f32(1, 2, 1, 2), axis=-1, keepdims=0, select_last_index=1)
case("TopK", x(2, 4), k=2, results=2)
case("TopK", x(3, 4), i64(2), results=2, since=10)
case("TopK", x(3, 4), i64(2), axis=0, largest=0, results=2)
case("CumSum", x(2, 5), np.int64(-1))
case("CumSum", x(2, 147, 3), np.int64(1))
case("CumSum", ints(2, 128), np.int64(1), exclusive=1, reverse=1)
case("CumSum", x(3, 2), np.int32(0), exclusive=1, reverse=1)
case("CumProd", x(3, 4), np.int64(1), exclusive=1, reverse=1)
case("LogCumSumExp", x(3, 4, low=-99, high=99), axis=1)
case(
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", x(2, 3, 2), i64([0, 2], [1, 2]), x(3, low=0.1), ignore_index=1
)

# Searches
case("Compress", x(2, 3), np.array([True, False, True]), axis=1)
case("Unique", f32(2, 1, 2, 5, 1), results=4)
case("NonMaxSuppression", x(1, 9, 4), x(1, 2, 9))
case("NonMaxSuppression", x(1, 9, 4), x(1, 2, 9), i64(4), f32(0.1))

# Signals
case("BlackmanWindow HammingWindow HannWindow", np.int32(7))
case("BlackmanWindow HammingWindow HannWindow", np.int64(6), periodic=0)
case("MelWeightMatrix", np.int64(4), np.int64(32), np.int64(8000), np.float32(100), np.float32(3500))
case("DFT", x(2, 6, 1), onesided=1)
case("DFT", x(1, 4, 2), inverse=1)
case("STFT", x(1, 13, 1), np.int64(3), x(4))

# Data movement
case("Constant", value=numpy_helper.from_array(x(2)))
case("Constant", value_ints=[1, 2])
case("ConstantOfShape", i64(2, 3))
case("ConstantOfShape", i64(2), value=numpy_helper.from_array(i64(7)))
case("Flatten Shape Size Squeeze Transpose", x(2, 1, 3))
case("Flatten Squeeze", x(2, 1, 0))
case("Flatten", x(2, 3, 4), axis=-1, since=11)
case("Shape", x(2, 3, 4), start=-2, end=9)
case("Squeeze Unsqueeze", x(1, 3, 1), axes=[2, 0])
case("Squeeze Unsqueeze", x(1, 0, 1), axes=[-1, 0], since=11)
case("Transpose", x(2, 3, 4), perm=[1, 2, 0])
case("Reshape", x(2, 3, 4), i64(0, -1, 2))
case("Reshape", x(0, 3), i64(3, 0), allowzero=1)
case("Concat", x(2, 3), x(2, 0), x(2, 1), axis=1)
case("Split", x(4, 3), results=2, until=17)
case("Split", x(2, 3), split=[1, 2], axis=1, results=2)
case("Split", x(2, 5), num_outputs=2, axis=-1, results=2)
case("Slice", x(3, 4), starts=[1, -3], ends=[99, -1])
case("Slice", x(3, 4), starts=[9], ends=[-99], axes=[1], steps=[-2])
for mode in ("constant", "reflect", "edge", "wrap"):
    case("Pad", x(3, 4), pads=[1, 0, 2, 1], mode=mode, since=19 if mode == "wrap" else 6)
    case("Pad", x(3, 4), pads=[1, -1, 0, 1], mode=mode, since=19 if mode == "wrap" else 6)
case("Pad", x(2, 3), pads=[0, 1, 0, 1], value=-1.5)
case("Pad", x(2, 3), pads=[1, 2], constant_value=-1.5, axes=[-1])
case("Expand", x(3, 1), i64(2, 1, 4))
case("Tile", x(2, 3), i64(2, 2))
case("Range", np.int64(9), np.int64(0), np.int64(-2))
case(
    "Range",
    np.float16(0),
    np.float16(1100),
    np.float16(0.3),
    stash_type=1,
    same_as=lambda a, b, c: (np.arange(3667) * np.float32(c)).astype(a.dtype),
)
case("NonZero", bools(2, 3))
case("EyeLike", x(3, 4), k=-1)
case("CenterCropPad", x(5, 2), i64(2, 5))
case("ReverseSequence", x(4, 2), i64(3, 1))
case("TensorScatter", x(2, 4, 3), x(2, 2, 3), i64(2, 0))
case("Trilu", x(3, 4))
case("Trilu", x(3, 4), np.int64(-1), upper=0)
case("DepthToSpace", x(1, 8, 1, 2), blocksize=2)
case("DepthToSpace", x(1, 8, 1, 2), blocksize=2, mode="CRD")
case("SpaceToDepth", x(1, 2, 2, 4), blocksize=2)
case("SpaceToDepth", x(1, 2, 2, 4), blocksize=2, mode="CRD")
case("Gather", x(2, 3), i64([2, 0]), axis=1)
case("Gather", x(3, 2), np.int32(-1), since=11)
case("GatherElements", x(2, 3), i64([-1, 0], [1, 1]), axis=1)
case("GatherND", x(2, 3), i64([1, -1], [0, 1]))
case("GatherND", x(2, 3), i64([-1], [1]), batch_dims=1)
case("OneHot", i64(2, 0, 5), np.int64(3), f32(2, 7))
case("OneHot", i64(-1, 1), np.int64(3), f32(2, 7), axis=0, since=11)
case("Scatter ScatterElements", x(3, 2), i64([2, 0]), x(1, 2))
case("ScatterND", x(3, 2), i64([2], [-3]), x(2, 2))
for reduction, since in {"add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}.items():
    case("ScatterElements", x(3), i64(2, 0, 2), x(3), reduction=reduction, since=since)
    case("ScatterND", ints(3, 2), i64([2], [2]), ints(2, 2), reduction=reduction, since=since)

# Resizing
SMALL, NONE = x(1, 1, 3, 4), f32()
case("Upsample", SMALL, height_scale=2.0, width_scale=1.0, same_as=lambda a: a.repeat(2, axis=2))
for mode in ("nearest", "linear"):
    case("Upsample", SMALL, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
    case("Resize", SMALL, f32(1, 1, 0.7, 1.5), mode=mode, until=10)
for mode in ("nearest", "linear", "cubic"):
    case("Resize", SMALL, NONE, f32(1, 1, 0.7, 1.5), mode=mode, since=11)
for way in ("align_corners", "asymmetric", "pytorch_half_pixel"):
    case("Resize", SMALL, NONE, NONE, i64(1, 1, 5, 3), mode="linear", coordinate_transformation_mode=way)
case("Resize", SMALL, sizes=[6, 6], axes=[3, 2], keep_aspect_ratio_policy="not_larger")
case("Resize", SMALL, scales=[0.5], axes=[3], antialias=1, mode="linear")

# Sampling
case("AffineGrid", x(2, 2, 3), i64(2, 1, 3, 4))
for border in ("zeros", "border", "reflection"):
    case("GridSample", IMAGE, x(1, 2, 5, 2), padding_mode=border)
    case("GridSample", x(1, 19, 3, 4), x(1, 5, 7, 2), padding_mode=border)
case("RoiAlign", IMAGE, f32([0, 0.5, 2.5, 2], [1, 1, 5, 1.5]), i64(0, 0), output_height=2, output_width=3)
