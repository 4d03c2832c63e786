"""The STEPMESH_* variables."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

_UNITS = {
    "ms millis millisecond milliseconds": 0.001,
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 24 * 3600,
    "w wk wks week weeks": 7 * 24 * 3600,
}
_SECONDS = {name: seconds for names, seconds in _UNITS.items() for name in names.split()}
_AMOUNT = rf"(\d+(?:\.\d+)?|\.\d+) ?({'|'.join(_SECONDS)})(?![a-z])"
_TLS = ("STEPMESH_TLS_CERT", "STEPMESH_TLS_KEY", "STEPMESH_TLS_CLIENT_CA")


class StartError(Exception):
    """Says why the team cannot be served."""


def check_name(what: str, name: str) -> None:
    if len(name) > 63 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        raise StartError(
            f"{name!r} cannot name {what}: use up to 63 lower-case letters and digits, with single hyphens between them"
        )


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    advertise: str
    address_file: str
    environment: str
    drain: float
    linger: float
    # The process ends with the one run that it serves.
    one_run: bool
    # The files of the certificate, its key, and the callers' authority; or none.
    tls: tuple[str, ...]

    @classmethod
    def read(cls, env: Mapping[str, str]) -> Self:
        listen = env.get("STEPMESH_LISTEN") or "127.0.0.1:0"
        address = re.fullmatch(r"(\[[^]]+]|[^:/]*):([0-9]{1,5})", listen)
        if not address or int(address[2]) > 65535:
            raise StartError(f"STEPMESH_LISTEN is {listen!r}: write HOST:PORT")
        tls = tuple(env[name] for name in _TLS if env.get(name))
        if len(tls) < len(_TLS) and (tls or not _is_loopback(address[1])):
            raise StartError(f"serving steps on {listen} needs TLS and a check on callers: set {', '.join(_TLS)}")
        if environment := env.get("STEPMESH_REGISTER", ""):
            check_name("an environment", environment)
        return cls(
            host=address[1],
            port=int(address[2]),
            advertise=env.get("STEPMESH_ADVERTISE", ""),
            address_file=env.get("STEPMESH_ADDRESS_FILE", ""),
            environment=environment,
            drain=_duration(env, "STEPMESH_DRAIN", "30s"),
            linger=_duration(env, "STEPMESH_LINGER", "15s"),
            one_run=env.get("STEPMESH_ONE_RUN") == "1",
            tls=tls,
        )


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _duration(env: Mapping[str, str], name: str, otherwise: str) -> float:
    text = env.get(name) or otherwise
    if not re.fullmatch(f"0|{_AMOUNT}(?:(?:,? (?:and )?)?{_AMOUNT})*", text.lower()):
        raise StartError(f"{name} is {text!r}: write a duration such as 45 seconds or 1m30s")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_AMOUNT, text.lower()))
