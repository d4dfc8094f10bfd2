import datetime
import struct

import pytest
import redis
from redis_om import (
    Coordinates,
    EmbeddedJsonModel,
    Field,
    GeoFilter,
    HashModel,
    JsonModel,
    KNNExpression,
    Migrator,
    NotFoundError,
    VectorFieldOptions,
)

from support.server import Server

SHAPE = VectorFieldOptions.flat(
    type=VectorFieldOptions.TYPE.FLOAT32, dimension=2, distance_metric=VectorFieldOptions.DISTANCE_METRIC.L2
)


@pytest.fixture(scope="module")
def db():
    with Server() as server, redis.Redis(server.host, server.port, decode_responses=True) as connection:
        yield connection


@pytest.fixture(scope="module")
def models(db):
    """A model stays registered for good. Each must name its database, or it would connect to port 6379."""

    class Home(EmbeddedJsonModel):
        country: str = Field(index=True)

        class Meta:
            database = db

    class Bird(JsonModel, index=True):
        name: str = Field(index=True)
        note: str = Field(index=True, full_text_search=True)
        span: int = Field(index=True, sortable=True)
        foods: list[str] = Field(index=True)
        home: Home
        nest: Coordinates = Field(index=True)
        shape: list[float] = Field(index=True, vector_options=SHAPE)
        distance: float | None = None

        class Meta:
            database = db

    class Sighting(HashModel, index=True):
        watcher: str = Field(index=True)
        day: datetime.date = Field(index=True, sortable=True)

        class Meta:
            database = db

    return Bird, Sighting


@pytest.fixture
def migrated(db, models):
    db.flushall()
    Migrator(conn=db).run()
    return models


@pytest.fixture
def bird(migrated):
    model = migrated[0]
    for name, note, span, foods, country, nest, shape in [
        ("Red Kite", "Soars over hills", 180, ["worms", "mice"], "Wales", (52.3, -3.5), [1, 0]),
        ("Gull", "Soaring above harbours", 140, ["fish"], "England", (51.1, 1.3), [2, 0]),
        ("Wren", "Sings in hedges", 15, ["worms"], "Wales", (51.5, -3.2), [5, 0]),
    ]:
        model(name=name, note=note, span=span, foods=foods, home={"country": country}, nest=nest, shape=shape).save()
    return model


def names(query):
    return [found.name for found in query.sort_by("span").all()]


def test_a_second_migration_has_nothing_to_do(migrated, db):
    migrator = Migrator(conn=db)
    migrator.detect_migrations()
    assert migrator.migrations == []


def test_a_document_is_read_updated_and_deleted(bird):
    kite = bird.find(bird.name == "Red Kite").first()
    assert bird.get(kite.pk) == kite
    kite.update(span=10)
    assert names(bird.find(bird.span < 100)) == ["Red Kite", "Wren"]
    bird.delete(kite.pk)
    assert bird.find().count() == 2
    with pytest.raises(NotFoundError):
        bird.get(kite.pk)


def test_expressions(bird):
    assert names(bird.find(bird.note % "soar")) == ["Gull", "Red Kite"]
    assert names(bird.find(bird.note == "Sings in hedges")) == ["Wren"]
    assert names(bird.find(bird.foods << ["worms"])) == ["Wren", "Red Kite"]
    assert names(bird.find((bird.foods << ["worms"]) & (bird.span >= 100))) == ["Red Kite"]
    assert names(bird.find((bird.name == "Gull") | (bird.span < 100))) == ["Wren", "Gull"]
    assert names(bird.find(~(bird.name == "Gull"))) == ["Wren", "Red Kite"]
    assert names(bird.find(bird.name.startswith("Red"))) == ["Red Kite"]
    assert names(bird.find(bird.name.endswith("ren"))) == ["Wren"]
    assert names(bird.find(bird.nest == GeoFilter(longitude=1.3, latitude=51, radius=20, unit="km"))) == ["Gull"]


def test_pages_and_projections(bird):
    assert [found.name for found in bird.find().sort_by("-span").page(1, 2)] == ["Gull", "Wren"]
    assert bird.find(bird.span > 150).values("name", "span").all() == [{"name": "Red Kite", "span": 180}]


def test_nearest_neighbours(bird):
    knn = KNNExpression(
        k=2, vector_field=bird.shape, score_field=bird.distance, reference_vector=struct.pack("2f", 4, 0)
    )
    assert [(found.name, found.distance) for found in bird.find(knn=knn).all()] == [("Wren", 1), ("Gull", 4)]


def test_hashes_are_found_by_tag_and_date(migrated):
    sighting = migrated[1]
    sighting.add([sighting(watcher="ann@example.com", day=datetime.date(2026, 5, day)) for day in (1, 2, 3)])
    later = sighting.find(sighting.watcher == "ann@example.com", sighting.day > datetime.date(2026, 5, 1))
    assert [found.day.day for found in later.sort_by("-day").all()] == [3, 2]
    later.delete()
    assert sighting.find().count() == 1
