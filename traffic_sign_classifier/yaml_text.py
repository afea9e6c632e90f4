"""YAML as people type it."""

import re
from typing import Any

import yaml

from .errors import UserError


class _Loader(yaml.SafeLoader):
    """Reads 1e-4 as a number and 010 as ten, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f"'{key}' is set twice")
        return super().construct_mapping(node, deep)

    def fetch_alias(self) -> None:
        raise yaml.YAMLError("aliases (*name) are not supported")  # they can grow without bound


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
_Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"^0\d+$"), "0")
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def parse_yaml(text: str | bytes, origin: str, as_text: bool = False) -> Any:
    """Parse YAML, or raise UserError. With `as_text`, "no" and "010" stay as they are written."""
    try:
        return yaml.load(text, yaml.BaseLoader if as_text else _Loader)
    except yaml.reader.ReaderError as error:
        raise UserError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{origin}: {error}") from error
