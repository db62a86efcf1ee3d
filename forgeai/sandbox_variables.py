"""The `FORGEAI_SANDBOX_*` variables."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, InstanceOf, field_validator

from sandbox.egress.settings import EgressSettings, Server, check_allowed_host

_SERVERS = ("sandbox_pypi_url", "sandbox_npm_url", "sandbox_go_url", "sandbox_cargo_url", "sandbox_proxy_url")
# Each may hold a password.
SERVER_VARIABLES = tuple(f"FORGEAI_{name.upper()}" for name in (*_SERVERS, "sandbox_private_index_url"))


class SandboxVariables(BaseModel):
    sandbox_driver: Literal["docker", "process"] = "docker"
    sandbox_image: str = ""
    sandbox_runtime: str = ""
    sandbox_cache_mb: int = Field(default=20_480, ge=1)
    sandbox_slots: int = Field(default=8, ge=1, le=1000)
    sandbox_install_network: bool = True
    sandbox_allowed_hosts: tuple[str, ...] = ()
    sandbox_pypi_url: InstanceOf[Server] | None = None
    sandbox_npm_url: InstanceOf[Server] | None = None
    sandbox_go_url: InstanceOf[Server] | None = None
    sandbox_cargo_url: InstanceOf[Server] | None = None
    sandbox_private_index_url: tuple[InstanceOf[Server], ...] = ()
    sandbox_proxy_url: InstanceOf[Server] | None = None
    sandbox_no_proxy: tuple[str, ...] = ()
    sandbox_ca_bundle: Path | None = None
    sandbox_egress_network: str = "bridge"
    sandbox_egress_image: str = ""

    @property
    def egress(self) -> EgressSettings:
        return EgressSettings(
            allowed_hosts=self.sandbox_allowed_hosts,
            pypi_mirror=self.sandbox_pypi_url,
            npm_mirror=self.sandbox_npm_url,
            go_mirror=self.sandbox_go_url,
            cargo_mirror=self.sandbox_cargo_url,
            private_indexes=self.sandbox_private_index_url,
            proxy=self.sandbox_proxy_url,
            no_proxy=self.sandbox_no_proxy,
            network=self.sandbox_egress_network,
            image=self.sandbox_egress_image,
        )

    @field_validator("sandbox_image", "sandbox_egress_image")
    @classmethod
    def check_image(cls, image: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", image):
            raise ValueError("must be a Docker image name, such as python:3.12")
        return image

    @field_validator("sandbox_runtime", "sandbox_egress_network")
    @classmethod
    def check_docker_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
            raise ValueError("must be a name that Docker knows, of letters, digits, '_', '.' and '-'")
        return name

    @field_validator("sandbox_allowed_hosts", mode="before")
    @classmethod
    def check_allowed_hosts(cls, value: str) -> list[str]:
        return [check_allowed_host(entry) for entry in value.replace(",", " ").split()]

    @field_validator("sandbox_no_proxy", mode="before")
    @classmethod
    def split_no_proxy(cls, value: str) -> list[str]:
        return value.replace(",", " ").split()

    @field_validator(*_SERVERS, mode="before")
    @classmethod
    def parse_server(cls, url: str) -> Server:
        return Server.parse(url.removeprefix("sparse+"))

    @field_validator("sandbox_private_index_url", mode="before")
    @classmethod
    def parse_servers(cls, urls: str) -> list[Server]:
        return [Server.parse(url.removeprefix("sparse+")) for url in urls.split()]

    @field_validator("sandbox_proxy_url")
    @classmethod
    def check_proxy(cls, proxy: Server) -> Server:
        if proxy.scheme != "http" or proxy.path:
            raise ValueError("must look like http://USER:PASSWORD@HOST:PORT, which serves HTTPS too")
        return proxy

    @field_validator("sandbox_ca_bundle")
    @classmethod
    def check_ca_bundle(cls, path: Path) -> Path:
        if not path.is_absolute():
            raise ValueError("must be the absolute path of a PEM file")
        return path
