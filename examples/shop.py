"""A shop's job: build from exports, check the quality, add a day's orders, erase a customer.

    python examples/shop.py [EVENT_FILE...]

The last file stands for the new day. Without files, it uses the synthetic sample.
"""

import sys
from pathlib import Path

from r3rec import Recommender
from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_events, sample_items
from r3rec.evals.evaluation import evaluate
from r3rec.evals.report import write_report

if len(sys.argv) > 2:
    earlier, today, items = sys.argv[1:-1], sys.argv[-1], None
else:
    events = sample_events().sort("timestamp").head(3000)
    earlier, today, items = events[:-50], events[-50:], sample_items()

shop = Recommender.build(earlier, items, index="shop.index")
dataset = read_dataset(earlier, items).dataset
customer = dataset.events["user_id"][0]
for item in shop.recommend(user_id=customer, k=3)["recommendations"]:
    print(f"{item['verdict']:8}{item['title']}: {item['rationale']}")

_, page = write_report(evaluate(dataset, max_trials=500), Path("reports"), "shop")
print(f"The quality, beside the baselines: {page}")

print(f"Added {shop.add(today).events} events.")
print(f"Erased {shop.forget(customer)} events of one customer.")
