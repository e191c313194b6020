# The recipe of the paper on synthetic conversations. It starts from NeMo's English FastConformer-Large; this is the
# FastConformer that transformers loads.
model: nvidia/parakeet-ctc-0.6b
batch_size: 16
learning_rate: 5.0e-4
schedule: cosine
