# The best Vietnamese data. docs/recipes.md has the models' licences.
segment:
  model: dragonSwing/wav2vec2-base-vietnamese
transcribe:
  model: vinai/PhoWhisper-large
  second_model: dragonSwing/wav2vec2-base-vietnamese
verify:
  model: vinai/PhoWhisper-large
punctuate:
  # PhoWhisper writes no marks.
  model: openai/whisper-large-v3-turbo
align:
  model: dragonSwing/wav2vec2-base-vietnamese
