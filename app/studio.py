"""The graph that `langgraph dev` serves: on the index that R3REC_INDEX names, or on the sample.

The server lets any caller set any input, so the index and the LLM come from the environment alone.
"""

import os

from r3rec import LLMSettings, Recommender
from r3rec.cli.console import progress_bars
from r3rec.sample_index import FOLDER, open_sample

if not os.environ.get("R3REC_INDEX"):
    with progress_bars() as progress:
        open_sample(FOLDER, progress).close()

graph = Recommender.open(
    os.environ.get("R3REC_INDEX") or FOLDER,
    llm=LLMSettings() if os.environ.get("R3REC_LLM_MODEL") else None,
).graph
