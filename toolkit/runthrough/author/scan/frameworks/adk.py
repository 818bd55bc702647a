"""Google's Agent Development Kit."""

from runthrough.author.scan.framework import Framework

FRAMEWORK = Framework(
    "google-adk",
    packages=("google.adk",),
    agents=("Agent", "LlmAgent", "SequentialAgent", "LoopAgent", "ParallelAgent", "RemoteA2aAgent"),
    sequences=("SequentialAgent", "LoopAgent"),
    tools=("FunctionTool", "LongRunningFunctionTool", "AuthenticatedFunctionTool"),
    hand_offs=("AgentTool",),
    knowledge=r"VertexAiSearchTool|\w+Retrieval",
    members=("tools", "sub_agents"),
    prompts=("instruction", "static_instruction", "global_instruction"),
)
