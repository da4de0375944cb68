"""The ranges of characters that every reader of language uses, ready for a pattern's square brackets."""

import functools
import re

HAN = "\u3005\u3400-\u9fff\uf900-\ufaff"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"
KANA = HIRAGANA + KATAKANA
HANGUL = "\uac00-\ud7a3"
THAI = "\u0e01-\u0e5b"
CYRILLIC = "\u0400-\u04ff"
# Scripts in which a space does not reliably end a word.
UNSPACED = HAN + KANA + HANGUL + THAI

# Patterns over these ranges are slow to compile, so each is compiled when it is first used.
regex = functools.cache(re.compile)
