"""Local embeddings, so that search and the related items of a save find what was said in other words."""
