"""Prompts are Markdown files in a `prompts` folder beside the code that uses them."""

from functools import cache
from importlib.resources import files


@cache
def prompt(package: str, name: str) -> str:
    return (files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def tagged(**sections: str | None) -> list[str]:
    """Each section that has any text, between tags of its name."""
    return [f"<{name}>\n{text.strip()}\n</{name}>" for name, text in sections.items() if text]
