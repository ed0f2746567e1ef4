"""Opens the database that the settings name."""

from codefix.errors import SetupError
from codefix.runs.database import Database
from codefix.runs.sqlite import Sqlite
from codefix.settings import Settings


def open_database(settings: Settings) -> Database:
    if settings.database_url is None:
        return Sqlite(settings.home)
    try:
        import prometheus_client  # noqa: F401  (so that any missing part of the extra is named here)

        from codefix.runs.postgres import Postgres
    except ImportError as error:
        raise SetupError(
            f"CODEFIX_DATABASE_URL is set, but {error.name or 'psycopg'} cannot be imported. "
            'Run pip install "codefix[team]", or leave the setting out.'
        ) from error
    return Postgres(settings.database_url)
