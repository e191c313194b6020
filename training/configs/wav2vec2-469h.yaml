# The PhoASR paper's CTC model, on a build made with `--recipe paper`.
model: facebook/wav2vec2-xls-r-300m
dataset_config: 469h
epochs: 40
batch_size: 64
learning_rate: 1.0e-4
warmup_steps: 5000
mask_time_prob: 0.75
mask_feature_prob: 0.25
mask_feature_length: 64
validation_rows: 2000
test_rows: 20000
