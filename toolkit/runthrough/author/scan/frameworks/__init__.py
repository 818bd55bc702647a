"""One file a framework. The first that knows a piece of code reads it."""

from runthrough.author.scan.frameworks import adk, crewai, langchain, langgraph, mcp, openai_agents, pydantic_ai, raw

FRAMEWORKS = [each.FRAMEWORK for each in (openai_agents, langgraph, langchain, pydantic_ai, crewai, adk, mcp, raw)]
