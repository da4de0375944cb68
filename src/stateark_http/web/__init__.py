"""The pages: the viewer and the upload form."""
