"""Judges: a model reads a conversation and votes; code checks the votes, counts them and stores them."""

from runthrough.grade.judging.judging import Judging

__all__ = ["Judging"]
