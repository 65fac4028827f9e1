"""A researcher's job: write a judge prompt, and compare it with the shipped one.

    R3REC_LLM_MODEL=MODEL R3REC_LLM_URL=URL python examples/prompt_study.py INDEX [SLATES]

`r3rec benchmark bundle --data DIR --index INDEX` reproduces the Bundle row and keeps its index.
"""

import sys
from pathlib import Path

from r3rec import LLMSettings, Recommender
from r3rec.evals.regression.comparison import Comparison
from r3rec.evals.regression.runs import choose_slates, run_slates
from r3rec.nodes.llm.judge import LLMJudge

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

frozen = Recommender.open(sys.argv[1]).index.frozen_slates()
slates = choose_slates(frozen, int(sys.argv[2]) if sys.argv[2:] else 100)
shipped, mine = (
    run_slates(LLMJudge(LLMSettings(prompt=prompt), cache="replies.sqlite"), slates)
    for prompt in ("judge/v2", "titles_only.jinja")
)
print(Comparison(shipped, mine, slates).summary)
