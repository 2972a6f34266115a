"""The API reference page: the OpenAPI document as plain HTML, so it needs no script."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from powercontext.api import api
from powercontext.openapi import ERRORS

Schema = dict[str, Any]

LIMITS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "maxLength": "up to {:,} characters",
    "minItems": "{:,} or more items",
    "maxItems": "up to {:,} items",
}


@dataclass(frozen=True)
class Field:
    name: str
    type: SafeString
    is_required: bool
    description: str
    limits: list[str]


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    description: str
    fields: list[Field]
    answers: dict[int, SafeString]


@login_not_required
@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html", _contents() | {"errors": ERRORS})


@cache
def _contents() -> dict[str, Any]:
    document = api.get_openapi_schema()
    schemas = document["components"]["schemas"]
    topics = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            topic = operation.get("tags", ["Other"])[0]
            topics[topic].append(_operation(method, path, operation, schemas))
    shapes = [
        {"name": name, "fields": _fields(schema), "type": _type(schema)}
        for name, schema in sorted(schemas.items())
    ]
    return {"topics": dict(topics), "shapes": shapes, "version": api.version}


def _operation(method: str, path: str, operation: Schema, schemas: dict[str, Schema]) -> Operation:
    fields = [_field(each["name"], each["schema"], each["required"]) for each in operation["parameters"]]
    body = _json_schema(operation.get("requestBody", {}))
    fields += _fields(schemas[_name(body)] if "$ref" in body else body)
    answers = {
        status: _type(_json_schema(response))
        for status, response in operation["responses"].items()
        if "$ref" not in response
    }
    return Operation(method.upper(), path, operation.get("description", ""), fields, answers)


def _json_schema(message: Schema) -> Schema:
    return dict(message.get("content", {}).get("application/json", {}).get("schema", {}))


def _name(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _fields(schema: Schema) -> list[Field]:
    required = schema.get("required", [])
    return [_field(name, field, name in required) for name, field in schema.get("properties", {}).items()]


def _field(name: str, schema: Schema, is_required: bool) -> Field:
    rules = schema.get("anyOf", [{}])[0] | schema
    limits = [wording.format(rules[key]) for key, wording in LIMITS.items() if key in rules]
    if schema.get("default") not in (None, "", [], {}):
        limits.append(f"default {json.dumps(schema['default'])}")
    return Field(name, _type(schema), is_required, schema.get("description", ""), limits)


def _type(schema: Schema) -> SafeString:
    match schema:
        case {"$ref": _}:
            return format_html('<a href="#shape-{0}">{0}</a>', _name(schema))
        case {"anyOf": options} | {"oneOf": options}:
            return _either([_type(option) for option in options])
        case {"allOf": [only]}:
            return _type(only)
        case {"const": value}:
            return _either([json.dumps(value)])
        case {"enum": values}:
            return _either([json.dumps(value) for value in values])
        case {"items": items}:
            return format_html("[{}]", _type(items))
    return _either([schema.get("format") or schema.get("type", "any")])


def _either(options: list[str]) -> SafeString:
    return format_html_join(mark_safe(" | "), "{}", ([option] for option in options))
