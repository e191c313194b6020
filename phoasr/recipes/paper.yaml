# PhoASR as published: 11 corpora, caps, and the 5% WER rule with Whisper's full window.
build:
  refined_name: 469h
  extended_name: 3100h
  extended: all
  region_subsets: true
segment:
  model: khanhld/wav2vec2-base-vietnamese-160h
transcribe:
  model: khanhld/chunkformer-ctc-large-vie
  second_model: vinai/PhoWhisper-large
  rule: agreement
  max_wer: 0.05
  short_window: false
verify:
  model: vinai/PhoWhisper-large
  judge: wer
  max_wer: 0.05
  short_window: false
  keep_test: false
punctuate:
  # The paper's text model is not on the Hub.
  model: openai/whisper-large-v3-turbo
  short_window: false
expand:
  digits: false
align:
  model: khanhld/wav2vec2-base-vietnamese-160h
  min_score: 0
  keep_test: false

# The caps by province need `classify.model`, since the paper's classifier is not public.
sources:
  vsv-1100:
    balance: {province_minutes: 50}
    split: {validation: 0, test: 0}
  vivoice:
    balance: {channel_minutes: 30}
    split: {validation: 0, test: 0}
  bud500:
    balance: {province_minutes: 50}
  vlsp2020:
  vietnam-celeb:
    balance: {speaker_minutes: 10}
    split: {validation: 0, test: 0}
  vimd:
    balance: {speaker_minutes: 10}
  lsvsc:
  fosd:
  vietmed:
  vivos:
  common-voice:

# Hours from the paper's Tables 1 and 2, for the card.
published:
  title: PhoASR
  sources:
    vsv-1100:
      {original: 1144.53, sampled: 48.85, final: 25.69, train: 25.69, 3100h: 1144.52}
    vivoice:
      {original: 1016.97, sampled: 89.41, final: 33.42, train: 33.42, 3100h: 997.07}
    bud500:
      {original: 461.90, sampled: 45.24, final: 20.61, train: 20.55, validation: 0.03, test: 0.03, 3100h: 456.58}
    vlsp2020:
      {original: 261.83, sampled: 261.83, final: 205.87, train: 196.48, validation: 2.06, test: 7.33, 3100h: 258.91}
    vietnam-celeb:
      {original: 187.37, sampled: 98.95, final: 37.37, train: 37.37, 3100h: 62.58}
    vimd:
      {original: 102.56, sampled: 97.57, final: 61.60, train: 53.13, validation: 6.54, test: 1.93, 3100h: 98.10}
    lsvsc:
      {original: 100.66, sampled: 100.66, final: 73.47, train: 61.94, validation: 7.68, test: 3.85, 3100h: 98.05}
    fosd:
      {original: 30.18, sampled: 30.18, final: 21.97, train: 20.15, validation: 1.08, test: 0.74, 3100h: 30.12}
    vietmed:
      {original: 15.93, sampled: 15.93, final: 4.20, train: 4.08, test: 0.12, 3100h: 15.92}
    vivos:
      {original: 15.66, sampled: 15.66, final: 14.31, train: 12.88, validation: 0.91, test: 0.52, 3100h: 15.66}
    common-voice:
      {original: 4.79, sampled: 4.79, final: 4.15, train: 2.91, validation: 0.39, test: 0.85, 3100h: 4.79}
  regions:
    north: {train: 266.17, validation: 11.48, test: 8.52}
    central: {train: 64.34, validation: 3.21, test: 2.48}
    south: {train: 138.09, validation: 4.01, test: 4.37}
