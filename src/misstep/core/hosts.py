"""Which hosts are this machine."""

import ipaddress

import httpx2


def is_loopback(url: httpx2.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
