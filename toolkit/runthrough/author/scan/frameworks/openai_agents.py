"""The OpenAI Agents SDK."""

from runthrough.author.scan.framework import Framework

FRAMEWORK = Framework(
    "openai-agents",
    packages=("agents",),
    agents=("Agent", "RealtimeAgent", "SandboxAgent"),
    tools=("function_tool", "tool", "FunctionTool"),
    hand_offs=("handoff", "realtime_handoff", "Handoff"),
    knowledge="FileSearchTool",
    members=("tools", "handoffs", "mcp_servers"),
    prompts=("instructions",),
)
