"""Has JAX write StableHLO, and runs it in XLA."""

import re

import jax
import numpy as np
from host_text import Function
from jax import lax
from jax import numpy as jnp
from jax.extend.backend import get_backend, get_compile_options
from jax.extend.core import Primitive
from jax.extend.mlir import ir, refine_polymorphic_shapes
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir
from running import tool

TOLERANCE = 2e-5  # Of a result's largest value, or of 1.

# TensorFlow and torch-mlir write this op, but JAX has no function that does.
norm_op = Primitive("batch_norm_inference")
norm_op.def_abstract_eval(lambda x, *_, axis: x)
mlir.register_lowering(norm_op, lambda _, *operands, axis: [stablehlo.batch_norm_inference(*operands, 0.01, axis)])


class Jax(Function):
    """The layers of host_text.py, on JAX's arrays. Images have their channels last."""

    def __init__(self, seed, x):
        super().__init__(seed)
        self.x = x

    def input(self, *shape):
        return self.x

    def given(self, array):
        return np.asarray(array, self.x.dtype)

    def binary(self, op, x, y):
        return {"add": jnp.add, "sub": jnp.subtract, "mul": jnp.multiply}[op](x, y)

    def rsqrt(self, x):
        return lax.rsqrt(x)

    def relu(self, x):
        return jax.nn.relu(x)

    def in_a_call(self, layer, x):
        return jax.jit(lambda y: layer(y))(x)  # JAX would reuse the trace of a function that it has seen.

    def norm_op(self, x, axis=-1, positive=False):
        size = x.shape[axis]
        gamma, variance = self.constant(size, positive=positive), self.constant(size, positive=True)
        return norm_op.bind(x, gamma, self.constant(size), self.constant(size), variance, axis=axis % x.ndim)

    def dense(self, x, outputs):
        return x @ self.constant(x.shape[-1], outputs)

    def conv(self, x, outputs, kernel=1, groups=1, strides=(1, 1), padding="SAME", **options):
        """The weights have their axes in any order."""
        sizes = {"H": kernel, "W": kernel, "I": x.shape[3] // groups, "O": outputs}
        layout = "".join(self.random.permutation(list(sizes)))
        if layout.index("H") > layout.index("W"):
            layout = layout.translate(str.maketrans("HW", "WH"))
        weights = self.constant(*map(sizes.get, layout), factor=1 / kernel / sizes["I"] ** 0.5)
        options |= {"dimension_numbers": ("NHWC", layout, "NHWC"), "feature_group_count": groups}
        return lax.conv_general_dilated(x, weights, strides, padding, **options)

    def pool(self, kind, x, padding="SAME", window=(1, 3, 3, 1), **options):
        init, step = {"max": (-np.inf, lax.max), "min": (np.inf, lax.min), "sum": (0.0, lax.add)}[kind]
        return lax.reduce_window(x, init, step, window, (1, 1, 1, 1), padding, **options)

    def concat(self, x, y):
        return jnp.concatenate([x, y], 3)

    def slice(self, x, start, count):
        return lax.slice_in_dim(x, start, start + count, axis=3)


def write(build, shape, seed=0, dynamic=False, dtype=np.float32):
    """The generic form of `build(f, x)`. With `dynamic`, the first size is left open."""
    sizes = (*jax.export.symbolic_shape("batch"), *shape[1:]) if dynamic else shape
    exported = jax.export.export(jax.jit(lambda x: build(Jax(seed, x), x)))(jax.ShapeDtypeStruct(sizes, dtype))
    with mlir.make_ir_context():
        return ir.Module.parse(exported.mlir_module()).operation.get_asm(print_generic_op_form=True)


def optimize(module, *flags):
    """The new module, and the remarks."""
    done = tool("nn-opt", "--mlir-print-op-generic", *flags, input=module, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout, re.findall(r"remark: (.*)", done.stderr)


def run_in_xla(module, x):
    """Parsing also verifies the module, with the real dialect."""
    with mlir.make_ir_context():
        ir.Module.parse(module)
    if "<?x" in module:
        module = refine_polymorphic_shapes(module.replace("<?x", f"<{len(x)}x").encode())
    xla = get_backend()
    options = get_compile_options(1, 1, env_options_overrides={"xla_backend_optimization_level": 0})
    return list(map(np.array, xla.compile_and_load(module, xla.devices()[:1], options).execute([jax.device_put(x)])))


def fold_and_compare(module, shape, flag="--nn-fuse"):
    """The folded module and the remarks, once its results are known to be the same."""
    folded, remarks = optimize(module, f"{flag}=explain")
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for expected, actual in zip(run_in_xla(module, x), run_in_xla(folded, x), strict=True):
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE * max(1, np.abs(expected).max()))
    return folded, remarks


def list_ops(module):
    """The names of the ops that compute on the data. A call has the name of its function."""
    with mlir.make_ir_context():
        parsed = ir.Module.parse(module)
        functions = {function.name.value: function for function in parsed.body}
        body = functions.get("_wrapped_jax_export_main", functions["main"]).entry_block
        data, names = {body.arguments[len(body.arguments) - 1]}, []
        for op in (view.operation for view in body):
            if data.intersection(op.operands) and op.name not in ("func.return", "stablehlo.get_dimension_size"):
                data.update(op.results)
                name = op.attributes["callee"].value if op.name == "func.call" else op.name.split(".")[1]
                names.append(re.sub(r"_\d+$", "", name))
        return " ".join(names)
