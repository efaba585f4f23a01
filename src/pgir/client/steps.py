"""Writing a method once for both the blocking and the asynchronous client.

Such a method is a generator that writes `yield` wherever asynchronous code would write `await`:

    rows = yield self._link.fetch("SELECT 1")

On a blocking link the call has already given its rows, and `run` hands them straight back. On an
asynchronous one it gave a coroutine, which `run_async` awaits first.
"""

from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, get_args, overload

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

Steps: TypeAlias = Generator[Any, Any, _Result]


def run(steps: Steps[_Result]) -> _Result:
    value = None
    try:
        while True:
            value = steps.send(value)
    except StopIteration as finished:
        result: _Result = finished.value
        return result


async def run_async(steps: Steps[_Result]) -> _Result:
    try:
        awaitable = next(steps)
        while True:
            try:
                value = await awaitable
            except BaseException as error:
                awaitable = steps.throw(error)
            else:
                awaitable = steps.send(value)
    except StopIteration as finished:
        result: _Result = finished.value
        return result


class Blocking:
    """On a class with this base, an operation is an ordinary method."""


class Awaiting:
    """On a class with this base, an operation is a coroutine method."""


class operation(Generic[_Parameters, _Result]):
    """Turns a generator method into whichever of the two its class calls for."""

    def __init__(self, method: Callable[Concatenate[Any, _Parameters], Steps[_Result]]) -> None:
        # help() and inspect should show what the caller gets, which is not the generator.
        method.__annotations__["return"] = get_args(method.__annotations__["return"])[-1]

        @wraps(method)
        def blocking(*arguments: Any, **options: Any) -> _Result:
            return run(method(*arguments, **options))

        @wraps(method)
        async def awaiting(*arguments: Any, **options: Any) -> _Result:
            return await run_async(method(*arguments, **options))

        self._blocking, self._awaiting = blocking, awaiting

    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[_Parameters, _Result]: ...
    @overload
    def __get__(
        self, instance: Awaiting, owner: type
    ) -> Callable[_Parameters, Coroutine[Any, Any, _Result]]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Callable[..., Any]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        function = self._awaiting if issubclass(owner, Awaiting) else self._blocking
        return function.__get__(instance, owner)
