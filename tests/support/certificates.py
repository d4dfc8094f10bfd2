"""A throw-away certificate authority, made with the openssl command."""

import ssl
import subprocess
from pathlib import Path


def openssl(*arguments: object) -> None:
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.certificate, self._key = self._make("authority")

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate with this common name, and its key."""
        return self._make(name, "-CA", self.certificate, "-CAkey", self._key, "-addext", "subjectAltName=IP:127.0.0.1")

    def server_args(self, name: str = "server") -> list[object]:
        certificate, key = self.issue(name)
        return ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", self.certificate]

    def client_context(self, identity: tuple[Path, Path] | None = None) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        if identity:
            context.load_cert_chain(*identity)
        return context

    def _make(self, name: str, *signing: object) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        if not certificate.exists():
            new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", key]
            openssl("req", "-x509", *new_key, "-subj", f"/CN={name}", "-out", certificate, *signing)
        return certificate, key
