"""Reading human language: scripts, wording, placeholders and mentions of files. No I/O."""
