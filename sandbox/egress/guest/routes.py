"""Requests that the proxy reads, to add a password to them or to keep them inside one folder."""

from __future__ import annotations

from dataclasses import dataclass, replace

from . import rules
from .dialer import RefusedError


@dataclass(frozen=True)
class Request:
    scheme: str
    host: str
    port: int
    path: str
    authorization: str = ""

    @property
    def authority(self) -> str:
        usual = self.port == {"http": 80, "https": 443}[self.scheme]
        return self.host if usual else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Route:
    # Its path is a folder, with no slash at the end. Its authorization is added to requests inside that.
    place: Request
    # Whether the rest of the host is refused.
    alone: bool = False
    # Where requests go instead.
    mirror: Request | None = None

    def serves(self, scheme: str, host: str, port: int) -> bool:
        return (scheme, host, port) == (self.place.scheme, self.place.host, self.place.port)


def routed(routes: list[Route], request: Request) -> Request:
    """The request as it is to be sent."""
    own = [route for route in routes if route.serves(request.scheme, request.host, request.port)]
    for route in sorted(own, key=lambda route: -len(route.place.path)):
        if not rules.is_within(request.path, route.place.path):
            continue
        if route.mirror:
            return replace(route.mirror, path=route.mirror.path + request.path)
        return replace(request, authorization=route.place.authorization)
    if any(route.alone and route.place.host == request.host for route in routes):
        raise RefusedError
    return request
