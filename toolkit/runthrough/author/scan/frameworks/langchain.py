"""LangChain, and the ready-made agents of LangGraph."""

from runthrough.author.scan.framework import Framework

_TOOLS_SECOND = ("create_agent", "create_react_agent", "create_tool_calling_agent", "create_openai_tools_agent")
_POSITIONS = dict.fromkeys((*_TOOLS_SECOND, "create_openai_functions_agent", "create_structured_chat_agent"), 1)
_POSITIONS |= dict.fromkeys(("initialize_agent", "create_supervisor", "create_swarm"), 0)

FRAMEWORK = Framework(
    "langchain",
    packages=("langchain", "langgraph", "deepagents"),
    agents=(*_POSITIONS, "create_deep_agent"),
    tools=("tool", "Tool", "StructuredTool", "BaseTool"),
    toolsets=("ToolNode",),
    knowledge=r"\w+(VectorStore|Retriever|Loader)|Chroma|FAISS|PGVector|Pinecone|Qdrant|Milvus|Weaviate",
    members=("tools", "agents"),
    positions=_POSITIONS | {"ToolNode": 0},
    prompts=("system_prompt", "prompt", "state_modifier"),
)
