"""Adapters for Django, LangChain and LlamaIndex. Each needs the extra of its name."""
