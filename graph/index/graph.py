"""The index graph: the offline steps in a row, on one state."""

from itertools import pairwise
from typing import Any

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context
from threadpoolctl import threadpool_limits

from r3rec.graph.index.progress import Progress
from r3rec.graph.index.steps import Build, Step


def run_steps(table: dict[str, Step], start: Build, progress: Progress | None) -> Build:
    # No tracer that the environment switches on may see the log. BLAS threads spin while they
    # wait, so they gain little on an idle machine and lose much on a busy one.
    with tracing_context(enabled=False), threadpool_limits(1, "blas"):
        return index_graph(table, progress).invoke(start)


def index_graph(table: dict[str, Step], progress: Progress | None) -> Any:
    def node(name: str) -> Any:
        def report(done: float) -> None:
            if progress:
                progress(name, done)

        def run(build: Build) -> Build:
            report(0)
            update = table[name](build, report)
            report(1)
            return update

        return run

    graph = StateGraph(Build)
    for name in table:
        graph.add_node(name, node(name))
    for before, after in pairwise([START, *table, END]):
        graph.add_edge(before, after)
    # The state holds the whole log, which must reach no checkpointer of a calling graph.
    return graph.compile(checkpointer=False, name="r3rec-index")
