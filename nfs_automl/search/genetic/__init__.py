"""Genetic feature discovery: sets of products of powers and waves, for a linear classifier."""
