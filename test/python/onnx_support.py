"""What the ONNX tests share: a graph builder, the tools, and ONNX Runtime as the judge."""

import json
import subprocess
from collections import Counter

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from running import BIN as BIN
from running import needs_onnx as needs_onnx

# The opset in which a list stopped being an attribute, by operator.
LIST_BECAME_INPUT = {"Pad": 11, "Slice": 10, "Split": 13, "Squeeze": 13, "Unsqueeze": 13, "ReduceSum": 13}


class Net:
    """One graph. It knows the sizes that each tensor has for `feeds`, even where the model leaves them open."""

    def __init__(self, seed=0, opset=17, dtype=np.float32, outer=None):
        self.rng = outer.rng if outer else np.random.default_rng(seed)
        self.opset, self.dtype = (outer.opset, outer.dtype) if outer else (opset, dtype)
        self.types = outer.types if outer else {}
        self.stored = outer.stored if outer else {}
        self.graph = onnx.GraphProto(name="body" if outer else "main")
        self.feeds = {}

    def subgraph(self):
        return Net(outer=self)

    def shape(self, name):
        return [size.dim_value for size in self.types[name].tensor_type.shape.dim]

    def declare(self, shape, name=None, dtype=None):
        name = name or f"v{len(self.types)}"
        code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or self.dtype))
        self.types[name] = helper.make_tensor_type_proto(code, [int(size) for size in shape])
        return name

    def input(self, *shape, names=(), value=None, name=None):
        """`names` has a name, or None, for each leading dimension."""
        value = self.rng.normal(size=shape).astype(self.dtype) if value is None else np.asarray(value)
        name = self.declare(value.shape, name, value.dtype)
        info = self.graph.input.add(name=name, type=self.types[name])
        for size, label in zip(info.type.tensor_type.shape.dim, names, strict=False):
            if label:
                size.dim_param = label
        self.feeds[name] = value
        return name

    def constant(self, value, dtype=None, name=None):
        value = np.asarray(value, dtype or self.dtype)
        name = self.declare(value.shape, name, value.dtype)
        self.stored[name] = numpy_helper.from_array(value, name)
        self.graph.initializer.append(self.stored[name])
        return name

    def ints(self, values):
        return self.constant(values, np.int64)

    def weights(self, *shape):
        return self.constant(self.rng.normal(size=shape) / np.sqrt(np.prod(shape[1:])))

    def scales(self, *shape, signed=True):
        signs = (-1) ** np.arange(np.prod(shape, dtype=int)).reshape(shape) if signed else 1
        return self.constant(self.rng.uniform(0.5, 1.5, shape) * signs)

    def node(self, kind, *inputs, results=1, shape=None, lists=None, **attributes):
        """Adds a node. `shape` is for results that ONNX cannot infer, and `lists` go where the opset wants them."""
        inputs = list(inputs)
        for key, values in (lists or {}).items():
            if self.opset < LIST_BECAME_INPUT.get(kind, 18):
                attributes[key] = values
            else:
                inputs.append(self.ints(values))
        outputs = [f"v{len(self.types) + i}" for i in range(results)]
        node = helper.make_node(kind, inputs, outputs, **{"name": f"{kind}_{outputs[0]}", **attributes})
        if shape is None:
            schema = onnx.defs.get_schema(kind, self.opset)
            types = {name: self.types[name] for name in inputs if name}
            data = {name: self.stored[name] for name in inputs if name in self.stored}
            self.types.update(onnx.shape_inference.infer_node_outputs(schema, node, types, data))
        else:
            for output in outputs:
                self.declare(shape, output)
        self.graph.node.append(node)
        return outputs[0] if results == 1 else outputs

    def conv(self, x, channels, kernel=3, **attributes):
        _, inputs, *spatial = self.shape(x)
        weights = self.weights(channels, inputs, *[kernel] * len(spatial))
        return self.node("Conv", x, weights, self.weights(channels), **attributes)

    def norm(self, x, gamma=None, **attributes):
        n = self.shape(x)[1]
        if self.opset < 7:
            attributes.setdefault("is_test", 1)
        parameters = gamma or self.scales(n), self.weights(n), self.weights(n), self.scales(n, signed=False)
        return self.node("BatchNormalization", x, *parameters, **attributes)

    def finish(self, *outputs):
        """The graph, with outputs that declare only their rank."""
        for name in outputs:
            tensor = self.types[name].tensor_type
            self.graph.output.append(
                helper.make_tensor_value_info(name, tensor.elem_type, [None] * len(tensor.shape.dim))
            )
        return self.graph

    def model(self, *outputs, ir_version=10):
        domains = {node.domain: 1 for node in self.graph.node} | {"": self.opset}
        opsets = [helper.make_opsetid(domain, version) for domain, version in domains.items()]
        return helper.make_model(self.finish(*outputs), opset_imports=opsets, ir_version=ir_version)


def run_tool(tool, *arguments, **settings):
    settings = {"capture_output": True, "timeout": 120, **settings}
    return subprocess.run([BIN / tool, *arguments], check=False, **settings)


def succeed(tool, *arguments, **settings):
    done = run_tool(tool, *arguments, **settings)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def refuse(tool, *arguments, **settings):
    """The message with which the tool fails."""
    done = run_tool(tool, *arguments, **settings)
    assert done.returncode == 1, f"exit code {done.returncode}: {done.stderr}"
    return done.stderr.decode(errors="replace")


def fold(model, folder, *flags):
    """The folded model and the report. The files are in.onnx and out.onnx."""
    (folder / "in.onnx").write_bytes(model.SerializeToString())
    report = succeed("nn-fold", folder / "in.onnx", "-o", folder / "out.onnx", "--report=json", *flags)
    return onnx.load(folder / "out.onnx"), json.loads(report)


def evaluate(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"]).run(None, feeds)


def assert_equivalent(source, folded, feeds):
    onnx.checker.check_model(folded, full_check=True)
    for expected, actual in zip(evaluate(source, feeds), evaluate(folded, feeds), strict=True):
        limit = (1e-2 if expected.dtype == np.float16 else 1e-5) * np.abs(expected).max()
        np.testing.assert_allclose(actual, expected, rtol=0, atol=limit, strict=True)


def all_graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                yield from all_graphs(attribute.g)


def count_operators(model):
    nodes = (node for graph in all_graphs(model.graph) for node in graph.node)
    return dict(Counter(node.op_type for node in nodes if node.op_type != "Constant"))


def fold_and_compare(net, outputs, folder, *flags):
    """The operators that remain, and the report."""
    model = net.model(*outputs)
    folded, report = fold(model, folder, *flags)
    assert_equivalent(model, folded, net.feeds)
    return count_operators(folded), report
