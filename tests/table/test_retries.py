"""A read from a database is retried only where waiting can help."""

import os
import socket
import sqlite3
from contextlib import closing

import pytest

from pyclust import InputError
from pyclust.table.sources import sql


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(sql.time, "sleep", taken.append)
    return taken


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("URL", f"sqlite:///{tmp_path / 'shop.db'}?timeout=0")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE sales AS SELECT 5 AS price")
        yield connection


def test_a_locked_database_is_read_once_it_is_free(shop, monkeypatch):
    shop.execute("BEGIN EXCLUSIVE")
    with monkeypatch.context() as patch:
        patch.setattr(sql.time, "sleep", lambda _: None)
        with pytest.raises(InputError, match="locked"):
            sql.read_query("SELECT * FROM sales", "URL")
    monkeypatch.setattr(sql.time, "sleep", lambda _: shop.rollback())
    assert sql.read_query("SELECT * FROM sales", "URL").table.num_rows == 1


@pytest.mark.parametrize("query", ["SELECT refused FROM sales", "SELECT FROM"])
def test_a_mistake_is_not_retried(shop, pauses, query):
    with pytest.raises(InputError, match="failed"):
        sql.read_query(query, "URL")
    assert pauses == []


def test_a_server_that_is_down_is_retried(pauses, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("URL", f"postgresql+psycopg://me@127.0.0.1:{deaf.getsockname()[1]}/shop")
        with pytest.raises(InputError, match="refused"):
            sql.read_query("SELECT 1", "URL")
    assert pauses == list(sql.SECONDS_BEFORE_RETRIES)


@pytest.mark.parametrize(
    ("query", "login", "retries"),
    [
        ("SELECT pg_terminate_backend(pg_backend_pid())", "", 3),
        ("SELECT * FROM gone", "", 0),
        ("SELECT 1", "nobody", 0),
    ],
)
def test_postgres_is_retried_after_a_lost_connection_only(
    pauses, monkeypatch, query, login, retries
):
    if not (url := os.environ.get("PYCLUST_TEST_POSTGRES")):
        pytest.skip("PYCLUST_TEST_POSTGRES is not set; see docs/development.md")
    monkeypatch.setenv("URL", f"postgresql+psycopg://{login}{url.partition('://')[2]}")
    with pytest.raises(InputError, match="failed"):
        sql.read_query(query, "URL")
    assert len(pauses) == retries
