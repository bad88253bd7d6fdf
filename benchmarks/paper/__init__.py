"""The experiments of Chen et al. (2019), rerun on a folder of tables."""
