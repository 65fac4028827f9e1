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


def reasons_for(films, film, history):
    return films.recommend(history=history, candidates=[film])["recommendations"][0]["because"]


def test_a_cartoon_is_not_given_as_the_reason_for_a_thriller(films):
    assert not any("item_id" in own for own in reasons_for(films, PSYCHO, [TOY_STORY, ALADDIN]))


def test_a_genre_stands_in_for_a_film_that_would_look_like_a_mistake(films):
    genres = films.index.snapshot().catalogue
    found = 0
    for result in films.recommend_many({"user_id": str(user)} for user in range(1, 100)):
        for item in result["recommendations"]:
            if (reason := item["because"][0])["kind"] == "usual_category":
                found += 1
                assert reason["category"] in genres.words(genres.row(item["item_id"])).categories
                assert not any("item_id" in own for own in item["because"])
    assert 0 < found < 250


def test_a_marginal_genre_is_not_named(films):
    forrest_gump, platoon, full_metal_jacket = "356", "1090", "1222"
    named = [
        {own.get("category") for own in reasons_for(films, film, [platoon])}
        for film in (forrest_gump, full_metal_jacket)
    ]
    assert "War" not in named[0] and "War" in named[1]
