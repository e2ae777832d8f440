"""Turns pydantic's errors into one plain message."""

from typing import Any

from pydantic import ValidationError

from pyclust.base.options import complaint
from pyclust.base.wording import quoted, suggestion
from pyclust.spec.model import Spec

Key = tuple[str | int, ...]


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def describe_mistake(failure: ValidationError) -> tuple[Key, str]:
    """The setting at fault, and what to do about it."""
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key, block, schema = _follow(error["loc"])
    name = dotted(key)
    match error["type"]:
        case "extra_forbidden":
            place = f" under {dotted(key[:-1])}" if key[:-1] else ""
            advice = suggestion(str(key[-1]), block["properties"])
            return key, f"There is no setting '{key[-1]}'{place}. {advice}"
        case "missing":
            example = f" Add `{key[-1]}: {schema['const']}`." if "const" in schema else ""
            return key, f"{name} is missing.{example}"
        case "union_tag_invalid" | "union_tag_not_found":
            tag, choices = (
                schema["discriminator"]["propertyName"],
                schema["discriminator"]["mapping"],
            )
            given = error["input"].get(tag)
            if given is None:
                return key, f"{name} needs a `{tag}`. The choices are {quoted(choices, most=20)}."
            return (*key, tag), f"There is no {tag} '{given}'. {suggestion(str(given), choices)}"
    return key, f"{name} {complaint(error)}."


def _follow(location: Key) -> tuple[Key, Any, Any]:
    """The key without pydantic's union tags, and the JSON Schemas of its block and of itself."""
    root = Spec.model_json_schema()

    def resolved(schema: Any) -> Any:
        choices = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
        schema = choices[0] if len(choices) == 1 else schema
        return root["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    key: list[str | int] = []
    block = schema = root
    for part in location:
        if "discriminator" in schema:
            schema = resolved({"$ref": schema["discriminator"]["mapping"][part]})
            continue
        key.append(part)
        inner = (
            schema.get("properties", {}).get(part)
            or schema.get("items")
            or schema.get("additionalProperties")
            or {}
        )
        block, schema = schema, resolved(inner)
    return tuple(key), block, schema
