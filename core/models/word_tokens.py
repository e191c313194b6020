"""Word times as Whisper's own time tokens: how a tuned checkpoint is asked for them, and how they are read.

After the prompt `WORD_TIMES_PROMPT`, each word is a segment: `<|0.42|> Xin<|0.66|><|0.66|> chào.<|1.10|>`.
Without the prompt, segments are as long as in the base model.
"""

WORD_TIMES_PROMPT = "[word times]"
# Whisper's decoders make the first time token fall in a window's first second.
LATEST_FIRST_TIME = 1.0
