"""A researcher's job: reproduce the Bundle row, write a judge prompt, and compare it with ours.

R3REC_LLM_MODEL and R3REC_LLM_URL name the model.
"""

import argparse
from pathlib import Path

from r3rec import LLMSettings, Recommender
from r3rec.evals.evaluation import run_benchmark
from r3rec.evals.po4isr import load_benchmark
from r3rec.evals.regression.benchmark_slates import benchmark_slates
from r3rec.evals.regression.comparison import Comparison
from r3rec.evals.regression.runs import choose_slates, run_slates
from r3rec.nodes.llm.judge import LLMJudge

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("index", type=Path, help="any index; with --data, where Bundle's is kept")
parser.add_argument("slates", type=int, nargs="?", default=100, help="how many to judge (100)")
parser.add_argument("--data", type=Path, help="the benchmark's files")
given = parser.parse_args()

Path("titles_only.jinja").write_text("""\
{% block system %}
Judge how well each candidate suits the shopper: "no", "partial" or "strong". Reply in JSON.
{% endblock %}
{% block user %}
Chosen lately: {% for item in history[-5:] if item.polarity > 0 %}{{ item.title }} {% endfor %}

Candidates:
{% for candidate in candidates %}
{{ candidate.key }} {{ candidate.title }}
{% endfor %}
{% endblock %}
""")
# Replies about an index's own users quote their histories, so only a benchmark's are kept.
cache = "replies.sqlite" if given.data else None
judges = [LLMJudge(LLMSettings(prompt=p), cache=cache) for p in ("judge/v3", "titles_only.jinja")]

if given.data:
    report = run_benchmark(load_benchmark("bundle", given.data), index=given.index)
    row = report["views"]["slate"]["metrics"]["r3rec"]
    print("Bundle:", ", ".join(f"{m} {row[m]['mean']:.3f}" for m in ("HR@1", "HR@5", "HR@10")))
    # Prompts are chosen on the validation slates, never on the test slates of that row.
    held_out = benchmark_slates("bundle", given.data, given.index)
else:
    held_out = Recommender.open(given.index).index.frozen_slates()

slates = choose_slates(held_out, given.slates)
shipped, mine = (run_slates(judge, slates) for judge in judges)
print(Comparison(shipped, mine, slates).summary)
