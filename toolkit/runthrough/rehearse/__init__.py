"""Playing scenarios: the world, tools, callers and agents."""
