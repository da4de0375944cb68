"""Versions that leave the store or come from another: zips, exports and handoffs."""
