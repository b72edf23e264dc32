"""A TOML table as a class: each attribute made by `setting` is a key, with its check and its default."""

import os
from typing import Any, Self, cast

from recurra.config.values import Check, FilePath, T, suggestion

REQUIRED = object()


class ConfigError(ValueError):
    """A config that cannot be used. `keys` leads from the top of the file to the fault."""

    def __init__(self, problem: str, *keys: str) -> None:
        self.problem = problem
        self.keys = keys
        super().__init__(f"{'.'.join(keys)}: {problem}" if keys else problem)


class _Setting:
    def __init__(self, check: Check[object], default: object) -> None:
        self.check = check
        self.default = default


def setting(check: Check[T], default: object) -> T:
    """A key with a default. A default that is a class is called, so that each config gets its own."""
    return cast(T, _Setting(check, default))


def optional(check: Check[T]) -> T | None:
    return cast(T, _Setting(check, None))


def required(check: Check[T]) -> T:
    return cast(T, _Setting(check, REQUIRED))


def checked(key: str, check: Check[T], value: object) -> T:
    """Runs a check, and adds the key to the path of any fault."""
    try:
        return check(value)
    except ConfigError as error:
        raise ConfigError(error.problem, key, *error.keys) from None
    except ValueError as error:
        raise ConfigError(str(error), key) from None


def table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("must be a table of keys and values")
    return value


def table_of(check: Check[T]) -> Check[dict[str, T]]:
    return lambda value: {key: checked(key, check, item) for key, item in table(value).items()}


class Section:
    def __init__(self, /, **values: object) -> None:
        settings = self.settings()
        for key in values:
            if key not in settings:
                raise ConfigError(f"unknown key; {suggestion(key, settings)}", key)
        for key, entry in settings.items():
            if key in values:
                setattr(self, key, checked(key, entry.check, values[key]))
            elif entry.default is REQUIRED:
                raise ConfigError("is required", key)
            else:
                default = entry.default
                setattr(self, key, default() if callable(default) else default)
        self.validate()

    @classmethod
    def read(cls, value: object) -> Self:
        return cls(**table(value))

    @classmethod
    def settings(cls) -> dict[str, _Setting]:
        return {
            key: entry
            for base in reversed(cls.__mro__)
            for key, entry in vars(base).items()
            if isinstance(entry, _Setting)
        }

    def validate(self) -> None:
        """Checks that involve more than one key."""

    def anchor_paths(self, folder: str) -> None:
        for key, value in vars(self).items():
            setattr(self, key, _anchored(value, folder))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


def _anchored(value: Any, folder: str) -> Any:
    if isinstance(value, FilePath):
        return os.path.join(folder, value)
    if isinstance(value, tuple):
        return tuple(_anchored(item, folder) for item in value)
    if isinstance(value, dict):
        return {key: _anchored(item, folder) for key, item in value.items()}
    if isinstance(value, Section):
        value.anchor_paths(folder)
    return value
