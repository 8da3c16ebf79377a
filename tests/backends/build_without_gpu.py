"""Builds the default model's TensorRT-RTX engine with no GPU, and prints what was built, as JSON.

It has a process of its own, since it answers torch's questions about the GPU itself.
"""

import json
from unittest import mock

import torch

ANSWERS = {"get_device_capability": (8, 9), "current_device": 0, "mem_get_info": (1 << 33, 1 << 33)}


class Built(BaseException):
    """Ends the compilation before it loads the engine, which needs a GPU."""


def build_only(interpreter, *args, **kwargs):
    interpreter._construct_trt_network_def()
    network, config = interpreter.ctx.net, interpreter._populate_trt_builder_config()
    layers = [network.get_layer(i) for i in range(network.num_layers)]
    products = [x for x in layers if x.type.name in ("MATRIX_MULTIPLY", "CONVOLUTION")]
    ends = network.get_input(0), network.get_output(0)
    raise Built(
        {
            "bytes": interpreter.builder.build_serialized_network(network, config).nbytes,
            "counts": [network.num_inputs, network.num_outputs],
            "ends": [[tensor.dtype.name, *tensor.shape] for tensor in ends],
            "products": sorted({layer.get_output(0).dtype.name for layer in products}),
        }
    )


def main():
    for name, answer in ANSWERS.items():
        mock.patch(f"torch.cuda.{name}", return_value=answer).start()
    from streamrec.backends import tensorrt
    from streamrec.backends.check import check
    from streamrec.backends.eager import TorchBackend
    from streamrec.model.file import load_model

    target = "torch_tensorrt.dynamo.conversion._TRTInterpreter.TRTInterpreter.run"
    mock.patch(target, build_only).start()
    model = load_model()
    half = tensorrt.Half(model)
    rounded = mock.Mock(embed=lambda features: half(torch.from_numpy(features)).numpy())
    check(rounded, TorchBackend(model), model.spec.input)
    try:
        tensorrt.build_engine(model, 16, device="cpu")
    except Built as built:
        print(json.dumps(built.args[0]))


if __name__ == "__main__":
    main()
