import os

from psycopg.conninfo import conninfo_to_dict

from pgir.server import Server

# Any PostgreSQL will do. Without $PGIR_DSN, this example uses the embedded server.
options = conninfo_to_dict(os.environ.get("PGIR_DSN") or Server().start())
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname"),
        "OPTIONS": options,
    }
}
INSTALLED_APPS = ["news"]
