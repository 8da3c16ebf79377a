"""What runs the network: ONNX Runtime, TensorRT or torch."""
