"""Refuses a behave that the host cannot serve. It must work with any."""

import re

from stepmesh._host.settings import StartError

# The host builds on behave's runner, which changes between minor versions.
_OLDEST, _TOO_NEW = (1, 3, 3), (1, 4)
_ADVICE = "This host needs 1.3.3 or a later 1.3: pip install 'behave>=1.3.3,<1.4'"


def check() -> None:
    try:
        import behave
    except ImportError as error:
        raise StartError(f"cannot import behave ({error}). {_ADVICE}") from None
    version = getattr(behave, "__version__", "of an unknown version")
    if not _OLDEST <= tuple(map(int, re.findall(r"\d+", version)[:3])) < _TOO_NEW:
        raise StartError(f"behave {version} cannot be served. {_ADVICE}")
