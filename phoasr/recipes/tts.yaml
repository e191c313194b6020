# Corpora for speech synthesis: a higher sample rate, and foreign words spelled as they are said.
extends: vietnamese
build:
  extended: none
clean:
  sample_rate: 22050
expand:
  transliterate: true
