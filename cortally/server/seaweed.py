"""The stack's own S3 server.

By default SeaweedFS asks for a login on its S3 port alone, and its seven other ports serve the same
objects to anyone. Here those need a client certificate, and its socket files a signed token too.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cortally.server import ports, programs
from cortally.server.bucket import Bucket
from cortally.server.service import Service
from cortally.server.state import LOOPBACK, new_secret, write_private

_PARTS = ("master", "volume", "filer", "s3")
_TOKENS = ("signing", "signing.read", "filer_signing", "filer_signing.read")
_CERTIFICATE, _KEY = "certificate.pem", "key.pem"


class Seaweed(Service):
    """One ``weed server`` process on loopback."""

    name = "s3"
    title = "SeaweedFS"
    programs = ("weed",)
    data = "data/*"

    def prepare(self) -> None:
        ports.reserve(self.state, _PARTS)
        (self.folder / "data").mkdir(mode=0o700, exist_ok=True)
        secrets = self.state.secrets
        identity = {
            "name": "mlflow",
            "credentials": [
                {"accessKey": secrets.s3_access_key, "secretKey": secrets.s3_secret_key}
            ],
            "actions": ["Admin", "Read", "Write", "List", "Tagging"],
        }
        write_private(self.folder / "s3.json", json.dumps({"identities": [identity]}))
        write_private(self.folder / "security.toml", _security())
        for name, text in zip((_CERTIFICATE, _KEY), _self_signed(), strict=True):
            write_private(self.folder / name, text)

    def command(self) -> list[str]:
        options: dict[str, object] = {
            "dir": "data",
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            # Volumes are files that grow on demand, so this allows 30 TB and reserves nothing.
            "master.volumeSizeLimitMB": 10_000,
            "volume.max": 3_000,
            "volume.minFreeSpace": "200MiB",
            "volume.preStopSeconds": 0,
            "filer": "true",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.iam": "false",
            "s3.port.iceberg": 0,
        }
        for part in _PARTS:
            port = self.state.settings.internal_ports[part]
            options |= {f"{part}.port": port, f"{part}.port.grpc": port + ports.GRPC_OFFSET}
        flags = [f"-{name}={value}" for name, value in options.items()]
        return [str(programs.find("weed", self.state.settings.programs)), "server", *flags]

    def check(self) -> None:
        Bucket(self.state).check()

    def stop(self) -> None:
        """Also remove the socket files, which SeaweedFS puts in /tmp and leaves there."""
        super().stop()
        for part, port in self.state.settings.internal_ports.items():
            if part not in _PARTS or not ports.is_free(port):
                continue
            for name in (f"{part}-{port}", f"{part}-grpc-{port + ports.GRPC_OFFSET}"):
                with suppress(OSError):
                    Path(f"/tmp/seaweedfs-{name}.sock").unlink()


def _security() -> str:
    """Return ``security.toml``. Its keys serve one process only, so each start makes new ones."""
    pair = f'cert = "{_CERTIFICATE}"\nkey = "{_KEY}"'
    authority = f'ca = "{_CERTIFICATE}"'
    sections = {
        f"jwt.{use}": f'key = "{new_secret()}"\nexpires_after_seconds = 600' for use in _TOKENS
    }
    sections["grpc"] = authority
    sections |= {f"grpc.{part}": pair for part in (*_PARTS, "client")}
    sections |= {f"https.{part}": f"{pair}\n{authority}" for part in ("master", "volume", "filer")}
    sections["https.client"] = f"enabled = true\n{pair}\n{authority}"
    return "".join(f"[{name}]\n{body}\n\n" for name, body in sections.items())


def _self_signed() -> tuple[str, str]:
    """Return a new certificate by which SeaweedFS's parts know each other, and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "cortally")])
    addresses = [x509.IPAddress(ip_address(LOOPBACK)), x509.DNSName("localhost")]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=20 * 365))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.SubjectAlternativeName(addresses), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), secret.decode()
