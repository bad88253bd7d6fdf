"""Operators, the formulas made of them, their fitted statistics, evaluation and JSON."""
