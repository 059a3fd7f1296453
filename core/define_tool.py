"""Make a tool from a pydantic model of its arguments and an async function."""

from collections.abc import Awaitable, Callable
from inspect import cleandoc
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from .errors import ToolFailure
from .messages import Origin
from .tool import Arguments, Tool, ToolContext, ToolResult

_Model = TypeVar("_Model", bound=BaseModel)
_PROBLEMS_SHOWN = 10


def tool(
    model: type[_Model],
    *,
    repeatable: bool = False,
    writes: str | None = None,
    offered: Callable[[Origin], bool] = lambda origin: True,
) -> Callable[[Callable[[_Model, ToolContext], Awaitable[str | ToolResult]]], Tool]:
    """The function's name and docstring are the tool's. Unknown arguments are ignored.

    Types are checked strictly, since a value that can mean only one thing has its type by now.
    """

    def define(function: Callable[[_Model, ToolContext], Awaitable[str | ToolResult]]) -> Tool:
        async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
            try:
                checked = model.model_validate(arguments, strict=True)
            except ValidationError as error:
                raise invalid_arguments(function.__name__, error) from error
            result = await function(checked, context)
            return ToolResult(result) if isinstance(result, str) else result

        parameters = model.model_json_schema(schema_generator=_CompactSchema)
        return Tool(function.__name__, cleandoc(function.__doc__ or ""), parameters, run, repeatable, writes, offered)

    return define


def invalid_arguments(name: str, error: ValidationError) -> ToolFailure:
    problems = "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
        for problem in error.errors()[:_PROBLEMS_SHOWN]
    )
    return ToolFailure(f"Invalid arguments for {name}. {problems}. Correct them and call it again.")


class _CompactSchema(GenerateJsonSchema):
    """Schemas are paid for in every request, so they leave out what tells the model nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}
