"""Pydantic AI."""

from runthrough.author.scan.framework import Framework

FRAMEWORK = Framework(
    "pydantic-ai",
    packages=("pydantic_ai",),
    agents=("Agent",),
    tools=("Tool",),
    toolsets=("FunctionToolset",),
    members=("tools", "toolsets", "builtin_tools", "mcp_servers", "tool", "tool_plain", "add_function", "add_tool"),
    positions={"FunctionToolset": 0},
    prompts=("instructions", "system_prompt"),
    lone_model=True,
)
