"""One module per layer. Each takes device arrays and returns buffers that later batches reuse."""
