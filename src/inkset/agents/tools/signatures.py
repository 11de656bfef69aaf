"""A function's parameters as a JSON schema, and a validator for its arguments."""

import inspect
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec

_Field = tuple[str, Any, Any]  # name, type, default
_PREFIX = "argument_"


class Signature(NamedTuple):
    schema: dict[str, Any]
    validate: Callable[[str], dict[str, Any]]
    """From JSON to keyword arguments. It raises `ValueError`."""


def signature_of(function: Callable[..., Any]) -> Signature:
    fields = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"its parameter {name!r} is positional only")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            fields.append((name, hint, parameter.default))
    is_pydantic = any(_mentions_pydantic(piece) for field in fields for piece in field[1:])
    schema, validate = (_with_pydantic if is_pydantic else _with_msgspec)(fields)
    schema.pop("title", None)
    return Signature(schema, validate)


def _with_msgspec(fields: list[_Field]) -> Signature:
    members = [
        (name, _described(hint, msgspec.Meta), _msgspec_default(value))
        for name, hint, value in fields
    ]
    arguments = msgspec.defstruct("_Arguments", members, kw_only=True, forbid_unknown_fields=True)
    _, definitions = msgspec.json.schema_components([arguments], schema_hook=_path_schema)
    schema = definitions.pop("_Arguments")
    # Not strict: small models write numbers as strings.
    decoder = msgspec.json.Decoder(arguments, strict=False, dec_hook=lambda kind, text: kind(text))
    schema |= {"$defs": definitions} if definitions else {}
    return Signature(schema, lambda text: msgspec.structs.asdict(decoder.decode(text)))


def _msgspec_default(value: Any) -> Any:
    if value is inspect.Parameter.empty:
        return msgspec.NODEFAULT
    if isinstance(value, list | dict | set):
        return msgspec.field(default_factory=value.copy)
    try:
        msgspec.to_builtins(value)
    except TypeError:  # a path, say: what a factory makes stays out of the schema
        return msgspec.field(default_factory=lambda: value)
    return value


def _path_schema(kind: type) -> dict[str, Any]:
    if not issubclass(kind, PurePath):
        raise TypeError(f"a model cannot write a {kind.__name__} as JSON")
    return {"type": "string"}


def _with_pydantic(fields: list[_Field]) -> Signature:
    import pydantic

    # Under aliases, since a model's fields cannot have names such as `schema` or `_id`.
    members: dict[str, Any] = {
        f"{_PREFIX}{name}": (
            Annotated[_described(hint, pydantic.Field), pydantic.Field(alias=name)],
            ... if value is inspect.Parameter.empty else value,
        )
        for name, hint, value in fields
    }
    config = pydantic.ConfigDict(extra="forbid")
    arguments = pydantic.create_model("Arguments", __config__=config, **members)

    def validate(text: str) -> dict[str, Any]:
        given = arguments.model_validate_json(text)
        return {name.removeprefix(_PREFIX): value for name, value in given}

    return Signature(arguments.model_json_schema(), validate)


def _described(hint: Any, describe: Callable[..., Any]) -> Any:
    """Reads the string in `Annotated[int, "…"]` as a description."""
    if get_origin(hint) is Annotated:
        for note in get_args(hint)[1:]:
            if isinstance(note, str):
                return Annotated[hint, describe(description=note)]
    return hint


def _mentions_pydantic(hint: Any) -> bool:
    kind = hint if isinstance(hint, type) else type(hint)
    own = any(base.__module__.startswith(("pydantic", "annotated_types")) for base in kind.__mro__)
    return own or any(map(_mentions_pydantic, get_args(hint)))
