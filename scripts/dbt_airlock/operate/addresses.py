"""The addresses that alerts go to, through Apprise."""

import ipaddress
import logging
import re
import sys
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError

VARIABLE = "AIRLOCK_NOTIFY"
SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Address:
    number: int
    url: str = field(repr=False)
    sender: Any = field(repr=False)

    @property
    def key(self) -> str:
        """To keep in place of the address, which holds a secret."""
        return digest_of(self.url)[:16]

    @property
    def service(self) -> str:
        return str(self.sender[0].service_name)

    def send(self, title: str, body: str, is_failure: bool) -> str | None:
        """Returns why the message did not arrive, if it did not."""
        logger, complaints = logging.getLogger("apprise"), _Complaints()
        logger.addHandler(complaints)
        try:
            if self.sender.notify(body, title, "failure" if is_failure else "success", "text"):
                return None
        finally:
            logger.removeHandler(complaints)
        return self._without_secrets(complaints.causes[0]) if complaints.causes else "Apprise gave no reason"

    def _without_secrets(self, text: str) -> str:
        """Any word of an address may be one, even where its host would stand."""
        words = re.split(r"[/:@?&=#]", self.url.partition("://")[2])
        for word in sorted({*words, *map(unquote, words)}, key=len, reverse=True):
            if len(word) >= SHORTEST_SECRET:
                text = text.replace(word, "*****")
        return text


def read_addresses(text: str) -> tuple[list[Address], list[str]]:
    """Those that can be used, and why each other is refused. One wrong address must not silence the rest."""
    import apprise
    from apprise.utils.parse import parse_urls

    logging.getLogger("apprise").propagate = False
    addresses, refusals = [], []
    for number, url in enumerate(dict.fromkeys(parse_urls(text)), start=1):
        # A redirect turns the POST into a GET without the message, whose answer would count as success.
        sender = apprise.Apprise(asset=apprise.AppriseAsset(http_redirects=False))
        if not sender.add(url):
            refusals.append(f"address {number} in {VARIABLE} is not one that Apprise knows.")
        elif _sends_password_in_clear(sender[0]):
            refusals.append(
                f"address {number} in {VARIABLE} would send its password without TLS. "
                f"Begin it with {_secure_scheme(sender[0])}://, and set no `mode` that turns TLS off."
            )
        else:
            addresses.append(Address(number, url, sender))
    if not addresses and not refusals:
        raise AirlockError(f"set {VARIABLE} to one or more Apprise addresses, such as slack://... or mailtos://...")
    return addresses, refusals


def _sends_password_in_clear(service: Any) -> bool:
    """A service with only one scheme gives no choice, and its `secure` says nothing."""
    if not (service.password and service.protocol and service.secure_protocol):
        return False
    has_tls = service.secure and getattr(service, "secure_mode", None) not in ("insecure", "none")
    return not has_tls and not _is_loopback(getattr(service, "smtp_host", service.host) or "")


def _secure_scheme(service: Any) -> str:
    schemes = service.secure_protocol
    return schemes if isinstance(schemes, str) else str(schemes[0])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class _Complaints(logging.Handler):
    """Apprise raises nothing. It logs a warning, in general words, while it handles the error that has the cause."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.causes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        error, message = sys.exception(), record.getMessage()
        while error and (earlier := error.__cause__ or error.__context__):
            error = earlier
        if status := re.search(r"error=(\d{3})\b", message):
            self.causes.append(_answer(int(status[1])))
        else:
            self.causes.append((str(error or "") or message).rstrip("."))


def _answer(code: int) -> str:
    phrase = {status.value: status.phrase for status in HTTPStatus}.get(code, "")
    advice = ", a redirect. Give the address that it leads to" if 300 <= code < 400 else ""
    return f"it answered {code} {phrase}".rstrip() + advice
