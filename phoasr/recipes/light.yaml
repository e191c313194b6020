# Small models: a laptop, the demo, tests, and any language in Latin script.
segment:
  model: facebook/wav2vec2-base-960h
transcribe:
  model: openai/whisper-small
  second_model: facebook/wav2vec2-base-960h
verify:
  model: openai/whisper-small
punctuate:
  model: openai/whisper-small
align:
  model: facebook/wav2vec2-base-960h
