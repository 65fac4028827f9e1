"""A shop's job: build from exports, fill shelves, evaluate, add a day, mail, erase a customer."""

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
product = shop.recommend(k=1)["recommendations"][0]["item_id"]
cart = [{"item_id": product, "order_id": "cart"}]
cheap = {"price": {"$lt": 20}} if "price" in dataset.attributes else None
for page, request in {
    "Home": {"user_id": customer},
    "Product": {"history": [product], "shelf": "similar"},
    "Cart": {"history": cart, "shelf": "together", "where": cheap},
}.items():
    for item in shop.recommend(**request, k=3)["recommendations"]:
        print(f"{page:8}{item['title']}: {item['rationale']}")

report = evaluate(dataset, max_trials=500)
print(*report["answer"], sep="\n")
_, page = write_report(report, Path("reports"), "shop")
print(f"The whole report: {page}")

print(f"Added {shop.add(today).events} events.")
print(f"Wrote picks.csv, for a mailing to {shop.export('picks.csv', k=3)} customers.")
print(f"Erased {shop.forget(customer)} events of one customer.")
print(shop.recommend(user_id=customer)["warnings"][0])
