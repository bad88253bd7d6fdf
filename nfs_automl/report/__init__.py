"""A page that explains a fitted search."""
