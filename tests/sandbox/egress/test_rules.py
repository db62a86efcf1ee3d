"""The deciding function alone. Nothing here opens a connection."""

from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.egress.guest.rules import bypasses, decide, entry_for, is_within

ALLOWED = ["pypi.org", "*.cdn.example", "exact.cdn.example", "mirror.lan:8081", "10.1.2.3:80"]
PUBLIC = ["151.101.0.223", "2a04:4e42::223", "::ffff:151.101.0.223", "64:ff9b::9765:df"]
PRIVATE = [
    *("10.0.0.1", "172.17.0.1", "192.168.1.1", "100.64.0.1", "198.18.128.1", "192.0.2.1"),
    *(
        "fc00::1",
        "fd12::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "64:ff9b:1::a00:1",
        "2002:a00:1::",
    ),
]
NEVER = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "224.0.0.1", "255.255.255.255", "::", "::1", "ff02::1"),
    *("169.254.169.254", "169.254.170.2", "100.100.100.200", "168.63.129.16", "192.0.0.192"),
    *("fe80::1", "fe80::1%eth0", "fd00:ec2::254", "::ffff:127.0.0.1", "::ffff:169.254.169.254"),
    *("::169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::", "2001::5601:5601", "nonsense", ""),
]


@pytest.mark.parametrize(
    ("host", "port"), [("pypi.org", 443), ("mirror.lan", 8081), ("exact.cdn.example", 80)]
)
def test_a_listed_name_may_be_private_but_never_loopback_or_metadata(host, port):
    assert decide(ALLOWED, host, port, [*NEVER, *PRIVATE, *PUBLIC]) == [*PRIVATE, *PUBLIC]


def test_a_name_under_a_wildcard_must_be_public():
    assert decide(ALLOWED, "a.b.cdn.example", 443, [*NEVER, *PRIVATE, *PUBLIC]) == PUBLIC


def test_a_link_local_mirror_is_reached_only_by_listing_its_address():
    assert decide(["169.254.7.7:80"], "169.254.7.7", 80, ["169.254.7.7", "169.254.169.254"]) == [
        "169.254.7.7"
    ]
    assert decide(["127.0.0.1:80"], "127.0.0.1", 80, ["127.0.0.1"]) == []


@pytest.mark.parametrize(
    ("host", "port"),
    [
        *(("pypi.org", 22), ("mirror.lan", 443), ("a.cdn.example", 8080), ("10.1.2.4", 80), ("", 80)),
        *((host, 443) for host in ("pypi.org.evil.example", "evilpypi.org", "a.pypi.org", "cdn.example")),
        *((host, 443) for host in ("evilcdn.example", "*.cdn.example", "a b.cdn.example", "pypi.org\n")),
        *((host, 443) for host in ("\u212a.cdn.example", "a@pypi.org", "pypi.org..", "151.101.0.223")),
    ],
)
def test_other_hosts_and_ports_are_refused_before_any_lookup(host, port):
    assert entry_for(ALLOWED, host, port) == ""
    assert decide(ALLOWED, host, port, PUBLIC) == []


def test_case_and_a_final_dot_make_no_difference():
    assert entry_for(ALLOWED, "PyPI.org.", 443) == "pypi.org"


@settings(derandomize=True, deadline=None)
@given(st.ip_addresses(v=4) | st.sampled_from(["10.0.0.1", "169.254.169.254", "127.0.0.1"]).map(IPv4Address))
def test_an_ipv6_form_is_judged_as_the_address_that_it_stands_for(address):
    forms = [f"::ffff:{address}", f"64:ff9b::{address}", str(IPv6Address(0x2002 << 112 | int(address) << 80))]
    for host in ("pypi.org", "a.cdn.example"):
        assert decide(ALLOWED, host, 443, forms) == (
            forms if decide(ALLOWED, host, 443, [str(address)]) else []
        )


def test_no_proxy_takes_domains_and_ranges():
    hosts = ["corp.example", "a.corp.example", "notcorp.example", "10.2.3.4", "11.2.3.4"]
    assert [bypasses([".corp.example", "10.0.0.0/8"], host) for host in hosts] == [1, 1, 0, 1, 0]
    assert bypasses(["*"], "pypi.org") and not bypasses([], "pypi.org")


def test_a_path_cannot_climb_out_of_its_folder():
    assert all(is_within(path, "/repo") for path in ("/repo", "/repo/a/", "/repo/@a%2fb", "/repo/a..b?x=../"))
    climbs = ["..", "%2e%2e", "%252e%252e", "%25252e%25252e", "..;", "a/..%2f..", "..\\", "..%5c"]
    outside = ["/repository", "/api", "//repo/a", *(f"/repo/{climb}/api" for climb in climbs)]
    assert [path for path in outside if is_within(path, "/repo")] == []
