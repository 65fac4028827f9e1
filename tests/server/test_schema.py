import shutil

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from served import ADMIN, KEYS, bearer, served

from r3rec.data.request import Request
from r3rec.server.routes import ROUTES
from r3rec.stores.disk import folder as folders

CHECKS = (
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
)


@pytest.fixture(scope="module")
def schema(tiny_index, tmp_path_factory):
    """Of a server of its own, which may be filled with nonsense. Its refits never begin."""
    index = shutil.copytree(tiny_index, tmp_path_factory.mktemp("fuzzed") / "tiny.index")
    with folders.rewriting(index), served(index, **KEYS) as server:
        yield schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        assert "ERROR" not in server.log()


def test_the_schema_is_valid_and_made_from_the_request_type(schema):
    schema.validate()
    described = schema.raw_schema["components"]["schemas"]["Request"]
    assert list(described["properties"]) == list(Request.__annotations__)


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_schemathesis_finds_no_server_error(schema, route, mode):
    operation = schema[route.path][route.method]
    if mode == "negative" and not route.body:
        mode = schemathesis.GenerationMode.POSITIVE

    @settings(
        max_examples=20 if route.body else 3,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def check(case):
        case.call_and_validate(headers=bearer(ADMIN), checks=CHECKS, timeout=120)

    check()
