from collections.abc import Callable
from typing import Any

VERSION: str

class Launcher:
    autotune: bool
    def __init__(
        self,
        *,
        space: str | None,
        files: list[str],  # each one's path, then its text
        folder: str,
        sets: list[str],
        key: list[str] | None,
        db: str | None,
        strategy: str,
        budget: float,
        timeout: float,
        max_evals: int,
        jobs: int,
        warm_l2: bool,
        timing: str | None,
        objective: str | None,
        replace: bool,
        program: str,
        python: str | None,
        reference_name: str | None,
        reference_version: int,
    ) -> None: ...
    def __call__(self, *arguments: Any, **keywords: Any) -> None: ...
    def _describe(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any], /
    ) -> tuple[str, list[tuple[str, str | None, Any] | None], str, bool, bool]: ...
    def _tune(
        self,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        only_if_needed: bool,
        progress: Callable[[float, str], None],
        reference: Callable[[dict[str, int]], str | None] | None,
        /,
    ) -> tuple[str, str] | None: ...
    def _compare(
        self,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        function: Callable[[], Any],
        restore: Callable[[], None],
        /,
    ) -> tuple[float, float, bool]: ...

def transfer(array: Any, address: int, is_into_array: bool, is_on_host: bool, /) -> None: ...
