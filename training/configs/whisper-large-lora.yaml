# Sized for one 24 GB GPU: 6.2 GB of frozen weights, a merged copy while validating, and four windows in a pass.
model: openai/whisper-large-v3
lora_rank: 32
gradient_checkpointing: true
micro_batch_seconds: 120
