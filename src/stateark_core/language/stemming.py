"""Snowball's stemmers: compiled where PyStemmer has wheels, and in Python elsewhere, as pyproject.toml chooses."""

import sys

if sys.version_info < (3, 15):
    import Stemmer  # type: ignore[import-not-found]

    STEMMER_VERSION = Stemmer.version()

    def stem_of(word: str, language: str) -> str:
        # A stemmer must not be shared between threads, and costs less to make than a word does to stem.
        return str(Stemmer.Stemmer(language, 0).stemWord(word))
else:
    from importlib.metadata import version

    STEMMER_VERSION = version("snowballstemmer")

    def stem_of(word: str, language: str) -> str:
        import snowballstemmer  # It loads forty languages, and most runs stem nothing.

        return str(snowballstemmer.stemmer(language).stemWord(word))
