"""Who may come in: the key, tokens, and limits on attempts. Needs no extra."""
