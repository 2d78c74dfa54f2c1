import json

import boto3
import pytest
from moto import mock_aws

from shelduck.config.base import Value
from shelduck.errors import ConfigError, Unavailable
from shelduck.sources import secrets
from shelduck.sources.secrets import resolve, scrub


class Login(Value, frozen=True):
    url: str = ""
    password: str = ""
    headers: dict[str, str] = {}
    port: int = 1


@pytest.fixture
def manager(monkeypatch):
    monkeypatch.setattr(secrets, "_fetched", {})
    with mock_aws():
        yield boto3.client("secretsmanager")


def test_variables_are_filled_in_once(monkeypatch):
    monkeypatch.setenv("ONE", "${TWO}")
    assert resolve(Login("a/${ONE}", headers={"x": "${ONE}"})) == Login("a/${TWO}", headers={"x": "${TWO}"})
    with pytest.raises(ConfigError, match="variable TWO is not set"):
        resolve("${TWO}")


def test_secrets_manager_by_name_key_and_arn(manager):
    manager.create_secret(Name="prod/plain", SecretString="open sesame")
    abroad = boto3.client("secretsmanager", region_name="eu-west-1")
    arn = abroad.create_secret(Name="db", SecretString=json.dumps({"password": "hunter22", "port": 5432}))["ARN"]
    assert resolve("${secretsmanager:prod/plain}") == "open sesame"
    assert resolve(f"${{secretsmanager:{arn}#password}}:${{secretsmanager:{arn}#port}}") == "hunter22:5432"
    with pytest.raises(ConfigError, match="with the key user"):
        resolve("${secretsmanager:prod/plain#user}")
    with pytest.raises(Unavailable, match=r"secret absent .* ResourceNotFoundException"):
        resolve("${secretsmanager:absent}")


def test_a_rotated_secret_is_read_again_and_both_values_are_scrubbed(manager, monkeypatch):
    monkeypatch.setattr(secrets, "_FRESH_SECONDS", 0)
    settings = Login(url="${secretsmanager:db}")
    manager.create_secret(Name="db", SecretString="first-value")
    resolve(settings)
    manager.put_secret_value(SecretId="db", SecretString="second-value")
    assert resolve(settings).url == "second-value"
    assert scrub("first-value, second-value", settings) == "***, ***"


@pytest.mark.parametrize(
    ("settings", "text", "left"),
    [
        (Login(url="${URL}"), "bad password p@ss word for ann", "bad password *** for ann"),
        (Login(password="it's/here"), "it's/here it''s/here it%27s%2Fhere", "*** *** ***"),
        (Login(password="ab"), "table ab", "table ***"),
        (Login(headers={"X-Api-Key": "k-123456"}), "sent k-123456", "sent ***"),
        (Login(), "at mysql://ann:a@b/c@host/db and password='a b' x", "at mysql://ann:***@host/db and password=*** x"),
        (Login(url="http://host:80/a"), "no answer from http://host:80/a", "no answer from http://host:80/a"),
    ],
)
def test_scrub(settings, text, left, monkeypatch):
    monkeypatch.setenv("URL", "postgresql://ann:p%40ss%20word@host/db")
    assert scrub(text, settings) == left
