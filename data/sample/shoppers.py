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

# What gets used up, and after how many days.
LASTS = {
    "Coffee Filters": 60, "Espresso Beans": 20, "Instant Film, 20": 45, "Energy Gels": 25,
    "Houseplant Food": 90, "Dog Food": 25, "Training Treats": 30, "Clumping Cat Litter": 20,
    "Fountain Filters": 75, "Cat Food": 15, "Fish Flakes": 50, "Face Cleanser": 45,
    "Daily Moisturiser": 50, "Shampoo": 35, "Conditioner": 45, "Razor Blades": 80,
    "Shaving Soap": 70, "Surface Cleaner": 40, "Watercolour Paper": 55,
}  # fmt: skip

Line = tuple[str, int, int]
"""An item, its time and its rating."""

# The chances of one to five stars.
LIKED = (1, 2, 8, 39, 50)
INDIFFERENT = (8, 17, 45, 22, 8)
DISLIKED = (55, 38, 7, 0, 0)


class Shop:
    def __init__(self, items: Sequence[tuple[str, str, str, str | None]], seed: int) -> None:
        """`items` are rows of id, title, "department|shelf" and product."""
        self._random, self._habits = random.Random(seed), random.Random(~seed)
        products: dict[str, list[str]] = defaultdict(list)
        for item, *_, product in items:
            products[product or item].append(item)
        self._variants = {own[0]: own for own in products.values()}
        items = [row for row in items if row[0] in self._variants]
        self._shelves: dict[str, list[str]] = defaultdict(list)
        for item, _, categories, _ in items:
            self._shelves[categories.split("|")[-1]].append(item)
        self._lasts = {
            next(item for item, title, *_ in items if name in title): days * DAY
            for name, days in LASTS.items()
        }
        self._accessory = {}
        for name in LEADS_TO_NEXT:
            row = next(row for row, (_, title, *_) in enumerate(items) if name in title)
            self._accessory[items[row][0]] = items[row + 1][0]
        self._appeal = {
            item: self._random.lognormvariate(0.8 if item in self._accessory else 0, 0.6)
            for item, *_ in items
        }

    def next_shopper(self) -> Iterator[list[Line]]:
        """One shopper's orders. What they liked and have used up goes into the next one."""
        bought: dict[str, Line] = {}
        for lines in filter(None, self._visits()):
            time = lines[0][1]
            due = [
                (item, time - 30, rating)
                for item, then, rating in bought.values()
                if time - then > 0.8 * self._lasts[item] and self._habits.random() < 0.85
            ]
            bought |= {own[0]: own for own in due + lines if own[0] in self._lasts and own[2] >= 4}
            yield [(self._habits.choice(self._variants[own[0]]), *own[1:]) for own in due + lines]

    def _visits(self) -> Iterator[list[Line]]:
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
            lines = []
            for item, rating in self._visit(shelf, stars, seen):
                time += draw.randint(40, 900)
                lines.append((item, time, rating))
            yield lines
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
