"""Prompt templates: the released ones in this folder, or a user's own file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, Undefined, meta
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from r3rec.data.errors import InputError

Messages = list[dict[str, str]]

FOLDER = Path(__file__).parent
ROLES = ("system", "user")
# Servers read <|im_end|> or [INST] in a message as the chat format's own tokens, quoted or not.
NO_CONTROL_TOKENS = str.maketrans("<>[]", "‹›()")


def _as_data(value: object) -> object:
    """What `{{ }}` prints: all text as one JSON string, so that no template can forget to quote."""
    if isinstance(value, int | float | Undefined):
        return value
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return json.dumps(text.translate(NO_CONTROL_TOKENS), ensure_ascii=False)


ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, finalize=_as_data, lstrip_blocks=True
)


@dataclass(frozen=True)
class Prompt:
    name: str
    source: str
    template: Template

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()[:12]

    @property
    def summary(self) -> str:
        """The comment that opens the file."""
        return self.source[2:].partition("#}")[0].strip() if self.source.startswith("{#") else ""

    @cached_property
    def shows_keys(self) -> bool:
        """Whether a rationale can cite its evidence."""
        return "citations" in meta.find_undeclared_variables(ENVIRONMENT.parse(self.source))

    def render(self, variables: Mapping[str, object]) -> Messages:
        """A message for each of the blocks `system` and `user`. Without blocks, one message."""
        context = self.template.new_context(dict(variables))
        texts: dict[str, str] = {}

        def set_aside(role: str, context: Context) -> Iterator[str]:
            texts[role] = "".join(self.template.blocks[role](context)).strip()
            yield ""

        context.blocks.update({role: [partial(set_aside, role)] for role in context.blocks})
        try:
            outside = "".join(self.template.root_render_func(context)).strip()
        except Exception as error:  # A template is a program, and can raise anything.
            raise InputError(
                f"The prompt {self.name} cannot be rendered: {error}. "
                f"It may use: {', '.join(variables)}."
            ) from None
        if texts and outside:
            raise InputError(f"The prompt {self.name} has text outside its blocks.")
        texts = texts or {"user": outside}
        return [{"role": role, "content": texts[role]} for role in ROLES if role in texts]


def released_prompts() -> list[str]:
    return sorted(f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("*/*.jinja"))


def load_prompt(name: str | Path) -> Prompt:
    """A released prompt such as `judge/v3`, or else the template at that path."""
    released = name in released_prompts()
    path = FOLDER / f"{name}.jinja" if released else Path(name).expanduser()
    try:
        source = path.read_text(encoding="utf-8-sig")
        template = ENVIRONMENT.from_string(source)
    except OSError:
        raise InputError(
            f"The prompt {name} is neither a readable file nor one of "
            f"{', '.join(released_prompts())}."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"The prompt {name} must be saved as UTF-8.") from None
    except TemplateSyntaxError as error:
        raise InputError(f"The prompt {name}, line {error.lineno}: {error.message}") from None
    if not source.strip():
        raise InputError(f"The prompt {name} is empty.")
    if unknown := sorted(template.blocks.keys() - set(ROLES)):
        raise InputError(f"The prompt {name} has a block {unknown[0]!r}: use system and user.")
    return Prompt(str(name) if released else path.name, source, template)
