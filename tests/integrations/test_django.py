"""The application `news` of examples/django_site, on a real server."""

import asyncio
import io
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import django
import pytest
from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.management import call_command
from django.core.paginator import Paginator
from django.db import connection, connections, migrations, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.writer import OperationWriter
from django.db.models import Count, Exists, F, Max, OuterRef, Prefetch, Q
from django.db.models.functions import Upper
from django.test.utils import CaptureQueriesContext
from psycopg.conninfo import conninfo_to_dict

import pgir
from pgir.integrations.django import (
    AlterSearchIndex,
    CreateSearchIndex,
    DropSearchIndex,
    SearchQuerySet,
)

SQLITE = "django.db.backends.sqlite3"


@pytest.fixture
def Article(dsn, monkeypatch):
    """Articles 1 to 6 each have "cat" once and are longer than the one before; 7 has no cat."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "django_site")
    if not settings.configured:
        database = {"ENGINE": "django.db.backends.postgresql"}
        settings.configure(
            DATABASES={"default": database, "lite": {"ENGINE": SQLITE, "NAME": ":memory:"}},
            INSTALLED_APPS=["news"],
        )
        django.setup()
    options = conninfo_to_dict(dsn)
    connection.settings_dict.update(NAME=options.pop("dbname"), OPTIONS=options)
    call_command("migrate", verbosity=0)

    from news.models import Article, Author

    authors = [Author.objects.create(name=name) for name in ("Even", "Odd")]
    Article.objects.bulk_create(
        Article(
            title="Cats" if n < 7 else "Birds",
            body=n * "dog ",
            year=2000 + n,
            author=authors[n % 2],
        )
        for n in range(1, 8)
    )
    yield Article
    connections.close_all()


def ids(articles):
    return [article.pk for article in articles]


def test_search_is_one_join_with_the_scores_of_sql(Article, client):
    expected = client.index("news_article").search("cat's 100%", model="bm25(b=1)")
    with CaptureQueriesContext(connection) as queries:
        found = list(
            Article.objects.search("cat's 100%", model="bm25(b=1)").select_related("author")
        )
        assert found[0].author.name == "Odd"
    assert [(each.pk, each.score) for each in found] == [(hit.id, hit.score) for hit in expected]
    assert len(found) == 6 and len(queries) == 1
    assert ids(Article.objects.search("cat bird", mode="all")) == []
    assert ids(Article.objects.search('"dog dog" -cats (', mode="web")) == [7]
    assert ids(Article.objects.search("dog bir", mode="instant")) == [7]


def test_filters_act_before_the_cut(Article):
    objects = Article.objects
    third = objects.search("cat")[2].score
    for condition, expected in [
        (Q(year__gte=2003), [3, 4]),
        (Q(year__in=[2002, 2005, 2006]) | Q(author=0), [2, 5]),
        (Q(author__name="Even"), [2, 4]),
        (~Q(year=2001), [2, 3]),
        (Q(year__gt=F("author_id") + 2002), [4, 5]),
        (Q(body__contains="dog dog dog dog dog"), [5, 6]),
        (Exists(objects.filter(year=OuterRef("year") - 3)), [4, 5]),
        (Q(pk__in=[]), []),
    ]:
        assert ids(objects.filter(condition).search("cat", k=2)) == expected, condition
        assert ids(objects.search("cat", k=2).filter(condition)) == expected, condition
        assert ids(objects.search("cat").filter(condition)[:2]) == expected, condition
    assert ids(objects.search("cat", k=2).filter(score__lt=third)) == [4, 5]
    assert ids(objects.first().author.article_set.search("cat", k=2)) == [1, 3]


def test_the_result_is_an_ordinary_queryset(Article):
    cats = Article.objects.search("cat")
    pages = Paginator(cats, 4)
    assert (pages.count, ids(pages.page(2))) == (6, [5, 6])
    assert "k => 3" in str(cats[1:3].query) and ids(cats[1:3]) == [2, 3]
    assert (cats.first().pk, cats.last().pk, cats.get(year=2004).pk) == (1, 6, 4)
    assert ids(cats.order_by("-year")[:2]) == [6, 5]
    assert ids(Article.objects.search("cat", k=3).order_by("-year")[:2]) == [3, 2]
    assert Article.objects.search("cat", k=3).count() == 3
    assert cats.filter(year=2006).exists() and not cats.filter(year=2007).exists()
    by_author = cats.values_list("author__name").annotate(Count("pk")).order_by("author__name")
    assert list(by_author[:1]) == [("Even", 3)]
    top = Article.objects.search("cat", k=3).values_list("author__name").annotate(n=Count("pk"))
    assert list(top.filter(n__gt=1).order_by()) == [("Odd", 2)]
    prolific = Article.objects.annotate(n=Count("author__article")).filter(n=3)
    assert ids(prolific.search("cat", k=2)) == [2, 4]
    assert cats.aggregate(best=Max("score")) == {"best": cats[0].score}
    assert sorted(ids(Article.objects.filter(pk__in=cats.filter(author__name="Odd")[:2]))) == [1, 3]
    assert sorted(ids(cats.filter(year=2001) | Article.objects.filter(year=2007))) == [1, 7]
    assert ids((cats & Article.objects.search("dog", k=3))[:2]) == [5, 6]
    with transaction.atomic():
        assert ids(cats.only("year").select_for_update()[:1]) == [1]
    best = Prefetch("article_set", cats[:1], "best")
    authors = Article.author.field.related_model.objects.order_by("pk").prefetch_related(best)
    assert [ids(author.best) for author in authors] == [[2], [1]]
    assert ids(pickle.loads(pickle.dumps(cats[:2])).all()) == [1, 2]
    assert sorted(ids(cats[:1].union(Article.objects.search("bird")))) == [1, 7]
    with pytest.raises(pgir.InputError, match="already sliced"):
        cats[:2].search("dog")
    with pytest.raises(pgir.InputError, match="already has something called 'year'"):
        Article.objects.search("dog", score="year")
    assert Article.objects.search("cat", score="fit")[0].fit == cats[0].score
    assert list(Article.objects.values_list("year").search("cat", 1)) == [(2001, cats[0].score)]
    assert ids(Article.objects.reverse().order_by("year").search("cat", 2)) == [1, 2]

    async def first_two():
        found = [article.pk async for article in cats[:2]]
        await sync_to_async(connections.close_all)()
        return found

    assert asyncio.run(first_two()) == [1, 2]
    assert Article.objects.search("cat", k=2).filter(year__gt=2001).update(title="Fish") == 2
    assert Article.objects.search("fish").delete()[0] == 2
    assert ids(cats.all()) == [1, 4, 5, 6]


def migrate(*operations, state=None, atomic=True):
    """Applies a later migration. Returns the state after it, and the function that undoes it."""
    state = state or MigrationLoader(connection).project_state()
    migration = migrations.Migration("later", "news")
    migration.operations, migration.atomic = operations, atomic
    with connection.schema_editor(atomic=atomic) as editor:
        after = migration.apply(state.clone(), editor)

    def undo():
        with connection.schema_editor(atomic=atomic) as editor:
            migration.unapply(state, editor)

    return after, undo


def definition(client):
    (info,) = client.indexes()
    assert client.index(info.name).verify() == []
    return info.fields, info.weights, info.attributes


def test_altering_a_column_keeps_the_index(Article, client):
    client.set_synonyms("news_article", {"kitten": ["cat"]})
    before, scores = definition(client), client.index("news_article").scores("cat")
    assert before == (["headline", "body"], [2, 1], ["author_id"])
    _, undo = migrate(
        migrations.RunSQL("UPDATE news_article SET body = body || ' '", migrations.RunSQL.noop),
        migrations.AlterField("article", "title", models.TextField(db_column="headline")),
        migrations.AlterField("article", "id", models.BigAutoField(primary_key=True)),
        migrations.AlterField("author", "id", models.BigAutoField(primary_key=True)),
    )
    assert definition(client) == before
    assert dict(Article.objects.search("cat").values_list("pk", "score")) == scores
    assert ids(Article.objects.search("kitten", 1)) == [1]
    undo()
    assert definition(client) == before

    with pytest.raises(django.db.Error):
        migrate(migrations.AlterField("article", "body", models.IntegerField()), atomic=False)
    assert definition(client) == before


def test_widening_a_field_rebuilds_nothing_and_its_sql_runs(Article, client, db):
    def files():
        query = """SELECT relfilenode FROM pg_class JOIN pgir.indexes
                   ON relnamespace = store::regnamespace WHERE relkind = 'r' ORDER BY 1"""
        return db.execute(query).fetchall()

    before = files()
    wider = models.CharField(max_length=200, db_column="headline", db_comment="it's wider")
    state, _ = migrate(migrations.AlterField("article", "title", wider))
    assert files() == before != []

    migration = migrations.Migration("later", "news")
    widest = models.TextField(db_column="top", null=True)
    migration.operations = [migrations.AlterField("article", "title", widest)]
    with connection.schema_editor(collect_sql=True) as editor:
        migration.apply(state, editor, collect_sql=True)
    db.execute("\n".join(editor.collected_sql))
    assert files() == before and definition(client)[0] == ["top", "body"]
    client.index("news_article").upsert(
        [{"id": 8, "top": 300 * "fish ", "body": "", "year": 1, "author_id": 1}]
    )
    assert client.index("news_article").matches("fish") == [8]


def test_renaming_and_removing(Article, client, db):
    state, _ = migrate(
        migrations.AlterField("article", "title", models.TextField(db_column="head")),
        migrations.RemoveField("article", "body"),
        migrations.RemoveField("article", "author"),
        migrations.RenameModel("Article", "Story"),
    )
    assert definition(client) == (["head"], [2], [])
    stories = SearchQuerySet(state.apps.get_model("news", "Story"))
    assert ids(stories.search("bird dog")) == [7]

    state, _ = migrate(migrations.RemoveField("story", "title"), state=state)
    with pytest.raises(pgir.InputError, match="no search index"):
        list(stories.search("bird"))
    migrate(CreateSearchIndex("Story", ["year"]), migrations.DeleteModel("Story"), state=state)
    assert client.indexes() == []


@pytest.mark.parametrize("atomic", [True, False])
def test_the_operations_can_be_reversed(Article, client, atomic):
    before = definition(client)
    _, undo = migrate(
        AlterSearchIndex("Article", fields=["title"], previous={"fields": ["title", "body"]}),
        CreateSearchIndex("Article", ["body"], name="bodies"),
        atomic=atomic,
    )
    assert ids(Article.objects.search("dog", index="news_article")) == []
    assert len(Article.objects.search("dog", index="bodies")) == 7
    with pytest.raises(pgir.InputError, match="several"):
        list(Article.objects.search("dog"))
    undo()
    _, undo = migrate(
        DropSearchIndex("Article", ["title", "body"], weights=[2, 1], attributes=["author"])
    )
    assert client.indexes() == []
    undo()
    assert definition(client) == before


def test_a_removed_field_comes_back_into_the_index(Article, client):
    previous = {"fields": ["title", "body"], "weights": [2, 1]}
    before = definition(client)
    _, undo = migrate(
        AlterSearchIndex("Article", fields=["title"], previous=previous),
        migrations.AlterField("article", "body", models.TextField(default="")),
        migrations.RemoveField("article", "body"),
    )
    undo()
    assert definition(client) == before


def test_the_management_commands(Article, client, db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    assert "Create search index on Article" in call_command(
        "sqlmigrate", "news", "0002", stdout=io.StringIO()
    )
    call_command("flush", interactive=False)
    assert client.index("news_article").stats().documents == 0
    call_command("migrate", "news", "zero", verbosity=0)
    db.execute("DROP SCHEMA pgir CASCADE")
    call_command("migrate", verbosity=0)
    assert [info.name for info in client.indexes()] == ["news_article"]


@pytest.mark.skipif(django.VERSION < (5, 2), reason="composite keys came with Django 5.2")
def test_a_composite_key(Article):
    fields = {"shop": models.IntegerField(), "sku": models.TextField(), "name": models.TextField()}
    state, _ = migrate(
        migrations.CreateModel(
            "Item", [("pk", models.CompositePrimaryKey("shop", "sku")), *fields.items()]
        ),
        CreateSearchIndex("Item", ["name"]),
        migrations.AlterField("item", "name", models.CharField(max_length=50)),
        migrations.AlterField("item", "shop", models.BigIntegerField()),
    )
    items = SearchQuerySet(state.apps.get_model("news", "Item"))
    items.create(shop=1, sku="a", name="hat")
    items.create(shop=2, sku="a", name="red hat")
    assert ids(items.search("hat")) == [(1, "a"), (2, "a")]
    assert ids(items.search("hat", k=1).filter(name__startswith="red")) == [(2, "a")]
    (hit,) = items.filter(name__startswith="red").page("hat").hits
    assert hit.object.name == "red hat"


def test_boost_and_collapse_name_fields(Article):
    Article.objects.filter(pk=5).update(year=9000)
    assert ids(Article.objects.search("cat", boost="year")[:2]) == [5, 1]
    assert ids(Article.objects.search("cat", collapse="author").exclude(pk=1)) == [2, 3]


def test_a_page_speaks_of_fields_and_objects(Article):
    options = {"facets": ["author"], "ranges": {"year": [2004]}, "sort": "author desc, year desc"}
    for rows in (
        Article.objects.filter(year__gt=2001),
        Article.objects.exclude(author__name="Odd", year=2001),
        Article.objects.search("dog", k=6),
    ):
        page = rows.select_related("author").page("catz", 2, mode="web", **options)
        assert (page.total, page.facets) == (5, {"author": {"1": 3, "2": 2}})
        assert page.ranges == {"year": pgir.Range(2002, 2006, [2, 3])}
        assert [(hit.id, hit.object.author.name) for hit in page.hits] == [(5, "Odd"), (3, "Odd")]
        assert page.hits[0].snippets["title"] == "<mark>Cats</mark>"
    ticked = Article.objects.page(None, selected={"not": {"author": ["1"]}}, highlight=["title"])
    assert [hit.object.pk for hit in ticked.hits] == [1, 3, 5, 7]
    assert Article.objects.none().page("cat").total == 0
    assert ids(Article.objects.search("cat", sort="author, year desc")[:2]) == [6, 4]


def test_each_tenants_schema_has_its_own_index(Article):
    assert ids(Article.objects.search("bird")) == [7]
    with connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA acme; SET search_path = acme")
        call_command("migrate", verbosity=0)
        author = Article.author.field.related_model.objects.create(name="Ann")
        Article.objects.create(pk=2, title="Birds", body="", year=1, author=author)
        assert ids(Article.objects.search("bird")) == [2]
        cursor.execute("RESET search_path")
    assert ids(Article.objects.search("bird")) == [7]


@pytest.mark.parametrize("kind", [CreateSearchIndex, AlterSearchIndex, DropSearchIndex])
def test_squashing_writes_every_argument(kind):
    given = {"fields": ["a"], "name": "n", "analyzer": "french", "weights": [2]}
    given |= {"attributes": ["b"], "phrases": True}
    given |= {"previous": {"analyzer": "english"}} if kind is AlterSearchIndex else {}
    written, _ = OperationWriter(kind("Article", **given), indentation=0).serialize()
    (read,) = eval(written)
    assert vars(read) | {"_constructor_args": 0} == vars(kind("Article", **given)) | {
        "_constructor_args": 0
    }


def test_groups_and_distinct_values_come_in_the_order_of_their_best_match(Article):
    found = Article.objects.search("cat").exclude(pk=1)
    authors = found.values_list("author__name")
    assert list(authors.annotate(n=Count("id"))) == [("Even", 3), ("Odd", 2)]
    assert list(authors.annotate(n=Count("id")).filter(n__lt=3)[:1]) == [("Odd", 2)]
    assert list(authors.distinct()) == [("Even",), ("Odd",)]
    assert list(found.distinct().values_list(Upper("author__name"), flat=True)[1:]) == ["ODD"]
    assert (authors.distinct().count(), authors.annotate(Count("id")).count()) == (2, 2)
    assert list(found.values_list("title").annotate(Count("id")).distinct()) == [("Cats", 5)]
    assert ids(found.distinct("author")) == [2, 3]
    assert ids(found.annotate(Count("author__article")).distinct()) == [2, 3, 4, 5, 6]
    assert Article.objects.filter(author__in=found.values("author").distinct()[:1]).count() == 3


def test_a_second_search_ranks_the_rows_of_the_first(Article):
    cats, dogs = Article.objects.search("cat"), Article.objects.search("dog")
    assert [(each.pk, each.score) for each in cats.search("dog")[:2]] == [
        (each.pk, each.score) for each in dogs[1:3]
    ]
    assert ids(Article.objects.search("cat", k=3).search("dog", k=2)) == [3, 2]
    assert ids(cats.filter(score__gt=cats[4].score).search("dog").search("cat")[2:]) == [3, 4]
    best = cats.search("dog", score="second")[0]
    assert (best.score, best.second) == (cats[5].score, dogs[1].score)


def test_a_child_is_searched_through_its_parents_index(Article):
    link = models.OneToOneField(
        "news.Article", models.CASCADE, parent_link=True, primary_key=True, auto_created=True
    )
    fields = [("article_ptr", link), ("verdict", models.TextField())]
    state, _ = migrate(migrations.CreateModel("Review", fields, bases=("news.article",)))
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO news_review VALUES (3, 'good'), (5, 'bad'), (7, 'good')")
    reviews = SearchQuerySet(state.apps.get_model("news", "Review"))
    assert ids(reviews.search("cat", k=1)) == [3]
    assert ids(reviews.search("cat").filter(verdict="bad", year__gt=0)[:1]) == [5]
    migrate(
        CreateSearchIndex("Review", ["verdict"], name="verdicts"),
        CreateSearchIndex("Review", ["title"], name="titles"),
        state=state,
    )
    assert ids(reviews.search("good", index="verdicts").filter(year=2007)[:1]) == [7]
    assert ids(reviews.search("cat dog", index="titles")) == [3, 5]
    with pytest.raises(pgir.InputError, match="news_article and news_review"):
        migrate(CreateSearchIndex("Review", ["title", "verdict"]), state=state)


def test_another_kind_of_database_gets_no_index(Article):
    call_command("migrate", database="lite", verbosity=0)
    assert Article.objects.using("lite").count() == 0
    with pytest.raises(pgir.InputError, match='needs PostgreSQL .* "lite"'):
        list(Article.objects.using("lite").search("cat"))


def test_a_column_that_no_index_reads_changes_outside_a_transaction(Article):
    inside = []

    def watch(execute, *arguments):
        inside.append(connection.in_atomic_block)
        return execute(*arguments)

    with connection.execute_wrapper(watch):
        migrate(
            migrations.AlterField("author", "name", models.CharField(max_length=9, db_index=True)),
            migrations.RemoveField("article", "year"),
            atomic=False,
        )
    assert inside and not any(inside)


def test_the_client_takes_djangos_connection(Article, db):
    db.execute("""ALTER TABLE news_article ADD more jsonb DEFAULT '{"a": 1}'""")
    index = pgir.connect(connection).index("news_article")
    with transaction.atomic():
        Article.objects.filter(pk=2).update(title="Fish")
        assert [(hit.id, hit.row["more"]) for hit in index.search("fish")] == [(2, {"a": 1})]
        transaction.set_rollback(True)
    assert index.search("fish") == []


LATER_MIGRATION = """
from django.db import migrations, models
from pgir.integrations.django import *

