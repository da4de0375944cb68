"""One file a format. Each has an `IMPORTER`, and `plugin.py` lists them."""
