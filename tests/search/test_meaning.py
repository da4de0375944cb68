"""Search and related items with an embedder from any plugin."""

import threading

import pytest

from stateark_core import Artifact, Embedder, State, Store, hookimpl
from stateark_core.search import by_meaning
from stateark_core.search.related import cosines
from support import PATIENCE_SECONDS

VECTORS = ".search-cache.vectors"
PRICE, ROUTE = "It costs twelve dollars", "Vibrate off the trail"
TOPICS = [("money", "dollars"), ("lost", "trail"), ("secret",)]


class Toy(Embedder):
    name = "toy"

    def __init__(self):
        self.seen = []
        self.before_embedding = lambda texts: None

    @hookimpl
    def stateark_embedder(self):
        return self

    def embed(self, texts):
        self.before_embedding(texts)
        self.seen += texts
        rows = [[sum(word in text for word in topic) for topic in TOPICS] for text in texts]
        return [
            [*row, not any(row) and text.islower(), not any(row) and not text.islower()]
            for row, text in zip(rows, texts, strict=True)
        ]


@pytest.fixture
def toy():
    return Toy()


@pytest.fixture
def store(root, toy):
    store = Store(root, plugins=[toy])
    store.project("app").save(State(decisions=[PRICE, ROUTE]), description="Hiking")
    return store


def related(store, texts, others, **options):
    return cosines(store._context, store._context.catalog.require("app"), texts, others, **options)


def finish_background_work():
    for thread in threading.enumerate():
        if thread.name == "stateark-embedding":
            thread.join(PATIENCE_SECONDS)


def test_what_was_said_in_other_words_is_found_and_nothing_else(store):
    store.project("app").save(artifacts=[Artifact.text("a.md", "Mind the trail"), Artifact.text("a.py", "trail = 1")])
    assert [hit.snippet for hit in store.search("how do we make money?")] == [PRICE]
    assert [hit.snippet for hit in store.search("getting lost")] == [ROUTE, "Mind the trail"]
    assert [hit.snippet for hit in store.search("getting lost", kind="file")] == ["Mind the trail"]
    assert store.search("walrus") == ()


def test_a_hit_without_the_words_says_so_and_follows_one_with_them_all(store):
    store.project("app").save(artifacts=[Artifact.text("a.py", "money = 1")])
    hits = store.search("money")
    assert [(hit.snippet, hit.by_meaning_alone) for hit in hits] == [("money = 1", False), (PRICE, True)]
    assert hits.text.count("by meaning") == 1


def test_meaning_decides_between_equal_words(store):
    store.project("app").save(add=State(decisions=["Plan for dollars"]))
    store.project("app").save(add=State(decisions=["Plan for trail"]))
    assert store.search("money plan")[0].snippet == "Plan for dollars"


def test_each_text_is_embedded_once_for_each_model(root, store, toy):
    assert related(store, [PRICE], [PRICE, ROUTE], wait=True) == [[pytest.approx(1), pytest.approx(0)]]
    Store(root, plugins=[toy]).search("money")
    store.project("app").attach(Artifact.text("a.py", "x"))
    Store(root, plugins=[toy]).search("money")
    assert toy.seen.count(PRICE) == 1
    toy.name = "another"
    Store(root, plugins=[toy]).search("money")
    assert toy.seen.count(PRICE) == 2


def test_a_large_store_is_embedded_over_several_searches(store, monkeypatch):
    monkeypatch.setattr(by_meaning, "_EMBEDDING_SECONDS", -1)
    store.project("app").save(add=State(decisions=[f"Rule {number}" for number in range(20)]))
    assert "7 texts could be found only by words" in store.search("money").text
    assert store.search("money").text.startswith("1 hit")


@pytest.mark.parametrize("embed", [lambda _: 1 / 0, lambda _: [], lambda texts: [[float("nan")] for _ in texts]])
def test_a_broken_embedder_leaves_word_search_working_with_one_notice(store, toy, embed):
    toy.embed = embed
    first, second = store.search("dollars"), store.search("dollars")
    assert [hit.snippet for hit in first] == [hit.snippet for hit in second] == [PRICE]
    assert ["by words alone" in each.text for each in (first, second)] == [True, False]
    assert related(store, [PRICE], [ROUTE], wait=True) is None


def test_without_an_embedder_there_are_no_cosines(root, store):
    assert related(Store(root), [PRICE], [ROUTE], wait=True) is None


def test_a_save_never_waits_for_the_model(store, toy):
    loaded = threading.Event()
    toy.before_embedding = lambda _: loaded.wait(PATIENCE_SECONDS)
    assert [related(store, [PRICE], [ROUTE]) for _ in range(3)] == [None] * 3
    loaded.set()
    finish_background_work()
    assert related(store, ["No money"], [PRICE, ROUTE]) == [[pytest.approx(1), pytest.approx(0)]]
    assert related(store, [f"Rule {number}" for number in range(9)], [PRICE]) is None
    finish_background_work()


def test_a_single_save_starts_no_loading(store, toy):
    assert related(store, [PRICE], [ROUTE]) is None
    finish_background_work()
    assert toy.seen == []


def test_a_purge_removes_the_vectors(store):
    store.search("money")
    assert (store.project("app").path / VECTORS).exists()
    store.project("app").purge(text="twelve dollars")
    assert not (store.project("app").path / VECTORS).exists()
    assert store.search("money") == ()


@pytest.mark.parametrize(
    "use", [lambda store: store.search("money"), lambda store: related(store, [PRICE], [ROUTE], wait=True)]
)
def test_no_vector_of_a_text_is_stored_after_its_purge(root, store, toy, use):
    app = Store(root).project("app")
    toy.before_embedding = lambda texts: PRICE in texts and app.purge(text="twelve dollars")
    use(store)
    toy.before_embedding = lambda _: None
    related(Store(root, plugins=[toy]), [PRICE], [PRICE], wait=True)
    assert toy.seen.count(PRICE) == 2
