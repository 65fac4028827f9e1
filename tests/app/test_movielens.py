from itertools import permutations

import pytest
from shop import ids, scores

from r3rec import Recommender

TOY_STORY, LION_KING, ALADDIN, BEAUTY = "1", "364", "588", "595"
SHINING, GODFATHER, PSYCHO = "1258", "858", "1219"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def films(real_data, tmp_path_factory):
    files = real_data / "ml-latest-small"
    index = tmp_path_factory.mktemp("films") / "ml.index"
    return Recommender.build(files / "ratings.csv", files / "movies.csv", index=index)


def test_three_cartoons_lead_to_a_fourth_in_any_order(films):
    for slate in permutations([SHINING, BEAUTY, GODFATHER, PSYCHO]):
        result = films.recommend(history=[TOY_STORY, LION_KING, ALADDIN], candidates=slate)
        assert ids(result)[0] == BEAUTY
    best, *others = result["recommendations"]
    assert best["verdict"] == "Strong"
    assert any(title in best["rationale"] for title in ("Aladdin", "Lion King", "Toy Story"))
    assert not any("is a likely next pick" in item["rationale"] for item in others)


@pytest.mark.parametrize("user", [None, "1", "414"])
@pytest.mark.parametrize(
    ("rated", "alike"), [(LION_KING, BEAUTY), (SHINING, PSYCHO), ("260", "1196")]
)
def test_one_star_lowers_similar_films(films, user, rated, alike):
    low, high = (
        scores(
            films.recommend(
                user_id=user, history=[{"item_id": rated, "rating": r}], candidates=[alike]
            )
        )
        for r in (1, 5)
    )
    assert low[alike] < high[alike]


def test_no_keyphrase_is_a_year_or_an_article(films):
    phrases = list(films.index.snapshot().catalogue.table.phrases.texts)
    assert "toy story" in phrases
    assert not [p for p in phrases if p.isdigit() or p in ("the", "a", "of", "(no genres listed)")]
