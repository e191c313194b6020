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
write:
  models: HuggingFaceTB/SmolLM2-135M-Instruct
  # It knows no other.
  language: en
  conversations: 8
  turns: 8
  max_tokens: 500
speak:
  engine: piper
