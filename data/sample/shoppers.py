"""Synthetic shoppers, each with lasting tastes, a dislike, and an interest that drifts."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

START = 1_704_067_200  # 2024-01-01
DAY = 86_400

# Shelves that tend to appeal to the same people.
LIFESTYLES = (
    ("Coffee", "Cookware", "Baking", "Cookbooks"),
    ("Camping", "Hiking", "Fishing", "Photography"),
    ("Running", "Cycling", "Yoga", "Hiking"),
    ("Audio", "Computing", "Photography", "Science Fiction"),
    ("Mystery", "Puzzles", "Knitting", "Cats"),
    ("Board Games", "Science Fiction", "Puzzles", "Building Toys"),
    ("Vegetable Growing", "Garden Tools", "Houseplants", "Cookbooks"),
    ("Skincare", "Hair Care", "Yoga", "Bedding"),
    ("Baby Feeding", "Nursery", "Baby Travel", "Building Toys"),
    ("Power Tools", "Woodworking", "Decorating", "Shaving"),
    ("Painting", "Knitting", "Sewing", "Houseplants"),
    ("Bedding", "Lighting", "Cleaning", "Decorating"),
    ("Dogs", "Cats", "Aquarium", "Cleaning"),
)

# Products whose accessory or sequel is the next row of the catalogue.
LEADS_TO_NEXT = (
    "Espresso Machine", "Pour-Over", "Cast Iron Skillet", "Chef's Knife", "Hearthly Stand Mixer",
    "Proofing Basket", "Cancelling Headphones", "Wireless Earbuds", "Turntable", "Mirrorless",
    "Instant Film Camera", "Inch Laptop", "Person Tent", "Sleeping Bag", "Camping Stove",
    "Hiking Boots", "Daypack", "Spinning Rod", "Fly Fishing", "Road Running", "Running Watch",
    "Cork Yoga Mat", "Commuter Bike", "Lighthouse Ledger", "The Ember Orbit", "Harbour Traders",
    "Castle Building", "Wooden Train", "World Map Jigsaw", "Raised Bed", "Secateurs", "Garden Hose",
    "Dog Harness", "Litter Box", "Water Fountain", "Litre Aquarium", "Face Cleanser", "Shampoo",
    "Hair Dryer", "Straightener", "Safety Razor", "Duvet Cover", "Floor Lamp", "Cordless Vacuum",
    "Watercolour Set", "Acrylic Paints", "Knitting Yarn", "Threadwell", "Baby Bottles",
    "Convertible Cot", "Folding Stroller", "Car Seat", "Cordless Drill", "Orbital Sander",
    "Chisel Set", "Paint Roller",
)  # fmt: skip

# The chances of one to five stars.
LIKED = (1, 2, 8, 39, 50)
INDIFFERENT = (8, 17, 45, 22, 8)
DISLIKED = (55, 38, 7, 0, 0)


class Shop:
    def __init__(self, items: Sequence[tuple[str, str, str]], seed: int) -> None:
        """`items` are rows of id, title and "department|shelf"."""
        self._random = random.Random(seed)
        self._shelves: dict[str, list[str]] = defaultdict(list)
        for item, _, categories in items:
            self._shelves[categories.split("|")[-1]].append(item)
        self._accessory = {}
        for name in LEADS_TO_NEXT:
            row = next(row for row, (_, title, _) in enumerate(items) if name in title)
            self._accessory[items[row][0]] = items[row + 1][0]
        self._appeal = {
            item: self._random.lognormvariate(0.8 if item in self._accessory else 0, 0.6)
            for item, _, _ in items
        }

    def next_shopper(self) -> Iterator[tuple[str, int, int]]:
        """One shopper's item, time and rating, visit by visit."""
        draw = self._random
        lifestyle, later_lifestyle = draw.sample(LIFESTYLES, 2)
        tastes = draw.sample(lifestyle, 3)
        later_tastes = [tastes[0], draw.choice(later_lifestyle)] if draw.random() < 0.5 else tastes
        others = [shelf for shelf in self._shelves if shelf not in tastes + later_tastes]
        disliked = draw.choice(others)
        visits, time = draw.randint(4, 14), START + draw.randrange(240 * DAY)
        seen: set[str] = set()
        for visit in range(visits):
            liked = tastes if visit < 0.6 * visits else later_tastes
            other = draw.choice(others)
            shelf, stars = draw.choices(
                [(draw.choice(liked), LIKED), (disliked, DISLIKED), (other, INDIFFERENT)],
                weights=(78, 13, 9),
            )[0]
            for item, rating in self._visit(shelf, stars, seen):
                time += draw.randint(40, 900)
                yield item, time, rating
            time += draw.randint(2 * DAY, 60 * DAY)

    def _visit(self, shelf: str, stars: Sequence[int], seen: set[str]) -> Iterator[tuple[str, int]]:
        draw = self._random
        wanted = ""
        for _ in range(draw.randint(1, 4)):
            unseen = [item for item in self._shelves[shelf] if item not in seen]
            if not unseen:
                return
            if wanted in unseen and draw.random() < 0.75:
                item = wanted
            else:
                item = draw.choices(unseen, [self._appeal[item] for item in unseen])[0]
            rating = draw.choices(range(1, 6), stars)[0]
            seen.add(item)
            wanted = self._accessory.get(item, "") if rating >= 4 else ""
            yield item, rating
