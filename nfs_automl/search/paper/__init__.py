"""The cross-validated search of Chen et al. (2019)."""
