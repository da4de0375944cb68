"""Text for people and models, folded to fit a budget. No I/O."""
