"""A database account that is at its limit of connections."""

import contextlib
import uuid

from sqlalchemy import NullPool, create_engine, make_url


class Account:
    def __init__(self, admin, url):
        self.name = f"limited_{uuid.uuid4().hex[:12]}"
        self.url = url.set(username=self.name, password="limited").render_as_string(False)
        self._admin = admin
        self._is_mysql = admin.dialect.name == "mysql"
        if self._is_mysql:
            self._run(
                "CREATE USER {} IDENTIFIED BY 'limited'", f"GRANT ALL ON {url.database}.* TO {{}}"
            )
        else:
            self._run(
                "CREATE USER {} PASSWORD 'limited' IN ROLE pg_read_all_data, pg_write_all_data"
            )

    def refuse_new_connections(self):
        """Those that are open stay. One that is closed cannot be opened again."""
        limit = "WITH MAX_USER_CONNECTIONS 1" if self._is_mysql else "CONNECTION LIMIT 0"
        self._run(f"ALTER USER {{}} {limit}")

    def allow_new_connections(self):
        limit = "WITH MAX_USER_CONNECTIONS 100" if self._is_mysql else "CONNECTION LIMIT -1"
        self._run(f"ALTER USER {{}} {limit}")

    def drop(self):
        self._run("DROP USER {}")

    def _run(self, *statements):
        with self._admin.connect() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement.format(self.name))


@contextlib.contextmanager
def one_account(database_url):
    """It may use the store's tables, which someone else must make."""
    admin = create_engine(database_url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    account = Account(admin, make_url(database_url))
    try:
        yield account
    finally:
        account.drop()
