"""The built-in integrity rules. They use the same hook as any other package. No I/O."""
