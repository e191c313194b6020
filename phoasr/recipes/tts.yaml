# Corpora for speech synthesis: a higher sample rate, no silence at the ends, a gender for each voice, and foreign
# words spelled as they are said.
extends: vietnamese
build:
  extended: none
clean:
  sample_rate: 22050
  trim: 0.1
classify:
  gender_by_pitch: true
expand:
  transliterate: true
