"""A question planted in a scenario."""

from runthrough.spec.model import Model


class PlantedQuestion(Model):
    question: str
    answer: str
