"""ONNX's backend interface, as in `onnx.backend.test.BackendTest(nn_mlir.backend)`. It needs the package onnx."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import Error, as_error
from ._session import InferenceSession

with as_error():
    import onnx
    from onnx.backend import base

# The longest input that is taken for a list of sizes, axes or scales.
LONGEST_PARAMETER = 32


def may_be_parameter(value: onnx.ValueInfoProto) -> bool:
    return len(value.type.tensor_type.shape.dim) <= 1


def is_parameter(value: Any) -> bool:
    array = np.asarray(value)
    return (
        array.ndim <= 1
        and array.size <= LONGEST_PARAMETER
        and array.dtype.kind in "biuf"
        and array.dtype.isbuiltin == 1
    )


class BackendRep(base.BackendRep):
    """ONNX's tests feed axes and sizes as inputs, where the compiler may need constants.

    A model that does not compile as it is, is thus compiled in `run`, for the shapes and the short vectors given.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        constants = {tensor.name for tensor in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in constants]
        self._names = [value.name for value in inputs]
        self._model = model.SerializeToString()
        self._session = None
        try:
            self._session = InferenceSession(self._model)
        except Error:
            if not any(map(may_be_parameter, inputs)):
                raise

    @as_error()
    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        if isinstance(inputs, np.ndarray):
            inputs = [inputs]
        if not isinstance(inputs, Mapping):
            if len(inputs) != len(self._names):
                raise Error(f"the model has the inputs {self._names}, but {len(inputs)} values are given")
            inputs = dict(zip(self._names, inputs, strict=True))
        session = self._session
        if session is None:
            fixed = {name: x for name, x in inputs.items() if is_parameter(x)}
            inputs = {name: x for name, x in inputs.items() if name not in fixed}
            shapes = {name: np.shape(x) for name, x in inputs.items() if np.size(x)}
            session = InferenceSession(self._model, input_value=fixed, input_shape=shapes)
        outputs = base.namedtupledict("Outputs", [output.name for output in session.get_outputs()])
        return outputs(*session.run(None, inputs))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    @as_error()
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise Error(f"the only device is 'CPU', not '{device}'")
        if not isinstance(model, onnx.ModelProto):
            raise Error(f"the model must be a ModelProto, not {type(model).__name__}")
        return BackendRep(model)

    @classmethod
    @as_error()
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        feed = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        declared = [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        opset = onnx.helper.make_opsetid(node.domain, kwargs.get("opset_version", onnx.defs.onnx_opset_version()))
        model = onnx.helper.make_model(onnx.helper.make_graph([node], "node", declared, results), opset_imports=[opset])
        return cls.run_model(model, feed, device)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
