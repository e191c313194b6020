# The PhoASR paper's Whisper on all 3,100 hours, on a build made with `--recipe paper`.
model: openai/whisper-small
dataset_config: 3100h
epochs: 15
batch_size: 64
learning_rate: 1.25e-5
warmup_steps: 5000
timestamp_share: 0.5
validation_rows: 2000
test_rows: 20000
