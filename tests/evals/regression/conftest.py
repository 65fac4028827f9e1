from llm_server import server  # noqa: F401
