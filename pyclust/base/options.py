"""Options are declared once, as dataclass fields. The estimator's signature, the spec's model, the
JSON Schema and the reference page all come from that declaration.

A plain dataclass stores its arguments unchecked, as scikit-learn requires; `settings_model` gives
the pydantic twin that checks them.
"""

import dataclasses
from functools import cache
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WrapValidator, create_model
from pydantic import ValidationError as PydanticError
from pydantic_core import ErrorDetails, PydanticCustomError

from pyclust.base.errors import InputError
from pyclust.base.wording import suggestion

UNQUOTED = "unquoted"  # the type of an error whose message must not repeat the value


class Settings(BaseModel):
    """Refuses unknown keys and converts nothing, so that `true` never passes for 1."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


def option[Value](default: Value, description: str, **bounds: Any) -> Value:
    """A dataclass field with a description, and bounds as for `pydantic.Field`."""
    declaration = Field(default, description=description, **bounds)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


@cache
def settings_model(options: type) -> type[Settings]:
    hints = get_type_hints(options, include_extras=True)
    fields: dict[str, Any] = {
        field.name: (hints[field.name], field.metadata["declaration"])
        for field in dataclasses.fields(options)
    }
    return create_model(options.__name__, __base__=Settings, **fields)


def expecting(expectation: str) -> WrapValidator:
    """Gives a union one error in plain words, where pydantic would give one per member."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except PydanticError:
            raise PydanticCustomError("expectation", f"Input should be {expectation}") from None

    return WrapValidator(validate)


def complaint(error: ErrorDetails) -> str:
    """What is wrong with a value, worded to follow the name of its setting."""
    if error["type"] in ("model_type", "model_attributes_type", "dict_type"):
        return "should be a block of `key: value` settings"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == UNQUOTED:
        return message
    given = "empty" if error["input"] is None else repr(error["input"])[:60]
    return f"{message[0].lower()}{message[1:]}, but it is {given}"


def refusal(failure: PydanticError, model: type[Settings]) -> InputError:
    """For settings that were given as keywords."""
    error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        advice = suggestion(name, model.model_fields) if len(error["loc"]) == 1 else ""
        return InputError(f"There is no setting '{name}'. {advice}".rstrip())
    if error["type"] == "missing":
        return InputError(f"{name} is missing.")
    return InputError(f"{name} {complaint(error)}.")


def checked[Value](options: type[Value], keywords: dict[str, Any]) -> Value:
    """The dataclass of options, or a plain error about the first wrong keyword."""
    model = settings_model(options)  # type: ignore[arg-type]
    # NumPy's scalars have `item`, and are what a loop over an array of settings gives.
    plain = {
        name: value.item() if getattr(value, "ndim", None) == 0 else value
        for name, value in keywords.items()
    }
    try:
        return options(**dict(model(**plain)))
    except PydanticError as failure:
        raise refusal(failure, model) from None


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int) else value


def listing(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


# A column may be called 2024 or true, and one name may stand without the brackets of a list.
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(listing)]
