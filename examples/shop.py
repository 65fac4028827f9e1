"""A shop's job: build from exports, check the quality, add a day's orders, erase a customer."""

import argparse
from pathlib import Path

from r3rec import Recommender
from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_events, sample_items
from r3rec.evals.evaluation import evaluate
from r3rec.evals.report import write_report

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("days", nargs="*", help="event files; the last is the new day (the sample)")
days = parser.parse_args().days
if len(days) == 1:
    parser.error("give two files or more, as in orders/*.csv")
if Path("shop.index").exists():
    parser.error("this builds shop.index, which exists here already")

if days:
    earlier, today, items = days[:-1], days[-1], None
else:
    events = sample_events().sort("timestamp").head(3000)
    earlier, today, items = events[:-50], events[-50:], sample_items()

shop = Recommender.build(earlier, items, index="shop.index")
dataset = read_dataset(earlier, items).dataset
customer = dataset.events["user_id"][0]
for item in shop.recommend(user_id=customer, k=3)["recommendations"]:
    print(f"{item['verdict']:8}{item['title']}: {item['rationale']}")

report = evaluate(dataset, max_trials=500)
for system, metrics in report["views"]["slate"]["metrics"].items():
    print(f"HR@1 {metrics['HR@1']['mean']:.3f}  {system}")
_, page = write_report(report, Path("reports"), "shop")
print(f"The whole report: {page}")

print(f"Added {shop.add(today).events} events.")
print(f"Erased {shop.forget(customer)} events of one customer.")
print(shop.recommend(user_id=customer)["warnings"][0])
