"""Reading human language: terms, similarity, placeholders and mentions of files. No I/O."""