class Migration(migrations.Migration):
    dependencies = [("news", "0002_search")]
    operations = [
        migrations.RenameModel("Article", "Story"),
        migrations.AddField("story", "note", models.TextField(default="")),
        migrations.RenameField("story", "body", "text"),
        AlterSearchIndex("Story", fields=["note", "text", "title"], analyzer="french"),
        CreateSearchIndex("Story", ["text"], name="texts"),
        DropSearchIndex("Story", name="texts"),
        migrations.RemoveField("story", "note"),
        migrations.RenameField("story", "text", "body"),
        migrations.RenameModel("Story", "Article"),
    ]
"""
SHOW_INDEXES = """
import pgir
from django.db import connection
from django.core.management import call_command
from django.test.utils import override_settings
with override_settings(MIGRATION_MODULES={"news": None}):  # as Django makes a test's database
    call_command("migrate", run_syncdb=True, verbosity=0)
    call_command("flush", interactive=False)
for index in pgir.connect(connection).indexes():
    print(index.name, index.fields, index.weights, index.attributes, index.analyzer)
"""


def test_a_database_made_without_migrations_has_the_indexes(dsn, tmp_path, monkeypatch):
    site = shutil.copytree(Path(__file__).parents[2] / "examples" / "django_site", tmp_path / "s")
    (site / "news" / "migrations" / "0003_later.py").write_text(LATER_MIGRATION)
    monkeypatch.setenv("PGIR_DSN", dsn)
    command = [sys.executable, "manage.py", "shell", "-v0", "-c", SHOW_INDEXES]
    shown = subprocess.check_output(command, cwd=site, text=True)
    assert shown == "news_article ['body', 'headline'] [1, 2] ['author_id'] french\n"
