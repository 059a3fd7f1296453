"""Imports LangGraph without the clients of LangSmith and of LangGraph's server, which take a third of start-up.

This changes how other packages are imported, so only our own commands use it, and never a program that embeds us.
"""

import os
import sys
from collections.abc import Generator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler

_LANGSMITH_CLIENT = ("langsmith.client", "langsmith.env", "langsmith._httpx", "langsmith._internal._v2_migration_utils")


def import_langgraph() -> None:
    """Must run before any thread starts. What it leaves out is imported when something uses it."""
    if any(name.startswith(("LANGSMITH_", "LANGCHAIN_")) for name in os.environ):
        import_module("langsmith.run_helpers")  # Whoever has set LangSmith up gets it untouched.
    with _deferring(*_LANGSMITH_CLIENT, "langgraph_sdk.client"):
        with _models_built_on_first_use():
            import_module("langsmith.run_helpers")
        import_module("langgraph.graph")


class _DeferredName:
    """Stands for a function or a class of a module that has not been imported."""

    def __init__(self, module: str, name: str) -> None:
        self.__module, self.__name = module, name

    def __real(self) -> Any:
        return getattr(import_module(self.__module), self.__name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__real()(*args, **kwargs)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self.__real())

    def __get_pydantic_core_schema__(self, _: object, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(self.__real())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # `typing` and `inspect` look for such names on whatever they are given.
            raise AttributeError(name)
        return getattr(self.__real(), name)


class _DeferredModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            return _DeferredName(self.__name__, name)
        return getattr(import_module(self.__name__), name)


@contextmanager
def _deferring(*modules: str) -> Generator[None]:
    """Only the imports inside this block get stand-ins. A later import gets the real module."""
    deferred = [name for name in modules if name not in sys.modules]
    sys.modules.update({name: _DeferredModule(name) for name in deferred})
    try:
        yield
    finally:
        for name in deferred:
            del sys.modules[name]


@contextmanager
def _models_built_on_first_use() -> Generator[None]:
    """Every model that is defined inside this block inherits the setting."""
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
