from django.db import models

from pgir.integrations.django import SearchManager


class Author(models.Model):
    id = models.AutoField(primary_key=True)
    name = models.TextField()


class Article(models.Model):
    id = models.AutoField(primary_key=True)
    title = models.CharField(max_length=100, db_column="headline")
    body = models.TextField()
    year = models.IntegerField()
    author = models.ForeignKey(Author, models.CASCADE)

    objects = SearchManager()
