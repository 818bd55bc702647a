"""Google's Agent Development Kit."""

from runthrough.author.scan.framework import Framework

FRAMEWORK = Framework(
    "google-adk",
    packages=("google.adk",),
    agents=("Agent", "LlmAgent", "SequentialAgent", "LoopAgent", "ParallelAgent", "RemoteA2aAgent", "BaseAgent"),
    sequences=("SequentialAgent", "LoopAgent"),
    tools=("FunctionTool", "LongRunningFunctionTool", "AuthenticatedFunctionTool", "BaseTool"),
    hand_offs=("AgentTool",),
    knowledge=r"VertexAiSearchTool|\w+Retrieval",
    members=("tools", "sub_agents"),
    prompts=("instruction", "static_instruction", "global_instruction"),
)
